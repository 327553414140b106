"""What weighted F needs of a mask: the exact Euclidean distance from the background to the object.

A pixel's squared distance is the least of `(x - column)^2 + vertical[column]^2` over the columns of its row, where
`vertical` is the distance to the object within a column. The best column never moves left as x moves right. So a block
of pixels need only try the columns between those of its two ends, and it tries them with vector instructions.
"""

from typing import NamedTuple

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

# The weights 2 - 0.5^(distance / 5) by squared distance, in fixed point so that their sums are exact.
# From 160 pixels on, the weight rounds to 2. Two squares of at most 160 add up within 16 bits.
_FAR = 160
WEIGHT_UNIT = 2**30
_WEIGHTS = np.rint((2 - 0.5 ** (np.sqrt(np.arange(_FAR**2 + 1)) / 5)) * WEIGHT_UNIT).astype(np.uint32)
_WEIGHTS[0] = 0

# A 7x7 blur reaches background whose squared distance is at most 18, so whose nearest object is within 4 columns.
_NEAR_SQUARED = 18
_NEAR_COLUMNS = 4
# Room for the border, for each row and column. A more ragged one is listed in a second try.
_USUAL_BORDER = 32

_BLOCK = 64
_COLUMNS_AT_ONCE = 8
# Rows are padded, so that no loop needs to test for their ends.
_PADDING = _FAR + _BLOCK + _COLUMNS_AT_ONCE
_SQUARES = np.minimum(np.arange(-_PADDING, _PADDING) ** 2, _FAR**2).astype(np.uint16)
# With a position in its low bits, the least key tells where it came from.
_POSITION_BITS = 9
_KEYS = ((np.arange(-_FAR, _FAR) ** 2 << _POSITION_BITS) + np.arange(2 * _FAR)).astype(np.uint32)


class Surroundings(NamedTuple):
    weights: Array  # of each wanted pixel, in `WEIGHT_UNIT`; 0 on the object
    border: Array  # the background that the blur reaches, as (row, column, nearest object's row and column)


def surroundings(foreground: Array, wanted: Array) -> Surroundings:
    """Weigh the `wanted` pixels. Where two object pixels are equally near, the left one wins, then the upper one.

    That is SciPy's choice, on which the field's numbers depend.
    """
    height, width = foreground.shape
    weights = np.zeros((height, width), np.uint32)
    border = np.empty((_USUAL_BORDER * (height + width), 4), np.int32)
    listed = transform(foreground, wanted, _WEIGHTS, weights, border)
    if listed > len(border):
        border = np.empty((listed, 4), np.int32)
        transform(foreground, wanted, _WEIGHTS, weights, border)
    return Surroundings(weights, border[:listed])


@kernel((reads("boolean", 2), reads("boolean", 2), reads("uint32"), writes("uint32", 2), writes("int32", 2)))
def transform(foreground: Array, wanted: Array, table: Array, weights: Array, border: Array) -> int:
    """Fill `weights`, and `border` as far as it has room. Returns the length of the whole border."""
    height, width = foreground.shape
    # How far the object is below each pixel, and above each pixel of the current row.
    below = np.empty((height + 1, width), np.uint8)
    above = np.empty(width, np.uint8)
    vertical = np.empty(width + 2 * _PADDING, np.uint16)
    least = np.empty(_BLOCK, np.uint16)
    sides = np.empty(_BLOCK, np.uint8)
    side_words = sides.view(np.uint64)
    for column in range(width):
        below[height, column] = _FAR
        above[column] = _FAR
    for column in range(len(vertical)):
        vertical[column] = _FAR**2
    for row in range(height - 1, -1, -1):
        for column in range(width):
            below[row, column] = _one_farther(below[row + 1, column], foreground[row, column])

    listed = 0
    for row in range(height):
        for column in range(width):
            above[column] = _one_farther(above[column], foreground[row, column])
        for column in range(width):
            distance = np.uint16(min(above[column], below[row, column]))
            vertical[_PADDING + column] = distance * distance

        for start in range(0, width, _BLOCK):
            count = min(_BLOCK, width - start)
            if _any(wanted, row, start, count):
                _least_squares(vertical, _PADDING + start, least)
                for step in range(count):
                    weights[row, np.uint64(start + step)] = table[least[step]]
            if _mark_near(vertical, _PADDING + start, sides):
                listed = _list_near(sides, side_words, row, start, count, above, below, border, listed)
    return listed


@helper
def _one_farther(distance: int, is_object: bool) -> np.uint8:
    return np.uint8(0) if is_object else min(np.uint8(distance + 1), np.uint8(_FAR))


@helper
def _best_column(vertical: Array, position: int) -> int:
    least = np.uint32(2**32 - 1)
    for step in range(2 * _FAR):
        square = np.uint32(vertical[np.uint64(position - _FAR + step)])
        least = min(least, np.uint32((square << _POSITION_BITS) + _KEYS[step]))
    return position - _FAR + int(least) % 2**_POSITION_BITS


@helper
def _least_squares(vertical: Array, start: int, least: Array) -> None:
    """The squared distances of the block of pixels from `start`."""
    for step in range(_BLOCK):
        least[step] = _FAR**2
    for first in range(_best_column(vertical, start), _best_column(vertical, start + _BLOCK - 1) + 1, _COLUMNS_AT_ONCE):
        for step in range(_BLOCK):
            found = least[step]
            for column in range(_COLUMNS_AT_ONCE):
                across = _SQUARES[np.uint64(_PADDING + start - first + step - column)]
                found = min(found, np.uint16(vertical[np.uint64(first + column)] + across))
            least[step] = found


@helper
def _any(flags: Array, row: int, start: int, count: int) -> bool:
    found = False
    for step in range(count):
        found |= flags[row, np.uint64(start + step)]
    return found


@helper
def _mark_near(vertical: Array, start: int, sides: Array) -> bool:
    """For a block's background near the object, which of the nine columns around it is best, from 1. Elsewhere 0."""
    found = np.uint8(0)
    for step in range(_BLOCK):
        least = np.uint16(2**16 - 1)
        for side in range(2 * _NEAR_COLUMNS + 1):
            across = side - _NEAR_COLUMNS
            square = min(vertical[np.uint64(start + step + across)], np.uint16(_NEAR_SQUARED + 1))
            least = min(least, np.uint16(16 * (square + across * across) + side + 1))
        is_near = (least >= np.uint16(16)) & (least < np.uint16(16 * (_NEAR_SQUARED + 1)))
        sides[step] = np.uint8(least & 15) if is_near else np.uint8(0)
        found = max(found, sides[step])
    return bool(found)


@helper
def _list_near(
    sides: Array, words: Array, row: int, start: int, count: int, above: Array, below: Array, border: Array, listed: int
) -> int:
    """Add a block's marked pixels to the border. `words` are its `sides`, eight at a time."""
    for word in range(_BLOCK // 8):
        if words[word]:
            for step in range(8 * word, min(8 * word + 8, count)):
                side = sides[np.uint64(step)]
                if side:
                    nearest = np.uint64(start + step + side - 1 - _NEAR_COLUMNS)
                    up, down = above[nearest], below[row, nearest]
                    entry = np.uint64(min(listed, len(border) - 1))
                    border[entry, 0] = row
                    border[entry, 1] = start + step
                    border[entry, 2] = row - up if up <= down else row + down
                    border[entry, 3] = nearest
                    listed += 1
    return listed
