"""The pictures in a tree of folders, each of which is listed once however often a search returns to it."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from visgauge._files.images import SUFFIXES
from visgauge._files.paths import listing

# Files that people keep pictures in, and that are not read here.
_UNREADABLE = (
    *(".mat", ".npz", ".h5", ".pt", ".pkl", ".nii", ".mha", ".dcm"),
    *(".exr", ".hdr", ".jp2", ".jxl", ".jfif", ".avif", ".heic"),
    *(".zip", ".rar", ".7z", ".tar", ".gz", ".tgz"),
)


@dataclass
class Content:
    """A folder's pictures; their names without the extension; its subfolders; and what else may hold pictures."""

    files: list[str]
    stems: list[str]
    folders: list[str]
    unreadable: list[str]
    _endings: dict[int, dict[str, list[int]]] = field(default_factory=dict)

    def ending_in(self, tail: str) -> list[tuple[str, str]]:
        """The pictures whose stems end so, as stem and file. A folder of many methods is asked for many tails."""
        if len(tail) not in self._endings:
            positions = defaultdict(list)
            for position, stem in enumerate(self.stems):
                positions[stem[len(stem) - len(tail) :]].append(position)
            self._endings[len(tail)] = positions
        return [(self.stems[position], self.files[position]) for position in self._endings[len(tail)][tail]]

    @cached_property
    def suffixes(self) -> set[str]:
        return {file[file.rfind(".") :] for file in self.files}


class Tree(dict[Path, Content]):
    """`tree[folder]` is that folder's content."""

    def __missing__(self, folder: Path) -> Content:
        names, folders = listing(folder)
        files = [name for name in names if name.lower().endswith(SUFFIXES)]
        # macOS stores accents apart from their letters.
        stems = [unicodedata.normalize("NFC", name.rpartition(".")[0]) for name in files]
        others = sorted(set(names).difference(files)) if len(files) < len(names) else []
        # A broken link may have led to a folder.
        unreadable = [name for name in others if name.lower().endswith(_UNREADABLE) or not (folder / name).exists()]
        self[folder] = Content(files, stems, folders, unreadable)
        return self[folder]


def suffixes_like(suffix: str) -> tuple[str, ...]:
    """The extensions, in lower case, that mean the same as this one."""
    for spellings in ((".jpg", ".jpeg"), (".tif", ".tiff")):
        if suffix.lower() in spellings:
            return spellings
    return (suffix.lower(),)
