"""Listing users' folders, and naming methods after them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from visgauge.errors import InputError, blaming

PathLike: TypeAlias = str | os.PathLike[str]

_MOST_DIGITS = 20


class Listing(NamedTuple):
    files: list[str]
    folders: list[str]


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return _padded(name), name


def naturally_sorted(names: Collection[str]) -> list[str]:
    """Names in `natural_order`. Their keys are made in one pass, which is several times faster."""
    if not names:
        return []
    keys = _padded("\0".join(names)).split("\0")
    return [name for _, name in sorted(zip(keys, names, strict=True))]


def _padded(text: str) -> str:
    pieces = re.split(r"([0-9]+)", text.casefold())
    pieces[1::2] = [digits.zfill(_MOST_DIGITS) for digits in pieces[1::2]]
    return "".join(pieces)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "__pycache__")


def listing(folder: Path) -> Listing:
    """The names in a folder, sorted, without the hidden things that operating systems and notebooks leave there."""
    found = Listing([], [])
    with blaming(folder), os.scandir(folder) as entries:
        for entry in entries:
            if not _is_litter(entry.name):
                (found.folders if entry.is_dir() else found.files).append(entry.name)
    found.files.sort()
    found.folders.sort()
    return found


def given_folders(paths: PathLike | Iterable[PathLike], notes: list[str]) -> list[Path]:
    """The distinct folders among some arguments. A shell's `*` also passes stray files, which are left out."""
    folders: dict[str, Path] = {}
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise InputError(f"{path}: no such folder")
        if not path.is_dir():
            files.append(path)
        elif path.name != "__MACOSX":
            folders.setdefault(os.path.abspath(path), path)
    if not folders:
        raise InputError(f"{files[0]}: is a file; pass the folder that holds it" if files else "No folder was given.")
    notes += [f"{path} is not a folder and was left out." for path in files]
    return list(folders.values())


def absolute(path: Path) -> Path:
    """Unlike `Path.resolve`, this keeps the name of a link, which is the name that the user chose."""
    return Path(os.path.abspath(path))


def folder_name(name: str) -> str:
    """A name as one part of a path on any system. Other characters are spelt as in a URL, so no two names merge."""
    return re.sub(r'^\.|[%\\/:*?"<>|\x00-\x1f]', lambda found: f"%{ord(found[0]):02X}", name)


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Name each path by its last part, adding parent folders only where different paths would share a name."""
    depths = dict.fromkeys(paths, 1)
    while True:
        names = {path: "/".join(path.parts[-depth:]) for path, depth in depths.items()}
        uses = Counter(names.values())
        if len(uses) == len(names):
            return [names[path] for path in paths]
        depths = {path: depth + (uses[names[path]] > 1) for path, depth in depths.items()}
