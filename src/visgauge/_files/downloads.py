"""Fetching files and unpacking archives, so that each appears whole or not at all."""

import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from visgauge._runtime.workers import Workers
from visgauge.errors import InputError, blaming

# The largest dataset is a few gigabytes, in tens of thousands of files.
MAX_BYTES, MAX_FILES = 2**36, 1_000_000
_CHUNK = 2**20
_PATIENCE = 20


def cache_folder() -> Path:
    return Path(os.environ.get("VISGAUGE_CACHE") or user_cache_path("visgauge"))


def chunks(address: str, limit: int = MAX_BYTES, *, progress: bool = False) -> Iterator[bytes]:
    """The content at an HTTP or HTTPS address. A refusal, or less than was announced, is an error."""
    # Imported here, since it would slow the start of every evaluation.
    from http.client import HTTPException
    from urllib.request import urlopen

    if not address.lower().startswith(("http://", "https://")):
        raise InputError(f"{address}: is not an HTTP or HTTPS address")
    try:
        with urlopen(address, timeout=_PATIENCE) as response:
            expected, size = response.length or 0, 0
            parts = iter(lambda: response.read(_CHUNK), b"")
            for part in Workers(progress=progress).track(parts, -(-expected // _CHUNK), address.rpartition("/")[2]):
                if max(size := size + len(part), expected) > limit:
                    raise InputError(f"{address}: is larger than the limit of {limit:,} bytes")
                yield part
    except (HTTPException, OSError, UnicodeError) as error:
        raise InputError(f"{address}: the download failed ({error})") from None
    if size < expected:
        raise InputError(f"{address}: the download was cut short, at {size:,} of {expected:,} bytes")


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """A hidden folder on the target's file system, which goes however the block ends."""
    with blaming(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(".partial", f".{target.name}.", target.parent)
    with scratch as folder:
        yield Path(folder)


def unpack(archive: Path, folder: Path) -> None:
    """A zip or tar archive of plain files and folders. All its entries are checked before any is written."""
    try:
        with archive.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        if is_zip:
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
    total, free = 0, shutil.disk_usage(folder.parent).free
    for count, (name, size, is_plain) in enumerate(entries, 1):
        # This kind of path knows both systems' separators, and drives.
        path, total = PureWindowsPath(name), total + size
        if path.anchor or ".." in path.parts or not is_plain:
            raise InputError(f"holds {name!r}, which is a link or leads out of its folder")
        if total > MAX_BYTES or count > MAX_FILES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes or {MAX_FILES:,} files")
        if total > free:
            raise InputError(f"unpacks to more than the {free:,} bytes that are free")
