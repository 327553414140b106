"""Random windows, and how likely each is to hold an object. Alexe, Deselaers and Ferrari, CVPR 2010.

A window is (left, top, right, bottom), without its right and bottom edges.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import disc, resized, spectral_residual
from visgauge.saliency.blocks.maps import joint_bins, quantised, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import compacted

# The tables of counts grow with the image.
_LONG_SIDE = 400
# The side of each spectral map, and its threshold.
_SPECTRA = ((16, 0.43), (24, 0.32), (32, 0.34), (48, 0.35), (64, 0.26))
_SMALLEST_SIDE = 10
# Some windows are refused, so more are drawn than are wanted.
_SPARE = 2.5
_COLOUR_BINS = (4, 8, 8)
_USUAL_AREA = 60_000
_PRIOR = 0.0797
# The width and the number of the bins of each cue: spectral saliency, colour contrast and wholeness.
_CUE_STEPS = np.array([1, 0.01, 0.01])
CUE_BINS = np.array([501, 201, 101])
SAME_OBJECT = 0.5


class Windows(NamedTuple):
    """`boxes` lie in an image of `shape`. `bins` has a row for each cue."""

    shape: tuple[int, int]
    boxes: Array
    bins: Array

    def objectness(self, learned: Mapping[str, Array], *, spectral: bool = True) -> Array:
        """Each window's probability of holding an object, by naive Bayes."""
        ratios = np.take_along_axis(learned["ratios"], self.bins, axis=1)
        odds = _PRIOR / (1 - _PRIOR) * (ratios if spectral else ratios[1:]).prod(axis=0)
        return odds / (1 + odds)

    def covering(self, scores: Array, shape: tuple[int, int]) -> Array:
        """A map in which each pixel sums the scores of the windows that cover it."""
        left, top, right, bottom = self.boxes.T
        changes = np.zeros((self.shape[0] + 1, self.shape[1] + 1))
        for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
            np.add.at(changes, (rows, columns), sign * scores)
        return resized(cv2.integral(changes)[1:-1, 1:-1], shape, "bilinear")

    def means(self, values: Array) -> Array:
        """Each window's mean of a map of any size."""
        return _sums(resized(values, self.shape, "bilinear"), self.boxes) / _areas(self.boxes)


def sampled(picture: Picture, count: int) -> Windows:
    """About `count` windows with their cues, at a long side of at most 400."""
    if max(picture.shape) > _LONG_SIDE:
        picture = picture.at_long_side(_LONG_SIDE)
    boxes, spectral = _drawn(picture, count)
    half_sizes = np.tile(boxes[:, 2:] - boxes[:, :2], 2) // 2
    rings = (boxes + half_sizes * (-1, -1, 1, 1)).clip(0, _far_corner(picture))
    lab = quantised(picture.lab(), np.array([0, -128, -128]), np.array([100, 128, 128]), np.array(_COLOUR_BINS))
    factor = math.sqrt(picture.area / _USUAL_AREA)
    regions = picture.segments(0.5 * factor, 450, round(200 * factor))
    values = np.vstack([spectral, np.zeros((2, len(boxes)))])
    _contrasts(_integral(compacted(joint_bins(lab, _COLOUR_BINS))), boxes, rings, values[1])
    _wholeness(_integral(regions.labels), boxes, values[2])
    bins = np.minimum(np.rint(values / _CUE_STEPS[:, None]).astype(int), CUE_BINS[:, None] - 1)
    return Windows(picture.shape, boxes, bins)


def _far_corner(picture: Picture) -> Array:
    """The limit of each of a window's four numbers."""
    return np.tile(picture.shape[::-1], 2)


def _drawn(picture: Picture, count: int) -> tuple[Array, Array]:
    """Evenly from the 15 spectral maps, among the windows that hold something above the threshold."""
    random = np.random.RandomState(0)
    smoothing = disc(3)
    from_each = count / (3 * len(_SPECTRA))
    boxes = []
    scores = []
    for side, threshold in _SPECTRA:
        for plane in cv2.split(resized(picture.rgb(), (side, side), "bilinear")):
            spectral = stretched(cv2.filter2D(spectral_residual(plane), -1, smoothing, borderType=cv2.BORDER_CONSTANT))
            cells = np.sort(random.randint(0, side + 1, (int(_SPARE * from_each), 2, 2)), axis=1).reshape(-1, 4)
            above = _sums(spectral > threshold, cells)
            pixels = cells * _far_corner(picture) // side
            is_large = (pixels[:, 2:] - pixels[:, :2] >= _SMALLEST_SIDE).all(axis=1)
            chosen = np.flatnonzero((above > 0) & is_large)[: int(from_each)]
            mass = _sums(np.where(spectral > threshold, spectral, 0), cells[chosen])
            boxes.append(pixels[chosen])
            scores.append(mass * above[chosen] / _areas(cells[chosen]))
    return np.vstack(boxes), np.concatenate(scores)


