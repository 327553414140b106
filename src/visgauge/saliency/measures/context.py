"""The context measure, plain and for camouflage. Wang, Ji, Shao, Cheng and Fan, "Context-measure", 2025."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.counts import EPSILON
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.camouflage import camouflage_degrees
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_TRACE = 36


class _Context(NamedTuple):
    """All that matters lies within the kernel's reach of the object, which is the crop."""

    blur: "_Blur"
    crop: tuple[slice, slice]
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
        (height, width), (top, left) = values.shape, self._reaches
        bottom, right = self._size[0] - height - top, self._size[1] - width - left
        spectrum = cv2.dft(cv2.copyMakeBorder(values, top, bottom, left, right, cv2.BORDER_REFLECT_101))
        product = cv2.mulSpectrums(spectrum, self._spectrum, 0, conjB=True)
        return cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[:height, :width]


def _kernel(foreground: Array) -> Array:
    """A Gaussian with the shape of the object's coordinates, scaled to a trace of 36."""
    moments = cv2.moments(as_bytes(foreground))
    covariance, reaches = np.eye(2) / 4, np.ones(2)
    if moments["m00"] > 1:
        covariance = np.array([[moments["mu02"], moments["mu11"]], [moments["mu11"], moments["mu20"]]])
        covariance *= _TRACE / covariance.trace()
        reaches = np.rint(3 * np.sqrt(covariance.diagonal().clip(min=0)))
    offsets = np.moveaxis(np.indices(2 * reaches.astype(int) + 1), 0, -1) - reaches
    # The small term keeps the kernel of a line one pixel thick defined.
    kernel = np.exp(-np.vecdot(offsets @ np.linalg.inv(covariance + 1e-9 * np.eye(2)), offsets).clip(max=120) / 2)
    return (kernel / kernel.sum()).astype(np.float32)


def _context(scene: Scene) -> _Context:
    kernel = _kernel(scene.mask.foreground[surroundings(scene.mask.foreground, 1)])
    crop = surroundings(scene.mask.foreground, max(kernel.shape) // 2 + 1)
    foreground = np.ascontiguousarray(scene.mask.foreground[crop])
    blur = _Blur(kernel, foreground.shape)
    return _Context(blur, crop, foreground, blur(foreground.astype(np.float32)))


def _precision_and_completeness(prediction: Prediction) -> tuple[float, Array]:
    context, counts = prediction.scene.shared(_context), prediction.counts
    values = cv2.LUT(prediction.levels[context.crop], counts.values[0].astype(np.float32))
    total = float(counts.histogram[0].sum(axis=0) @ counts.values[0])
    # The last digit of OpenCV's faster sum depends on where the array lies in memory.
    precision = float((values * context.relevance).sum(dtype=np.float64)) / (total + EPSILON)
    return precision, (1 - np.exp(-context.blur(values)[context.foreground])) / (1 - 1 / math.e)


def _combined(prediction: Prediction, beta_squared: float, weights: Array | None) -> float:
    precision, completeness = prediction.shared(_precision_and_completeness)
    if not len(completeness):
        return 0.0
    recall = completeness.mean(dtype=np.float64) if weights is None else np.average(completeness, weights=weights)
    return (1 + beta_squared) * precision * recall / (beta_squared * precision + recall + EPSILON)


def context_measure(prediction: Prediction) -> float:
    """2PR / (P + R), with P = sum p (k * G) / sum p, and R the mean over the object of (1 - exp(-k * p)) e / (e - 1).

    The Gaussian k has the object's shape, and borders are mirrored. From 0 to 1 (best), though a perfect map scores
    below 1. An empty mask scores 0.
    """
    return _combined(prediction, 1, None)


def _degrees(scene: Scene) -> Array:
    return 1 + camouflage_degrees(scene.photo, scene.mask.foreground)


def camouflage_context_measure(prediction: Prediction) -> float:
    """As the plain form, but with beta^2 = 1.2, and each object pixel weighted in R by 1 + its degree of camouflage."""
    return _combined(prediction, 1.2, prediction.scene.shared(_degrees))


_CITATION = 'Wang, Ji, Shao, Cheng and Fan, "Context-measure: Contextualizing Metric for Camouflage", arXiv 2025'
_PLAIN = Tally("context", 1, context_measure)
_CAMOUFLAGE = Tally("camouflage_context", 1, camouflage_context_measure, needs_photo=True)
MEASURES = {
    "context_measure": Measure("Context", _CITATION, (_PLAIN,), tally=_PLAIN, latex=r"C_\beta"),
    "camouflage_context_measure": Measure(
        "Camouflage context", _CITATION, (_CAMOUFLAGE,), tally=_CAMOUFLAGE, latex=r"C_\beta^{\omega}"
    ),
}
