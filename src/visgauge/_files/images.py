"""Images as users hand them over: files, arrays, tensors and Pillow images. And encoding them."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, cast

import cv2
from numpy.typing import ArrayLike

from visgauge._files.decoding import MAX_PIXELS, check_size, decode, from_pillow, stored_size
from visgauge._files.decoding import Image as Image
from visgauge._files.pixels import as_photo, coloured
from visgauge.arrays import Array, as_array, read_npy
from visgauge.errors import InputError, blaming

if TYPE_CHECKING:
    import PIL.Image

# Tensors count as `ArrayLike`.
ImageLike: TypeAlias = "str | os.PathLike[str] | ArrayLike | PIL.Image.Image"

_OLDEST_OPENCV = (4, 13)
if tuple(map(int, cv2.__version__.split(".")[:2])) < _OLDEST_OPENCV:
    raise InputError(
        f"cv2 is OpenCV {cv2.__version__}, but Visgauge needs opencv-python-headless 4.13 or later. An older "
        "opencv-python (or opencv-contrib-python) has probably replaced it, since they all install as cv2. "
        "Upgrade the one that you use, as with: pip install --upgrade --force-reinstall --no-deps opencv-python"
    )

JPEG_SUFFIXES = (".jpg", ".jpeg")
SUFFIXES = (".png", *JPEG_SUFFIXES, ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pbm", ".pgm", ".ppm", ".pfm", ".npy")
# Photographs have few repeats to search for. Not searching is faster than the default, and a fifth smaller.
PHOTOGRAPHIC_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH),
)


def read_image(path: str) -> Image:
    """Decode a file."""
    if path.lower().endswith(".npy"):
        return Image(read_npy(path, _check_shape))
    with open(path, "rb") as file:
        return decode(file)


def is_path(given: object) -> "TypeGuard[str | os.PathLike[str]]":
    return isinstance(given, str | os.PathLike)


def source_of(given: ImageLike, name: str) -> str:
    """What errors call an image: its path, or else `name`."""
    return os.fspath(given) if is_path(given) else name


def given_image(given: ImageLike) -> Image:
    """The stored values of a file, an array, a tensor or a Pillow image."""
    if is_path(given):
        return read_image(os.fspath(given))
    if hasattr(given, "getpalette"):
        return from_pillow(cast("PIL.Image.Image", given))
    return Image(as_array(given))


def given_photo(given: ImageLike, name: str) -> Array:
    """A photo, as 8-bit grey or RGB. Errors name the file, or else `name`."""
    with blaming(source_of(given, name)):
        return as_photo(given_image(given).pixels)


def rgb_photo(given: ImageLike, name: str = "photo") -> Array:
    """As `given_photo`, but always a fresh array of three channels."""
    return coloured(given_photo(given, name))


def photo_shape(path: "str | os.PathLike[str]") -> tuple[int, int]:
    """A photo's height and width when upright. Where the file cannot ask for a turn, nothing is decoded."""
    with blaming(path), open(path, "rb") as file:
        width, height = stored_size(file)
        check_size(width, height)
        file.seek(0)
        head = file.read(2)
        is_upright = head.startswith(b"P") or (head == b"\x89P" and b"eXIf" not in file.read())
    if not is_upright or min(width, height) <= 0:
        height, width = given_photo(path, "photo").shape[:2]
    return height, width


def encode(levels: Array, suffix: str = ".png", options: Sequence[int] = ()) -> bytes:
    """The content of a file that holds an 8-bit grey or RGB image."""
    stored = levels if levels.ndim == 2 else cv2.cvtColor(levels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def _check_shape(shape: tuple[int, ...]) -> None:
    check_size(math.prod(sorted(shape)[-2:-1]), max(shape, default=1))
    if math.prod(shape) > 4 * MAX_PIXELS:
        raise InputError(f"has shape {shape}; the limit is {MAX_PIXELS:,} pixels of four channels")
