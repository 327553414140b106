"""Descriptors rounded to small integers, whose distances are quick to find and have a known error."""

import math
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import kernels, tiles
from visgauge.hpatches.distances.spaces import Space

_TYPES: dict[int, type[np.integer]] = {8: np.uint8, 16: np.int16}
_WORD_BITS = 32
_ROWS_FOR_CENTRE = 64
_LARGEST_FACTOR = 1e100
# In steps of the grid. It is more than float64 loses in any distance that fits the grid.
_ROUNDOFF = 0.01


class Grid(NamedTuple):
    """Rows as the words that `tiles` reads, in their form as queries and as candidates.

    A value was multiplied by `factor` and then rounded, which moved its row by the row's `radius`. A *length* is an L1
    distance or the root of a squared one. By the triangle inequality, rounding changes it by at most two such radii.
    """

    operation: int
    queries: Array
    candidates: Array
    factor: float
    radii: Array


def on_grid(space: Space, rows: Array, bits: int) -> Grid:
    """Round some rows to values of 8 or 16 bits. Bits and bytes stay as they are, and have radius 0."""
    if space.distance == "hamming":
        words = np.pad(space.table[rows].view(np.int32), [(0, 0), (0, 1)])
        return Grid(tiles.OPERATIONS["hamming", 1], words, words, 1.0, np.zeros(len(rows)))
    width, is_l2 = space.table.shape[1], space.distance == "l2"
    origin, factor = (np.zeros(width), 1.0) if space.is_whole else _scale(space, rows, np.iinfo(_TYPES[bits]).max)
    # Whole words, and one more for the term that is added to each of the row's distances.
    per_word = _WORD_BITS // bits
    values = np.zeros((len(rows), per_word * (math.ceil(width / per_word) + 1)), _TYPES[bits])
    radii, sums = np.empty(len(rows)), np.empty((2, len(rows)), np.int32)
    kernels.round_rows(space.table, rows, origin, factor, is_l2, values, radii, sums)
    queries = candidates = values.view(np.int32)
    if is_l2:
        # |q - c|^2 = |q|^2 + |c|^2 - 2 q.c. Sums may wrap around in 32 bits, since the distance itself fits.
        totals, squares = sums
        candidates[:, -1] = squares
        if bits == 8:
            # q.c = (q - bias).c + bias sum(c)
            queries = (values - np.uint8(tiles.BYTE_BIAS)).view(np.int32)
            queries[:, -1] = squares
            candidates[:, -1] -= 2 * tiles.BYTE_BIAS * totals
    if not space.is_whole:
        radii += _ROUNDOFF
    return Grid(tiles.OPERATIONS[space.distance, bits], queries, candidates, factor, radii)


def _scale(space: Space, rows: Array, largest: int) -> tuple[Array, float]:
    """Each column's least value, and the largest factor that keeps values up to `largest` and distances in 31 bits."""
    centre = space.table[rows[:: len(rows) // _ROWS_FOR_CENTRE + 1]].mean(axis=0, dtype=np.float64)
    lowest, highest = space.table[rows[0]].copy(), space.table[rows[0]].copy()
    farthest = kernels.survey_rows(space.table, rows, centre, lowest, highest)
    origin = lowest.astype(np.float64)
    step = float((highest - origin).max()) / largest
    if space.distance == "l2":
        # Rounding adds at most one step in each column to the length between two rows.
        longest = math.isqrt(tiles.FARTHEST) - math.sqrt(len(centre)) - 1
        step = max(step, 2 * math.sqrt(farthest) / longest)
    return origin, 1 / max(step, 1 / _LARGEST_FACTOR)
