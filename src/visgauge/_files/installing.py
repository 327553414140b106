"""Putting a dataset in place from its archives, so that it appears whole or not at all."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from visgauge._files.archives import unpack
from visgauge._files.downloads import fetch
from visgauge._files.outputs import LOCK, file_digest, locked
from visgauge._files.paths import listing
from visgauge.errors import InputError, blaming, some_of

_logger = logging.getLogger("visgauge")


@dataclass(frozen=True)
class Archive:
    """One published file. Its checksum is in hexadecimal, and is None where none is known."""

    address: str
    checksum: str | None = None
    algorithm: str = "sha256"

    def matches(self, path: Path) -> bool:
        return file_digest(path, self.algorithm) == self.checksum


@dataclass(frozen=True)
class Published:
    """A dataset, which is whole only with all its archives.

    Attributes:
        address: Its home page.
        is_fetched: Whether a program can fetch it. Otherwise the user does.
        check: Fails unless a folder holds the dataset.
        parts: For an archive that holds other things too: the folders to take from it, each with its new name.
        advice: What to do when its own archive cannot be used.
    """

    size: str
    address: str
    citation: str
    archives: Sequence[Archive] = ()
    is_fetched: bool = True
    check: Callable[[Path], None] = field(kw_only=True)
    parts: Mapping[str, str] = field(default_factory=dict)
    advice: str = ""

    def by_hand(self) -> str:
        """What to tell a user who has to find the files."""
        if self.advice:
            return f"{self.advice} Its home page is {self.address}"
        names = [each.address.rpartition("/")[2] for each in self.archives]
        options = " ".join(["--from FILE"] * max(len(names), 1))
        return (
            f"Fetch {' and '.join(names) or 'its archive'} by hand from {self.address}, and pass {options}. "
            "A copy that you pass is trusted, whatever its checksum."
        )


def install(dataset: Published, sources: Sequence[str], target: Path, *, progress: bool) -> None:
    """Make the folder `target`, which has the dataset's name. `sources` are the user's own copies of its archives."""
    if _is_installed(dataset, target, sources):
        return
    if not (sources or dataset.is_fetched):
        raise InputError(
            f"{target.name} ({dataset.size}; {dataset.citation}) has no fixed address. {dataset.by_hand()}"
        )
    with blaming(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    work = target.with_name(f".{target.name}.partial")
    try:
        with locked(work):
            # Another command may have installed it while this one waited.
            if not _is_installed(dataset, target, sources):
                _fetch_and_unpack(dataset, sources, work, target, progress)
    finally:
        with suppress(OSError):
            work.rmdir()


def _is_installed(dataset: Published, target: Path, sources: Sequence[str]) -> bool:
    if not target.exists():
        return False
    try:
        dataset.check(target)
    except InputError as error:
        raise InputError(
            f"{target} already exists, but is not {target.name}: {error}.\nMove it away, and run again."
        ) from None
    if sources:
        _logger.warning("%r holds the dataset already, so %s was not used.", str(target), some_of(sources))
    return True


def _fetch_and_unpack(dataset: Published, sources: Sequence[str], work: Path, target: Path, progress: bool) -> None:
    """Only a transfer that broke leaves anything in `work`, for the next call."""
    archives = [Archive(each) for each in sources] or dataset.archives
    files = [_local_copy(each, work) for each in archives]
    try:
        for archive, file in zip(archives, files, strict=True):
            if "://" in archive.address:
                _fetch(archive, file, progress)
        try:
            # One layout is known by its folder's name, so this has the dataset's already.
            folder = work / "unpacking" / target.name
            shutil.rmtree(folder.parent, ignore_errors=True)
            _assemble(dataset, [each.address for each in archives], files, folder)
            _note_unknown_copies(dataset, sources, files)
            with blaming(target):
                folder.rename(target)
        finally:
            _empty(work)
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}.\n{dataset.by_hand()}") from None


def _local_copy(archive: Archive, work: Path) -> Path:
    if "://" not in archive.address:
        return Path(archive.address)
    return work / hashlib.sha256(os.fsencode(archive.address)).hexdigest()[:16]


def _fetch(archive: Archive, file: Path, progress: bool) -> None:
    try:
        fetch(archive.address, file, progress=progress)
    except InputError as error:
        if file.is_file() and file.stat().st_size:
            raise InputError(f"{error}. Run the command again, and it goes on from there") from None
        file.unlink(missing_ok=True)
        raise
    if archive.checksum and not archive.matches(file):
        for each in file.parent.glob(f"{file.name}*"):
            each.unlink()
        raise InputError(
            f"{archive.address}: its {archive.algorithm} checksum is not the known one, {archive.checksum}. "
            "The file was changed or damaged, and has been deleted"
        )


def _note_unknown_copies(dataset: Published, sources: Sequence[str], files: Sequence[Path]) -> None:
    if known := [each for each in dataset.archives if each.checksum]:
        for source, file in zip(sources, files, strict=False):
            if not any(each.matches(file) for each in known):
                _logger.warning("%r is used as you gave it. Its checksum is not that of a published archive.", source)


def _assemble(dataset: Published, origins: Sequence[str], files: Sequence[Path], folder: Path) -> None:
    """Unpack all archives into one folder, and check it."""
    with blaming(folder):
        folder.mkdir(parents=True)
    for index, (origin, file) in enumerate(zip(origins, files, strict=True)):
        with blaming(origin):
            unpack(file, folder.with_name(str(index)))
            for inner, path in _content(folder.with_name(str(index)), dataset).items():
                if (folder / inner).exists():
                    raise InputError(f"holds {inner}, as an earlier archive does")
                path.rename(folder / inner)
    try:
        dataset.check(folder)
    except InputError as error:
        cause = str(error).replace(str(folder), "its content")
        raise InputError(f"{' with '.join(origins)}: is not {folder.name}: {cause}") from None


def _content(folder: Path, dataset: Published) -> dict[str, Path]:
    """What belongs to the dataset in an unpacked archive, by the name that it takes."""
    if not folder.exists():
        raise InputError("is empty")
    parts = {
        name: path
        for part, name in dataset.parts.items()
        for path in folder.glob(f"**/{part}")
        if "__MACOSX" not in path.parts
    }
    if parts and len(parts) == len(dataset.parts):
        return parts
    # Most archives wrap all their content in one folder or more.
    while len(inner := listing(folder).folders) == 1 and listing(folder / inner[0]).folders:
        folder /= inner[0]
    files, folders = listing(folder)
    return {name: folder / name for name in (*files, *folders)}


def _empty(work: Path) -> None:
    for path in work.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()
