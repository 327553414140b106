"""Compiled loops over descriptors and distances. They count, and know no protocol."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from visgauge.arrays import Array
from visgauge.compiling import helper, kernel, reads, writes

_VALUE_TYPES = ("uint8", "float32", "float64")
WORDS_AT_ONCE = 4
COLUMNS_AT_ONCE = 4
_L1_TILE = 512
_SEARCH_STRIDE = 64


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(context: Any, word: Any) -> Any:
    return types.int32(types.uint64), lambda context, builder, signature, arguments: builder.trunc(
        builder.ctpop(arguments[0]), context.get_value_type(types.int32)
    )


@kernel(
    *(
        (reads(kind, 2), reads("int32"), reads(kind, 2), reads("int32"), "boolean", writes("float64"))
        for kind in _VALUE_TYPES
    ),
    reorder=True,
)
def pair_distances(
    first: Array, first_rows: Array, second: Array, second_rows: Array, squared: bool, out: Array
) -> None:
    """The L1 or squared L2 distance of each pair of rows, from their differences in float64."""
    for pair in range(len(out)):
        one, other = first[first_rows[pair]], second[second_rows[pair]]
        total = 0.0
        if squared:
            for column in range(len(one)):
                difference = np.float64(one[column]) - np.float64(other[column])
                total += difference * difference
        else:
            for column in range(len(one)):
                total += abs(np.float64(one[column]) - np.float64(other[column]))
        out[pair] = total


@kernel((reads("uint64", 2), reads("int32"), reads("uint64", 2), reads("int32"), writes("float64")))
def pair_hamming(first: Array, first_rows: Array, second: Array, second_rows: Array, out: Array) -> None:
    for pair in range(len(out)):
        one, other = first[first_rows[pair]], second[second_rows[pair]]
        total = 0
        for word in range(len(one)):
            total += _count_bits(one[word] ^ other[word])
        out[pair] = total


@kernel(*((reads(kind, 2), reads("float64"), "float64", writes("float32", 2)) for kind in _VALUE_TYPES))
def centre_rows(rows: Array, centre: Array, scale: float, out: Array) -> bool:
    """Fill `out` with (rows - centre) x scale. Returns whether those differences are exact whole numbers."""
    is_whole = True
    for row in range(len(rows)):
        values, centred = rows[row], out[row]
        for column in range(len(values)):
            centred[column] = (values[column] - centre[column]) * scale
        if is_whole:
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
                    totals[column] += (abs(first[column] - one) + abs(second[column] - two)) + (
                        abs(third[column] - three) + abs(fourth[column] - four)
                    )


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
def _add_offsets(values: Array, offsets: Array) -> np.float32:
    """Add in place, and return the least sum."""
    least = np.float32(np.inf)
    for column in range(len(values)):
        value = values[column] + offsets[column]
        values[column] = value
        least = value if value < least else least
    return least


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


@kernel(
    (writes("float32", 2), reads("float32"), "float64", reads("float64"), "boolean", writes("int32", 2)), reorder=True
)
def list_nearest(block: Array, offsets: Array, growth: float, margins: Array, exact: bool, listed: Array) -> int:
    """List (row, column) for each value up to growth x its row's least + margin; if `exact`, only a row's first."""
    length = 0
    for row in range(len(block)):
        values = block[row]
        least = _add_offsets(values, offsets)
        limit = max(least, np.float32(growth * least + margins[row]))
        length = _list_between(values, least, limit, row, listed, length, 1 if exact else len(values))
    return length


@kernel(
    (writes("float32", 2), reads("float32"), reads("float32", 3), "boolean", writes("int64", 3), writes("int32", 2)),
    reorder=True,
)
def count_below(block: Array, offsets: Array, bands: Array, exact: bool, counts: Array, listed: Array) -> int:
    """For each (low, high) in a row's bands, count its values under low, and those up to high.

    Unless `exact`, the values inside a band are in doubt: they are not counted, but listed as (band, column).
    """
    length = 0
    for row in range(len(block)):
        values = block[row]
        least = _add_offsets(values, offsets)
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
                length = _list_between(values, low, high, row * bands.shape[1] + band, listed, length, up_to - under)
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
