"""What MkDocs adds to the pages: the references, from the source, and formulas as MathML, which needs no script."""

import html
import re
from importlib import import_module

import typer
from latex2mathml.converter import convert

from visgauge.cli import app

HELP_WIDTH = 110


def on_page_markdown(markdown, **_):
    markdown = re.sub(r"<!-- reference: ([\w.]+) -->", lambda found: package_reference(found[1]), markdown)
    return markdown.replace("<!-- commands -->", "\n".join(command_reference(typer.main.get_command(app), "visgauge")))


def on_page_content(content, **_):
    def formula(found):
        return convert(html.unescape(found[2]), display="block" if found[1] == "[" else "inline")

    return re.sub(r'(?s)<(?:span|div) class="arithmatex">\\([(\[])(.*?)\\[)\]]</(?:span|div)>', formula, content)


def package_reference(name):
    """A mkdocstrings entry for each public function and class of a package."""
    package = import_module(name)
    return "\n\n".join(f"::: {name}.{each}" for each in package.__all__ if callable(getattr(package, each)))


def command_reference(command, name, parent=None):
    """The `--help` of each command, under its full name."""
    context = command.context_class(command, parent, info_name=name, terminal_width=HELP_WIDTH)
    if not hasattr(command, "commands"):
        yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for own_name, own in getattr(command, "commands", {}).items():
        yield from command_reference(own, own_name, context)
