"""Single steps of the models, against plain versions."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage
from skimage.segmentation import clear_border

from tests.saliency.blocks.test_blocks import seeds
from visgauge.saliency.models import bms, chm, dsr, hs, lmlc, seg, ufo


@settings(max_examples=15)
@given(seeds)
def test_dsrs_path_ends_at_the_lasso_solution(random):
    atoms, targets = (
        each / np.linalg.norm(each, axis=1, keepdims=True) for each in (random.random((20, 8)), random.random((9, 8)))
    )
    lasso = pytest.importorskip("sklearn.linear_model").LassoLars(0.01 / 8, fit_intercept=False)
    expected = [target - lasso.fit(atoms.T, target).coef_ @ atoms for target in targets]
    assert np.allclose(dsr.lasso_residuals(targets, atoms), expected, atol=1e-6)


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


@settings(max_examples=10)
@given(seeds)
def test_hs_sweeps_solve_the_least_squares_problem(random):
    cues = [random.random(count) for count in (12, 5, 2)]
    parents = [random.permutation(np.arange(12) % 5), random.permutation(np.arange(5) % 2)]
    roots = np.sqrt(np.repeat([layer.trust for layer in hs._LAYERS], (12, 5, 2)))
    links = np.eye(19)[:17] - np.eye(19)[np.r_[12 + parents[0], 17 + parents[1]]]
    matrix = np.vstack([np.diag(roots), hs._AGREEMENT**0.5 * links])
    solution = np.linalg.lstsq(matrix, np.r_[roots * np.concatenate(cues), np.zeros(17)])[0]
    assert np.allclose(hs.agreed(cues, parents), solution[:12])


@settings(max_examples=10)
@given(seeds)
def test_lmlcs_coefficients_meet_the_conditions_of_a_minimum(random):
    points = random.random((30, 9))
    roughness = np.eye(30) + np.cov(random.random((30, 40)))
    found = lmlc.self_expression(points, roughness)
    slopes = 2 * points @ points.T @ (found - np.eye(30)) + 0.4 * found @ roughness
    np.fill_diagonal(slopes, 0)
    assert not found.diagonal().any()
    assert np.allclose(slopes[found != 0], -0.01 * np.sign(found[found != 0]), atol=1e-3)
    assert np.abs(slopes).max() < 0.011


def test_chms_svm_equals_weighted_ridge_regression():
    groups = np.random.default_rng(0).normal(0, 3, (40, 4, 25))
    is_centre = np.arange(25) == 12
    ridge = pytest.importorskip("sklearn.linear_model").Ridge(1)
    expected = []
    for group in groups:
        ridge.fit(group.T, np.where(is_centre, 1, -1), np.where(is_centre, 0.5, 0.01))
        expected.append((ridge.predict(group.T[~is_centre]) < 0).mean())
    assert len(set(expected)) > 5
    assert chm._rejected(groups) == pytest.approx(expected)


def test_ufos_blur_scales_equal_plain_ones():
    grey = ndimage.gaussian_filter(np.random.default_rng(0).random((30, 40)), 2)
    sigmas = np.arange(2, 33) / 2
    slopes = []
    for sigma in sigmas:
        y, x = np.mgrid[-2 * sigma : 2 * sigma + 1, -2 * sigma : 2 * sigma + 1]
        taps = x * np.exp(-(x**2 + y**2) / (2 * sigma**2))
        taps /= np.abs(taps).sum()
        slopes.append(np.hypot(*(ndimage.correlate(grey, each, mode="nearest") for each in (taps, taps.T))))
    rises = np.diff(np.diff(slopes, axis=0).clip(min=0), axis=0) > 0
    last = np.where(rises, sigmas[2:, None, None], 0).max(axis=0)
    expected = np.where(last > 0, last, 16) * 2**0.5 / 2
    # Rounding decides a few near ties.
    assert np.isclose(ufo.blur_scales(grey.astype(np.float32)), expected).mean() > 0.97


@settings(max_examples=20)
@given(seeds)
def test_bms_keeps_what_does_not_touch_the_border(random):
    boolean = (random.random((12, 15)) < 0.3).astype(np.uint8)
    assert np.array_equal(bms.surrounded(boolean), clear_border(boolean))
