"""From an image file to its stored values, upright. Each format goes to the fastest library that reads it right."""

import io
import re
import struct
import zlib
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import cv2
import kornia_rs
import numpy as np

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError

if TYPE_CHECKING:
    import PIL.Image

MAX_PIXELS = 2**28
_DAMAGED = "cannot be decoded: the file is cut short, damaged or not an image"

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Width, height, bits per channel, colour type and interlacing.
_PNG_HEADER = struct.Struct(">16xIIBB2xB4x")
_PNG_GREY = 0
_PNG_RGB = 2
_PNG_PALETTE = 3
_PNG_RGBA = 6
_KORNIA_MODES = {_PNG_GREY: "mono", _PNG_PALETTE: "mono", _PNG_RGB: "rgb", _PNG_RGBA: "rgba"}
_PFM_HEADER = re.compile(rb"P[fF]\s+(\d+)\s+(\d+)")

_JPEG_SIGNATURE = b"\xff\xd8"
_JPEG_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"
# libjpeg's complaints about the pixels. Its others, such as a few bytes of padding, are usual in cameras' files.
_JPEG_DAMAGE = re.compile(
    r"premature end|bad \w+ code|instead of RST|bogus|unsupported marker|invalid JPEG file structure"
    # Ten bytes or more are left over before a marker that can follow pixels.
    r"|\d\d extraneous bytes before marker 0x(d[0-9a]|c4)",
    re.IGNORECASE,
)
# How the standard's Huffman table for brightness starts. With it, no picture is coded as a long run of zeros.
_JPEG_STANDARD_TABLE = bytes([16, 0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125])
_ZEROED = bytes(128)

_BIG_TIFF = b"II+"

# The orientations that need each of the three steps, taken in this order.
_EXIF_TRANSPOSED = (5, 6, 7, 8)
_EXIF_MIRRORED = (2, 3, 6, 7)
_EXIF_UPSIDE_DOWN = (3, 4, 7, 8)


class Image(NamedTuple):
    """Values as (rows, columns) or (rows, columns, channels) in RGB(A) order, at the file's own depth.

    With a `palette` of 256 RGB(A) colours, the values are its indices.
    """

    values: Array
    palette: Array | None = None

    @property
    def pixels(self) -> Array:
        return self.values if self.palette is None else self.palette.take(self.values, axis=0)


def decode(file: BinaryIO) -> Image:
    """The size is checked before the rest of the file is read."""
    head = file.read(_PNG_HEADER.size)
    # OpenCV would lose the palettes of these two.
    if head.startswith(b"BM"):
        return _decode_by_pillow(file, "Bmp")
    if head.startswith(b"GIF"):
        return _decode_by_pillow(file, "Gif")
    check_size(*stored_size(file))
    file.seek(0)
    content = file.read()
    if head.startswith(_PNG_SIGNATURE) and len(head) == _PNG_HEADER.size:
        return _decode_png(content, file)
    if head.startswith(_JPEG_SIGNATURE):
        return Image(_upright(_decode_jpeg(content), content.partition(b"Exif\0\0")[2]))
    if head.startswith((b"II", b"MM")) and _has_alpha_or_palette(content):
        return _decode_by_pillow(file, "Tiff")
    # In WebP, the chunk's name is followed by its length.
    exif = content.rpartition(b"EXIF")[2][4:] if head.startswith(b"RIFF") and b"EXIF" in content else b""
    return Image(_upright(_decode_by_opencv(content), exif))


def stored_size(file: BinaryIO) -> tuple[int, int]:
    """Width and height as the header states them, or -1 for each."""
    file.seek(0)
    head = file.read(_PNG_HEADER.size)
    if head.startswith(_PNG_SIGNATURE) and len(head) == _PNG_HEADER.size:
        return _PNG_HEADER.unpack(head)[:2]
    if sides := _PFM_HEADER.match(head):
        return int(sides[1]), int(sides[2])
    # Imported late, as are the others below, so that runs which read only PNG start sooner.
    import imagesize

    file.seek(0)
    return imagesize.get(file, exif_rotation=False)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"has {width}x{height} pixels; the limit is {MAX_PIXELS:,}")


def from_pillow(picture: "PIL.Image.Image") -> Image:
    from PIL.ImageOps import exif_transpose

    check_size(*picture.size)
    try:
        picture = exif_transpose(picture)
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(_DAMAGED) from None
    colour_mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode == "P":
        indices = as_array(picture)
        # Pillow knows the several ways in which a palette's transparency is kept.
        swatch = picture.resize((256, 1))
        swatch.putdata(range(256))
        return Image(indices, as_array(swatch.convert(colour_mode))[0])
    if picture.mode == "1":
        picture = picture.convert("L")
    elif picture.mode not in ("L", "LA", "RGB", "RGBA", "F") and not picture.mode.startswith("I"):
        picture = picture.convert(colour_mode)
    values = as_array(picture)
    # Pillow widens some 16-bit files to 32 bits.
    is_widened = picture.mode == "I" and values.min() >= 0 and values.max() <= 65535
    return Image(values.astype(np.uint16) if is_widened else values)


def _decode_by_pillow(file: BinaryIO, name: str) -> Image:
    """A format's reader is called directly, because `PIL.Image.open` has a lower limit on pixels than ours."""
    file.seek(0)
    try:
        picture = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(file)
    except Exception as error:  # the readers raise many kinds
        raise InputError(f"{_DAMAGED} ({error})") from None
    return from_pillow(picture)


