"""The distance transform and weighted F's errors, against SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import ndimage

from visgauge.saliency.scoring import kernels
from visgauge.saliency.scoring.distances import WEIGHT_UNIT, surroundings


@strategies.composite
def scenes(draw):
    """Masks of several blocks, with gaps past the farthest distance that counts, and a map with blank parts."""
    shape = draw(strategies.tuples(*[strategies.sampled_from([1, 7, 63, 64, 65, 129, 420])] * 2))
    random = np.random.default_rng(draw(strategies.integers(0, 2**32)))
    field = ndimage.gaussian_filter(random.random(shape), draw(strategies.sampled_from([0, 3, 20])))
    mask = field >= np.quantile(field, draw(strategies.sampled_from([0.5, 0.9, 0.9999, 1])))
    levels = random.integers(9, 200, shape, np.uint8)
    levels[random.random(shape) < draw(strategies.sampled_from([0, 0.99]))] = 9
    return mask, levels


@given(scenes())
@settings(max_examples=60, deadline=None, derandomize=True)
def test_weights_and_nearest_pixels_are_scipys(scene):
    mask, levels = scene
    distances, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    wanted = levels > 9
    weights, border = surroundings(mask, wanted)
    expected = np.where(mask, 0, 2 - 0.5 ** (distances / 5))
    assert np.abs(weights / WEIGHT_UNIT - expected)[wanted].max(initial=0) < 1e-9
    near = ~mask & (np.rint(distances**2) <= 18)
    assert np.array_equal(border, np.column_stack([np.argwhere(near), *nearest[:, near]]))


@given(scenes())
@settings(max_examples=25, deadline=None, derandomize=True)
def test_errors_of_levels_and_of_floats_follow_the_definition(scene):
    mask, levels = scene
    maps = np.array([levels, levels[::-1]])
    distances, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    found = kernels.weighted_level_errors(mask, maps, [(9, 200)] * 2)
    for values, of_levels in zip((maps - 9) / 191, found, strict=True):
        errors = np.abs(values - mask)
        blurred = ndimage.gaussian_filter(errors[tuple(nearest)], 5, mode="constant", radius=3)
        expected = (errors * (2 - 0.5 ** (distances / 5)))[~mask].sum(), np.minimum(errors, blurred)[mask].sum()
        assert of_levels == pytest.approx(expected, rel=1e-9)
        assert kernels.weighted_errors(mask, values) == pytest.approx(expected, rel=1e-9)
