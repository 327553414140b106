import json
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from PIL import Image
from scipy import ndimage

from benchmarks import models_agreement
from tests.saliency.samples import save
from visgauge import InputError, saliency
from visgauge.saliency.blocks import filters, superpixels, trees
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, chi_squared, compacted
from visgauge.saliency.blocks.sharing import Sharing
from visgauge.saliency.blocks.surrounds import surround_contrast
from visgauge.saliency.models import dsr, obj, seg
from visgauge.saliency.prediction.loading import working_picture

SEEING = [name for name in saliency.MODELS if name != "AAM"]
seeds = strategies.integers(0, 2**32).map(np.random.default_rng)


def scene(seed=0, shape=(120, 160)):
    """A textured red object, left of the centre, on textured green."""
    random, (rows, columns) = np.random.default_rng(seed), np.indices(shape)
    mask = np.hypot(rows / shape[0] - 0.5, (columns / shape[1] - 0.4) * 4 / 3) < 0.2
    texture = ndimage.gaussian_filter(random.normal(0, 1, (*shape, 3)), (1, 1, 0)) * np.where(mask, 120, 15)[:, :, None]
    return (np.where(mask[:, :, None], (220, 60, 50), (60, 110, 70)) + texture).clip(0, 255).astype(np.uint8), mask


@pytest.mark.parametrize("name", SEEING)
def test_a_model_finds_an_obvious_object(name):
    photo, mask = scene()
    levels = saliency.predict(photo, name.lower())
    assert (levels.shape, levels.dtype) == (mask.shape, np.uint8)
    assert saliency.score(levels, mask)["auc"] > 0.75


def awkward_photos():
    random, speck = np.random.default_rng(0), np.zeros((70, 90, 3), np.uint8)
    speck[0, 0] = 1
    yield from (random.integers(0, 256, shape, np.uint8) for shape in ((2, 1, 3), (3, 700)))
    yield from (speck, np.indices((64, 64))[1] >= 32, np.pad(scene(shape=(40, 40))[0], [(25, 25), (25, 25), (0, 0)]))


@pytest.mark.parametrize("name", SEEING)
def test_a_model_takes_tiny_grey_and_flat_photos(name):
    for photo in awkward_photos():
        assert saliency.predict(photo, name).shape == photo.shape[:2]
    assert not saliency.predict(np.full((1, 1, 3), 77, np.uint8), name).any()


@pytest.mark.parametrize(
    ("shape", "expected"), [((3000, 4000), (768, 1024)), ((300, 400), (300, 400)), ((1, 9999), (64, 384))]
)
def test_the_working_size_is_bounded(shape, expected):
    assert working_picture(np.zeros((*shape, 3), np.uint8)).shape == expected


CHECKED = [case for case in models_agreement.OF_2015 if case != "GC"]


@pytest.mark.parametrize(
    ("name", "source"), [*((name, "2015 code") for name in CHECKED), ("RBD", "RBD's package"), ("GS", "RBD's package")]
)
def test_maps_follow_the_stored_ones(data, name, source):
    [paths] = [paths for *key, paths in models_agreement.cases() if key == [name, source]]
    correlation, own, stored = models_agreement.compare(name, paths)
    assert correlation > 0.9
    assert own == pytest.approx(stored, abs=0.02)


def test_gc_follows_the_stored_maps_that_share_their_mixture_with_gu(data):
    """DataSet1's GC maps come from other mixtures than its GU maps. See the manual."""
    [paths] = [paths for *key, paths in models_agreement.cases() if key[0] == "GC"]
    correlation, own, stored = models_agreement.compare("GC", paths[18:])
    assert correlation > 0.99
    assert own == pytest.approx(stored, abs=0.02)


def test_aam_equals_the_stored_maps(data, tmp_path):
    root = data / "saliency/borji2015/DataSet1"
    saliency.predict_folder(root, "AAM", tmp_path, masks=root)
    for path in (root / "Saliency").glob("*_AVG.png"):
        assert np.array_equal(
            cv2.imread(str(tmp_path / "AAM" / path.name.replace("_AVG", "")), 0), cv2.imread(str(path), 0)
        )


def test_the_list_and_the_included_arrays(command):
    listed = json.loads(command("saliency", "models", "--format", "json").out)
    assert len(listed) == 35
    assert {each["name"] for each in listed if each["verification"] == "retrained"} == {
        "DRFI",
        "HDCT",
        "AIM",
        "SUN",
        "OBJ",
    }
    assert sum(path.stat().st_size for path in Path(files("visgauge.saliency.models")).rglob("*.npz")) < 8e6
    for name, message in (("HS", "is not included"), ("RDB", "Did you mean 'RBD'"), ("AAM", "pass --masks")):
        with pytest.raises(InputError, match=message):
            saliency.predict(scene()[0], name)


