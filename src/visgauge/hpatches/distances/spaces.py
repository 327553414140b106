"""Distances that rank as float64 ranks them, at the speed of float32.

All pairs of two sets of rows are first *estimated* in float32, for L2 by one matrix product. An estimate of a distance
d is off by at most `slack + relative * d`. Only the comparisons which that leaves in doubt are settled in float64.
Small whole numbers, and bits, are estimated exactly. Where it is faster and leaves little in doubt, the rows are
rounded to 16 bits first, with an error of the same form.

"l2" is the squared distance throughout, which ranks the same.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import integer_blocks, kernels

# Each distance, and what fills a block of its estimates.
DISTANCES: dict[str, Callable[[Array, Array, Array], object]] = {
    "l2": np.matmul,
    "l1": kernels.block_l1,
    "hamming": kernels.block_hamming,
}

_ROUNDOFF = 2.0**-24
_UNDERFLOW = 1e-30
# Values are scaled to about 2^30, so that their squares neither overflow nor vanish in float32.
_SCALED_EXPONENT = 30
_BLOCK_SIZE = 2**20
_CANDIDATES_AT_ONCE = 2048
_ROWS_FOR_CENTRE = 15
_SMALLEST_EXTENT = 1e-6
_SAMPLED_PAIRS = 256


def pack_bits(values: Array, *, one_per_column: bool) -> Array:
    """Pack rows of bits, or of bytes, into 64-bit words."""
    packed = np.packbits(values, axis=1) if one_per_column else values
    padding = -packed.shape[1] % (8 * kernels.WORDS_AT_ONCE)
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, padding)])).view(np.uint64)


@dataclass(frozen=True)
class Space:
    """A table of descriptors, their distance, and their largest absolute value. Rows are named by int32 arrays.

    Where bits stand in for other values, `worth` is what one differing bit adds to the distance of those.
    """

    table: Array
    distance: str
    magnitude: float = 1.0
    worth: float = 1.0

    def between(self, firsts: Array, seconds: Array) -> Array:
        """The exact distance of each pair of rows."""
        out = np.empty(len(firsts))
        if self.distance == "hamming":
            kernels.pair_hamming(self.table, firsts, seconds, out)
        else:
            kernels.pair_distances(self.table, firsts, seconds, self.distance == "l2", out)
        return out


class _Operand(NamedTuple):
    prepared: Array
    norms: Array
    is_exact: bool
    extent: float = 0.0


class _Error(NamedTuple):
    slack: Array  # for each query
    relative: float


class Queries:
    """Rows that are compared with one set of candidates after another."""

    def __init__(self, space: Space, rows: Array) -> None:
        self._space, self._rows = space, rows
        self._listed = np.empty((2, 0), np.int32)
        self._unit = 1.0  # what a distance of 1 is estimated as
        if space.distance != "hamming":
            self._scale = math.ldexp(1, min(_SCALED_EXPONENT - math.frexp(space.magnitude)[1], 500))
            self._unit = self._scale ** (2 if space.distance == "l2" else 1)
            # The error grows with the distance from the centre. A median is not pulled away by an outlier.
            sample = np.sort(space.table[rows[:: len(rows) // _ROWS_FOR_CENTRE + 1]], axis=0)
            self._centre = sample[len(sample) // 2].astype(np.float64)
        own = self._operand(rows)
        self._left, norms, self._is_exact = own.prepared, own.norms, own.is_exact
        # With w columns, rounding costs under (3w + 16) 2^-24 (|q|^p + |c|^p), and |c|^p <= 2 |q|^p + 2d.
        relative = 2 * (3 * space.table.shape[1] + 16) * _ROUNDOFF
        self._fine = self._coarse = _Error(1.5 * relative * norms + _UNDERFLOW, relative)
        self._factor = 0.0  # what prepared values are multiplied by before they are rounded, if they are
        if integer_blocks.IS_FAST and own.extent > _SMALLEST_EXTENT:
            self._round(own)
        if space.distance == "l2":
            # (-2q, 1, |q|^2) times (c, |c|^2, 1) is the squared distance.
            self._left *= -2
            self._left[:, -2], self._left[:, -1] = 1, norms

    def nearest(self, candidates: Array, two_least: Array | None = None) -> tuple[Array, Array]:
        """For each query, the position of its nearest candidate (the first, in a tie) and their distance.

        `two_least`, if given, is lowered to each candidate's two smallest estimates.
        """
        other = self._operand(candidates)
        exact = self._is_exact and other.is_exact
        growth = (1 + self._coarse.relative) / (1 - self._coarse.relative)
        margins = (growth + 1) * self._coarse.slack
        nearest, distances = np.empty(len(self._rows), np.int32), np.empty(len(self._rows))
        for part, block in self._blocks(other, may_round=True):
            if two_least is not None:
                kernels.two_least(block, two_least)
            listed = self._list(len(block) if exact else block.size)
            length = kernels.list_nearest(block, growth, margins[part], exact, listed)
            rows, columns = listed[:, :length]
            found = self._space.between(self._rows[part][rows], candidates[columns])
            if length > len(block):
                best = np.lexsort((found, rows))[np.diff(rows, prepend=-1) > 0]
                columns, found = columns[best], found[best]
            nearest[part], distances[part] = columns, found
        return nearest, distances

    def mutual(self, candidates: Array) -> tuple[Array, Array, Array]:
        """The positions of the queries and candidates that are each other's nearest, and their distances."""
        nearest = np.zeros(len(self._rows), np.intp)
        distances = np.full(len(self._rows), np.inf)
        bounds = []
        for start in range(0, len(candidates), _CANDIDATES_AT_ONCE):
            tile = candidates[start : start + _CANDIDATES_AT_ONCE]
            bounds.append(np.full((2, len(tile)), np.finfo(np.float32).max, np.float32))
            positions, found = self.nearest(tile, bounds[-1])
            nearest = np.where(found < distances, start + positions, nearest)
            distances = np.minimum(found, distances)
        # One pass serves both directions, unless another query may be as near to the candidate as this one is.
        least, second = np.hstack(bounds)[:, nearest]
        scaled = distances * self._unit
        doubt = self._coarse.slack.max() + self._coarse.relative * scaled
        is_mutual = least >= scaled - doubt
        if len(unsure := np.flatnonzero(is_mutual & (second <= scaled + doubt))):
            contested, each = np.unique(nearest[unsure], return_inverse=True)
            is_mutual[unsure] = Queries(self._space, candidates[contested]).nearest(self._rows)[0][each] == unsure
        return np.flatnonzero(is_mutual), nearest[is_mutual], distances[is_mutual]

    def count_closer(self, candidates: Array, thresholds: Array) -> Array:
        """For each of a query's thresholds, count the candidates closer than it, and those no farther (last axis)."""
        counts = np.zeros((*thresholds.shape, 2), np.int64)
        for start in range(0, len(candidates), _CANDIDATES_AT_ONCE):
            tile = candidates[start : start + _CANDIDATES_AT_ONCE]
            other = self._operand(tile)
            exact = self._is_exact and other.is_exact
            bands = self._bands(thresholds, exact)
            # Thresholds lie among many candidates, too many of which rounding would leave in doubt.
            for part, block in self._blocks(other, may_round=exact):
                listed = self._list(0 if exact else block.size * thresholds.shape[1])
                if length := kernels.count_below(block, bands[part], exact, counts[part], listed):
                    slots, columns = listed[:, :length]
                    found = self._space.between(self._rows[part][slots // thresholds.shape[1]], tile[columns])
                    limits, tally = thresholds[part].ravel()[slots], counts[part].reshape(-1, 2)
                    tally[:, 0] += np.bincount(slots[found < limits], minlength=len(tally))
                    tally[:, 1] += np.bincount(slots[found <= limits], minlength=len(tally))
        return counts

    def _round(self, own: _Operand) -> None:
        """Keep the queries in 16 bits too, unless the error of that is large beside their distances to each other."""
        distance, width = self._space.distance, self._space.table.shape[1]
        # A power of two, so that small whole numbers stay exact.
        factor = math.ldexp(0.5, math.frexp(integer_blocks.QUERY_EXTENT[distance] / own.extent)[1])
        # Each value moves by half a step. So an L1 distance moves by e = w steps, and an L2 one by e = sqrt(w) steps,
        # whose square then moves by 2 e sqrt(d) + e^2 <= r d + e^2 (1 + 1 / r), for any r.
        moved, relative = width / factor, 0.0
        if distance == "l2":
            relative = min(math.sqrt(width) / factor / own.extent, 0.1)
            moved = width / factor**2 * (1 + 1 / relative)
        if own.is_exact:
            if factor * self._scale < 1:
                return
        else:
            sample = self._rows[:: len(self._rows) // _SAMPLED_PAIRS + 1].copy()
            gaps = np.sort(self._space.between(sample, np.roll(sample, len(sample) // 2))) * self._unit
            if gaps[len(gaps) // 50] < 16 * moved:
                return
        self._factor = factor
        self._rounded = integer_blocks.as_queries(own.prepared, width, factor, distance)
        self._coarse = _Error(2 * self._fine.slack + moved, 2 * self._fine.relative + relative)

    def _list(self, length: int) -> Array:
        """Room for the worst case. Little of it is ever touched, but fresh pages are slow, so it is reused."""
        if self._listed.shape[1] < length:
            self._listed = np.empty((2, max(length, 4 * self._listed.shape[1])), np.int32)
        return self._listed

    def _bands(self, thresholds: Array, exact: bool) -> Array:
        """Around each threshold, the range of estimates that may tie with it."""
        if exact:
            bands = np.stack([np.ceil(thresholds), np.floor(thresholds)], axis=-1) * self._unit
        else:
            scaled = thresholds * self._unit
            doubt = self._fine.slack[:, None] + self._fine.relative * scaled
            bands = np.stack([scaled - doubt, scaled + doubt], axis=-1)
        return bands.astype(np.float32)

    def _operand(self, rows: Array) -> _Operand:
        table, is_l2 = self._space.table, self._space.distance == "l2"
        if self._space.distance == "hamming":
            return _Operand(table[rows], np.zeros(len(rows)), True)
        width = table.shape[1]
        prepared = np.empty((len(rows), width + (2 if is_l2 else -width % kernels.COLUMNS_AT_ONCE)), np.float32)
        is_whole = kernels.centre_rows(table, rows, self._centre, self._scale, prepared)
        centred = prepared[:, :width]
        if is_l2:
            prepared[:, -2] = norms = np.vecdot(centred, centred)
            prepared[:, -1] = 1
            extent = math.sqrt(norms.max())
        else:
            sizes = np.abs(centred)
            prepared[:, width:], norms, extent = 0, sizes.sum(axis=1), float(sizes.max())
        # No partial sum exceeds four times the largest norm, and float32 holds whole numbers up to 2^24.
        is_exact = is_whole and 4 * float(norms.max()) < self._unit / _ROUNDOFF and self._unit > _UNDERFLOW
        return _Operand(prepared, norms.astype(np.float64), is_exact, extent)

    def _blocks(self, other: _Operand, *, may_round: bool) -> Iterator[tuple[slice, Array]]:
        """Estimate the distances of as many queries at a time as stay in the processor's cache."""
        distance, queries, candidates = self._space.distance, len(self._left), len(other.prepared)
        is_rounded = may_round and self._factor > 0 and candidates >= integer_blocks.LANES
        if is_rounded := is_rounded and other.extent * self._factor <= integer_blocks.CANDIDATE_EXTENT[distance]:
            right = integer_blocks.as_candidates(other.prepared, self._space.table.shape[1], self._factor, distance)
        else:
            right = other.prepared.T if distance == "l2" else np.ascontiguousarray(other.prepared.T)
        step = math.ceil(queries / math.ceil(queries * candidates / _BLOCK_SIZE))
        buffer, is_l2 = np.empty((step, candidates), np.float32), distance == "l2"
        for start in range(0, queries, step):
            part, block = slice(start, start + step), buffer[: queries - start]
            if is_rounded:
                integer_blocks.block(self._rounded[part], right, is_l2, self._factor ** (-2 if is_l2 else -1), block)
            else:
                DISTANCES[distance](self._left[part], right, block)
            yield part, block
