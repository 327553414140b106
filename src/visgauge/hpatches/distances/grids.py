"""Descriptors rounded to small integers, whose distances are quick to find and have a known error."""

import math
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import kernels, tiles
from visgauge.hpatches.distances.spaces import Space

_TYPES: dict[int, type[np.integer]] = {8: np.uint8, 16: np.int16}
_WORD_BITS = 32
_ROWS_FOR_CENTRE = 63
_FINEST_STEP = 1e-100
# An outlier lies twice as far from the centre as 99% of the rows do.
_OUTLYING = 2
_USUAL_SHARE = 0.99
# More than any length on a grid.
OFF_GRID = 2.0**32
# In steps of the grid. It is more than float64 loses in any distance that fits the grid.
_ROUNDOFF = 0.01


class Grid(NamedTuple):
    """Rows as the words that `tiles` reads, in their form as queries and as candidates.

    A value was multiplied by `factor` and then rounded, which moved its row by the row's `radius`. A *length* is an L1
    distance or the root of a squared one. By the triangle inequality, rounding changes it by at most two such radii.
    A row that would make the grid coarse for all the others is left off it, and has the radius `OFF_GRID`.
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
    if space.is_whole:
        return _rounded(space, rows, bits, np.zeros(space.table.shape[1]), 1.0)

    sample = np.sort(space.table[rows[:: len(rows) // _ROWS_FOR_CENTRE + 1]], axis=0)
    centre = sample[len(sample) // 2].astype(np.float64)
    ranges, spreads = _survey(space, rows, centre)
    usual = int(_USUAL_SHARE * (len(rows) - 1))
    is_outlier = spreads > _OUTLYING**2 * np.partition(spreads, usual)[usual]
    if is_outlier.any():
        rows = np.where(is_outlier, rows[spreads.argmin()], rows)
        ranges, spreads = _survey(space, rows, centre)

    # The finest step that keeps values within their type, and distances within 31 bits.
    lowest, highest = ranges.astype(np.float64)
    step = float((highest - lowest).max()) / np.iinfo(_TYPES[bits]).max
    if space.distance == "l2":
        # Rounding adds at most one step in each column to the length between two rows.
        longest = math.isqrt(tiles.FARTHEST) - math.sqrt(len(centre)) - 1
        step = max(step, 2 * math.sqrt(spreads.max()) / longest)
    grid = _rounded(space, rows, bits, lowest, 1 / max(step, _FINEST_STEP))
    return grid._replace(radii=np.where(is_outlier, OFF_GRID, grid.radii + _ROUNDOFF))


def _survey(space: Space, rows: Array, centre: Array) -> tuple[Array, Array]:
    """Each column's least and greatest value, and each row's squared distance from the centre."""
    ranges = space.table[rows[[0, 0]]]
    spreads = np.empty(len(rows))
    kernels.survey_rows(space.table, rows, centre, ranges, spreads)
    return ranges, spreads


def _rounded(space: Space, rows: Array, bits: int, origin: Array, factor: float) -> Grid:
    # Whole words, and one more for the term that is added to each of the row's distances.
    per_word = _WORD_BITS // bits
    values = np.zeros((len(rows), per_word * (math.ceil(len(origin) / per_word) + 1)), _TYPES[bits])
    radii = np.empty(len(rows))
    sums = np.empty((2, len(rows)), np.int32)
    kernels.round_rows(space.table, rows, origin, factor, space.distance == "l2", values, radii, sums)
    queries = candidates = values.view(np.int32)
    if space.distance == "l2":
        # |q - c|^2 = |q|^2 + |c|^2 - 2 q.c. Sums may wrap around in 32 bits, since the distance itself fits.
        totals, squares = sums
        candidates[:, -1] = squares
        if bits == 8:
            # q.c = (q - bias).c + bias sum(c)
            queries = (values - np.uint8(tiles.BYTE_BIAS)).view(np.int32)
            queries[:, -1] = squares
            candidates[:, -1] -= 2 * tiles.BYTE_BIAS * totals
    return Grid(tiles.OPERATIONS[space.distance, bits], queries, candidates, factor, radii)
