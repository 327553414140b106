"""Output files appear whole or not at all, long jobs resume, and no file of the user's is destroyed."""

import hashlib
import json
import logging
import os
import secrets
import threading
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from visgauge.errors import InputError, blaming

STAMP = ".visgauge.json"
_STAMPED = ("kind", "recipe", "inputs")
JOURNAL = ".visgauge-journal.jsonl"
UNFINISHED = ".visgauge-unfinished"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write under a hidden name, which takes the place of `path` only once all is on disk."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_new(path: Path, content: bytes) -> None:
    """Write a file, unless that would destroy a different one."""
    if not path.exists():
        with whole_file(path) as file:
            file.write(content)
    elif not path.is_file() or path.read_bytes() != content:
        raise InputError(f"{path}: already exists with other content; choose another output folder")


def check_writable(folder: Path) -> None:
    """Fail before the work, not after it, if nothing can be written into `folder`."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, but the output needs a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: is not writable")


def check_apart(out: Path, inputs: Iterable[Path]) -> None:
    """Fail if `out` is one of the folders that are being read."""
    if out.exists() and any(map(out.samefile, inputs)):
        raise InputError(f"{out}: is an input, and inputs are never written to; choose another output folder")


def mark(folder: Path, *, finished: bool) -> None:
    """Mark a folder that a command fills item by item, so that a part of it is never taken for the whole."""
    with blaming(folder):
        if finished:
            (folder / UNFINISHED).unlink(missing_ok=True)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / UNFINISHED).touch()


def check_finished(folder: Path) -> None:
    if (folder / UNFINISHED).exists():
        raise InputError(f"{folder}: the command that writes it has not finished. Run it again; it resumes.")


def file_digest(path: Path) -> str:
    with blaming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_stamp(folder: Path) -> dict[str, Any]:
    """What a `Job` recorded in a folder. A stamp that is absent or unreadable claims nothing."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stamp = json.loads((folder / STAMP).read_bytes())
        return {key: stamp[key] for key in _STAMPED} | {"files": dict(stamp["files"])}
    return {**dict.fromkeys(_STAMPED), "files": {}}


@dataclass(frozen=True)
class Job:
    """Files in one folder that belong together. A hidden stamp says what they were made from, and which they are.

    `recipe` stands for the method and its settings, and `inputs` for what it was given. A job replaces only the files
    of an earlier one of its own `kind`.
    """

    folder: Path
    kind: str
    recipe: str = ""
    inputs: str = ""

    def check(self, names: Iterable[str]) -> None:
        """Fail if a file of one of these names is there, and no job wrote it."""
        check_writable(self.folder)
        stamp = read_stamp(self.folder)
        if stamp["kind"] != self.kind and any((self.folder / name).exists() for name in stamp["files"]):
            raise InputError(f"{self.folder}: holds {stamp['kind']}; choose another output folder")
        for name in names:
            if os.path.lexists(self.folder / name) and name not in stamp["files"]:
                raise InputError(f"{self.folder / name}: was not written by Visgauge; choose another output folder")

    def is_finished(self) -> bool:
        stamp = read_stamp(self.folder)
        return all(stamp[key] == getattr(self, key) for key in _STAMPED) and all(
            (self.folder / name).is_file() and file_digest(self.folder / name) == digest
            for name, digest in stamp["files"].items()
        )

    def write(self, files: Mapping[str, bytes]) -> None:
        """An earlier job's files go first, so an interruption leaves files missing, and never a mix of old and new."""
        self.check(files)
        self._clear()
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        stamp = {"format_version": 1, **{key: getattr(self, key) for key in _STAMPED}, "files": digests}
        for name, content in {STAMP: json.dumps(stamp, indent=1).encode(), **files}.items():
            with whole_file(self.folder / name) as file:
                file.write(content)

    def _clear(self) -> None:
        ours = read_stamp(self.folder)["files"]
        for name, digest in ours.items():
            if (self.folder / name).is_file() and not (Path(name).anchor or ".." in Path(name).parts):
                _discard(self.folder / name, [digest])
        _sweep(self.folder)


def _sweep(folder: Path) -> None:
    """Remove what a killed process left of `whole_file`."""
    for path in folder.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            path.unlink()


def _discard(path: Path, written: Container[str]) -> None:
    """Remove a file of ours, or set it aside if it no longer has a digest that we wrote."""
    digest = file_digest(path)
    with blaming(path):
        if digest in written:
            path.unlink()
            return
        kept = path.replace(path.with_name(f"{path.name}.{digest[:8]}.kept"))
    logging.getLogger("visgauge").warning("%r was changed after it was written; kept as %r.", str(path), kept.name)


class Line(NamedTuple):
    """One file of a `Journal`: what it was made by and from, its digest, and the seconds that it took."""

    name: str
    recipe: str
    source: str
    input: str
    digest: str
    seconds: float


def read_journal(folder: Path) -> list[Line]:
    """A line that was cut short claims nothing."""
    lines = []
    with suppress(OSError):
        for text in (folder / JOURNAL).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                lines.append(Line(**json.loads(text)))
    return lines


class Journal:
    """Many files in one folder, which are finished one by one. Each is listed in a hidden file before it appears.

    `source` is where their inputs are. The files of any other `recipe` go when the first new one comes.
    """

    def __init__(self, folder: Path, recipe: str, source: str) -> None:
        check_writable(folder)
        self.folder = folder
        self._recipe = recipe
        self._source = source
        self._lock = threading.Lock()
        self._lines, self._written = dict[str, Line](), defaultdict[str, set[str]](set)
        for line in read_journal(folder):
            self._note(line)
        for inner in {(folder / name).parent for name in self._lines}:
            _sweep(inner)
        self._present = {name for name in self._lines if os.path.lexists(folder / name)}
        self._stale = [name for name, line in self._lines.items() if line.recipe != recipe and name in self._present]

    def missing(self, inputs: Mapping[str, str]) -> set[str]:
        """Which of some files, given with their inputs' digests, are still to make. Fail if others are in their way."""
        missing = set(inputs)
        for name in (name for name in inputs if os.path.lexists(self.folder / name)):
            if not (line := self._lines.get(name)):
                raise InputError(f"{self.folder / name}: was not written by Visgauge; choose another output folder")
            if line.input != inputs[name] and line.source != self._source:
                raise InputError(f"{self.folder / name}: was made from {line.source}; choose another output folder")
            if (line.recipe, line.input, line.digest) == (self._recipe, inputs[name], file_digest(self.folder / name)):
                missing.remove(name)
        return missing

    def write(self, name: str, input: str, content: bytes, seconds: float) -> None:
        line = Line(name, self._recipe, self._source, input, hashlib.sha256(content).hexdigest(), seconds)
        with self._lock, blaming(self.folder):
            while self._stale or name in self._present:
                old = self._stale.pop() if self._stale else name
                self._present.discard(old)
                _discard(self.folder / old, self._written[old])
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / JOURNAL).open("a") as file:
                file.write("\n" + json.dumps(line._asdict()))
            self._note(line)
        with whole_file(self.folder / name) as output:
            output.write(content)

    def mean_seconds(self, names: Collection[str]) -> float:
        return sum(self._lines[name].seconds for name in names) / len(names)

    def _note(self, line: Line) -> None:
        self._lines[line.name] = line
        self._written[line.name].add(line.digest)
