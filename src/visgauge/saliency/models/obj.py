"""OBJ: the summed scores of the windows most likely to hold an object."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import disc, resized, scaled_shape, spectral_residual
from visgauge.saliency.blocks.maps import joint_bins, quantised, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import compacted

# The side of each spectral map, and its threshold.
_SPECTRA = ((16, 0.43), (24, 0.32), (32, 0.34), (48, 0.35), (64, 0.26))
_COLOUR_BINS = (4, 8, 8)
_PRIOR, _KEPT, _SMALLEST = 0.0797, 1000, 10
# The width and the number of each cue's bins.
CUE_STEPS, CUE_BINS = np.array([1, 0.01, 0.01]), np.array([501, 201, 101])


def working(picture: Picture) -> Picture:
    """Its tables of counts grow with the image, so the longer side is at most 400."""
    if max(picture.shape) <= 400:
        return picture
    return Picture(
        cv2.resize(
            picture.pixels, scaled_shape(picture.shape, 400 / max(picture.shape))[::-1], interpolation=cv2.INTER_AREA
        )
    )


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    work = working(picture)
    windows, bins = cues(work, 100_000)
    odds = _PRIOR / (1 - _PRIOR) * np.take_along_axis(learned["ratios"], bins, axis=1).prod(axis=0)
    order = np.argsort(-odds, kind="stable")
    kept, total = order[_unsuppressed(windows[order], _KEPT)], np.zeros(work.shape, np.float32)
    for (left, top, right, bottom), score in zip(
        windows[kept].tolist(), (odds / (1 + odds))[kept].tolist(), strict=True
    ):
        total[top:bottom, left:right] += score
    return stretched(resized(total, picture.shape, "bilinear"))


def cues(picture: Picture, count: int) -> tuple[Array, Array]:
    """Windows as (left, top, right, bottom), and the bins of their spectral saliency, contrast and wholeness."""
    windows, spectral = _drawn(picture, count)
    sizes = np.tile(windows[:, 2:] - windows[:, :2], 2)
    rings = (windows + sizes // 2 * (-1, -1, 1, 1)).clip(0, picture.shape[::-1] * 2)
    lab = quantised(picture.lab(), np.array([0, -128, -128]), np.array([100, 128, 128]), np.array(_COLOUR_BINS))
    factor = math.sqrt(picture.area / 60_000)
    regions = picture.segments(0.5 * factor, 450, round(200 * factor))
    values = np.vstack([spectral, np.zeros((2, len(windows)))])
    _contrasts(_integral(compacted(joint_bins(lab, _COLOUR_BINS))), windows, rings, values[1])
    _wholeness(_integral(regions.labels), windows, values[2])
    return windows, np.minimum(np.rint(values / CUE_STEPS[:, None]).astype(int), CUE_BINS[:, None] - 1)


def _drawn(picture: Picture, count: int) -> tuple[Array, Array]:
    """Evenly from the 15 spectral maps, among the windows that hold something above the threshold."""
    random = np.random.RandomState(0)
    size = np.array(picture.shape[::-1] * 2)
    smoothing = disc(3)
    windows = []
    scores = []
    for side, threshold in _SPECTRA:
        for plane in cv2.split(resized(picture.rgb(), (side, side), "bilinear")):
            spectral = stretched(cv2.filter2D(spectral_residual(plane), -1, smoothing, borderType=cv2.BORDER_CONSTANT))
            cells = np.sort(random.randint(0, side + 1, (count // 6, 2, 2)), axis=1).reshape(-1, 4)
            left, top, right, bottom = cells.T
            sums = cv2.integral(np.dstack([spectral * (spectral > threshold), spectral > threshold]).astype(np.float64))
            mass, above = (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]).T
            pixels = cells * size // side
            chosen = np.flatnonzero((above > 0) & (pixels[:, 2:] - pixels[:, :2] >= _SMALLEST).all(axis=1))[
                : count // 15
            ]
            windows.append(pixels[chosen])
            scores.append((mass * above)[chosen] / ((right - left) * (bottom - top))[chosen])
    return np.vstack(windows), np.concatenate(scores)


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
    whole, above, beside, corner = counts[bottom, right], counts[top, right], counts[bottom, left], counts[top, left]
    for slot in range(len(out)):
        out[slot] = whole[slot] - above[slot] - beside[slot] + corner[slot]
    return (right - left) * (bottom - top)


@kernel((reads("float32", 3), reads("int64", 2), reads("int64", 2), writes("float64")), reorder=True)
def _contrasts(counts: Array, windows: Array, rings: Array, out: Array) -> None:
    inner, outer = np.empty(counts.shape[2], np.float32), np.empty(counts.shape[2], np.float32)
    for index in range(len(windows)):
        area = np.float32(_inside(counts, windows[index], inner))
        around, total = np.float32(_inside(counts, rings[index], outer)) - area, np.float32(0)
        for slot in range(len(inner) if around else 0):
            one, two = inner[slot] / area, (outer[slot] - inner[slot]) / around
            total += (one - two) ** 2 / (one + two + np.float32(1e-12))
        out[index] = total


@kernel((reads("float32", 3), reads("int64", 2), writes("float64")), reorder=True)
def _wholeness(counts: Array, windows: Array, out: Array) -> None:
    inner, areas = np.empty(counts.shape[2], np.float32), counts[-1, -1]
    for index in range(len(windows)):
        area, straddling = _inside(counts, windows[index], inner), np.float32(0)
        for slot in range(len(inner)):
            straddling += min(inner[slot], areas[slot] - inner[slot])
        out[index] = 1 - straddling / area


@helper
def _overlap(one: Array, two: Array) -> float:
    shared = max(min(one[2], two[2]) - max(one[0], two[0]), 0) * max(min(one[3], two[3]) - max(one[1], two[1]), 0)
    return shared / ((one[2] - one[0]) * (one[3] - one[1]) + (two[2] - two[0]) * (two[3] - two[1]) - shared)


@kernel((reads("int64", 2), reads("int64", 2), writes("float64")))
def best_overlaps(windows: Array, boxes: Array, out: Array) -> None:
    for index in range(len(windows)):
        for box in range(len(boxes)):
            out[index] = max(out[index], _overlap(windows[index], boxes[box]))


@kernel((reads("int64", 2), "int64"))
def _unsuppressed(windows: Array, limit: int) -> Array:
    kept, count = np.empty(limit, np.int64), 0
    for index in range(len(windows)):
        place = 0
        while place < count and _overlap(windows[index], windows[kept[place]]) <= 0.5:
            place += 1
        if place == count:
            kept[count], count = index, count + 1
            if count == limit:
                break
    return kept[:count]
