"""Maps of floats, counted as they are, and not first rounded to 8 bits. The measures take these like any others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from visgauge._runtime.compiling import kernel, reads
from visgauge.arrays import Array
from visgauge.pysodmetrics.utils import get_adaptive_threshold
from visgauge.saliency.counts import Confusion, Counts, ratio
from visgauge.saliency.measures.tallies import Box, Prediction, Scene, level_histogram
from visgauge.saliency.scoring import kernels


def _truncated(values: Array) -> Array:
    return (values * 255).astype(np.uint8)


def _binary(values: Array) -> Array:
    return values > 0.5


def _adaptive(values: Array) -> Array:
    return values >= get_adaptive_threshold(values)


class _UnroundedCounts(Counts):
    """The curves cut 8-bit levels. The sums, and the adaptive and binary maps, come from the floats themselves."""

    def __init__(self, images: Iterable[tuple[Array, Array]]) -> None:
        """Each image is a map in 0..1 and its boolean mask."""
        histograms = []
        sums = []
        adaptive = []
        binary = []
        for values, foreground in images:
            histograms.append(level_histogram(_truncated(values), foreground))
            on_object = values[foreground].sum(dtype=np.float64)
            sums.append((max(values.sum(dtype=np.float64) - on_object, 0), on_object))
            adaptive.append(_found_and_extra(_adaptive(values), foreground))
            binary.append(_found_and_extra(_binary(values), foreground))
        super().__init__({"histogram": np.array(histograms)}, "none")
        # A step is the value itself.
        self.span = np.ones_like(self.span)
        self.step_sums = np.array(sums)
        self.adaptive = self._confusion(np.array(adaptive, np.float64))
        self.binary = self._confusion(np.array(binary, np.float64))

    def _confusion(self, selected: Array) -> Confusion:
        return Confusion(selected[:, :1], selected[:, 1:], self.foreground, self.background)


def _found_and_extra(selected: Array, foreground: Array) -> tuple[int, int]:
    found = int(np.count_nonzero(selected & foreground))
    return found, int(np.count_nonzero(selected)) - found


@dataclass(eq=False)
class _UnroundedPrediction(Prediction):
    floats: Array

    def values(self, box: Box) -> Array:
        return self.floats[box].astype(np.float32)

    def eight_bit(self) -> Array:
        return self.levels

    def binary(self) -> Array:
        return _binary(self.floats)

    def adaptive(self) -> Array:
        return _adaptive(self.floats)

    def total_error(self, box: Box, where: Array | None = None) -> float:
        errors = np.abs(self.floats[box] - self.scene.mask.foreground[box])
        return float((errors if where is None else errors[where > 0]).sum(dtype=np.float64))

    def within(self, boxes: list[Box]) -> Counts:
        return _UnroundedCounts(self._cleared_outside(boxes))

    def _cleared_outside(self, boxes: list[Box]) -> Iterator[tuple[Array, Array]]:
        for box in boxes:
            inside = np.zeros(self.floats.shape, bool)
            inside[box] = True
            yield np.where(inside, self.floats, 0), inside & self.scene.mask.foreground


def _moments(values: Array, foreground: Array) -> Array:
    """For each quadrant, off and on the object: the number of pixels, their sum and their sum of squares."""
    row, column = kernels.quadrant_split(foreground)
    height, width = values.shape
    moments = np.empty((4, 2, 3))
    for quadrant, (rows, columns) in enumerate(product(((0, row), (row, height)), ((0, column), (column, width)))):
        for side in (False, True):
            moments[quadrant, int(side)] = _sum_and_scatter(values, foreground, side, *rows, *columns)
    # In this form, the variance that the S-measure finds in a constant block is exactly 0.
    pixels = moments[:, :, 0]
    sums = moments[:, :, 1]
    moments[:, :, 2] += ratio(sums, pixels) * sums
    return moments


@kernel((reads("float64", 2), reads("boolean", 2), "boolean", *["int64"] * 4), reorder=True)
def _sum_and_scatter(
    values: Array, foreground: Array, side: bool, top: int, bottom: int, left: int, right: int
) -> tuple[int, float, float]:
    """Of a block's pixels on one side of the mask: their number, their sum, and their squares about their mean."""
    pixels = 0
    total = 0.0
    for row in range(top, bottom):
        line = values[row, left:right]
        sides = foreground[row, left:right]
        for column in range(len(line)):
            value = line[column]
            pixels += 1 if sides[column] == side else 0
            total += value if sides[column] == side else 0.0
    mean = total / max(pixels, 1)
    scatter = 0.0
    for row in range(top, bottom):
        line = values[row, left:right]
        sides = foreground[row, left:right]
        for column in range(len(line)):
            square = (line[column] - mean) ** 2
            scatter += square if sides[column] == side else 0.0
    return pixels, total, scatter


def unrounded_prediction(scene: Scene, values: Array, *, weighted: bool) -> Prediction:
    """Count a map of floats in 0..1, with no stretch. `weighted` adds the errors that the weighted F-measure needs."""
    foreground = np.ascontiguousarray(scene.mask.foreground)
    doubles = np.ascontiguousarray(values, np.float64)
    counts = _UnroundedCounts([(values, foreground)])
    records = {"moments": _moments(doubles, foreground)[None]}
    if weighted:
        records["weighted_errors"] = np.array([kernels.weighted_errors(foreground, doubles)])
    counts.records = records
    return _UnroundedPrediction(scene, _truncated(values), counts, values)