def _sums(values: Array, boxes: Array) -> Array:
    left, top, right, bottom = boxes.T
    sums = cv2.integral(values.astype(np.float64))
    return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]


def _areas(boxes: Array) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def _integral(labels: Array) -> Array:
    counts = np.zeros((labels.shape[0] + 1, labels.shape[1] + 1, labels.max() + 1), np.float32)
    _count_up(labels, counts)
    return counts


@kernel((reads("int32", 2), writes("float32", 3)))
def _count_up(labels: Array, counts: Array) -> None:
    for row in range(labels.shape[0]):
        running = np.zeros(counts.shape[2], np.float32)
        for column in range(labels.shape[1]):
            running[labels[row, column]] += 1
            for slot in range(len(running)):
                counts[row + 1, column + 1, slot] = counts[row, column + 1, slot] + running[slot]


@helper
def _inside(counts: Array, window: Array, out: Array) -> float:
    """Fill in a window's histogram, and give its area."""
    left, top, right, bottom = window
    whole = counts[bottom, right]
    above = counts[top, right]
    beside = counts[bottom, left]
    corner = counts[top, left]
    for slot in range(len(out)):
        out[slot] = whole[slot] - above[slot] - beside[slot] + corner[slot]
    return (right - left) * (bottom - top)


@kernel((reads("float32", 3), reads("int64", 2), reads("int64", 2), writes("float64")), reorder=True)
def _contrasts(counts: Array, windows: Array, rings: Array, out: Array) -> None:
    inner = np.empty(counts.shape[2], np.float32)
    outer = np.empty(counts.shape[2], np.float32)
    for index in range(len(windows)):
        area = np.float32(_inside(counts, windows[index], inner))
        around = np.float32(_inside(counts, rings[index], outer)) - area
        total = np.float32(0)
        if around:
            for slot in range(len(inner)):
                one = inner[slot] / area
                two = (outer[slot] - inner[slot]) / around
                total += (one - two) ** 2 / (one + two + np.float32(1e-12))
        out[index] = total


@kernel((reads("float32", 3), reads("int64", 2), writes("float64")), reorder=True)
def _wholeness(counts: Array, windows: Array, out: Array) -> None:
    inner = np.empty(counts.shape[2], np.float32)
    areas = counts[-1, -1]
    for index in range(len(windows)):
        area = _inside(counts, windows[index], inner)
        straddling = np.float32(0)
        for slot in range(len(inner)):
            straddling += min(inner[slot], areas[slot] - inner[slot])
        out[index] = 1 - straddling / area


@helper
def _overlap(one: Array, two: Array) -> float:
    """The intersection over the union."""
    width = max(min(one[2], two[2]) - max(one[0], two[0]), 0)
    height = max(min(one[3], two[3]) - max(one[1], two[1]), 0)
    both = (one[2] - one[0]) * (one[3] - one[1]) + (two[2] - two[0]) * (two[3] - two[1])
    return width * height / (both - width * height)


@kernel((reads("int64", 2), reads("int64", 2)))
def best_overlaps(windows: Array, boxes: Array) -> Array:
    """Each window's highest overlap with any of the boxes."""
    overlaps = np.zeros(len(windows))
    for index in range(len(windows)):
        for box in range(len(boxes)):
            overlaps[index] = max(overlaps[index], _overlap(windows[index], boxes[box]))
    return overlaps


@kernel((reads("int64", 2), "int64"))
def unsuppressed(windows: Array, limit: int) -> Array:
    """The first `limit` windows that do not show the same object as one kept before them."""
    kept = np.empty(limit, np.int64)
    count = 0
    for index in range(len(windows)):
        place = 0
        while place < count and _overlap(windows[index], windows[kept[place]]) <= SAME_OBJECT:
            place += 1
        if place == count:
            kept[count] = index
            count += 1
            if count == limit:
                break
    return kept[:count]
