"""Sequences on disk, in the HPatches layout (`1.ppm`, `H_1_2`) or the Oxford one (`img1.ppm`, `H1to2p`)."""

import re
from dataclasses import dataclass
from pathlib import Path

from visgauge._files.images import SUFFIXES, given_photo
from visgauge._files.paths import PathLike, absolute, given_folders, listing
from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.scenes.homographies import read_homography
from visgauge.hpatches.scenes.sequence import ImageSequence

IMAGE_SUFFIXES = tuple(suffix for suffix in SUFFIXES if suffix != ".npy")
_IMAGE = re.compile(rf"(?:img)?0*([1-9]\d?)(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})")
_HOMOGRAPHY = re.compile(r"h_?1(?:_|to)([2-9]|[1-9]\d)p?(?:\.txt|\.csv)?")


@dataclass(frozen=True)
class SequenceFolder:
    """The homographies are read and checked at once, and the images only when they are needed."""

    name: str
    images: list[Path]
    homography_files: list[Path]
    homographies: list[Array]

    @property
    def folder(self) -> Path:
        return self.images[0].parent

    def image(self, index: int) -> Array:
        return given_photo(self.images[index], self.name)

    def read(self) -> ImageSequence:
        return ImageSequence([self.image(index) for index in range(len(self.images))], self.homographies)


def find_sequences(path: PathLike) -> list[SequenceFolder]:
    """The sequences in a folder, or else the one that the folder is."""
    [folder] = given_folders(path, [])
    is_sequence = any(_HOMOGRAPHY.fullmatch(name.lower()) for name in listing(folder).files)
    inner = [] if is_sequence else [_sequence(folder / name) for name in listing(folder).folders]
    if found := list(filter(None, inner)) or list(filter(None, [_sequence(folder)])):
        return found
    raise InputError(
        f"{folder}: holds no sequence. Each is a folder of 1.ppm ... 6.ppm and H_1_2 ... H_1_6, "
        "or of img1.ppm ... and H1to2p ...; PGM, PNG and JPEG also work."
    )


def read_sequence(folder: PathLike) -> ImageSequence:
    """Read the folder of one sequence, in the HPatches or the Oxford layout."""
    first, *others = find_sequences(folder)
    if others:
        raise InputError(f"{folder}: holds {len(others) + 1} sequences; name one of them")
    return first.read()


def _sequence(folder: Path) -> SequenceFolder | None:
    names = listing(folder).files
    images, homographies = (_numbered(folder, names, pattern) for pattern in (_IMAGE, _HOMOGRAPHY))
    if not images and not homographies:
        return None
    numbers = range(1, IMAGES + 1)
    missing = [f"image {number}" for number in numbers if number not in images]
    if missing := missing + [f"H_1_{number}" for number in numbers[1:] if number not in homographies]:
        advice = "" if homographies else ". `visgauge hpatches annotate` estimates homographies"
        raise InputError(
            f"{folder}: a sequence has six images and five homographies; missing: {some_of(missing)}{advice}"
        )
    if max(homographies) > IMAGES:
        raise InputError(f"{homographies[max(homographies)]}: a sequence has six images, and this one has more")
    files = [homographies[number] for number in numbers[1:]]
    return SequenceFolder(
        absolute(folder).name, [images[each] for each in numbers], files, [*map(read_homography, files)]
    )


def _numbered(folder: Path, names: list[str], pattern: re.Pattern[str]) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for name in names:
        match = pattern.fullmatch(name.lower())
        if match and (first := found.setdefault(int(match[1]), folder / name)).name != name:
            raise InputError(f"{folder / name}: clashes with {first.name} beside it; keep the one that is current")
    return found
