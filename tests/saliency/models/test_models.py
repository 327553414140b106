"""What every model must do. To pin a model's map anew: python -m tests.saliency.models.test_models NAME..."""

import json
import sys
from functools import cache
from importlib.resources import files
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from visgauge import InputError, saliency
from visgauge.saliency.prediction.loading import working_picture

SEEING = [name for name, model in saliency.MODELS.items() if model.needs != "masks"]
PINNED = Path(__file__).with_name("pinned")


def scene(seed=0, shape=(120, 160), centre=(0.5, 0.4)):
    """A textured red object on textured green."""
    rows, columns = np.indices(shape)
    mask = np.hypot(rows / shape[0] - centre[0], (columns / shape[1] - centre[1]) * 4 / 3) < 0.2
    noise = np.random.default_rng(seed).normal(0, 1, (*shape, 3))
    texture = ndimage.gaussian_filter(noise, (1, 1, 0)) * np.where(mask, 120, 15)[:, :, None]
    return (np.where(mask[:, :, None], (220, 60, 50), (60, 110, 70)) + texture).clip(0, 255).astype(np.uint8), mask


@cache
def other_photos():
    return data.astronaut(), data.rocket()


def predicted(photo, model):
    masks = [scene()[1], scene(centre=(0.4, 0.6))[1]]
    return saliency.predict(photo, model, masks=masks, corpus=other_photos())


def centre_blob(photo):
    rows, columns = np.indices(photo.shape[:2])
    return np.exp(-9 * ((rows / photo.shape[0] - 0.5) ** 2 + (columns / photo.shape[1] - 0.5) ** 2))


def follows_the_object(model):
    """The two objects are equally central and do not overlap, so no one map can prefer each to the other."""
    scenes = [scene(0, (180, 240), (0.45, 0.34)), scene(1, (180, 240), (0.55, 0.66))]
    for (photo, mask), (_, elsewhere) in zip(scenes, reversed(scenes), strict=True):
        levels = predicted(photo, model)
        assert (levels.shape, levels.dtype) == (mask.shape, np.uint8)
        if levels[mask].mean() < 1.5 * levels[elsewhere].mean() or saliency.score(levels, mask)["auc"] < 0.75:
            return False
    return True


@pytest.mark.parametrize("name", SEEING)
def test_a_model_follows_an_object_that_moves(name):
    assert follows_the_object(name.lower())


def thumbnail(model):
    return cv2.resize(predicted(data.coffee(), model), (24, 16), interpolation=cv2.INTER_AREA)


def pinned(name):
    return cv2.imread(str(PINNED / f"{name}.png"), cv2.IMREAD_GRAYSCALE)


def is_same_map(one, other):
    """Another processor may round otherwise, which moves a few outlines."""
    return np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.99 and cv2.absdiff(one, other).mean() < 3


@pytest.mark.parametrize("name", saliency.MODELS)
def test_a_model_gives_its_pinned_map(name):
    assert is_same_map(thumbnail(name), pinned(name))


def test_a_centre_blob_or_another_model_would_fail_those_tests():
    assert not follows_the_object(centre_blob)
    maps = {name: pinned(name) for name in saliency.MODELS} | {"blob": thumbnail(centre_blob)}
    assert not [(one, other) for one, other in combinations(maps, 2) if is_same_map(maps[one], maps[other])]


def test_lbi_lowers_what_its_corpus_often_shows():
    photo, mask = scene()
    photo[:, 80:] = photo[:, 79::-1]
    photo[:, 80:, 0], photo[:, 80:, 2] = photo[:, 79::-1, 2], photo[:, 79::-1, 0]
    red = mask[:, :80]
    leads = []
    for channels in ([0, 1, 2], [2, 1, 0]):
        corpus = [scene(seed, centre=(0.3, 0.7))[0][:, :, channels] for seed in (1, 2)]
        levels = saliency.predict(photo, "LBI", corpus=corpus)
        leads.append(levels[:, :80][red].mean() - levels[:, :79:-1][red].mean())
    assert leads[0] < 0 < leads[1]


def awkward_photos():
    random, speck = np.random.default_rng(0), np.zeros((70, 90, 3), np.uint8)
    speck[0, 0] = 1
    yield from (random.integers(0, 256, shape, np.uint8) for shape in ((2, 1, 3), (3, 700)))
    yield from (speck, np.indices((64, 64))[1] >= 32, np.pad(scene(shape=(40, 40))[0], [(25, 25), (25, 25), (0, 0)]))


@pytest.mark.parametrize("name", SEEING)
def test_a_model_takes_tiny_grey_and_flat_photos(name):
    for photo in awkward_photos():
        assert predicted(photo, name).shape == photo.shape[:2]
    assert not predicted(np.full((1, 1, 3), 77, np.uint8), name).any()


@pytest.mark.parametrize(
    ("shape", "expected"), [((3000, 4000), (768, 1024)), ((300, 400), (300, 400)), ((1, 9999), (64, 384))]
)
def test_the_working_size_is_bounded(shape, expected):
    assert working_picture(np.zeros((*shape, 3), np.uint8)).shape == expected


def test_the_list_and_the_included_arrays(command):
    listed = json.loads(command("saliency", "models", "--format", "json").out)
    assert len({each["name"] for each in listed} - {"GU", "GS", "BMS-fixation"}) == 40
    for grade, names in (("retrained", "DRFI HDCT AIM SUN OBJ"), ("reconstruction", "HS CHM UFO SVO MNP LBI BMS")):
        assert [each["name"] for each in listed if each["verification"] == grade] == names.split()
    assert sum(path.stat().st_size for path in Path(files("visgauge.saliency.models")).rglob("*.npz")) < 8e6
    for name, message in (("LBI", "--corpus"), ("RDB", "Did you mean 'RBD'"), ("AAM", "pass --masks")):
        with pytest.raises(InputError, match=message):
            saliency.predict(scene()[0], name)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        cv2.imwrite(str(PINNED / f"{name}.png"), thumbnail(name))
