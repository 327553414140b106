import csv
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from tests.saliency.measures import boundary_reference as reference
from tests.saliency.samples import awkward_pairs
from visgauge import saliency
from visgauge.saliency.measures import bit_rows

# Sides around a word's length, strips that are thinner than a radius, and sizes at which the five bands differ.
SHAPES = [(64, 64), (63, 127), (65, 128), (3, 1500), (1500, 2), (1, 9000), (300, 700), (480, 854)]


def assert_equals_reference(levels, mask):
    curve = reference.boundary_iou_curve(levels, mask)
    values = reference.stretched(levels)[levels]
    union = np.count_nonzero((values > 0.5) | mask)
    expected = {
        "mse": ((values - mask) ** 2).mean(),
        "mba": reference.boundary_accuracy(levels, mask),
        "max_boundary_iou": curve.max(),
        "mean_boundary_iou": curve.mean(),
        "jaccard": np.count_nonzero((values > 0.5) & mask) / union if union else 1,
        "boundary_f": reference.boundary_f(levels, mask),
    }
    expected["j_and_f"] = (expected["jaccard"] + expected["boundary_f"]) / 2
    defined = {name: value for name, value in expected.items() if not math.isnan(value)}
    assert saliency.score(levels, mask, measures=list(expected)) == pytest.approx(defined, abs=1e-12)


@settings(max_examples=100)
@given(awkward_pairs(largest=140))
def test_awkward_input(pair):
    assert_equals_reference(*pair)


@pytest.mark.parametrize("shape", SHAPES)
def test_smooth_shapes_of_many_sizes(shape):
    random = np.random.default_rng(shape)
    coarse = random.random((7, 9))
    field, near = (cv2.resize(each, shape[::-1]) for each in (coarse, coarse + random.random((7, 9)) / 4))
    assert_equals_reference((near * 190 + 9).astype(np.uint8), field > 0.5)


@settings(max_examples=40)
@given(awkward_pairs(largest=90), strategies.lists(strategies.integers(0, 80), min_size=1, max_size=12))
def test_dilation_of_bits_by_any_convex_shape(pair, reaches):
    mask, half_widths = pair[1], np.sort(reaches)[::-1].copy()
    element = np.abs(np.arange(-max(reaches), max(reaches) + 1)) <= np.r_[half_widths[:0:-1], half_widths][:, None]
    grown = bit_rows.dilated(bit_rows.packed(mask, max(reaches)), half_widths)
    found = np.unpackbits(grown.view(np.uint8), axis=1, bitorder="little")[:, : mask.shape[1]]
    assert np.array_equal(found, cv2.dilate(mask.astype(np.uint8), element.astype(np.uint8)))


def test_a_mask_with_no_boundary_leaves_the_count_of_mba():
    mask = np.pad(np.ones((10, 10), bool), 5)
    meter = saliency.Meter(measures="mba")
    meter.update([mask] * 3, [mask, np.zeros_like(mask), np.ones_like(mask)])
    assert meter.compute() == {"mba": 1}


def test_real_maps_equal_the_code_of_birefnet_and_davis(data):
    root = data / "saliency/SOD"
    with (root / "expected-more.csv").open() as file:
        expected = {(row["method"], row["measure"]): float(row["value"]) for row in csv.DictReader(file)}
    methods, measures = (sorted(set(column)) for column in zip(*expected, strict=True))
    result = saliency.evaluate(root / "masks", [root / "predictions" / each for each in methods], measures=measures)
    found = {(entry.method, score.measure): score.value for entry in result.entries for score in entry.scores}
    assert found == pytest.approx(expected, abs=1e-6)
