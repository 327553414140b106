"""SIFT and RootSIFT by the recipe of VLFeat, which the HPatches paper used, and OpenCV's SIFT."""

import math

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

# Numba's cache would miss a change to a constant imported from another file.
_SIDE = 65
_AREA = _SIDE * _SIDE
_CELLS = 4
_BINS = 8
_CAP = 0.2
# The last rows of pixels before the centres of the second and the third row of cells.
_SECOND_CENTRE = 23
_THIRD_CENTRE = 40
# Rows are read a whole number of vectors wide. What spills over from the next row has no weight.
_WIDE = 72
_STRIDE = _AREA + _WIDE - _SIDE
# arctan(t) / 45 degrees on 0..1, in odd powers of t: a least-squares fit, within 1e-6 of a bin.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 200))) / 2
_ARCTANGENT = np.linalg.lstsq(_NODES[:, None] ** np.arange(1, 15, 2), np.arctan(_NODES) * 4 / np.pi)[0]


def _cell_weights() -> Array:
    """How much each row, or column, counts in each cell: a triangle under a Gaussian window."""
    position = (np.arange(_SIDE) - _SIDE // 2) / (_SIDE / _CELLS)
    centres = np.arange(_CELLS)[:, None] - (_CELLS - 1) / 2
    weights = (1 - np.abs(position - centres)).clip(min=0) * np.exp(-(position**2) / 8)
    return np.pad(weights, [(0, 0), (0, _WIDE - _SIDE)]).astype(np.float32)


_WEIGHTS = _cell_weights()


def sift(patches: Array) -> Array:
    """128 bytes: histograms of 8 gradient directions in 4 x 4 cells of 16.25 pixels, by row, column and direction.

    Gradients are unsmoothed central differences, one-sided on the border. The histograms are L2-normalised, capped at
    0.2, normalised again and stored as floor(min(512 v, 255)). A flat patch gives zeros. Lowe, IJCV 2004.
    """
    rows = np.empty((len(patches), _CELLS * _CELLS * _BINS), np.uint8)
    _describe(patches.reshape(-1, _AREA), _WEIGHTS, _ARCTANGENT.astype(np.float32), rows)
    return rows


def root_sift(patches: Array) -> Array:
    """The square root of SIFT over its sum, so a unit vector, or zeros. Arandjelovic and Zisserman, CVPR 2012."""
    return rooted(sift(patches))


def rooted(rows: Array) -> Array:
    rows = rows.astype(np.float32)
    return np.sqrt(rows / rows.sum(axis=1, keepdims=True).clip(min=1))


def opencv_sift(patches: Array) -> Array:
    """128 bytes: OpenCV's SIFT of one central keypoint of size 65 / 5.303, as in the official extraction script."""
    extractor = cv2.SIFT.create()
    keypoints = [cv2.KeyPoint(_SIDE / 2, _SIDE / 2, _SIDE / 5.303)]
    # Its window reaches past the patch, so patches cannot share an image.
    return np.concatenate([extractor.compute(patch, keypoints)[1] for patch in patches]).astype(np.uint8)


@kernel((reads("uint8", 2), reads("float32", 2), reads("float32"), writes("uint8", 2)), reorder=True)
def _describe(patches: Array, weights: Array, arctangent: Array, rows: Array) -> None:
    across = np.zeros(_STRIDE, np.float32)
    down = np.zeros(_STRIDE, np.float32)
    magnitudes = np.zeros(_STRIDE, np.float32)
    directions = np.zeros(_STRIDE, np.float32)
    columns = np.empty(_CELLS * _BINS * _WIDE, np.float32)
    histograms = np.empty(_CELLS * _CELLS * _BINS, np.float32)
    for index in range(len(patches)):
        _gradients(patches[index], across, down)
        _to_polar(across, down, arctangent, magnitudes, directions)
        _pool_rows(magnitudes, directions, weights, columns)
        _pool_columns(columns, weights, histograms)
        _quantise(histograms, rows[index])


@helper
def _gradients(patch: Array, across: Array, down: Array) -> None:
    """Twice the gradient, since the scale is normalised away."""
    for pixel in range(_AREA - 2):
        across[pixel + 1] = np.float32(patch[pixel + 2]) - np.float32(patch[pixel])
    for pixel in range(_AREA - 2 * _SIDE):
        down[pixel + _SIDE] = np.float32(patch[pixel + 2 * _SIDE]) - np.float32(patch[pixel])
    for step in range(_SIDE):
        left = step * _SIDE
        right = step * _SIDE + _SIDE - 1
        bottom = _AREA - _SIDE + step
        across[left] = 2 * (np.int32(patch[left + 1]) - np.int32(patch[left]))
        across[right] = 2 * (np.int32(patch[right]) - np.int32(patch[right - 1]))
        down[step] = 2 * (np.int32(patch[step + _SIDE]) - np.int32(patch[step]))
        down[bottom] = 2 * (np.int32(patch[bottom]) - np.int32(patch[bottom - _SIDE]))


@helper
def _to_polar(across: Array, down: Array, arctangent: Array, magnitudes: Array, directions: Array) -> None:
    """Directions are in bins, from -4 to 4. Unlike a call of atan2, a polynomial runs in vector registers."""
    first, third, fifth, seventh, ninth, eleventh, thirteenth = arctangent[:7]
    for pixel in range(_STRIDE):
        x, y = across[pixel], down[pixel]
        ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), np.float32(1))
        square = ratio * ratio
        tail = seventh + square * (ninth + square * (eleventh + square * thirteenth))
        direction = ratio * (first + square * (third + square * (fifth + square * tail)))
        direction = np.float32(2) - direction if abs(y) > abs(x) else direction
        direction = np.float32(4) - direction if x < 0 else direction
        directions[pixel] = -direction if y < 0 else direction
        magnitudes[pixel] = np.sqrt(x * x + y * y)


