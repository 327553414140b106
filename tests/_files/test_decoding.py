"""Every kind of file decodes to what another library shows, upright, or is refused."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage

from visgauge import InputError
from visgauge._files.images import photo_shape, read_image, rgb_photo

RANDOM = np.random.default_rng(0)
COLOURS = RANDOM.integers(0, 256, (13, 21, 4), np.uint8)
PHOTO = ndimage.uniform_filter(RANDOM.integers(0, 256, (160, 200, 3), np.uint8), (3, 3, 0))


def pixels(path):
    return read_image(str(path)).pixels


def png(rows, width, depth, colour_type, *chunks):
    def chunk(name, content):
        return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))

    header = struct.pack(">IIBB3x", width, len(rows), depth, colour_type)
    # Each row names one of the five filters, so any bytes are a valid image.
    data = zlib.compress(b"".join(bytes([index % 5]) + row.tobytes() for index, row in enumerate(rows)))
    parts = [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in parts)


@pytest.mark.parametrize(
    ("colour_type", "channels", "depth"),
    [(0, 1, depth) for depth in (1, 2, 4, 8, 16)]
    + [(3, 1, depth) for depth in (1, 2, 4, 8)]
    + [(*kind, depth) for kind in [(2, 3), (4, 2), (6, 4)] for depth in (8, 16)],
)
@pytest.mark.parametrize("width", [1, 21])
def test_every_kind_of_png_equals_libpngs(tmp_path, colour_type, channels, depth, width):
    rows = RANDOM.integers(0, 256, (13, (width * channels * depth + 7) // 8), np.uint8)
    palette = [(b"PLTE", RANDOM.bytes(3 * 2**depth)), (b"tRNS", b"\0\x80")] if colour_type == 3 else []
    (path := tmp_path / "a.png").write_bytes(png(rows, width, depth, colour_type, *palette))
    expected = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    assert np.array_equal(pixels(path), expected[..., [2, 1, 0, 3][: expected.shape[2]]] if colour_type else expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "kind", ["L.png", "P.png", "RGBA.png", "LA.png", "RGB.jpg", "RGB.webp", "RGBA.webp", "L.tif", "RGBA.tif"]
)
def test_every_exif_orientation_is_applied(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    picture = Image.fromarray(COLOURS).convert("RGB").convert(kind.partition(".")[0])
    picture.save(plain := tmp_path / f"plain{kind}", lossless=True)
    picture.save(path := tmp_path / kind, exif=exif, lossless=True)
    expected = Image.fromarray(rgb_photo(plain))
    expected.getexif()[274] = orientation
    expected = np.asarray(ImageOps.exif_transpose(expected))
    assert np.array_equal(rgb_photo(path), expected)
    assert photo_shape(path) == expected.shape[:2]
    with Image.open(path) as opened:
        assert np.array_equal(rgb_photo(opened), expected)


@pytest.mark.parametrize("suffix", [".ppm", ".png", ".bmp"])
def test_a_photos_shape_is_its_height_and_width(tmp_path, suffix):
    Image.fromarray(PHOTO).save(path := tmp_path / f"a{suffix}")
    assert photo_shape(path) == (160, 200)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"optimize": True}, {"subsampling": 0}])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_equals_opencvs(tmp_path, mode, options):
    for index, photo in enumerate([PHOTO, np.zeros((900, 900, 3), np.uint8)]):
        Image.fromarray(photo).convert(mode).save(path := tmp_path / f"{index}.jpg", **options)
        assert np.array_equal(rgb_photo(path), cv2.imread(path, cv2.IMREAD_COLOR_RGB))


def test_a_cmyk_jpeg_is_read_in_its_colours(tmp_path):
    Image.fromarray(PHOTO).convert("CMYK").save(path := tmp_path / "a.jpg", quality=100)
    assert np.abs(rgb_photo(path) - PHOTO.astype(int)).max() < 8


def test_a_jpeg_that_is_damaged_in_the_middle_is_refused(tmp_path, capfd):
    Image.fromarray(PHOTO).save(path := tmp_path / "a.jpg", quality=95)
    clean = path.read_bytes()
    zeroed = [clean[:start] + bytes(512) + clean[start + 512 :] for start in range(1000, len(clean) - 1000, 500)]
    for content in [*zeroed, clean[:5000] + clean[-5000:], clean[:9000] + clean[5000:]]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a.jpg: cannot be decoded"):
            rgb_photo(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_a_jpeg_with_foreign_bytes_in_the_middle_is_refused(tmp_path, options):
    Image.fromarray(PHOTO).save(path := tmp_path / "a.jpg", quality=95, **options)
    clean = path.read_bytes()
    middle = len(clean) // 2
    for foreign in (b"\xff" * 512, *(np.random.default_rng(seed).bytes(512) for seed in range(8))):
        path.write_bytes(clean[:middle] + foreign + clean[middle + 512 :])
        with pytest.raises(InputError, match=r"a.jpg: cannot be decoded"):
            rgb_photo(path)


def test_padding_in_a_jpeg_is_no_damage(tmp_path):
    Image.fromarray(PHOTO).save(path := tmp_path / "a.jpg")
    clean, expected = path.read_bytes(), rgb_photo(path)
    path.write_bytes(clean.replace(b"\xff\xdb", bytes(30) + b"\xff\xdb", 1) + bytes(600))
    assert np.array_equal(rgb_photo(path), expected)


def test_a_bitmap_with_the_old_header_keeps_its_colours(tmp_path):
    header = struct.pack("<2sI4xIIHHHH", b"BM", 26 + PHOTO.size, 26, 12, 200, 160, 1, 24)
    (path := tmp_path / "photo.bmp").write_bytes(header + PHOTO[::-1, :, ::-1].tobytes())
    assert np.array_equal(pixels(path), PHOTO)
