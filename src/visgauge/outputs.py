"""Output files appear whole or not at all, long jobs resume, and no file of the user's is destroyed."""

import hashlib
import json
import logging
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from visgauge.errors import InputError, blaming

STAMP = ".visgauge.json"
_STAMPED = ("kind", "recipe", "inputs")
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
        for path in [path for path in self.folder.glob("*") if path.name in ours]:
            digest = file_digest(path)
            with blaming(path):
                if digest == ours[path.name]:
                    path.unlink()
                    continue
                kept = path.replace(path.with_name(f"{path.name}.{digest[:8]}.kept"))
            logging.getLogger("visgauge").warning(
                "%r was changed after it was written; kept as %r.", str(path), kept.name
            )
