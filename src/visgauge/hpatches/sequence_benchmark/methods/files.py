"""Features and matches in a file for each image: NumPy archives, MATLAB files, Key.Net's pairs and Oxford text."""

import io
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visgauge._files.paths import listing
from visgauge.arrays import Array, parsed_npy, read_npz
from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.hpatches.sequence_benchmark.methods import hdf5
from visgauge.hpatches.sequence_benchmark.methods.points import KNOWN_KEYS
from visgauge.hpatches.sequence_benchmark.views import Photo

_KEYNET_POINTS = ".kpt.npy"
_KEYNET_DESCRIPTORS = ".dsc.npy"
# Key.Net's files carry no method's name, and these find them.
_KEYNET_NAMES = ("keynet", "key.net", "kpt")
# Its points are x, y, scale and score.
_KEYNET_COLUMNS = 4
_ENDINGS = ("", ".npz", ".mat", ".txt", _KEYNET_POINTS)
_LARGEST_FILE = 2**32
# An Oxford region is x, y and the three coefficients of an ellipse.
_REGION_COLUMNS = 5
_OXFORD_FORM = (
    "Oxford text is the descriptor's length, the number of regions, and for each a line of x, y, a, b, c and the "
    "descriptor, with decimal points"
)


def find_files(photos: Sequence[Photo], name: str, root: Path | None) -> dict[Path, Path | None]:
    """For each image, its file `<image>.<name>`, or None. The image's ending and the format's are both optional."""
    endings = [f".{name}{ending}" for ending in _ENDINGS]
    if name.lower() in _KEYNET_NAMES:
        endings.append(_KEYNET_POINTS)
    folders = {folder_of(photo, root) for photo in photos}
    present = {folder: set(listing(folder).files) if folder.is_dir() else set() for folder in folders}
    found: dict[Path, Path | None] = {}
    for photo in photos:
        folder = folder_of(photo, root)
        full = present[folder] & {image + ending for image in photo.names() for ending in endings}
        names = sorted(full or present[folder] & {photo.path.stem + ending for ending in endings})
        if len(names) > 1:
            raise InputError(f"{folder / names[1]}: clashes with {names[0]} beside it; keep the one that is current")
        found[photo.path] = folder / names[0] if names else None
    return found


def folder_of(photo: Photo, root: Path | None) -> Path:
    return photo.sequence.folder if root is None else root / photo.sequence.name


def names_of(photo: Photo, root: Path | None) -> list[str]:
    """The NAMEs of an image's files."""
    folder = folder_of(photo, root)
    names = set()
    for file in listing(folder).files if folder.is_dir() else ():
        image = next((image for image in [*photo.names(), photo.path.stem] if file.startswith(f"{image}.")), None)
        if image and file.lower() not in photo.names() and not file.endswith(_KEYNET_DESCRIPTORS):
            names.add(_name_in(file.removeprefix(image)))
    return sorted(names)


def _name_in(tail: str) -> str:
    """From what follows the image's name, such as ".ours.npz". An ending alone serves as the name."""
    if tail == _KEYNET_POINTS:
        return _KEYNET_NAMES[0]
    ending = max(filter(tail.endswith, _ENDINGS), key=len)
    return (tail.removesuffix(ending) or ending).removeprefix(".")


def only_name(photo: Photo, root: Path) -> str:
    """The NAME of the files in a folder that holds one method's."""
    names = names_of(photo, root)
    if len(names) != 1:
        found = f"those of {some_of(names)}; name one, with --stored-in {root}" if names else "none"
        raise InputError(
            f"{folder_of(photo, root)}: should hold one method's files, such as {photo.path.name}.NAME, but has {found}"
        )
    return names[0]


def read_file(path: Path) -> dict[str, Array]:
    """The arrays in a file of any of the forms, by name. Its first bytes tell which form it has."""
    if path.name.endswith(_KEYNET_POINTS):
        return _read_keynet(path)
    with blaming(path), path.open("rb") as file:
        start = file.read(len(b"MATLAB 7.3"))
        if not start:
            raise InputError("is empty")
        if (size := file.seek(0, io.SEEK_END)) > _LARGEST_FILE:
            raise InputError(f"has {size:,} bytes; the limit is {_LARGEST_FILE:,}")
    if start.startswith(b"PK"):
        return read_npz(path, KNOWN_KEYS, _LARGEST_FILE)
    if start == b"MATLAB 7.3":
        with hdf5.opened(path) as stored:
            # MATLAB keeps its arrays column by column.
            return {name: stored[name][()].T for name in stored if name in KNOWN_KEYS}
    with blaming(path):
        return _read_matlab(path) if start.startswith(b"MATLAB") else _read_oxford(path)


def _read_keynet(path: Path) -> dict[str, Array]:
    stored = {}
    descriptors = path.with_name(path.name.removesuffix(_KEYNET_POINTS) + _KEYNET_DESCRIPTORS)
    for name, file in (("keypoints", path), ("descriptors", descriptors)):
        with blaming(file):
            try:
                # An image may have no points, which `read_npy` would refuse.
                stored[name] = parsed_npy(file.read_bytes())
            except (EOFError, MemoryError, ValueError) as error:
                raise InputError(f"is not a whole .npy file of plain numbers ({error})") from None
    if stored["keypoints"].shape[1:] == (_KEYNET_COLUMNS,):
        stored["scores"] = stored["keypoints"][:, -1]
    return stored


def _read_matlab(path: Path) -> dict[str, Array]:
    # Imported here, since it would slow the start of every other run.
    from scipy.io.matlab import MatReadError, loadmat

    try:
        stored = loadmat(path, appendmat=False)
    except (MatReadError, IndexError, OSError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"is a MATLAB file that is cut short or damaged ({error})") from None
    return {name: values for name, values in stored.items() if not name.startswith("__")}


def _read_oxford(path: Path) -> dict[str, Array]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not an archive that numpy.savez wrote, a MATLAB file, or Oxford text in UTF-8") from None
    lines = [line for line in text.replace(",", " ").replace(";", " ").splitlines() if line.strip()]
    try:
        width, count = (int(float(line)) for line in lines[:2])
        values = np.loadtxt(lines[2:], ndmin=2) if lines[2:] else np.empty((0, _REGION_COLUMNS + width))
    except (OverflowError, ValueError) as error:
        cause = str(error).partition("; use")[0]
        raise InputError(f"is no NumPy or MATLAB file, and cannot be read as text ({cause}). {_OXFORD_FORM}") from None
    if values.shape[1] == _REGION_COLUMNS:
        raise InputError("holds regions, but no descriptors")
    if values.shape != (count, _REGION_COLUMNS + width):
        raise InputError(
            f"announces {counted(count, 'region')} with descriptors of length {width}, but has "
            f"{counted(len(values), 'line')} of {values.shape[1]} values. {_OXFORD_FORM}"
        )
    return {"keypoints": values[:, :2], "descriptors": values[:, _REGION_COLUMNS:]}
