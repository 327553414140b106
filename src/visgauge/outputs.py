"""Output files appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from visgauge.errors import InputError, blaming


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
