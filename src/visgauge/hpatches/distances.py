"""Distances that rank as float64 ranks them, at the speed of float32.

All pairs of two sets of rows are first *estimated* in float32, for L2 by one matrix product. An estimate of a distance
d is off by at most `slack + relative * d`. Only comparisons which that leaves in doubt are settled in float64.
Small whole numbers, and bits, are estimated exactly.

"l2" is the squared distance throughout, which ranks the same.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches import kernels

DISTANCES = {"l2": "Euclidean", "l1": "sum of absolute differences", "hamming": "number of differing bits"}

_ROUNDOFF = 2.0**-24
_EXACT_BELOW = 2.0**23
_UNDERFLOW = 1e-30
# Values are scaled to about 2^30, so that their squares neither overflow nor vanish in float32.
_SCALED_EXPONENT = 30
_BLOCK_SIZE = 2**19
_CANDIDATES_AT_ONCE = 2048
_ROWS_FOR_CENTRE = 15


def pack_bits(values: Array, *, one_per_column: bool) -> Array:
    """Pack the last axis, of bits or of bytes, into 64-bit words."""
    packed = np.packbits(values, axis=-1) if one_per_column else values
    return _padded(packed, 8 * kernels.WORDS_AT_ONCE).view(np.uint64)


@dataclass(frozen=True)
class Space:
    """A distance, and the largest absolute value among the rows that it will compare."""

    distance: str
    magnitude: float = 1.0

    def between(
        self, first: Array, first_rows: Array, second: Array, second_rows: Array, out: Array | None = None
    ) -> Array:
        """The exact distance of each listed pair of rows. The caller has checked that the rows exist."""
        out = np.empty(len(first_rows)) if out is None else out
        if self.distance == "hamming":
            kernels.pair_hamming(first, first_rows, second, second_rows, out)
        else:
            kernels.pair_distances(first, first_rows, second, second_rows, self.distance == "l2", out)
        return out


class _Operand(NamedTuple):
    rows: Array
    prepared: Array
    norms: Array
    is_exact: bool


class Queries:
    """Rows that are compared with one set of candidates after another."""

    def __init__(self, rows: Array, space: Space) -> None:
        self._space = space
        self._power = 2 if space.distance == "l2" else 1
        self._scale = 1.0
        if space.distance != "hamming":
            self._scale = math.ldexp(1, min(_SCALED_EXPONENT - math.frexp(space.magnitude)[1], 500))
            # The error grows with the distance from the centre. A median is not pulled away by an outlier.
            sample = np.sort(rows[:: len(rows) // _ROWS_FOR_CENTRE + 1], axis=0)
            self._centre = sample[len(sample) // 2].astype(np.float64)
        self._unit = self._scale**self._power
        self._own = self._operand(rows)
        self._left = self._own.prepared * np.float32(-2) if space.distance == "l2" else self._own.prepared
        # A block lacks each query's own squared norm.
        self._missing = self._own.norms * (space.distance == "l2")
        # With w columns, rounding costs under (w + 16) 2^-24 (|q|^p + |c|^p), and |c|^p <= 2 |q|^p + 2 d.
        self._relative = 2 * (rows.shape[1] + 16) * _ROUNDOFF
        self._slack = 1.5 * self._relative * self._own.norms + _UNDERFLOW

    def nearest(self, candidates: Array) -> tuple[Array, Array]:
        """For each query, the index of its nearest candidate (the lowest, in a tie) and their distance."""
        other = self._operand(candidates)
        exact = self._own.is_exact and other.is_exact
        growth = 1 if exact else (1 + self._relative) / (1 - self._relative)
        margins = (growth * (self._missing + self._slack) + self._slack - self._missing) * (not exact)
        shortlists = []
        for part, block, offsets in self._blocks(other):
            listed = np.empty((2, len(block) if exact else block.size), np.int32)
            listed = listed[:, : kernels.list_nearest(block, offsets, growth, margins[part], exact, listed)]
            rows, columns = listed[0] + np.int32(part.start), listed[1]
            distances = self._space.between(self._own.rows, rows, other.rows, columns)
            best = (
                np.lexsort((distances, rows))[np.flatnonzero(np.diff(rows, prepend=-1))]
                if len(rows) > len(block)
                else slice(None)
            )
            shortlists.append((columns[best].copy(), distances[best]))
        indices, distances = map(np.concatenate, zip(*shortlists, strict=True))
        return indices, distances

    def count_closer(self, candidates: Array, thresholds: Array) -> Array:
        """For each of a query's thresholds, count the candidates closer than it, and those no farther (last axis)."""
        counts = np.zeros((*thresholds.shape, 2), np.int64)
        for start in range(0, len(candidates), _CANDIDATES_AT_ONCE):
            other = self._operand(candidates[start : start + _CANDIDATES_AT_ONCE])
            exact = self._own.is_exact and other.is_exact
            bands = self._bands(thresholds, exact)
            for part, block, offsets in self._blocks(other):
                listed = np.empty((2, 0 if exact else block.size * thresholds.shape[1]), np.int32)
                length = kernels.count_below(block, offsets, bands[part], exact, counts[part], listed)
                if length:
                    slots, columns = listed[:, :length]
                    rows = slots // np.int32(thresholds.shape[1]) + np.int32(part.start)
                    distances = self._space.between(self._own.rows, rows, other.rows, columns)
                    limits, tally = thresholds[part].ravel(), counts[part].reshape(-1, 2)
                    tally[:, 0] += np.bincount(slots[distances < limits[slots]], minlength=len(tally))
                    tally[:, 1] += np.bincount(slots[distances <= limits[slots]], minlength=len(tally))
        return counts

    def _bands(self, thresholds: Array, exact: bool) -> Array:
        """Around each threshold, the range of a block's values that may tie with it."""
        if exact:
            bands = np.stack([np.ceil(thresholds), np.floor(thresholds)], axis=-1) * self._unit
        else:
            scaled = thresholds * self._unit
            doubt = self._slack[:, None] + self._relative * scaled
            bands = np.stack([scaled - doubt, scaled + doubt], axis=-1)
        return (bands - self._missing[:, None, None]).clip(max=1e38).astype(np.float32)

    def _operand(self, rows: Array) -> _Operand:
        rows = np.ascontiguousarray(rows)
        if self._space.distance == "hamming":
            return _Operand(rows, rows, np.zeros(len(rows)), True)
        prepared = np.empty(rows.shape, np.float32)
        is_whole = kernels.centre_rows(rows, self._centre, self._scale, prepared)
        if self._space.distance == "l2":
            norms = np.vecdot(prepared, prepared)
        else:
            norms, prepared = np.abs(prepared).sum(axis=1), _padded(prepared, kernels.COLUMNS_AT_ONCE)
        norms = norms.astype(np.float64)
        is_exact = is_whole and self._unit > _UNDERFLOW and 2 * norms.max() < _EXACT_BELOW * self._unit
        return _Operand(rows, prepared, norms, bool(is_exact))

    def _blocks(self, other: _Operand) -> Iterator[tuple[slice, Array, Array]]:
        """Estimate the distances of a few queries at a time: block + each column's offset + `_missing`."""
        if self._space.distance == "l2":
            right, offsets = other.prepared.T, other.norms.astype(np.float32)
        else:
            right, offsets = np.ascontiguousarray(other.prepared.T), np.zeros(len(other.rows), np.float32)
        estimate = {"l2": np.matmul, "l1": kernels.block_l1, "hamming": kernels.block_hamming}[self._space.distance]
        queries = len(self._left)
        step = math.ceil(queries / math.ceil(queries * len(offsets) / _BLOCK_SIZE))
        buffer = np.empty((step, len(offsets)), np.float32)
        for start in range(0, queries, step):
            part, block = slice(start, start + step), buffer[: queries - start]
            estimate(self._left[part], right, block)
            yield part, block, offsets


def _padded(values: Array, multiple: int) -> Array:
    """Add zeros to the last axis, up to a multiple of the width that a kernel takes at once."""
    if missing := -values.shape[-1] % multiple:
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, missing)])
    return np.ascontiguousarray(values)
