"""Compiled loops over descriptors and distances. They count, and know no protocol. Callers check that rows exist."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

_VALUE_TYPES = ("uint8", "float32", "float64")
WORDS_AT_ONCE = 4
COLUMNS_AT_ONCE = 4
_L1_TILE = 512
_SEARCH_STRIDE = 64
_CACHE_LINE = 64
_PAIRS_AHEAD = 8


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for a cache line without waiting for it. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_close, is_data = flag(0), flag(3), flag(1)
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
        one, other = table[firsts[pair]], table[seconds[pair]]
        whole, total = np.int32(0), 0.0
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
        one, other = table[firsts[pair]], table[seconds[pair]]
        total = np.uint64(0)
        for word in range(len(one)):
            total += _count_bits(one[word] ^ other[word])
        out[pair] = total


@kernel(*((reads(kind, 2), reads("int32"), reads("float64"), "float64", writes("float32", 2)) for kind in _VALUE_TYPES))
def centre_rows(table: Array, rows: Array, centre: Array, scale: float, out: Array) -> bool:
    """Start each row of `out` with (row - centre) x scale. Returns whether the differences are exact whole numbers."""
    is_whole = True
    for index in range(len(rows)):
        values, centred = table[rows[index]], out[index]
        for column in range(len(values)):
            centred[column] = (values[column] - centre[column]) * scale
        if is_whole and table.itemsize > 1:
            for column in range(len(values)):
                value, middle = np.float64(values[column]), centre[column]
                is_whole &= (value == middle) | ((np.floor(value) == value) & (np.floor(middle) == middle))
    return is_whole


@kernel((reads("float32", 2), reads("float32", 2), writes("float32", 2)))
def block_l1(queries: Array, transposed: Array, out: Array) -> None:
    """L1 distances from each query to each column of `transposed`. The width is a multiple of four."""
    for start in range(0, out.shape[1], _L1_TILE):
        for row in range(len(queries)):
            query, totals = queries[row], out[row, start : start + _L1_TILE]
            totals[:] = 0
            for at in range(0, len(query), COLUMNS_AT_ONCE):
                first, second = transposed[at, start:], transposed[at + 1, start:]
                third, fourth = transposed[at + 2, start:], transposed[at + 3, start:]
                one, two, three, four = query[at], query[at + 1], query[at + 2], query[at + 3]
                for column in range(len(totals)):
                    half = abs(first[column] - one) + abs(second[column] - two)
                    totals[column] += half + (abs(third[column] - three) + abs(fourth[column] - four))


@kernel((reads("uint64", 2), reads("uint64", 2), writes("float32", 2)))
def block_hamming(queries: Array, transposed: Array, out: Array) -> None:
    """Hamming distances from each query to each column of `transposed`. The width is a multiple of four words."""
    for row in range(len(queries)):
        query, totals = queries[row], out[row]
        totals[:] = 0
        for at in range(0, len(query), WORDS_AT_ONCE):
            first, second, third, fourth = transposed[at], transposed[at + 1], transposed[at + 2], transposed[at + 3]
            one, two, three, four = query[at], query[at + 1], query[at + 2], query[at + 3]
            for column in range(len(totals)):
                bits = _count_bits(first[column] ^ one) + _count_bits(second[column] ^ two)
                bits += _count_bits(third[column] ^ three) + _count_bits(fourth[column] ^ four)
                totals[column] += np.float32(np.int32(bits))


@helper
def _least(values: Array) -> np.float32:
    """The least value, or 0 if that is negative. Floats from 0 up order as their bits do, and those vectorise."""
    bits = values.view(np.int32)
    least = bits[0]
    for column in range(len(bits)):
        least = min(least, bits[column])
    return np.int32(max(least, 0)).view(np.float32)


@helper
def _list_between(values: Array, low: Any, high: Any, owner: int, listed: Array, length: int, most: int) -> int:
    """Append (owner, column) to `listed` for the first `most` values from low to high. Returns its new length."""
    full = length + most
    for start in range(0, len(values), _SEARCH_STRIDE):
        part = values[start : start + _SEARCH_STRIDE]
        found = np.int32(0)
        for column in range(len(part)):
            found = np.int32(found + np.int32((part[column] >= low) & (part[column] <= high)))
        for column in range(len(part) if found else 0):
            if low <= part[column] <= high:
                listed[0, length], listed[1, length] = owner, start + column
                length += 1
                if length == full:
                    return length
    return length


@kernel((reads("float32", 2), "float64", reads("float64"), "boolean", writes("int32", 2)))
def list_nearest(block: Array, growth: float, margins: Array, exact: bool, listed: Array) -> int:
    """List (row, column) for each value up to growth x its row's least + margin; if `exact`, only the first least."""
    length = 0
    for row in range(len(block)):
        values = block[row]
        least = _least(values)
        limit, most = (least, 1) if exact else (np.float32(growth * least + margins[row]), len(values))
        length = _list_between(values, np.float32(-np.inf), limit, row, listed, length, most)
    return length


@kernel((reads("float32", 2), writes("float32", 2)), reorder=True)
def two_least(block: Array, found: Array) -> None:
    """Lower `found`, the least and the second least value of each column so far, by the block's rows."""
    least, second = found[0], found[1]
    for row in range(len(block)):
        values = block[row]
        for column in range(len(values)):
            value, known = values[column], least[column]
            least[column] = min(known, value)
            second[column] = min(second[column], max(known, value))


@kernel((reads("float32", 2), reads("float32", 3), "boolean", writes("int64", 3), writes("int32", 2)))
def count_below(block: Array, bands: Array, exact: bool, counts: Array, listed: Array) -> int:
    """For each (low, high) in a row's bands, add the number of its values under low, and of those up to high.

    Unless `exact`, the values inside a band are in doubt: they are not counted, but listed as (band, column).
    """
    length = 0
    for row in range(len(block)):
        values = block[row]
        least = _least(values)
        for band in range(bands.shape[1]):
            low, high = bands[row, band, 0], bands[row, band, 1]
            if high < least:
                continue
            under = up_to = np.int32(0)
            for column in range(len(values)):
                under = np.int32(under + np.int32(values[column] < low))
                up_to = np.int32(up_to + np.int32(values[column] <= high))
            counts[row, band, 0] += under
            counts[row, band, 1] += up_to if exact else under
            if up_to > under and not exact:
                length = _list_between(
                    values, low, high, row * bands.shape[1] + band, listed, length, int(up_to - under)
                )
    return length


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
        counts[0, index], counts[1, index] = under, up_to
