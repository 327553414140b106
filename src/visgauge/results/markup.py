"""Text in CSV, Markdown and LaTeX. Whatever a user's names contain, they stay text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rich.cells import cell_len

from visgauge.errors import printable

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, [ and * would be read as its options.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r'\texttt{"}',
    }
)
# Signs that are usual in the names of methods, and that every LaTeX has.
_LATEX_SYMBOLS = {
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "{--}",
    "\N{EM DASH}": "{---}",
    "\N{NO-BREAK SPACE}": "~",
    "\N{MINUS SIGN}": "$-$",
    "\N{LEFT SINGLE QUOTATION MARK}": "{`}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "{'}",
    "“": "{``}",
    "”": "{''}",
    "°": r"$^\circ$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
    "→": r"$\rightarrow$",
    "✓": r"$\surd$",
    **{
        unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in ("alpha", "beta", "gamma", "delta", "epsilon", "theta", "lambda", "mu", "sigma", "tau")
    },
}
_LATIN = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœłćčńňřśšźžÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝŒŁĆČŚŠŹŽ"


def record_rows(records: Sequence[Mapping[str, object]]) -> list[Sequence[object]]:
    """A header of every key, and a row for each record."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    return [keys, *([record.get(key) for key in keys] for record in records)]


def csv_text(records: Sequence[Mapping[str, object]]) -> str:
    return csv_rows(record_rows(records))


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_csv_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().removesuffix("\n")


@lru_cache(4096)
def _csv_text(text: str) -> str:
    # A spreadsheet would run such a cell as a formula.
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(text)}" if is_formula else printable(text)


def padded(grid: list[list[str]], keys: int) -> list[list[str]]:
    """The first `keys` columns are flush left, and the others flush right."""
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    for row in grid:
        for column, cell in enumerate(row):
            padding = " " * (widths[column] - cell_len(cell))
            row[column] = cell + padding if column < keys else padding + cell
    return grid


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))


def markdown_table(caption: str, grid: list[list[str]], keys: int) -> list[str]:
    """The cells are Markdown already, and the first `keys` columns are text."""
    header, *rows = padded(grid, keys)
    rule = ["-" * max(len(cell) - 1, 1) + ("-" if column < keys else ":") for column, cell in enumerate(header)]
    return [
        f"**{escape_markdown(caption).lstrip()}**",
        "",
        *(f"| {' | '.join(row)} |" for row in (header, rule, *rows)),
    ]


def escape_latex(text: str) -> str:
    """pdfLaTeX stops at most letters beyond Latin, so for it alone they are spelt by number."""

    def guarded(found: re.Match[str]) -> str:
        if found[0] in _LATIN:
            return found[0]
        if found[0] in _LATEX_SYMBOLS:
            return _LATEX_SYMBOLS[found[0]]
        return rf"\ifdefined\Umathcode {found[0]}\else(U+{ord(found[0]):04X})\fi{{}}"

    escaped = unicodedata.normalize("NFC", printable(text)).translate(_LATEX_ESCAPES)
    return re.sub(r"[^ -~]", guarded, re.sub(r"([-'])(?=\1)", r"\1{}", escaped))
