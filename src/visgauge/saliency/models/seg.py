"""SEG: how much more likely a pixel's colour is inside a sliding window than in the ring around it."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.maps import quantised
from visgauge.saliency.blocks.picture import Picture

# Rows, columns and step, over the longer side.
_WINDOWS = ((0.25, 0.1, 0.01), (0.3, 0.3, 0.015), (0.5, 0.5, 0.03), (0.7, 0.4, 0.04))
_BINS = 60
_PRIOR = 0.2
_SMOOTHING = gaussian_filter1d(np.eye(_BINS, dtype=np.float32), 5, mode="nearest", radius=10)


def saliency(picture: Picture) -> Array:
    bins = quantised(picture.lab(colours.linear), np.array([0, -20, -20]), np.array([255, 20, 20]), _BINS)
    planes = np.ascontiguousarray(bins.transpose(2, 0, 1), np.uint8)
    odds = np.zeros(picture.shape, np.float32)
    longest = max(picture.shape)
    for rows, columns, step in _WINDOWS:
        height = round(rows * longest)
        width = round(columns * longest)
        ring = round(0.1 * max(height, width))
        _slide(planes, height, width, ring, math.ceil(step * longest - 1e-9), _SMOOTHING, odds)
    return _PRIOR * odds / (_PRIOR * odds + 1 - _PRIOR)


@kernel(
    (reads("uint8", 3), "int64", "int64", "int64", "int64", reads("float32", 2), writes("float32", 2)), reorder=True
)
def _slide(planes: Array, height: int, width: int, ring: int, step: int, smoothing: Array, odds: Array) -> None:
    """Raise each pixel's odds to the highest of any placement."""
    ratios = np.empty((3, _BINS), np.float32)
    inner = np.empty(_BINS, np.float32)
    outer = np.empty(_BINS, np.float32)
    for top in range(ring, planes.shape[1] - height - ring + 1, step):
        window = _running_counts(planes, top, top + height)
        whole = _running_counts(planes, top - ring, top + height + ring)
        for left in range(ring, planes.shape[2] - width - ring + 1, step):
            for channel in range(3):
                inner[:] = 0
                outer[:] = 0
                for slot in range(_BINS):
                    inside = window[channel, left + width, slot] - window[channel, left, slot]
                    around = whole[channel, left + width + ring, slot] - whole[channel, left - ring, slot] - inside
                    for other in range(_BINS):
                        inner[other] += inside * smoothing[slot, other]
                        outer[other] += around * smoothing[slot, other]
                scale = outer.sum() / inner.sum()
                for slot in range(_BINS):
                    ratios[channel, slot] = scale * inner[slot] / (outer[slot] + 1e-6)
            for row in range(np.uint64(top), np.uint64(top + height)):
                for column in range(np.uint64(left), np.uint64(left + width)):
                    own = (
                        ratios[0, planes[0, row, column]]
                        * ratios[1, planes[1, row, column]]
                        * ratios[2, planes[2, row, column]]
                    )
                    odds[row, column] = max(odds[row, column], own)


@helper
def _running_counts(planes: Array, top: int, bottom: int) -> Array:
    """For each channel, the histogram of some rows left of each column."""
    counts = np.zeros((3, planes.shape[2] + 1, _BINS), np.float32)
    for channel in range(3):
        for row in range(top, bottom):
            line = planes[channel, row]
            for column in range(len(line)):
                counts[channel, column + 1, line[column]] += np.float32(1)
        for column in range(planes.shape[2]):
            for slot in range(_BINS):
                counts[channel, column + 1, slot] += counts[channel, column, slot]
    return counts
