"""Sequences on disk, in the HPatches layout (`1.ppm`, `H_1_2`) or the Oxford one (`img1.ppm`, `H1to2p`)."""

import re
from dataclasses import dataclass
from pathlib import Path

from visgauge._files.images import SUFFIXES, given_photo
from visgauge._files.paths import PathLike, absolute, given_folders, listing
from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.scenes.homographies import read_homography
from visgauge.hpatches.scenes.sequence import ImageSequence

IMAGE_SUFFIXES = tuple(suffix for suffix in SUFFIXES if suffix != ".npy")
_IMAGE = re.compile(rf"(?:img)?0*([1-9]\d{{0,2}})(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})")
_HOMOGRAPHY = re.compile(r"h_?1(?:_|to)([2-9]|[1-9]\d{1,2})p?(?:\.txt|\.csv)?")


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

    def cut_to(self, images: int) -> "SequenceFolder":
        """With only its first few images."""
        targets = images - 1
        return SequenceFolder(
            self.name, self.images[:images], self.homography_files[:targets], self.homographies[:targets]
        )

    def read(self) -> ImageSequence:
        return ImageSequence([self.image(index) for index in range(len(self.images))], self.homographies)


def find_sequences(path: PathLike, notes: list[str] | None = None) -> list[SequenceFolder]:
    """The sequences in a folder, or else the one that the folder is. `notes` gets a line on whatever is left out."""
    notes = [] if notes is None else notes
    [folder] = given_folders(path, [])
    if own := _sequence(folder, notes):
        return [own]
    inner = {name: _sequence(folder / name, notes) for name in listing(folder).folders}
    if found := [sequence for sequence in inner.values() if sequence]:
        if others := [name for name, sequence in inner.items() if not sequence]:
            notes.append(f"Left out, since there are no homographies in them: {some_of(others, 20)}.")
        return found
    raise InputError(
        f"{folder}: holds no sequence. Each is a folder of 1.ppm ... 6.ppm and H_1_2 ... H_1_6, or of img1.ppm ... and "
        "H1to2p ...; PGM, PNG and JPEG also work. `visgauge hpatches annotate` estimates homographies."
    )


def read_sequence(folder: PathLike) -> ImageSequence:
    """Read one sequence.

    Args:
        folder: Its images and homographies, in the HPatches or the Oxford layout.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> hpatches.read_sequence("v_coffee").images[0].shape
        (360, 480, 3)
    """
    first, *others = find_sequences(folder)
    if others:
        raise InputError(f"{folder}: holds {len(others) + 1} sequences; name one of them")
    return first.read()


def _sequence(folder: Path, notes: list[str]) -> SequenceFolder | None:
    """None if the folder has no homography. It may have any number of images, but no gap."""
    name = absolute(folder).name
    files = listing(folder).files
    homographies = _numbered(folder, files, _HOMOGRAPHY)
    if not homographies:
        return None
    images = _numbered(folder, files, _IMAGE)
    # Up to the usual six, an image without a homography is taken for a loss, as is a short copy of an official one.
    least = IMAGES if name in OFFICIAL_SPLITS["full"].test else min(max(images, default=0), IMAGES)
    numbers = range(1, max(least, *homographies) + 1)
    missing = [f"image {number}" for number in numbers if number not in images]
    missing += [f"H_1_{number}" for number in numbers[1:] if number not in homographies]
    if missing:
        raise InputError(
            f"{folder}: a sequence of {len(numbers)} images has a homography for each but the first; "
            f"missing: {some_of(missing)}"
        )
    if spare := [images[number].name for number in sorted(images) if number not in numbers]:
        notes.append(f"Left out of {name}, since there are no homographies for them: {some_of(spare)}.")
    paths = [homographies[number] for number in numbers[1:]]
    return SequenceFolder(name, [images[number] for number in numbers], paths, [*map(read_homography, paths)])


def _numbered(folder: Path, names: list[str], pattern: re.Pattern[str]) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for name in names:
        match = pattern.fullmatch(name.lower())
        if match and (first := found.setdefault(int(match[1]), folder / name)).name != name:
            raise InputError(f"{folder / name}: clashes with {first.name} beside it; keep the one that is current")
    return found