@helper
def _pool_rows(magnitudes: Array, directions: Array, weights: Array, columns: Array) -> None:
    """Sum down each column of pixels, for each row of cells and each bin. A row lies in at most two rows of cells."""
    columns[:] = 0
    for row in range(_SIDE):
        cell = 0 if row <= _SECOND_CENTRE else 1 if row <= _THIRD_CENTRE else 2
        upper = weights[cell, row]
        lower = weights[cell + 1, row]
        start = np.uint64(row * _SIDE)
        target = np.uint64(cell * _BINS * _WIDE)
        for column in range(np.uint64(_WIDE)):
            magnitude = magnitudes[start + column]
            direction = directions[start + column]
            above = magnitude * upper
            below = magnitude * lower
            for slot in range(_BINS):
                # The bins are centred on 0, 1, 2, 3, then on both 4 and -4, then on -3, -2 and -1.
                if slot == _BINS // 2:
                    gap = abs(direction) - np.float32(slot)
                else:
                    gap = direction - np.float32(slot if slot < _BINS // 2 else slot - _BINS)
                share = max(np.float32(1) - abs(gap), np.float32(0))
                columns[target + column + np.uint64(slot * _WIDE)] += share * above
                columns[target + column + np.uint64((slot + _BINS) * _WIDE)] += share * below


@helper
def _pool_columns(columns: Array, weights: Array, histograms: Array) -> None:
    for plane in range(_CELLS * _BINS):
        for cell in range(_CELLS):
            total = np.float32(0)
            for column in range(_WIDE):
                total += columns[plane * _WIDE + column] * weights[cell, column]
            histograms[(plane // _BINS * _CELLS + cell) * _BINS + plane % _BINS] = total


@helper
def _quantise(histograms: Array, row: Array) -> None:
    cap = np.float32(_CAP * _length(histograms))
    for index in range(len(row)):
        histograms[index] = min(histograms[index], cap)
    scale = 512 / max(_length(histograms), 1e-9)
    for index in range(len(row)):
        row[index] = int(min(histograms[index] * scale, 255))


@helper
def _length(values: Array) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index] * values[index]
    return math.sqrt(total)
