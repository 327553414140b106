"""Binary images with 64 pixels to a word, on which morphology costs little whatever they show.

Column c of a row is bit c % 64 of word c // 64. Each row ends in a gap of zeros, so that the image can be shifted
sideways as one long string of bits, and no row runs into the next.
"""

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array

_BITS = 64
_ONE = np.uint64(1)
_LAST = np.uint64(_BITS - 1)


def packed(mask: Array, gap: int) -> Array:
    """A boolean image as rows of words, with at least `gap` spare bits after each row."""
    height, width = mask.shape
    words = np.zeros((height, (width + gap) // _BITS + 1), np.uint64)
    row_bytes = np.packbits(mask, axis=1, bitorder="little")
    words.view(np.uint8)[:, : row_bytes.shape[1]] = row_bytes
    return words


def first_columns(columns: int, words: Array) -> Array:
    """One row for the image `words`, in which only the first columns are set."""
    return np.packbits(np.arange(_BITS * words.shape[1]) < columns, bitorder="little").view(np.uint64)


def area(words: Array) -> int:
    return int(np.bitwise_count(words).sum(dtype=np.uint32))


def right_neighbours(words: Array) -> Array:
    """Each pixel replaced by the one to its right."""
    shifted = words >> _ONE
    shifted.ravel()[:-1] |= words.ravel()[1:] << _LAST
    return shifted


def dilated(words: Array, half_widths: Array) -> Array:
    """Dilate by a shape that reaches `half_widths[k]` pixels to each side, in the rows k above and below its centre.

    The half-widths must not grow with k, nor exceed the gap. The gap of the result is not clean.
    """
    grown = np.empty_like(words)
    _dilate(words, half_widths, grown)
    return grown


@kernel((reads("uint64", 2), reads("int64"), writes("uint64", 2)))
def _dilate(words: Array, half_widths: Array, grown: Array) -> None:
    """Take in the widest rows first. Each widening then serves all the rows so far, as in Horner's rule."""
    source = words.ravel()
    size = len(source)
    # A spare word at each end spares the loop its edge cases.
    current = np.zeros(size + 2, np.uint64)
    wider = np.zeros(size + 2, np.uint64)
    for distance in range(len(half_widths)):
        offset = min(distance * words.shape[1], size)
        upper = current[1:]
        lower = current[1 + offset :]
        below = source[offset:]
        for index in range(size - offset):
            upper[index] |= below[index]
        for index in range(size - offset):
            lower[index] |= source[index]
        next_width = half_widths[distance + 1] if distance + 1 < len(half_widths) else 0
        for _ in range(half_widths[distance] - next_width):
            for index in range(size):
                own = current[index + 1]
                carried = (current[index] >> _LAST) | (current[index + 2] << _LAST)
                wider[index + 1] = own | (own << _ONE) | (own >> _ONE) | carried
            current, wider = wider, current
    result = grown.ravel()
    for index in range(size):
        result[index] = current[index + 1]
