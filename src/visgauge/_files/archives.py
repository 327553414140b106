"""Unpacking archives that may be damaged, or too large."""

import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from visgauge.errors import InputError

# The largest dataset is a few gigabytes, in tens of thousands of files.
MAX_BYTES = 2**36
MAX_FILES = 1_000_000
_OTHER_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7z"}


def unpack(archive: Path, folder: Path) -> None:
    """A zip or tar archive of plain files and folders. All its entries are checked before any is written."""
    try:
        with archive.open("rb") as file:
            signature = file.read(4)
        if other := _OTHER_FORMATS.get(signature):
            raise InputError(
                f"is a {other} archive, and Visgauge unpacks only zip and tar. Unpack it with a program such as 7-Zip, "
                "and pass that folder straight to the other commands"
            )
        if signature.startswith(b"PK"):
            with zipfile.ZipFile(archive) as zipped:
                _check(
                    (
                        (each.filename, each.file_size, not stat.S_ISLNK(each.external_attr >> 16))
                        for each in zipped.infolist()
                    ),
                    folder,
                )
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tarred:
                _check(((each.name, each.size, each.isfile() or each.isdir()) for each in tarred), folder)
                tarred.extractall(folder, filter="data")
    except (EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"is cut short, damaged or not a zip or tar archive ({str(error).splitlines()[0]})") from None


def _check(entries: Iterable[tuple[str, int, bool]], folder: Path) -> None:
    total = 0
    free = shutil.disk_usage(folder.parent).free
    for count, (name, size, is_plain) in enumerate(entries, 1):
        # This kind of path knows both systems' separators, and drives.
        path = PureWindowsPath(name)
        total += size
        if path.anchor or ".." in path.parts or not is_plain:
            raise InputError(f"holds {name!r}, which is a link or leads out of its folder")
        if total > MAX_BYTES or count > MAX_FILES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes or {MAX_FILES:,} files")
        if total > free:
            raise InputError(f"unpacks to more than the {free:,} bytes that are free")
