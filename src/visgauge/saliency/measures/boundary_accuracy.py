"""Mean boundary accuracy."""

import math
from functools import cache

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.measures import Measure, bit_rows
from visgauge.saliency.measures.tallies import RAW_CUT, Prediction, Scene, Tally

_BANDS = 5
# The radii run from 1 towards (width + height) / 300.
_SIDES_TO_A_RADIUS = 300


def _radii(shape: tuple[int, ...]) -> list[int]:
    step = (sum(shape) / _SIDES_TO_A_RADIUS - 1) / _BANDS
    return [1 + int(band * step) for band in range(_BANDS)]


@cache
def _ellipse(radius: int) -> Array:
    """The half-widths of OpenCV's ellipse, from its middle row down."""
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return element[radius:].sum(axis=1, dtype=np.int64) // 2


def _bands(scene: Scene) -> tuple[Array, dict[int, tuple[Array, int]]]:
    """The packed mask; and for each radius, the pixels that are near both object and background, and their number."""
    shape = scene.mask.foreground.shape
    radii = _radii(shape)
    truth = bit_rows.packed(scene.mask.foreground, max(radii))
    inside = bit_rows.first_columns(shape[1], truth)
    background = truth ^ inside
    bands = {}
    for radius in set(radii):
        band = bit_rows.dilated(truth, _ellipse(radius)) & bit_rows.dilated(background, _ellipse(radius)) & inside
        bands[radius] = band, bit_rows.area(band)
    return truth, bands


def boundary_accuracy(prediction: Prediction) -> float:
    """The share of right pixels in a band along the mask's boundary, averaged over five bands. From 0 to 1 (best).

    The map is not stretched, and is cut at > 128. Band i = 0..4 is the mask's morphological gradient under OpenCV's
    ellipse of radius 1 + trunc(i ((W + H) / 300 - 1) / 5). The image's edge is no boundary, so an empty or a full mask
    has no band, and leaves the average. Cheng et al., "CascadePSP", CVPR 2020, as in BiRefNet's evaluation code.
    """
    radii = _radii(prediction.levels.shape)
    truth, bands = prediction.scene.shared(_bands)
    wrong = truth ^ bit_rows.packed(prediction.levels > RAW_CUT, max(radii))
    accuracies = {}
    for radius, (band, area) in bands.items():
        accuracies[radius] = 1 - bit_rows.area(wrong & band) / area if area else math.nan
    return sum(accuracies[radius] for radius in radii) / _BANDS


_CITATION = (
    'Cheng, Chung, Tai and Tang, "CascadePSP: Toward Class-Agnostic and Very High-Resolution Segmentation via Global '
    'and Local Refinement", CVPR 2020'
)
_TALLY = Tally("boundary_accuracy", 1, boundary_accuracy)
MBA = Measure("mBA", _CITATION, (_TALLY,), tally=_TALLY)
