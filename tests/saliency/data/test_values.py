"""Files as people save them score as clean ones do, or get a message that names the cause."""

import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.saliency.samples import sample, save
from visgauge import InputError, saliency
from visgauge.saliency.data.sizes import is_on_its_side
from visgauge.saliency.data.values import given_map, given_mask

LEVELS, MASK = sample()
OBJECT = MASK > 0
CLEAN = pytest.approx(saliency.score(LEVELS, MASK), abs=1e-12)
OPAQUE = np.full_like(MASK, 255)
INSTANCES = (OBJECT * (1 + np.arange(56) // 28)).astype(np.uint8)
OUTLINED = np.where(cv2.dilate(MASK, np.ones((3, 3))) > MASK, np.uint8(255), OBJECT)
PHOTO = np.random.default_rng(0).integers(40, 220, MASK.shape, np.uint8)
VOC = [(0, 0, 0), (128, 0, 0), (0, 128, 0), *[(64, 64, 0)] * 252, (224, 224, 192)]


def paletted(indices, *colours):
    image = Image.frombytes("P", indices.shape[::-1], indices.astype(np.uint8).tobytes())
    image.putpalette([value for colour in colours for value in colour])
    return image


def evaluate(tmp_path, mask=MASK, levels=LEVELS, mask_suffix=".png", map_suffix=".png"):
    save(tmp_path / "masks" / f"a{mask_suffix}", mask)
    save(tmp_path / "maps" / f"a{map_suffix}", levels)
    return saliency.evaluate(tmp_path / "masks", tmp_path / "maps", workers=1)


MASKS = {
    "0/1": (".png", MASK // 255),
    "0/1 in RGB": (".png", np.dstack([MASK // 255] * 3)),
    "0/1 in 16 bits": (".png", OBJECT.astype(np.uint16)),
    "1-bit": (".png", OBJECT),
    "16-bit": (".png", MASK * np.uint16(257)),
    "0/255 in 16 bits": (".png", MASK.astype(np.uint16)),
    "dark red palette": (".png", paletted(OBJECT, (0, 0, 0), (128, 0, 0))),
    "dark grey palette": (".png", paletted(OBJECT, (0, 0, 0), (60, 60, 60))),
    "white first in the palette": (".png", paletted(~OBJECT, (255, 255, 255), (0, 0, 0))),
    "palette of instances": (".png", paletted(INSTANCES, *VOC)),
    "palette of instances as GIF": (".gif", paletted(INSTANCES, *VOC)),
    "palette of instances as TIFF": (".tif", paletted(INSTANCES, *VOC)),
    "palette without colours": (".png", paletted(OBJECT, (0, 0, 0), (0, 0, 0))),
    "palette of 0 and 255": (".png", paletted(MASK, *VOC)),
    "white on transparent as TIFF": (".tif", np.dstack([OPAQUE, MASK])),
    "palette GIF": (".gif", paletted(OBJECT, (0, 0, 0), (0, 0, 200))),
    "palette BMP": (".bmp", paletted(OBJECT, (0, 0, 0), (0, 0, 200))),
    "blue RGB": (".png", np.dstack([0 * MASK, 0 * MASK, MASK])),
    "RGB": (".png", np.dstack([MASK] * 3)),
    "RGBA": (".png", np.dstack([MASK] * 3 + [OPAQUE])),
    "grey and alpha": (".png", np.dstack([MASK, OPAQUE])),
    "white on transparent": (".png", np.dstack([OPAQUE] * 3 + [MASK])),
    "black on transparent": (".png", np.dstack([0 * MASK] * 3 + [MASK])),
    "BMP": (".bmp", MASK),
    "TIFF": (".TIF", MASK),
    "1-bit TIFF": (".tiff", OBJECT),
    "float TIFF": (".tiff", OBJECT.astype(np.float32)),
    "float 0/255": (".npy", MASK.astype(float)),
    "boolean": (".npy", OBJECT),
    "JPEG": (".jpg", MASK),
}
MAPS = {
    "RGB": (".png", np.dstack([LEVELS] * 3)),
    "RGBA": (".png", np.dstack([LEVELS] * 3 + [OPAQUE])),
    "four equal channels": (".png", np.dstack([LEVELS] * 4)),
    "grey palette": (".png", paletted(255 - LEVELS, *([255 - index] * 3 for index in range(256)))),
    "16-bit": (".png", LEVELS * np.uint16(257)),
    "PGM": (".pgm", LEVELS),
    "16-bit PGM": (".pgm", LEVELS * np.uint16(257)),
    "white with the map in alpha": (".png", np.dstack([OPAQUE, LEVELS])),
    "white with the map in alpha as TIFF": (".tif", np.dstack([OPAQUE, LEVELS])),
    "RGBA white with the map in alpha as TIFF": (".tif", np.dstack([OPAQUE] * 3 + [LEVELS])),
    "four equal channels as TIFF": (".tif", np.dstack([LEVELS] * 4)),
    "red with the map in alpha": (".png", np.dstack([OPAQUE, 0 * MASK, 0 * MASK, LEVELS])),
    "float TIFF": (".tif", (LEVELS / 255).astype(np.float32)),
    "PFM": (".pfm", (LEVELS / 255).astype(np.float32)),
    "float64": (".npy", np.clip(LEVELS - 0.3, 0, 255) / 255),
    "float16 with a batch axis": (".npy", (LEVELS / 255).astype(np.float16)[None, None]),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_is_read_as_its_author_meant_it(tmp_path, kind):
    suffix, mask = MASKS[kind]
    assert evaluate(tmp_path, mask=mask, mask_suffix=suffix).scores() == CLEAN


@pytest.mark.parametrize("kind", MAPS)
def test_a_map_scores_as_the_clean_one(tmp_path, kind):
    suffix, levels = MAPS[kind]
    assert evaluate(tmp_path, levels=levels, map_suffix=suffix).scores() == CLEAN


@pytest.mark.parametrize("kind", [kind for kind, (suffix, _) in MASKS.items() if suffix != ".npy"])
def test_a_mask_opened_by_pillow_is_read_as_its_file(tmp_path, kind):
    suffix, mask = MASKS[kind]
    with Image.open(save(tmp_path / f"a{suffix}", mask)) as opened:
        assert np.array_equal(given_mask(opened).foreground, OBJECT)


@pytest.mark.parametrize("kind", [kind for kind, (suffix, _) in MAPS.items() if suffix != ".npy"])
def test_a_map_opened_by_pillow_scores_as_its_file(tmp_path, kind):
    suffix, levels = MAPS[kind]
    with Image.open(save(tmp_path / f"a{suffix}", levels)) as opened:
        assert saliency.score(opened, MASK) == CLEAN


BINARY_MAPS = {
    "argmax": OBJECT.astype(np.int64),
    "bytes of 0 and 1": OBJECT.astype(np.uint8),
    "16 bits of 0 and 1": OBJECT.astype(np.uint16),
    "0 and 1 in RGB": np.dstack([OBJECT] * 3).astype(np.uint8),
    "palette of black and red": paletted(OBJECT, *VOC),
    "palette of instances": paletted(INSTANCES, *VOC),
    "black and blue RGB": np.dstack([0 * MASK, 0 * MASK, MASK]),
}


@pytest.mark.parametrize("kind", BINARY_MAPS)
def test_a_binary_map_is_black_and_white(tmp_path, kind):
    path = save(tmp_path / ("a.npy" if kind == "argmax" else "a.png"), BINARY_MAPS[kind])
    for given in (BINARY_MAPS[kind], path):
        assert np.array_equal(given_map(given).levels, MASK)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_a_map_that_sums_to_one_is_scaled_to_its_peak(dtype):
    expected = np.rint(LEVELS / LEVELS.max() * 255)
    levels = given_map((LEVELS / LEVELS.sum()).astype(dtype)).levels
    assert np.abs(levels - expected).max() <= 1
    assert not given_map(0.9 * LEVELS / LEVELS.sum()).levels.any()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int64, np.float32])
def test_a_mask_of_small_labels_is_object_wherever_it_is_not_zero(dtype):
    assert saliency.score(LEVELS, INSTANCES.astype(dtype)) == CLEAN


def test_a_few_stray_ones_are_not_labels():
    assert np.array_equal(given_mask(np.maximum(MASK, np.arange(MASK.size).reshape(MASK.shape) < 3)).foreground, OBJECT)


def test_a_map_that_is_transparent_where_it_is_black_is_no_cut_out():
    levels = cv2.GaussianBlur(MASK, (0, 0), 2)
    assert np.array_equal(given_map(np.dstack([levels, (levels > 0) * OPAQUE])).levels, levels)


def test_white_that_is_all_transparent_is_an_empty_map():
    assert not given_map(np.dstack([OPAQUE] * 3 + [0 * MASK])).levels.any()


def test_only_swapped_proportions_lie_on_their_side():
    assert all(is_on_its_side(own, (266, 400)) for own in [(400, 266), (200, 133), (133, 88), (800, 532), (384, 256)])
    upright = [(266, 400), (308, 400), (48, 64), (352, 352), (1, 1), (64, 48)]
    assert not any(is_on_its_side(own, (266, 400)) for own in upright)
    assert not is_on_its_side((50, 50), (100, 100))


def test_a_red_mask_saved_as_jpeg_is_read(tmp_path):
    scores = evaluate(tmp_path, np.dstack([MASK, 0 * MASK, 0 * MASK]), MASK, mask_suffix=".jpg").scores()
    assert scores["mae"] < 0.02


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "masks" / f"a{suffix}", np.rot90(MASK), exif=exif)
    assert saliency.evaluate(tmp_path / "masks", save(tmp_path / "maps/a.png", LEVELS).parent).scores() == CLEAN


def test_only_levels_above_128_are_object(tmp_path):
    result = evaluate(tmp_path, np.uint8([[0, 26, 128, 129, 255]]), np.uint8([[0, 0, 0, 255, 255]]))
    assert result.scores()["mae"] == 0
    assert result.dataset().counts["grey_masks"] == 1
    assert "grey levels" in result.notes[0]


def test_a_map_of_another_size_is_resized_in_memory(tmp_path):
    small = cv2.resize(LEVELS, (24, 24))
    result = evaluate(tmp_path, levels=small)
    assert result.scores() == pytest.approx(saliency.score(cv2.resize(small, (56, 40)), MASK), abs=1e-12)
    assert result.notes == [f"maps on {tmp_path.name}: 1 of 1 maps (a) were resized to their masks."]
    assert Image.open(tmp_path / "maps/a.png").size == (24, 24)


def test_empty_masks_are_counted_and_have_no_auc(tmp_path):
    save(tmp_path / "masks/b.png", 0 * MASK)
    save(tmp_path / "maps/b.png", LEVELS)
    result = evaluate(tmp_path)
    counts = {record["measure"]: record["count"] for record in result.records()}
    assert (counts["max_f"], counts["auc"]) == (2, 1)
    assert result.scores()["auc"] == pytest.approx(saliency.score(LEVELS, MASK)["auc"])
    assert "1 of 2 masks (b) are empty" in result.notes[0]


FAULTS = {
    "swapped sides": ({"levels": LEVELS.T}, r"a.png: is 40x56 but its mask is 56x40.*swapped"),
    "swapped sides at half size": ({"levels": LEVELS.T[::2, ::2]}, r"a.png: is 20x28 but its mask is 56x40.*swapped"),
    "255 for ignore": ({"mask": OUTLINED}, r"a.png: has the values 0, 1, 255.*ignore"),
    "255 for ignore in floats": ({"mask": OUTLINED / 255, "mask_suffix": ".npy"}, r"a.npy: .*ignore"),
    "255 for ignore among labels": ({"mask": np.maximum(OUTLINED, INSTANCES)}, r"values 0, 1, 2, 255.*ignore"),
    "250 for ignore": ({"mask": OUTLINED.clip(max=250)}, r"a.png: has the values 0, 1, 250.*ignore"),
    "faint grey cut-out": ({"levels": np.dstack([PHOTO // 2, MASK // 2])}, r"a.png: .*cut-out"),
    "65535 for ignore": ({"mask": np.where(OUTLINED > 1, 65535, OBJECT).astype(np.uint16)}, r"a.png: .*ignore"),
    "255 for ignore in a palette": ({"mask": paletted(OUTLINED, *VOC)}, r"a.png: has labels in a palette.*ignore"),
    "grey cut-out": ({"levels": np.dstack([PHOTO] * 3 + [LEVELS])}, r"a.png: .*cut-out"),
    "grey cut-out on black": ({"levels": np.dstack([PHOTO * OBJECT, MASK])}, r"a.png: .*cut-out"),
    "grey cut-out as a mask": ({"mask": np.dstack([PHOTO, MASK])}, r"a.png: .*cut-out"),
    "colour cut-out": ({"levels": np.dstack([PHOTO, PHOTO[::-1], PHOTO, MASK])}, r"a.png: is in colour"),
    "heat map in a palette": (
        {"levels": Image.fromarray(cv2.applyColorMap(LEVELS, cv2.COLORMAP_HOT)).quantize(8)},
        r"a.png: is in colour",
    ),
    "NaN": ({"levels": np.where(OBJECT, np.nan, 0.5), "map_suffix": ".npy"}, r"a.npy: contains NaN"),
    "logits": ({"levels": LEVELS / 20 - 6, "map_suffix": ".npy"}, r"a.npy: .*outside 0..1.*logits"),
    "heat map": ({"levels": cv2.applyColorMap(LEVELS, cv2.COLORMAP_JET)}, r"a.png: is in colour"),
    "photo as mask": ({"mask": cv2.applyColorMap(LEVELS, cv2.COLORMAP_JET)}, r"a.png: holds several colours"),
    "mask without black": ({"mask": paletted(OBJECT, (68, 1, 84), (253, 231, 36))}, r"a.png: .*has no black"),
    "labels as grey": ({"mask": MASK // 100}, r"masks: no mask has a level above 128"),
    "bytes in 16 bits": ({"levels": LEVELS.astype(np.uint16)}, r"maps: .*16-bit but none exceeds"),
    "pickled objects": ({"levels": np.array([{}]), "map_suffix": ".npy"}, r"a.npy: is not a whole .npy file"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_named(tmp_path, kind):
    options, message = FAULTS[kind]
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path, **options)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".gif", ".webp", ".pgm", ".tif", ".npy"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_file_that_is_cut_short_is_an_error(tmp_path, suffix, share):
    evaluate(tmp_path, map_suffix=suffix)
    path = tmp_path / "maps" / f"a{suffix}"
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a{suffix}: "):
        saliency.evaluate(tmp_path / "masks", tmp_path / "maps")


def test_a_flipped_bit_in_a_png_is_an_error(tmp_path):
    assert evaluate(tmp_path).scores() == CLEAN
    path = tmp_path / "maps/a.png"
    clean = path.read_bytes()
    for position in range(60, len(clean) - 20, 97):
        path.write_bytes(clean[:position] + bytes([clean[position] ^ 4]) + clean[position + 1 :])
        with pytest.raises(InputError, match="damaged"):
            saliency.evaluate(tmp_path / "masks", tmp_path / "maps")


def test_a_huge_png_is_refused_from_its_header(tmp_path):
    evaluate(tmp_path)
    path = tmp_path / "maps/a.png"
    path.write_bytes(path.read_bytes()[:16] + struct.pack(">II", 60_000, 60_000) + path.read_bytes()[24:])
    with pytest.raises(InputError, match="60000x60000 pixels; the limit"):
        saliency.evaluate(tmp_path / "masks", tmp_path / "maps")
