"""How well each pixel of an object can be repainted from the ring of background around it."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.colours import XYZ_OVER_WHITE, linearised
from visgauge.saliency.blocks.maps import as_bytes

STEEPNESS = 8
POSITION_WEIGHT = 20
_SIDE = 7
_STRIDE = 3
_RING = 20
# The rest only speeds the search up: its main axes are found on a sample of the patches.
_AXES = 14
_SAMPLE = 1000
_PATCHES_AT_ONCE = 4096
_ROUNDING_MARGIN = 0.998
_QUERIES_AT_ONCE = 128


def camouflage_degrees(photo: Array, foreground: Array, steepness: float, position_weight: float) -> Array:
    """(exp(s z) - 1) / (exp s - 1) for each object pixel, for the steepness s.

    Here z = 1 - dE2000 / 100 between the photo and its repainting.
    Each 7 x 7 patch of the object takes the ring's nearest in Lab and position. If either has no patch, all are 0.
    """
    mask = as_bytes(foreground)
    inner = _corners(mask)
    outer = _corners(cv2.dilate(mask, np.ones((_RING, _RING), np.uint8)) - mask)
    if not (len(inner) and len(outer)):
        return np.zeros(np.count_nonzero(mask))
    windows = sliding_window_view(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab), (_SIDE, _SIDE, 3))[:, :, 0]
    corners = np.vstack([inner, outer])
    places = position_weight * (corners - corners.mean(axis=0)) / corners.std(axis=0).clip(min=1e-9)
    patches = windows[*corners.T].reshape(len(corners), -1)
    sources = outer[_nearest(patches, places.astype(np.float32), len(inner))]
    sums = np.zeros((*mask.shape, 4), np.uint16)
    _repaint(photo, inner, sources, sums)
    # Selecting a pixel's four numbers as one word is several times faster.
    sums = sums.view(np.uint64)[foreground].view(np.uint16)
    painted = np.rint(sums[:, :3] / sums[:, 3:].clip(min=1)).astype(np.uint8)
    differences = _delta_e(_lab(painted), _lab(photo.reshape(-1, 3).compress(foreground.ravel(), axis=0)))
    likeness = 1 - (differences / 100).clip(max=1)
    return np.expm1(steepness * likeness.astype(np.float64)) / math.expm1(steepness)


def _corners(mask: Array) -> Array:
    square = np.ones((_SIDE, _SIDE), np.uint8)
    fits = cv2.erode(mask, square, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    return _STRIDE * np.ascontiguousarray(np.argwhere(fits[::_STRIDE, ::_STRIDE]))


def _nearest(patches: Array, places: Array, queries: int) -> Array:
    """For each of the first rows, the nearest of the others. Distances along a few main axes rule most of them out."""
    mean = patches[queries:].mean(axis=0, dtype=np.float32)
    sample = patches[:: len(patches) // _SAMPLE + 1] - mean
    axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, -_AXES:].astype(np.float32)
    reduced = []
    for start in range(0, len(patches), _PATCHES_AT_ONCE):
        centred = patches[start : start + _PATCHES_AT_ONCE] - mean
        along = centred @ axes
        rest = np.sqrt((np.vecdot(centred, centred) - np.vecdot(along, along)).clip(min=0))
        reduced.append(np.column_stack([along, rest, places[start : start + _PATCHES_AT_ONCE]]))
    own, other = np.split(np.vstack(reduced), [queries])
    own_norms = np.vecdot(own, own)
    other_norms = np.vecdot(other, other)
    # Less a margin for rounding, so that these are lower bounds.
    left = np.column_stack([-2 * own, _ROUNDING_MARGIN * own_norms - 1, np.ones_like(own_norms)])
    right = np.vstack([other.T, np.ones_like(other_norms), _ROUNDING_MARGIN * other_norms])
    nearest = np.empty(queries, np.int64)
    for start in range(0, queries, _QUERIES_AT_ONCE):
        bounds = left[start : start + _QUERIES_AT_ONCE] @ right
        nearest[start : start + len(bounds)] = bounds.argmin(axis=1)
        _settle(bounds, patches, places, start, nearest)
    return nearest


@kernel((reads("float32", 2), reads("uint8", 2), reads("float32", 2), "int64", writes("int64")))
def _settle(bounds: Array, patches: Array, places: Array, start: int, nearest: Array) -> None:
    for row in range(len(bounds)):
        query = start + row
        lower = bounds[row]
        least = _distance(patches, places, query, len(nearest) + nearest[query])
        for other in range(len(lower)):
            if lower[other] <= least:
                distance = _distance(patches, places, query, len(nearest) + other)
                if distance < least or (distance == least and other < nearest[query]):
                    least = distance
                    nearest[query] = other


@helper
def _distance(patches: Array, places: Array, one: int, two: int) -> float:
    first = patches[one]
    second = patches[two]
    total = np.int32(0)
    for index in range(len(first)):
        step = np.int32(first[index]) - np.int32(second[index])
        total = np.int32(total + np.int32(step) * np.int32(step))
    return (
        total + (np.float64(places[one, 0]) - places[two, 0]) ** 2 + (np.float64(places[one, 1]) - places[two, 1]) ** 2
    )


@kernel((reads("uint8", 3), reads("int64", 2), reads("int64", 2), writes("uint16", 3)))
def _repaint(photo: Array, targets: Array, sources: Array, sums: Array) -> None:
    """Add up the colours, and in the fourth channel their number."""
    for index in range(len(targets)):
        for row in range(_SIDE):
            into = sums[targets[index, 0] + row, targets[index, 1] :]
            taken = photo[sources[index, 0] + row, sources[index, 1] :]
            for column in range(_SIDE):
                into[column, 3] += 1
                for channel in range(3):
                    into[column, channel] += taken[column, channel]


def _lab(levels: Array) -> Array:
    """As rows, with scikit-image's constants."""
    shares = XYZ_OVER_WHITE.astype(np.float32) @ linearised(levels).T
    x, y, z = np.where(shares > 0.008856, np.exp(np.log(shares.clip(min=1e-3)) / 3), 7.787 * shares + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def _delta_e(first: Array, second: Array) -> Array:
    from skimage.color import deltaE_ciede2000

    return deltaE_ciede2000(first, second, channel_axis=0)
