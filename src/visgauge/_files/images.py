"""Decoding image files to their stored values, and encoding them."""

import io
import math
import os
import re
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard

import cv2
import kornia_rs
import numpy as np
from numpy.typing import ArrayLike

from visgauge._files.pixels import as_photo, coloured
from visgauge.arrays import Array, as_array, read_npy
from visgauge.errors import InputError, blaming

if TYPE_CHECKING:
    import PIL.Image

# Tensors count as `ArrayLike`.
ImageLike: TypeAlias = "str | os.PathLike[str] | ArrayLike | PIL.Image.Image"

JPEG_SUFFIXES = (".jpg", ".jpeg")
SUFFIXES = (".png", *JPEG_SUFFIXES, ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pbm", ".pgm", ".ppm", ".pfm", ".npy")
MAX_PIXELS = 2**28
# Photographs have few repeats to search for. Not searching is faster than the default, and a fifth smaller.
PHOTOGRAPHIC_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH),
)

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER = struct.Struct(">16xIIBB")
_PNG_GREY, _PNG_PALETTE = 0, 3
_OS2_BITMAP = re.compile(rb"BM.{12}\x0c\0\0\0(.{4})", re.DOTALL)
_DAMAGED = "cannot be decoded: the file is cut short, damaged or not an image"


class Image(NamedTuple):
    """Pixels as (rows, columns) or (rows, columns, channels) in RGB(A) order, at the file's own depth."""

    pixels: Array
    has_palette: bool = False


def read_image(path: str) -> Image:
    """Decode a file."""
    if path.lower().endswith(".npy"):
        return Image(read_npy(path, _check_shape))
    with open(path, "rb", buffering=0) as file:
        content = file.read()
    if bitmap := _OS2_BITMAP.match(content):
        # imagesize misreads this old header, and OpenCV drops the colours unless it is asked for them.
        _check_size(*struct.unpack("<HH", bitmap[1]))
        return Image(_decode(content, cv2.IMREAD_COLOR_RGB))
    has_palette = False
    if not content.startswith(_PNG_SIGNATURE) or len(content) < _PNG_HEADER.size:
        # Imported here, since it would slow the start of runs that read only PNG. Pillow has a lower limit than ours.
        import imagesize

        has_exif = b"Exif\0" in content
        _check_size(*imagesize.get(io.BytesIO(content), exif_rotation=False))
    else:
        has_exif = b"eXIf" in content[: content.find(b"IDAT")]
        width, height, depth, colour_type = _PNG_HEADER.unpack_from(content)
        _check_size(width, height)
        has_palette = colour_type == _PNG_PALETTE
        if (depth, colour_type) == (8, _PNG_GREY) and not has_exif:
            try:
                return Image(kornia_rs.io.decode_image_png_u8(content, (height, width), "mono")[:, :, 0])
            except Exception:  # kornia-rs raises the base class
                raise InputError(_DAMAGED) from None
    pixels = _decode(content, cv2.IMREAD_UNCHANGED)
    if has_exif and pixels.shape[2:] != (4,):
        # These flags turn the image upright, as viewers and other evaluators do, but would drop transparency.
        pixels = _decode(content, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if pixels.shape[2:] == (3,) and pixels.dtype == np.uint8:
        cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)
    elif pixels.ndim == 3:
        pixels = pixels[:, :, [2, 1, 0, 3][: pixels.shape[2]]]
    return Image(pixels, has_palette)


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
        return _from_pillow(given)
    return Image(as_array(given))


def _from_pillow(picture: "PIL.Image.Image") -> Image:
    from PIL.ImageOps import exif_transpose

    picture = exif_transpose(picture)
    has_palette = picture.mode in ("P", "PA")
    if has_palette or picture.mode in ("CMYK", "YCbCr", "HSV", "LAB", "RGBX", "RGBa"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    # Pillow's booleans are bytes of 255, which NumPy's arithmetic does not expect.
    return Image(as_array(picture.convert("L") if picture.mode == "1" else picture), has_palette)


def given_photo(given: ImageLike, name: str) -> Array:
    """A photo, as 8-bit grey or RGB. Errors name the file, or else `name`."""
    with blaming(source_of(given, name)):
        return as_photo(given_image(given).pixels)


def rgb_photo(given: ImageLike, name: str = "photo") -> Array:
    """As `given_photo`, but always a fresh array of three channels."""
    return coloured(given_photo(given, name))


def encode(levels: Array, suffix: str = ".png", options: Sequence[int] = ()) -> bytes:
    """The content of a file that holds an 8-bit grey or RGB image."""
    stored = levels if levels.ndim == 2 else cv2.cvtColor(levels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"has {width}x{height} pixels; the limit is {MAX_PIXELS:,}")


def _check_shape(shape: tuple[int, ...]) -> None:
    _check_size(math.prod(sorted(shape)[-2:-1]), max(shape, default=1))
    if math.prod(shape) > 4 * MAX_PIXELS:
        raise InputError(f"has shape {shape}; the limit is {MAX_PIXELS:,} pixels of four channels")


def _decode(content: bytes, flags: int) -> Array:
    try:
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(_DAMAGED)
    return pixels
