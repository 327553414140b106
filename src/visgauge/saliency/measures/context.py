"""The context measure, plain and for camouflage. Wang, Ji, Shao, Cheng and Fan, "Context-measure", 2025."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.counts import EPSILON
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.camouflage import POSITION_WEIGHT, STEEPNESS, camouflage_degrees
from visgauge.saliency.measures.f_measure import f_measure
from visgauge.saliency.measures.tallies import Box, Prediction, Scene, Tally

# The Gaussian's two variances add up to the square of its spread.
SPREAD = 6.0
CAMOUFLAGE_BETA_SQUARED = 1.2
_DEVIATIONS_IN_REACH = 3
# Keeps the kernel of a line one pixel thick defined.
_LEAST_VARIANCE = 1e-9
# Beyond this squared distance, weights would be subnormal in single precision, which is slow.
_FARTHEST = 120


class _Context(NamedTuple):
    """All that matters lies within the kernel's reach of the object, which is the crop."""

    blur: "_Blur"
    crop: Box
    foreground: Array
    relevance: Array


class _Blur:
    """Filtering with mirrored borders. Unlike OpenCV's filter2D, it transforms the kernel once for all its uses."""

    def __init__(self, kernel: Array, shape: tuple[int, ...]) -> None:
        self._reaches = [side // 2 for side in kernel.shape]
        self._size = [cv2.getOptimalDFTSize(side + 2 * reach) for side, reach in zip(shape, self._reaches, strict=True)]
        padded = np.zeros(self._size, np.float32)
        padded[: kernel.shape[0], : kernel.shape[1]] = kernel
        self._spectrum = cv2.dft(padded)

    def __call__(self, values: Array) -> Array:
        height, width = values.shape
        top, left = self._reaches
        bottom = self._size[0] - height - top
        right = self._size[1] - width - left
        spectrum = cv2.dft(cv2.copyMakeBorder(values, top, bottom, left, right, cv2.BORDER_REFLECT_101))
        product = cv2.mulSpectrums(spectrum, self._spectrum, 0, conjB=True)
        return cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[:height, :width]


def _kernel(foreground: Array, spread: float) -> Array:
    """A Gaussian with the shape of the object's coordinates, scaled to a trace of spread^2."""
    moments = cv2.moments(as_bytes(foreground))
    if moments["m00"] > 1:
        covariance = np.array([[moments["mu02"], moments["mu11"]], [moments["mu11"], moments["mu20"]]])
        covariance *= spread**2 / covariance.trace()
        reaches = np.rint(_DEVIATIONS_IN_REACH * np.sqrt(covariance.diagonal().clip(min=0)))
    else:
        covariance = np.eye(2) / 4
        reaches = np.ones(2)
    offsets = np.moveaxis(np.indices(2 * reaches.astype(int) + 1), 0, -1) - reaches
    inverse = np.linalg.inv(covariance + _LEAST_VARIANCE * np.eye(2))
    kernel = np.exp(-np.vecdot(offsets @ inverse, offsets).clip(max=_FARTHEST) / 2)
    return (kernel / kernel.sum()).astype(np.float32)


def _context(scene: Scene, spread: float) -> _Context:
    kernel = _kernel(scene.mask.foreground[surroundings(scene.mask.foreground, 1)], spread)
    crop = surroundings(scene.mask.foreground, max(kernel.shape) // 2 + 1)
    foreground = np.ascontiguousarray(scene.mask.foreground[crop])
    blur = _Blur(kernel, foreground.shape)
    return _Context(blur, crop, foreground, blur(foreground.astype(np.float32)))


def _precision_and_completeness(prediction: Prediction, spread: float) -> tuple[float, Array]:
    context = prediction.scene.shared(_context, spread)
    values = prediction.values(context.crop)
    total = float(prediction.counts.step_sums.sum() / prediction.counts.span[0, 0])
    # The last digit of OpenCV's faster sum depends on where the array lies in memory.
    precision = float((values * context.relevance).sum(dtype=np.float64)) / (total + EPSILON)
    return precision, (1 - np.exp(-context.blur(values)[context.foreground])) / (1 - 1 / math.e)


def _combined(prediction: Prediction, beta_squared: float, spread: float, weights: Array | None) -> float:
    precision, completeness = prediction.shared(_precision_and_completeness, spread)
    if len(completeness) == 0:
        return 0.0
    recall = completeness.mean(dtype=np.float64) if weights is None else np.average(completeness, weights=weights)
    # The blur's rounding can take a recall of 0 a little below it.
    return float(f_measure(np.asarray(max(precision, 0)), np.asarray(max(recall, 0)), beta_squared))


def context_measure(prediction: Prediction, beta_squared: float = 1, spread: float = SPREAD) -> float:
    """2PR / (P + R), with P = sum p (k * G) / sum p, and R the mean over the object of (1 - exp(-k * p)) e / (e - 1).

    The Gaussian k has the object's shape, and borders are mirrored. From 0 to 1 (best), though a perfect map scores
    below 1. An empty mask scores 0.
    """
    return _combined(prediction, beta_squared, spread, None)


def _weights(scene: Scene, steepness: float, position_weight: float) -> Array:
    return 1 + camouflage_degrees(scene.photo, scene.mask.foreground, steepness, position_weight)


def camouflage_context_measure(
    prediction: Prediction,
    beta_squared: float = CAMOUFLAGE_BETA_SQUARED,
    spread: float = SPREAD,
    steepness: float = STEEPNESS,
    position_weight: float = POSITION_WEIGHT,
) -> float:
    """As the plain form, but with beta^2 = 1.2, and each object pixel weighted in R by 1 + its degree of camouflage."""
    return _combined(prediction, beta_squared, spread, prediction.scene.shared(_weights, steepness, position_weight))


_CITATION = 'Wang, Ji, Shao, Cheng and Fan, "Context-measure: Contextualizing Metric for Camouflage", arXiv 2025'
_PLAIN = Tally("context", 1, context_measure)
_CAMOUFLAGE = Tally("camouflage_context", 1, camouflage_context_measure, needs_photo=True)
MEASURES = {
    "context_measure": Measure("Context", _CITATION, (_PLAIN,), tally=_PLAIN, latex=r"C_\beta"),
    "camouflage_context_measure": Measure(
        "Camouflage context", _CITATION, (_CAMOUFLAGE,), tally=_CAMOUFLAGE, latex=r"C_\beta^{\omega}"
    ),
}