@settings(max_examples=25)
@given(seeds, strategies.integers(3, 9), strategies.sampled_from([1, 20]))
def test_slic_equals_the_plain_algorithm(random, step, compactness):
    planes = random.uniform(0, 30, (3, 3 * step, 4 * step)).astype(np.float32)
    points = np.vstack([planes.reshape(3, -1), np.indices(planes.shape[1:]).reshape(2, -1)]).T
    centres = points.reshape(*planes.shape[1:], 5)[step // 2 :: step, step // 2 :: step].reshape(-1, 5).copy()
    labels = np.zeros(len(points), int)
    for _ in range(3):
        gaps = points[:, None] - centres
        offsets = points[:, None, 3:] - np.floor(centres[:, 3:])
        costs = np.where(
            ((offsets >= -step) & (offsets < step)).all(axis=2),
            gaps**2 @ [1, 1, 1, *[(compactness / step) ** 2] * 2],
            np.inf,
        )
        labels = np.where(np.isfinite(costs).any(axis=1), costs.argmin(axis=1), labels)
        centres[np.unique(labels)] = [points[labels == each].mean(axis=0) for each in np.unique(labels)]
    found = superpixels.clusters(planes, step, compactness, 3)
    # Rounding decides a few near ties.
    assert (found.ravel() == labels).mean() > 0.97
    pieces = superpixels.connected(found, step**2 // 4)
    assert all(ndimage.label(pieces == label)[1] == 1 for label in range(pieces.max() + 1))
    assert (np.bincount(pieces.ravel())[1:] > step**2 // 4).all()


@settings(max_examples=40)
@given(seeds)
def test_region_statistics_equal_plain_ones(random):
    labels, bins = compacted(random.integers(0, 30, (6, 7))), random.integers(0, 5, (6, 7))
    regions, masks = Regions(labels), labels == np.arange(labels.max() + 1)[:, None, None]
    assert np.allclose(regions.centres, [np.argwhere(mask).mean(axis=0)[::-1] for mask in masks])
    assert np.allclose(regions.along(1), masks.sum(axis=2) / regions.areas[:, None])
    for diagonal in (False, True):
        grown = [
            ndimage.binary_dilation(mask, ndimage.generate_binary_structure(2, 1 + diagonal)) & ~mask for mask in masks
        ]
        assert np.array_equal(
            regions.adjacency(diagonal=diagonal), [[(one & two).any() for two in masks] for one in grown]
        )
    shares = np.array([np.bincount(bins[mask], minlength=5) / mask.sum() for mask in masks])
    expected = ((shares[:, None] - shares) ** 2 / (shares[:, None] + shares + 1e-12)).sum(axis=2) / 2
    assert np.allclose(chi_squared(regions.histograms(bins, 5)), expected, atol=1e-6)


@settings(max_examples=20)
@given(seeds, strategies.integers(0, 6))
def test_surrounds_resizing_and_patch_filters(random, half):
    image = random.random((9, 12, 3), np.float32)
    windows = [[image[max(y - half, 0) : y + half + 1, max(x - 2, 0) : x + 3] for x in range(12)] for y in range(9)]
    expected = ((image - [[each.mean(axis=(0, 1)) for each in row] for row in windows]) ** 2).sum(axis=2)
    assert np.allclose(surround_contrast(image, image, [(half, 2)]), expected, atol=1e-5)
    taps = random.normal(size=(2, 3, 3, 3))
    expected = [ndimage.correlate(image, each)[1:-1, 1:-1, 1] for each in taps]
    assert np.allclose(np.vstack(list(filters.patch_responses(image, taps))), np.dstack(expected), atol=1e-5)
    plane, side = random.random((60, 50), np.float32), 20 + 15 * half
    # Pillow has the same kernel and antialiasing, but treats the edges otherwise.
    expected = np.array(Image.fromarray(plane).resize((side, side), Image.BICUBIC))
    assert np.allclose(filters.resized(plane, (side, side))[5:-5, 5:-5], expected[5:-5, 5:-5], atol=1e-5)


@settings(max_examples=15)
@given(seeds)
def test_dsrs_path_ends_at_the_lasso_solution(random):
    atoms, targets = (
        each / np.linalg.norm(each, axis=1, keepdims=True) for each in (random.random((20, 8)), random.random((9, 8)))
    )
    lasso = pytest.importorskip("sklearn.linear_model").LassoLars(0.01 / 8, fit_intercept=False)
    expected = [target - lasso.fit(atoms.T, target).coef_ @ atoms for target in targets]
    assert np.allclose(dsr.lasso_residuals(targets, atoms, 0.01, 40), expected, atol=1e-6)


def test_segs_windows_equal_plain_ones():
    planes = np.random.default_rng(0).integers(20, 40, (3, 15, 18), np.uint8)
    odds, expected = np.zeros((2, 15, 18), np.float32)
    seg._slide(planes, 7, 5, 2, 3, seg._SMOOTHING, odds)
    for top, left in ((top, left) for top in (2, 5) for left in (2, 5, 8, 11)):
        own = 1
        for plane in planes:
            window = plane[top : top + 7, left : left + 5]
            inner = np.bincount(window.ravel(), minlength=60) * 1.0
            ring = np.bincount(plane[top - 2 : top + 9, left - 2 : left + 7].ravel(), minlength=60) - inner
            inner, ring = (ndimage.gaussian_filter1d(each, 5, mode="nearest", radius=10) for each in (inner, ring))
            own = own * (inner / inner.sum())[window] / (ring / ring.sum())[window]
        np.maximum(expected[top : top + 7, left : left + 5], own, out=expected[top : top + 7, left : left + 5])
    assert np.allclose(odds, expected, rtol=1e-4)


def test_objs_cues_equal_plain_ones():
    labels = np.random.default_rng(0).integers(0, 4, (20, 30), np.int32) // 2
    windows = np.array([[3, 4, 15, 12], [4, 4, 15, 12], [20, 0, 30, 9]])
    labels[5:10, 5:18], whole, out = 2, np.array([[0, 0, 30, 20]] * 3), np.zeros((2, 3))
    obj._contrasts(obj._integral(labels), windows, whole, out[0])
    obj._wholeness(obj._integral(labels), windows, out[1])
    for (left, top, right, bottom), contrast, wholeness in zip(windows, *out, strict=True):
        inside = np.bincount(labels[top:bottom, left:right].ravel(), minlength=3)
        outside = np.bincount(labels.ravel()) - inside
        one, two = inside / inside.sum(), outside / outside.sum()
        assert (contrast, wholeness) == pytest.approx(
            (((one - two) ** 2 / (one + two)).sum(), 1 - np.minimum(inside, outside).sum() / inside.sum()), abs=1e-5
        )
    assert obj._unsuppressed(windows, 9).tolist() == [0, 2]


def test_packed_trees_predict_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(900, 6))
    edges = trees.quantiles(features)
    forest = pytest.importorskip("sklearn.ensemble").RandomForestRegressor(7, min_samples_leaf=3, random_state=0)
    forest.fit(trees.binned(features, edges), features[:, 0] * features[:, 1] > 0)
    packed = trees.packed([each.tree_ for each in forest.estimators_], edges, 1 / 7, 0)
    assert np.allclose(trees.predict(packed, features), forest.predict(trees.binned(features, edges)), atol=1e-3)
    with pytest.raises(InputError, match="damaged"):
        trees.predict(packed | {"jumps": packed["jumps"] + 9999}, features)


def test_shared_work_is_done_once_and_charged_to_all(monkeypatch):
    clock = [0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])

    def work(_, seconds):
        clock[0] += seconds

    def first(own):
        own.shared(work, 5), own.shared(work, 5), work(own, 1)

    def second(own):
        own.shared(first), own.shared(work, 5), work(own, 2)

    sharing = Sharing()
    sharing.shared(first), sharing.shared(second)
    assert (clock[0], sharing.seconds(first), sharing.seconds(second)) == (8, 6, 8)
    picture = Picture(scene()[0])
    assert picture.superpixels(200, 20) is picture.superpixels(201, 20)


def test_training_is_seeded_and_its_arrays_are_used(command, tmp_path):
    pytest.importorskip("sklearn")
    for seed in range(2):
        photo, mask = scene(seed, (90, 120))
        save(tmp_path / f"set/images/{seed}.png", photo)
        save(tmp_path / f"set/masks/{seed}.png", ~mask)
    for name, workers in (("one", 1), ("two", 2)):
        options = ["--masks", tmp_path / "set", "--out", tmp_path / name, "--models", "DRFI,OBJ", "--workers", workers]
        assert command("saliency", "train", tmp_path / "set", *options).status == 0
    assert (tmp_path / "one/DRFI/learned.npz").read_bytes() == (tmp_path / "two/DRFI/learned.npz").read_bytes()
    photo, mask = scene(5, (90, 120))
    assert saliency.score(saliency.predict(photo, "DRFI", assets=tmp_path / "one"), ~mask)["auc"] > 0.9
    with pytest.raises(InputError, match=r"HDCT.learned.npz: No such file"):
        saliency.predict(photo, "HDCT", assets=tmp_path / "one")