def _has_alpha_or_palette(tiff: bytes) -> bool:
    """Whether OpenCV would lose the alpha or the palette of a TIFF file. It keeps the alpha of deep RGBA."""
    from PIL.ExifTags import Base as Tag
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    try:
        tags = ImageFileDirectory_v2(tiff[: 16 if tiff.startswith(_BIG_TIFF) else 8])
        file = io.BytesIO(tiff)
        file.seek(tags.next)
        tags.load(file)
    except (SyntaxError, ValueError, struct.error):
        raise InputError(_DAMAGED) from None
    channels = tags.get(Tag.SamplesPerPixel)
    return Tag.ColorMap in tags or channels == 2 or (channels == 4 and 8 in tags.get(Tag.BitsPerSample, ()))


def _decode_png(content: bytes, file: BinaryIO) -> Image:
    width, height, depth, colour_type, is_interlaced = _PNG_HEADER.unpack_from(content)
    chunks = _png_chunks(content)
    if colour_type == _PNG_PALETTE and is_interlaced:
        return _decode_by_pillow(file, "Png")
    has_colour_key = colour_type == _PNG_RGB and b"tRNS" in chunks
    if is_interlaced or has_colour_key or colour_type not in _KORNIA_MODES:
        values = _decode_by_opencv(content)
    elif depth in (1, 2, 4):
        # kornia-rs reads only whole bytes. PNG packs and filters these rows as it does an 8-bit image's.
        packed_width = (width * depth + 7) // 8
        header = b"IHDR" + struct.pack(">IIBB3x", packed_width, height, 8, colour_type)
        relabelled = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[_PNG_HEADER.size :]
        packed = _decode_by_kornia(relabelled, (height, packed_width), 8, "mono")
        values = _unpacking(depth, colour_type).take(packed, axis=0).reshape(height, -1)[:, :width].copy()
    else:
        values = _decode_by_kornia(content, (height, width), depth, _KORNIA_MODES[colour_type])
    palette = _png_palette(chunks) if colour_type == _PNG_PALETTE else None
    return Image(_upright(values, chunks.get(b"eXIf", b"")), palette)


def _png_chunks(content: bytes) -> dict[bytes, bytes]:
    """All but the pixels, by name."""
    chunks = {}
    start = _PNG_HEADER.size
    while start + 8 <= len(content):
        length, name = struct.unpack_from(">I4s", content, start)
        if name != b"IDAT":
            chunks[name] = content[start + 8 : start + 8 + length]
        start += 12 + length
    return chunks


def _png_palette(chunks: dict[bytes, bytes]) -> Array:
    colours = np.frombuffer(chunks.get(b"PLTE", b"").ljust(3 * 256, b"\0"), np.uint8, 3 * 256).reshape(256, 3)
    if b"tRNS" not in chunks:
        return colours
    return np.column_stack([colours, np.frombuffer(chunks[b"tRNS"].ljust(256, b"\xff"), np.uint8, 256)])


@cache
def _unpacking(depth: int, colour_type: int) -> Array:
    """The pixels that each byte holds: indices as they are, and grey levels spread over 0..255."""
    highest = 2**depth - 1
    values = (np.arange(256)[:, None] >> np.arange(8 - depth, -1, -depth)) & highest
    return (values if colour_type == _PNG_PALETTE else values * (255 // highest)).astype(np.uint8)


def _decode_by_kornia(content: bytes, shape: tuple[int, int], depth: int, mode: str) -> Array:
    decoder = kornia_rs.io.decode_image_png_u16 if depth == 16 else kornia_rs.io.decode_image_png_u8
    try:
        values = decoder(content, shape, mode)
    except Exception:  # kornia-rs raises the base class
        raise InputError(_DAMAGED) from None
    return values[:, :, 0] if mode == "mono" else values


def _decode_jpeg(content: bytes) -> Array:
    """OpenCV only prints libjpeg's complaints, and gives a picture all the same. simplejpeg raises them."""
    import simplejpeg

    if (table := content.rfind(_JPEG_STANDARD_TABLE)) >= 0:
        start = content.find(_JPEG_SCAN, table)
        if _ZEROED in content[start : content.find(_JPEG_END, start)]:
            raise InputError(f"{_DAMAGED} (a part of it is zeroed)")
    try:
        is_grey = simplejpeg.decode_jpeg_header(content)[2] == "Gray"
        values = simplejpeg.decode_jpeg(content, "gray" if is_grey else "rgb")
    except ValueError as complaint:
        if _JPEG_DAMAGE.search(str(complaint)):
            raise InputError(f"{_DAMAGED} ({complaint})") from None
        return _decode_by_opencv(content)
    return values[:, :, 0] if is_grey else values


def _decode_by_opencv(content: bytes) -> Array:
    try:
        values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        values = None
    if values is None:
        raise InputError(_DAMAGED)
    if values.shape[2:] == (3,) and values.dtype == np.uint8:
        return cv2.cvtColor(values, cv2.COLOR_BGR2RGB, values)
    if values.shape[2:] in ((3,), (4,)):
        values[:, :, [0, 2]] = values[:, :, [2, 0]]
    return values


def _upright(values: Array, exif: bytes) -> Array:
    """Turn an image as its EXIF data says, as viewers and other evaluators do."""
    if not exif:
        return values
    from PIL.ExifTags import Base as Tag
    from PIL.Image import Exif

    tags = Exif()
    try:
        tags.load(exif)
        orientation = tags.get(Tag.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return values
    if orientation in _EXIF_TRANSPOSED:
        values = values.swapaxes(0, 1)
    if orientation in _EXIF_MIRRORED:
        values = values[:, ::-1]
    if orientation in _EXIF_UPSIDE_DOWN:
        values = values[::-1]
    return np.ascontiguousarray(values)
