import csv
import threading

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hpatches import reference, samples
from visgauge import InputError, hpatches

CONTRIB = ["binboost", "beblid", "teblid"]
HAS_CONTRIB = hasattr(cv2, "xfeatures2d")
needs_contrib = pytest.mark.skipif(not HAS_CONTRIB, reason="needs the contrib build of OpenCV")
WIDTHS = {"mstd": 2, "resz": 36, "sift": 128, "rootsift": 128, "opencv-sift": 128, "brief": 32, "orb": 32}
BUILT_IN = [*WIDTHS, *(pytest.param(name, marks=needs_contrib) for name in CONTRIB)]
PATCHES = samples.patches()["i_one"][0]


@settings(max_examples=60)
@given(st.integers(0, 2**32 - 1), st.sampled_from([2, 3, 9, 65]), st.sampled_from([0.3, 3, 60, 3000]))
def test_sift_equals_its_recipe(seed, side, contrast):
    texture = np.random.default_rng(seed).normal(128, contrast, (side, side))
    patch = cv2.resize(texture, (65, 65)).clip(0, 255).astype(np.uint8)
    exact, [row] = reference.sift(patch), hpatches.describe(patch[None], "sift")
    assert (np.floor(exact - 1e-3) <= row).all()
    assert (row <= np.floor(exact + 1e-3)).all()


def test_the_simple_descriptors_equal_their_recipes():
    pixels = PATCHES.reshape(len(PATCHES), -1)
    assert np.allclose(hpatches.describe(PATCHES, "mstd").T, [pixels.mean(axis=1), pixels.std(axis=1, ddof=1)])
    rows = hpatches.describe(PATCHES, "sift")
    assert np.allclose(hpatches.describe(PATCHES, "rootsift") ** 2, rows / rows.sum(axis=1, keepdims=True))
    # Keys's kernel is exact on a parabola, which OpenCV's is not.
    parabola, centres = (np.arange(65) - 20) ** 2 / 8, (np.arange(6) + 0.5) * 65 / 6 - 0.5
    expected = np.tile((centres - 20) ** 2 / 8 - parabola.mean(), 6)
    [row] = hpatches.describe(np.tile(np.rint(parabola), (1, 65, 1)), "resz")
    assert np.allclose(row, expected / np.linalg.norm(expected), atol=1e-3)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_row_depends_on_its_patch_alone_and_a_flat_patch_has_one(name):
    patches = np.concatenate([PATCHES[:9], np.full((3, 65, 65), [[[0]], [[77]], [[255]]], np.uint8)])
    rows = hpatches.describe(patches, name)
    assert rows.shape == (12, WIDTHS.get(name, 32))
    assert np.isfinite(rows).all()
    assert np.allclose(rows, np.concatenate([hpatches.describe(patch, name) for patch in patches]), rtol=0, atol=1e-7)
    assert len(np.unique(rows[:9], axis=0)) == 9


def test_many_patches_are_shared_among_workers():
    patches = samples.patches()["v_two"].reshape(-1, 65, 65)
    assert np.array_equal(hpatches.describe(patches, "sift", workers=3), hpatches.describe(patches, "sift", workers=1))


@pytest.mark.skipif(HAS_CONTRIB, reason="the contrib build of OpenCV is installed")
@pytest.mark.parametrize("name", CONTRIB)
def test_contrib_descriptors_say_what_to_install(name):
    with pytest.raises(InputError, match=f"{name}: needs the contrib build"):
        hpatches.describe(PATCHES, name)


def matching(data, name):
    folder = data / "hpatches/patches"
    result = hpatches.evaluate(name, patches=folder, split="all", tasks="matching", protocol="official-python")
    return [result.scores(subset=level)["matching_map"] for level in ("easy", "hard", "tough")]


