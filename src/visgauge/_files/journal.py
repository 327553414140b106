"""The hidden record of the files that Visgauge wrote in a folder: one line of JSON for each."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

JOURNAL = ".visgauge-journal.jsonl"
# Version 0.1 kept a journal only for maps, and this file for all else. It is read, and no longer written.
RELEASED_STAMP = ".visgauge.json"
MAPS = "saliency maps"


class Line(NamedTuple):
    """One file.

    Attributes:
        name: Its path within the folder.
        recipe: Stands for the method and its settings.
        input: Stands for what the method was given.
        digest: The SHA-256 of its content.
        kind: What it is, in words.
        source: The folder that its input was in.
        seconds: How long the method took.
        traits: Numbers that tell how it differs from the other files, such as its input's size.
        details: Short texts about the method.
    """

    name: str
    recipe: str
    input: str
    digest: str
    kind: str = MAPS
    source: str = ""
    seconds: float = 0.0
    traits: Sequence[float] = ()
    details: Mapping[str, str] = {}


def encoded(lines: Iterable[Line]) -> bytes:
    """Each line begins with its break, so that one which was cut short does not spoil the next."""
    return "".join("\n" + json.dumps(line._asdict()) for line in lines).encode()


def read_lines(folder: Path) -> dict[str, Line]:
    """The latest line for each name. One that is damaged, or leads out of the folder, claims nothing."""
    lines = {}
    for fields in (*_stamped(folder), *_journalled(folder)):
        with suppress(TypeError):
            line = Line(**fields)
            path = PurePath(line.name)
            if not path.anchor and ".." not in path.parts:
                lines[line.name] = line
    return lines


def _journalled(folder: Path) -> Iterator[Any]:
    with suppress(OSError):
        for text in (folder / JOURNAL).read_bytes().splitlines():
            with suppress(ValueError):
                yield json.loads(text)


def _stamped(folder: Path) -> Iterator[Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stamp = json.loads((folder / RELEASED_STAMP).read_bytes())
        shared = {"kind": stamp["kind"], "recipe": stamp["recipe"], "input": stamp["inputs"]}
        for name, digest in dict(stamp["files"]).items():
            yield {"name": name, "digest": digest, **shared}
