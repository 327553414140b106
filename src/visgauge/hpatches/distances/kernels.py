"""Compiled loops over descriptors and distances. They count, and know no protocol. Callers check that rows exist."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array

_FLOAT_TYPES = ("float32", "float64")
_VALUE_TYPES = ("uint8", *_FLOAT_TYPES)
_CACHE_LINE = 64
_PAIRS_AHEAD = 8


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for a cache line without waiting for it. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading = flag(0)
        keep_close = flag(3)
        is_data = flag(1)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), for_reading, keep_close, is_data])

    return types.void(types.intp), generate


@kernel(
    *((reads(kind, 2), reads("int32"), reads("int32"), "boolean", writes("float64")) for kind in _VALUE_TYPES),
    reorder=True,
)
def pair_distances(table: Array, firsts: Array, seconds: Array, squared: bool, out: Array) -> None:
    """The L1 or squared L2 distance of each pair of rows: in integers for bytes, else from differences in float64."""
    for pair in range(len(out)):
        # The second rows lie all over memory, and waiting for one takes longer than its sum.
        coming = np.intp(table.ctypes.data) + seconds[min(pair + _PAIRS_AHEAD, len(out) - 1)] * table.strides[0]
        for address in range(coming, coming + table.strides[0] + _CACHE_LINE - 1, _CACHE_LINE):
            _prefetch(address)
        one = table[firsts[pair]]
        other = table[seconds[pair]]
        whole = np.int32(0)
        total = 0.0
        # Four loops, since a condition inside one would keep it from using the best vector instructions.
        if table.itemsize == 1 and squared:
            for column in range(len(one)):
                step = np.int32(one[column]) - np.int32(other[column])
                whole = np.int32(whole + np.int32(step) * np.int32(step))
        elif table.itemsize == 1:
            for column in range(len(one)):
                whole = np.int32(whole + abs(np.int32(np.int32(one[column]) - np.int32(other[column]))))
        elif squared:
            for column in range(len(one)):
                difference = np.float64(one[column]) - np.float64(other[column])
                total += difference * difference
        else:
            for column in range(len(one)):
                total += abs(np.float64(one[column]) - np.float64(other[column]))
        out[pair] = whole + total


@kernel((reads("uint64", 2), reads("int32"), reads("int32"), writes("float64")))
def pair_hamming(table: Array, firsts: Array, seconds: Array, out: Array) -> None:
    for pair in range(len(out)):
        one = table[firsts[pair]]
        other = table[seconds[pair]]
        total = np.uint64(0)
        for word in range(len(one)):
            total += _count_bits(one[word] ^ other[word])
        out[pair] = total


@kernel(
    *((reads(kind, 2), reads("int32"), reads("float64"), writes(kind, 2), writes("float64")) for kind in _FLOAT_TYPES),
    reorder=True,
)
def survey_rows(table: Array, rows: Array, centre: Array, ranges: Array, spreads: Array) -> None:
    """Widen each column's range to hold some rows, and write their squared distances from the centre."""
    lowest = ranges[0]
    highest = ranges[1]
    for index in range(len(rows)):
        values = table[rows[index]]
        squares = 0.0
        for column in range(len(values)):
            value = values[column]
            lowest[column] = min(lowest[column], value)
            highest[column] = max(highest[column], value)
            squares += (value - centre[column]) ** 2
        spreads[index] = squares


_GRID = (reads("int32"), reads("float64"), "float64", "boolean")


@kernel(
    *(
        (reads(kind, 2), *_GRID, writes(whole, 2), writes("float64"), writes("int32", 2))
        for kind in _VALUE_TYPES
        for whole in ("uint8", "int16")
    ),
    reorder=True,
)
def round_rows(
    table: Array, rows: Array, origin: Array, factor: float, is_l2: bool, out: Array, radii: Array, sums: Array
) -> None:
    """Start each row of `out` with round((row - origin) x factor).

    `radii` gets the L2 or L1 length by which each row moved, and `sums` the sums of its new values and their squares.
    """
    for index in range(len(rows)):
        values = table[rows[index]]
        rounded = out[index]
        moved_squares = moved = 0.0
        total = squares = np.int32(0)
        for column in range(len(values)):
            if table.itemsize == 1:
                whole = np.int32(values[column])
            else:
                scaled = (values[column] - origin[column]) * factor
                whole = np.int32(np.rint(scaled))
                moved += abs(scaled - whole)
                moved_squares += (scaled - whole) ** 2
            rounded[column] = whole
            total = np.int32(total + whole)
            squares = np.int32(squares + whole * whole)
        radii[index] = np.sqrt(moved_squares) if is_l2 else moved
        sums[0, index] = total
        sums[1, index] = squares


@kernel((reads("int32"), reads("int32"), reads("float64"), writes("int32"), writes("float64")))
def keep_least(owners: Array, columns: Array, distances: Array, nearest: Array, least: Array) -> None:
    """Lower each owner's least distance, and note its column. The first of equal ones stays."""
    for index, owner in enumerate(owners):
        if distances[index] < least[owner]:
            least[owner] = distances[index]
            nearest[owner] = columns[index]


@kernel((reads("int32"), reads("float64"), reads("float64"), writes("int64", 2)))
def count_settled(owners: Array, distances: Array, thresholds: Array, counts: Array) -> None:
    """Add to each owner's counts its distances that are under its threshold, and those that are not over it."""
    for index, owner in enumerate(owners):
        counts[owner, 0] += distances[index] < thresholds[owner]
        counts[owner, 1] += distances[index] <= thresholds[owner]


@kernel((reads("float64"), reads("float64"), writes("int64", 2)))
def count_sorted(positives: Array, others: Array, counts: Array) -> None:
    """For each positive, count the others that are smaller, and those that are no larger. Both lists are sorted."""
    under = up_to = 0
    for index in range(len(positives)):
        distance = positives[index]
        if index == 0 or distance != positives[index - 1]:
            under = up_to
            while under < len(others) and others[np.uint64(under)] < distance:
                under += 1
            up_to = under
            while up_to < len(others) and others[np.uint64(up_to)] == distance:
                up_to += 1
        counts[0, index] = under
        counts[1, index] = up_to
