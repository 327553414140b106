"""Output files appear whole or not at all, long jobs resume, and no file of the user's is destroyed."""

import hashlib
import logging
import os
import secrets
import threading
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from visgauge._files.journal import JOURNAL, RELEASED_STAMP, Line, encoded, read_lines
from visgauge.errors import InputError, blaming

UNFINISHED = ".visgauge-unfinished"
LOCK = ".visgauge-lock"
_logger = logging.getLogger("visgauge")
# Not every system keeps two threads' appends apart.
_appending = threading.Lock()


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write under a hidden name, which takes the place of `path` only once all is on disk."""
    with _hidden_beside(path) as partial, blaming(path):
        with _synced(partial) as file:
            yield file
        partial.replace(path)


@contextmanager
def _hidden_beside(path: Path) -> Iterator[Path]:
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".visgauge.{secrets.token_hex(8)}.partial")
    try:
        yield partial
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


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


@contextmanager
def locked(*folders: Path) -> Iterator[None]:
    """Be the only writer of some folders, waiting for any other. A thread may lock again what it holds already.

    The system frees the lock of a killed process. A folder that was made only to hold the lock goes again.
    """
    with ExitStack() as held:
        for folder in folders:
            check_writable(folder)
        # All take their locks in one order, so no two wait for each other.
        for folder in sorted({folder.resolve() for folder in folders}):
            held.enter_context(_lock(folder))
        yield


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    # Imported here, since it would slow the start of commands that write nothing.
    from filelock import FileLock, Timeout

    absent = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = FileLock(folder / LOCK, is_singleton=True)
    with blaming(folder):
        try:
            with suppress(FileNotFoundError):
                lock.acquire(blocking=False)
        except Timeout:
            _logger.warning("Waiting for another command to finish writing %r.", str(folder))
        while not lock.is_locked:
            folder.mkdir(parents=True, exist_ok=True)
            # A holder that wrote nothing takes its folder away.
            with suppress(FileNotFoundError):
                lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # Removed while it is held: whoever then wins the nameless file sees that, and tries again.
            with suppress(OSError):
                (folder / LOCK).unlink()
                for path in absent:
                    path.rmdir()
        lock.release()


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
        raise InputError(
            f"{folder}: the command that writes it has not finished, or its method has changed since. "
            "Run it again; it resumes."
        )


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with blaming(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


@dataclass(frozen=True)
class Job:
    """The files of one folder that belong together. Its journal lists each file before that file appears.

    They are written all at once by `write`, or one by one by `add`. A job replaces only the files of an earlier job of
    its own kind. Whoever decides from the journal what to write holds the folder `locked` throughout.

    Attributes:
        kind: What the files are, in words for messages.
        recipe: Stands for the method and its settings.
        inputs: Stands for what the method was given.
        details: Short texts that are stored with each file, for whoever reads it.
    """

    folder: Path
    kind: str
    recipe: str = ""
    inputs: str = ""
    details: Mapping[str, str] = field(default_factory=dict, compare=False)

    def check(self, names: Iterable[str]) -> None:
        """Fail if a file of one of these names is there, and no job of this kind wrote it."""
        check_writable(self.folder)
        lines = read_lines(self.folder)
        for line in lines.values():
            if line.kind != self.kind and (self.folder / line.name).exists():
                raise InputError(f"{self.folder}: holds {line.kind}; choose another output folder")
        for name in names:
            if name not in lines and os.path.lexists(self.folder / name):
                raise InputError(f"{self.folder / name}: was not written by Visgauge; choose another output folder")

    def is_current(self, line: Line, input: str) -> bool:
        """Whether a file was made by this recipe from that input, and is still as it was written."""
        path = self.folder / line.name
        is_same_job = (line.kind, line.recipe, line.input) == (self.kind, self.recipe, input)
        return is_same_job and path.is_file() and file_digest(path) == line.digest

    def is_finished(self) -> bool:
        """Whether all that `write` wrote is current."""
        lines = read_lines(self.folder).values()
        return bool(lines) and all(self.is_current(line, self.inputs) for line in lines)

    def line(self, name: str, content: bytes) -> Line:
        """The journal's line for one of this job's files."""
        digest = hashlib.sha256(content).hexdigest()
        return Line(name, self.recipe, self.inputs, digest, self.kind, details=dict(self.details))

    def write(self, files: Mapping[str, bytes]) -> None:
        """Put these files in the place of all earlier ones.

        Nothing is removed until all is on disk, so a full disk leaves the earlier files whole. Those go before any new
        one takes its name, so even a kill at that moment leaves no mix of old and new.
        """
        with locked(self.folder), ExitStack() as staging:
            self.check(files)
            self._sweep(files)
            journal = encoded(self.line(name, content) for name, content in files.items())
            staged = {}
            for name, content in {JOURNAL: journal, **files}.items():
                staged[name] = staging.enter_context(_hidden_beside(self.folder / name))
                with blaming(self.folder / name), _synced(staged[name]) as file:
                    file.write(content)
            self._remove(read_lines(self.folder).values())
            for name, partial in staged.items():
                with blaming(self.folder / name):
                    partial.replace(self.folder / name)

    def keep_only(self, names: Container[str]) -> None:
        """Remove all earlier files but these, to make room for `add`."""
        lines = read_lines(self.folder)
        self._sweep(lines)
        if gone := [line for line in lines.values() if line.name not in names]:
            with whole_file(self.folder / JOURNAL) as file:
                file.write(encoded(line for line in lines.values() if line.name in names))
                file.flush()
                self._remove(gone)

    def add(self, line: Line, content: bytes) -> None:
        """Write one more file. Several threads may do so at once."""
        with _appending, blaming(self.folder), (self.folder / JOURNAL).open("ab") as file:
            file.write(encoded([line]))
        with whole_file(self.folder / line.name) as file:
            file.write(content)

    def _remove(self, lines: Iterable[Line]) -> None:
        """A file that was changed since it was written is the user's work, and is set aside instead."""
        for line in lines:
            path = self.folder / line.name
            if not path.is_file():
                continue
            digest = file_digest(path)
            with blaming(path):
                if digest == line.digest:
                    path.unlink()
                else:
                    kept = path.replace(path.with_name(f"{path.name}.{digest[:8]}.kept"))
                    _logger.warning("%r was changed after it was written; kept as %r.", str(path), kept.name)
        (self.folder / RELEASED_STAMP).unlink(missing_ok=True)

    def _sweep(self, names: Iterable[str]) -> None:
        """Remove the hidden files that a killed process left beside these."""
        for folder in {self.folder, *((self.folder / name).parent for name in names)}:
            for path in folder.glob(f".*{'[0-9a-f]' * 8}.partial"):
                with suppress(OSError):
                    path.unlink()