@pytest.mark.parametrize(("name", "tolerance"), [("sift", 0.001), ("rootsift", 0.001), ("orb", 0.01), ("brief", 0.015)])
def test_published_matching_scores(data, name, tolerance):
    with (data / "hpatches/patches-published-matching.csv").open() as file:
        published = [float(row["trapezoid_ap"]) for row in csv.DictReader(file) if row["descriptor"] == name]
    assert matching(data, name) == pytest.approx(np.reshape(published, (3, 5)).mean(axis=1), abs=tolerance)


def test_opencv_sift_scores_as_the_official_script(data):
    assert matching(data, "opencv-sift") == pytest.approx([0.6575, 0.3062, 0.1356], abs=0.001)


@pytest.mark.parametrize(
    "form",
    [
        lambda patches: patches / 255,
        lambda patches: patches.astype(np.float32),
        lambda patches: patches.astype(np.int64),
        lambda patches: patches.astype(np.uint16) * 257,
        lambda patches: patches[:, None],
        lambda patches: patches[..., None],
        lambda patches: patches.reshape(-1, 65),
        lambda patches: patches.reshape(-1, 65, 1).repeat(3, axis=2),
        np.asfortranarray,
        list,
    ],
)
def test_patches_in_any_form(form):
    assert np.array_equal(hpatches.describe(form(PATCHES), "sift"), hpatches.describe(PATCHES, "sift"))


@pytest.mark.parametrize(
    ("patches", "message"),
    [
        (PATCHES[:, :32, :32], r"has shape \(70, 32, 32\)"),
        (PATCHES.reshape(-1, 65)[:100], "100 pixels high"),
        (PATCHES / 64 - 2, "not standardised"),
        (PATCHES * np.nan, "NaN"),
    ],
)
def test_other_patches_are_refused(patches, message):
    with pytest.raises(InputError, match=message):
        hpatches.describe(patches, "sift")


@pytest.mark.parametrize(
    "function",
    [
        lambda patches: patches[1:, 0],
        lambda patches: patches[:, :2],
        lambda patches: patches[:, 0].repeat(2, axis=0),
        lambda patches: patches[:, 0].T,
        lambda patches: [None if index == 3 else patch[0] for index, patch in enumerate(patches)],
        lambda patches: patches[:, 0] * np.nan,
        lambda patches: patches[:, 0, : len(patches)],
        lambda patches: None,
        lambda patches: 1.0,
    ],
)
def test_a_function_that_breaks_the_contract_is_told_it(function):
    with pytest.raises(InputError, match=r"lambda: .*exactly one row of finite numbers for each"):
        hpatches.describe(PATCHES, function, batch_size=40)


def test_a_function_may_work_in_place_and_reuse_its_buffer():
    buffer, patches = np.empty((10, 65)), PATCHES.copy()

    def careless(batch):
        buffer[:] = batch[:, 0]
        batch[:] = 0
        return buffer

    assert np.array_equal(hpatches.describe(patches, careless, batch_size=10), PATCHES[:, 0])
    assert np.array_equal(patches, PATCHES)


def test_a_failing_function_is_named_with_its_line_and_keeps_its_traceback():
    with pytest.raises(InputError, match=r"raised ZeroDivisionError.*test_built_in.py, line") as raised:
        hpatches.describe(PATCHES, lambda patches: 1 / 0)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_a_users_function_runs_in_the_calling_thread():
    callers = set()

    def function(patches):
        callers.add(threading.current_thread())
        return patches[:, 0] / 2

    hpatches.evaluate(function, patches=samples.patches(), split="all", workers=3)
    assert callers == {threading.current_thread()}


@pytest.mark.parametrize(
    ("descriptors", "options", "message"),
    [
        ("sfit", {}, "Did you mean 'sift'"),
        ("sift,SIFT", {}, "Two methods are named sift"),
        ("no_such_module:function", {}, "No module named"),
        ("json:nothing", {}, "has no attribute"),
        ("json:JSONDecoder", {}, "is a class"),
        ("sift", {"weights": "file"}, "name exactly one of hardnet"),
    ],
)
def test_wrong_descriptors_are_explained(descriptors, options, message):
    with pytest.raises(InputError, match=message):
        hpatches.evaluate(descriptors, patches=samples.patches(), split="all", **options)
