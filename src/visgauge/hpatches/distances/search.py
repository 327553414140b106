"""Nearest neighbours and rank counts that equal those of float64, at the speed of small integers.

All pairs are first compared on a grid, with a known error. Only what that leaves in doubt is settled in float64.
"""

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import kernels, tiles
from visgauge.hpatches.distances.grids import OFF_GRID, Grid, on_grid
from visgauge.hpatches.distances.spaces import Space

_COARSE = 8 if tiles.MULTIPLIES_BYTES else 16
_FINE = 16
# Settling one pair takes about as long as this many on the fine grid take longer than on the coarse one.
_PAIRS_PER_DOUBT = 64
_USUAL_DOUBTS = 8
_CANDIDATES_AT_ONCE = 2048
_DOUBTS_AT_ONCE = 2**16


class Search:
    """Some rows of a space, by default all. Queries and candidates are int32 positions among those rows."""

    def __init__(self, space: Space, rows: Array | None = None) -> None:
        self._space = space
        self._rows = np.arange(len(space.table), dtype=np.int32) if rows is None else rows
        self._grids: dict[int, Grid] = {}
        self._nearest_bits = _COARSE

    def nearest(self, queries: Array, candidates: Array, skipped: Array | None = None) -> tuple[Array, Array]:
        """For each query, the position among the candidates of its nearest (the first, in a tie), and their distance.

        `skipped` has a position for each query that it may not take. If none is left, the distance is infinite.
        """
        skipped = np.full(len(queries), -1, np.int32) if skipped is None else skipped.astype(np.int32)
        nearest = np.zeros(len(queries), np.int32)
        distances = np.full(len(queries), np.inf)
        room = len(queries) * max(_USUAL_DOUBTS, min(len(candidates), _CANDIDATES_AT_ONCE) // _PAIRS_PER_DOUBT)
        listed = np.empty((2, room + len(candidates)), np.int32)
        is_squared = self._space.distance == "l2"
        start = 0
        while start < len(queries):
            grid = self._grid(self._nearest_bits)
            rest = queries[start:]
            # Both the nearest on the grid and the truly nearest may be off.
            margins = 2 * _errors(grid, rest, candidates)
            outliers = np.flatnonzero(grid.radii[candidates] == OFF_GRID).astype(np.int32)
            operands = grid.operation, grid.queries, rest, tiles.in_panels(grid.candidates, candidates), len(candidates)
            done, length = tiles.list_nearest(*operands, is_squared, margins, outliers, skipped[start:], listed)
            owners, columns = listed[:, :length]
            found = self._between(rest[owners], candidates[columns])
            kernels.keep_least(owners, columns, found, nearest[start:], distances[start:])
            if done < len(rest):
                self._nearest_bits = _FINE
            start += done
        return nearest, distances

    def mutual(self, queries: Array, candidates: Array) -> tuple[Array, Array, Array]:
        """The positions of the queries and candidates that are each other's nearest, and their distances."""
        nearest, distances = self.nearest(queries, candidates)
        chosen, each = np.unique(nearest, return_inverse=True)
        is_mutual = self.nearest(candidates[chosen], queries)[0][each] == np.arange(len(queries))
        return np.flatnonzero(is_mutual), nearest[is_mutual], distances[is_mutual]

    def count_closer(self, queries: Array, candidates: Array, thresholds: Array) -> Array:
        """For each of a query's thresholds, count the candidates closer than it, and those no farther (last axis)."""
        # Thresholds lie among many candidates, too many of which a coarse grid would leave in doubt.
        grid = self._grid(_COARSE if self._space.is_whole else _FINE)
        counts = np.zeros((*thresholds.shape, 2), np.int64)
        each = thresholds.shape[1]
        is_outlier = grid.radii[candidates] == OFF_GRID
        for outlier in candidates[is_outlier]:
            found = self._between(queries, np.full_like(queries, outlier))[:, None]
            counts += np.stack([found < thresholds, found <= thresholds], axis=-1)
        candidates = candidates[~is_outlier]
        bands = self._bands(grid, thresholds, _errors(grid, queries, candidates))
        listed = np.empty((2, _DOUBTS_AT_ONCE + each * _CANDIDATES_AT_ONCE), np.int32)
        for left in range(0, len(candidates), _CANDIDATES_AT_ONCE):
            part = candidates[left : left + _CANDIDATES_AT_ONCE]
            panels = tiles.in_panels(grid.candidates, part)
            start = 0
            while start < len(queries):
                rest = queries[start:]
                operands = grid.operation, grid.queries, rest, panels, len(part)
                done, length = tiles.count_below(*operands, self._space.is_whole, bands[start:], counts[start:], listed)
                slots, columns = listed[:, :length]
                found = self._between(rest[slots // each], part[columns])
                kernels.count_settled(slots, found, thresholds[start:].ravel(), counts[start:].reshape(-1, 2))
                start += done
        return counts

    def _grid(self, bits: int) -> Grid:
        # Two threads may both make it, which costs time and nothing else.
        if bits not in self._grids:
            self._grids[bits] = on_grid(self._space, self._rows, bits)
        return self._grids[bits]

    def _between(self, firsts: Array, seconds: Array) -> Array:
        return self._space.between(self._rows[firsts], self._rows[seconds])

    def _bands(self, grid: Grid, thresholds: Array, errors: Array) -> Array:
        """For each threshold, the largest distance on the grid that is surely under it, and that may not be over it."""
        low = high = thresholds
        if not self._space.is_whole:
            power = 2 if self._space.distance == "l2" else 1
            lengths = (thresholds ** (1 / power) * grid.factor).clip(max=OFF_GRID)
            low = (lengths - errors[:, None]).clip(min=0) ** power
            high = (lengths + errors[:, None]) ** power
        bands = np.stack([np.ceil(low) - 1, np.floor(high)], axis=-1)
        return bands.clip(-1, tiles.FARTHEST - 1).astype(np.int32)


def mutual_rows(space: Space, count: int, ratio: float | None = None) -> tuple[Array, Array, Array]:
    """Between a space's first `count` rows and the rest: the positions of mutual neighbours in each, and distances.

    With a `ratio`, a distance must also be under that times the distance to the second nearest of the rest.
    """
    search = Search(space)
    queries = np.arange(count, dtype=np.int32)
    candidates = np.arange(count, len(space.table), dtype=np.int32)
    own, other, distances = search.mutual(queries, candidates)
    if ratio is None:
        return own, other, distances
    _, rivals = search.nearest(queries[own], candidates, skipped=other)
    is_clear = distances < ratio * rivals
    return own[is_clear], other[is_clear], distances[is_clear]


def _errors(grid: Grid, queries: Array, candidates: Array) -> Array:
    """For each query, the most by which the grid changes its length to any of the candidates that are on it."""
    radii = grid.radii[candidates]
    return grid.radii[queries] + radii.max(initial=0, where=radii < OFF_GRID)
