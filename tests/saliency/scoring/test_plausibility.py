import json
import warnings

import cv2
import numpy as np
import pytest

from tests.saliency.samples import save
from visgauge import InputError, saliency

SHAPE = (90, 120)


def blob(seed):
    random, mask = np.random.default_rng(seed), np.zeros(SHAPE, np.uint8)
    centre, axes = random.integers((45, 35), (75, 55)), random.integers(12, 30, 2)
    return cv2.ellipse(mask, centre.tolist(), axes.tolist(), seed * 40, 0, 360, 255, -1)


RANDOM = np.random.default_rng(0)
MASKS = np.array([blob(seed) for seed in range(8)])
MAPS = np.array([cv2.GaussianBlur(mask, None, 4) * 0.8 + RANDOM.uniform(0, 40, SHAPE) for mask in MASKS], np.uint8)
NOISE = RANDOM.integers(0, 256, MAPS.shape, np.uint8)
SMOOTH_MASKS = np.array([cv2.GaussianBlur(mask, (3, 3), 0) for mask in MASKS])
SLIPS = {
    "inverted maps": (255 - MAPS, MASKS, "maps seem inverted.*1 - p"),
    "inverted binary maps": (255 - MASKS, MASKS, "maps seem inverted"),
    "inverted masks": (MAPS, 255 - MASKS, "masks seem inverted.*Make the object white"),
    "inverted masks and random maps": (NOISE, 255 - MASKS, "masks seem inverted"),
    "both inverted": (255 - MAPS, 255 - MASKS, "masks seem inverted"),
    "wrong order": (MASKS, MAPS, "wrong order"),
    "wrong order with smooth masks": (SMOOTH_MASKS, MAPS, "wrong order"),
    "faint floats": (MAPS / 255 * 0.01, MASKS, "all faint.*3 levels"),
    "floats that round to black": (MAPS / 255 * 1e-3, MASKS, "all faint.*1 level"),
    "12 bits in 16": (MAPS * np.uint16(16), MASKS, "all faint"),
}
INNOCENT = {
    "random": (NOISE, MASKS),
    "random and bright": (NOISE | 192, MASKS),
    "binary": (MASKS, MASKS),
    "binary, with smooth masks": (MASKS, SMOOTH_MASKS),
    "binary, with masks of several levels": (MASKS, MASKS // 255 * 170 + np.roll(MASKS, 20, axis=2) // 3),
    "squares": (np.array([cv2.resize(each, (64, 64)) for each in MAPS]), MASKS),
    "wrong object": (np.roll(MAPS, 60, axis=2), MASKS),
    "black floats": (MAPS * 0.0, MASKS),
    "white": (MAPS | 255, MASKS),
    "some faint": (MAPS / 255 * np.geomspace(0.001, 1, 8)[:, None, None], MASKS),
    "faint where there is no object": (MAPS / 255 * 0.01, MASKS * 0),
    "one inverted": (np.concatenate([255 - MAPS[:1], MAPS[1:]]), MASKS),
    "large objects": (MAPS, np.array([cv2.dilate(mask, np.ones((45, 45))) for mask in MASKS])),
}


def folders(root, maps, masks):
    for name, images in (("truth", masks), ("ours", maps)):
        for index, pixels in enumerate(images):
            save(root / name / f"{index}.{'npy' if pixels.dtype.kind == 'f' else 'png'}", pixels)
    return root / "truth", root / "ours"


def metered(maps, masks, **options):
    meter = saliency.Meter(measures="mae", **options)
    meter.update(maps, masks)
    return meter


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_refused_in_folders_and_warned_of_in_a_meter(slip, tmp_path):
    maps, masks, message = SLIPS[slip]
    paths = folders(tmp_path, maps, masks)
    with pytest.raises(InputError, match=rf"(?s){message}.*--as-is"):
        saliency.evaluate(*paths)
    with pytest.warns(UserWarning, match=message) as caught:
        scores = metered(maps, masks).compute()
    assert caught[0].filename == __file__

    result = saliency.evaluate(*paths, measures="mae", as_is=True)
    with warnings.catch_warnings(action="error"):
        quiet = metered(maps, masks, as_is=True).result()
    assert result.scores() == pytest.approx(scores) == quiet.scores()
    assert result.settings["as_is"] is quiet.settings["as_is"] is True


@pytest.mark.parametrize("kind", INNOCENT)
def test_other_input_is_scored_however_bad(kind, tmp_path):
    result = saliency.evaluate(*folders(tmp_path, *INNOCENT[kind]), measures="mae")
    with warnings.catch_warnings(action="error"):
        assert metered(*INNOCENT[kind]).compute() == pytest.approx(result.scores())
    assert "as_is" not in result.settings


def test_the_command_names_the_one_inverted_method(tmp_path, command):
    paths = (*folders(tmp_path, MAPS, MASKS), folders(tmp_path / "b", 255 - MAPS, MASKS)[1].rename(tmp_path / "theirs"))
    refused = command("saliency", "evaluate", *paths, "--out", tmp_path / "run")
    assert refused.status != 0
    assert "theirs" in refused.err
    assert "ours" not in refused.err
    assert not (tmp_path / "run").exists()
    scored = command("saliency", "evaluate", *paths, "--as-is", "--format", "json")
    assert {record["method"] for record in json.loads(scored.out)} == {"ours", "theirs"}
    assert "maps seem inverted" in scored.err


def some_pairs(data, masks, maps, count=12):
    found = saliency.find(data / "saliency" / masks, data / "saliency" / maps, allow_missing=True).datasets[0]
    method, images = found.methods[0], found.images[:count]
    return (
        [cv2.imread(str(method.folder / method.maps[image]), 0) for image in images],
        [cv2.imread(path, 0) for path in found.mask_paths()[:count]],
    )


@pytest.mark.parametrize(
    "paths",
    [
        ("SOD/masks", "SOD/predictions/DSS"),
        ("SOD/masks", "SOD/predictions/Amulet"),
        ("ECSSD-200/masks", "ECSSD-200-maps/HS"),
        ("ECSSD-200/masks", "ECSSD-200-maps/DRFI"),
        ("PASCAL-S-30/masks", "PASCAL-S-30/predictions/RBD"),
    ],
)
def test_slips_are_seen_in_a_dozen_real_images(data, paths):
    maps, masks = some_pairs(data, *paths)
    for pair, message in [
        (([255 - each for each in maps], masks), "maps seem inverted"),
        ((maps, [255 - each for each in masks]), "masks seem inverted"),
        ((masks, maps), "wrong order"),
    ]:
        with pytest.warns(UserWarning, match=message):
            metered(*pair).compute()


@pytest.mark.parametrize("folder", ["DUTS-TR-1000/masks", "PASCAL-S-30/masks"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda mask: mask,
        lambda mask: cv2.imdecode(cv2.imencode(".jpg", mask, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0),
        lambda mask: cv2.resize(mask, (352, 352)),
        lambda mask: cv2.resize(mask, (1024, 1024)),
    ],
)
def test_real_grey_masks_with_binary_maps_are_not_taken_for_maps(data, folder, saved):
    masks = [saved(cv2.imread(str(path), 0)) for path in sorted((data / "saliency" / folder).iterdir())[:12]]
    with warnings.catch_warnings(action="error"):
        assert metered([mask > 128 for mask in masks], masks).compute() == {"mae": 0}


def test_no_stored_method_is_refused(data):
    """The other folders are scored where their scores are tested."""
    root = data / "saliency"
    for masks, maps in [
        ("borji2015/DataSet2/Imgs", "borji2015/DataSet2-more-maps"),
        ("ECSSD-200/masks", "ECSSD-200-maps"),
    ]:
        assert len(saliency.evaluate(root / masks, root / maps, measures="mae", allow_missing=True).entries) >= 3


def test_no_built_in_model_is_refused(data, tmp_path):
    root = data / "saliency/ECSSD-200"
    for folder in ("images", "masks"):
        for path in sorted((root / folder).iterdir())[:4]:
            small = cv2.resize(cv2.imread(str(path)), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_NEAREST)
            save(tmp_path / folder / f"{path.stem}.png", small[:, :, ::-1])
    saliency.predict_folder(tmp_path / "images", "all", tmp_path / "maps", masks=tmp_path / "masks")
    assert len(saliency.evaluate(tmp_path / "masks", tmp_path / "maps", measures="mae").entries) >= 35


@pytest.mark.parametrize(
    ("truth", "ours"), [("GT", "ours"), ("gt/A", "out/A"), ("A/ground_truth", "argmax"), ("masks", "predictions")]
)
def test_black_and_white_maps_in_the_wrong_order_are_known_by_their_folders(tmp_path, truth, ours):
    mask = MASKS[0]
    save(tmp_path / truth / "one.png", mask)
    save(tmp_path / ours / "one.png", np.roll(mask, 3, axis=1))
    right = saliency.evaluate(tmp_path / truth, tmp_path / ours, measures="mae")
    with pytest.raises(InputError, match="wrong order"):
        saliency.evaluate(tmp_path / ours, tmp_path / truth)
    assert saliency.evaluate(tmp_path / ours, tmp_path / truth, measures="mae", as_is=True).scores() == right.scores()
