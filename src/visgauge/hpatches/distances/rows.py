"""Checking descriptors' values, and settling how they are compared."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.distances.spaces import Space, pack_bits

# Up to this width, the squared distance between rows of bytes fits in 32 bits.
MAX_WIDTH = 2**15
# Squares of larger values, summed over a row, could overflow a double.
_LARGEST_VALUE = 1e100
_WIDEST_PACKED = 64
_WORD_BITS = (8, 16, 32, 64)
# Packed bits fill their words. Whole numbers that never use a word's highest bits, such as -1, 0 and 1, are others.
_HIGHEST_BITS = 4


class Rows(NamedTuple):
    """Descriptors as integers, float32 or float64, with no value changed, and their range."""

    values: Array
    lowest: float
    highest: float

    @property
    def width(self) -> int:
        return self.values.shape[-1]

    @property
    def needs_distance(self) -> bool:
        """Whether the values may well be packed bits, so that L2 cannot be taken for granted."""
        return self.width <= _WIDEST_PACKED and self.highest > self.lowest and self._word() is not None

    def joined(self, other: "Rows") -> "Rows":
        """These rows, and then the others."""
        values = np.concatenate([self.values, other.values])
        return Rows(values, min(self.lowest, other.lowest), max(self.highest, other.highest))

    def default_distance(self) -> str:
        """L2, unless the values may be packed bits."""
        if self.needs_distance and (word := self._word()) is not None:
            kind = "bytes" if word.itemsize == 1 else f"{8 * word.itemsize}-bit words"
            raise InputError(
                f"has {self.width} columns of {kind}, which may be packed bits, and L2 would lose most of their "
                "matches. Pass --distance hamming if they are, or --distance l2 if they are not."
            )
        return "l2"

    def packed(self, distance: str) -> Array | None:
        """The rows as bytes of eight bits each, or None unless they are packed bits under this distance."""
        word = self._word() if distance == "hamming" else None
        return None if word is None else np.ascontiguousarray(self.values, word).view(np.uint8)

    def space(self, distance: str) -> Space:
        rows, lowest, highest = self
        if (packed := self.packed(distance)) is not None:
            return Space(pack_bits(packed, one_per_column=False), "hamming")
        # With only two values, every distance ranks as Hamming does, and counting bits keeps its many ties exact.
        if self._has_two_values():
            step = {"hamming": 1, "l1": highest - lowest, "l2": (highest - lowest) ** 2}[distance]
            return Space(pack_bits(rows > lowest, one_per_column=True), "hamming", worth=step or 1)
        if distance == "hamming":
            raise InputError(
                "the Hamming distance needs bits (two values, such as 0 and 1) or bits packed into whole numbers (of "
                f"8, 16, 32 or 64 bits), but it holds other values, from {lowest:g} to {highest:g}"
            )
        # Small signed numbers become bytes, whose many ties need no settling. A shift changes no distance.
        is_small = np.iinfo(np.int8).min <= lowest < 0 and highest <= np.iinfo(np.int8).max
        if is_small and (signed := _converted(rows, np.int8)) is not None:
            rows = signed.view(np.uint8) + np.uint8(-lowest)
        kind = rows.dtype if rows.dtype == np.uint8 else np.result_type(rows.dtype, np.float32)
        return Space(np.ascontiguousarray(rows, kind), distance)

    def _has_two_values(self) -> bool:
        # The first row rules most descriptors out at little cost.
        return all(((part == self.lowest) | (part == self.highest)).all() for part in (self.values[0], self.values))

    def _word(self) -> np.dtype[np.integer] | None:
        """The type of word that the values fill, if they can be packed bits."""
        if self.values.dtype == np.uint8:
            return self.values.dtype if self.highest > 1 else None
        is_float = self.values.dtype.kind == "f"
        # A float has lost the last bits of a 64-bit word.
        for bits in _WORD_BITS[:-1] if is_float else _WORD_BITS:
            word = np.dtype(f"int{bits}" if self.lowest < 0 else f"uint{bits}")
            if float(np.iinfo(word).min) <= self.lowest and self.highest <= float(np.iinfo(word).max):
                is_filled = max(self.highest, -self.lowest) >= 2 ** (bits - _HIGHEST_BITS)
                is_whole = not is_float or _converted(self.values, word) is not None
                return word if is_filled and is_whole and not self._has_two_values() else None
        return None


def check_width(width: int) -> None:
    if width > MAX_WIDTH:
        raise InputError(f"has {width:,} columns; the limit is {MAX_WIDTH:,}")


def checked_rows(values: Array) -> Rows:
    if values.ndim not in (1, 2):
        raise InputError(f"has shape {values.shape}, but descriptors have shape (patches, width)")
    values = values.reshape(len(values), -1)
    check_width(values.shape[1])
    lowest = float(values.min())
    highest = float(values.max())
    if not -_LARGEST_VALUE <= lowest <= highest <= _LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(values.astype(np.float64)) <= _LARGEST_VALUE))[0]
        value = "NaN" if np.isnan(values[row, column]) else f"{values[row, column]:g}, which is too large"
        raise InputError(f"row {row + 1}, column {column + 1} is {value}")
    return Rows(_narrowest(values, lowest, highest), lowest, highest)


def _narrowest(values: Array, lowest: float, highest: float) -> Array:
    """Narrow types take less memory and move faster. Other integers stay as they are, since they may be words."""
    if lowest >= 0 and highest <= np.iinfo(np.uint8).max and (narrow := _converted(values, np.uint8)) is not None:
        return narrow
    if values.dtype.kind != "f":
        return values
    fits_single = max(highest, -lowest) <= float(np.finfo(np.float32).max)
    if fits_single and (narrow := _converted(values, np.float32)) is not None:
        return narrow
    return values.astype(np.float64, copy=False)


def _converted(values: Array, kind: DTypeLike) -> Array | None:
    """The values in a type whose range holds them, or None if that would change one."""
    if values.dtype == kind:
        return values
    # The first row rules most types out at little cost.
    if (values[0].astype(kind) != values[0]).any():
        return None
    converted = values.astype(kind)
    return converted if (converted == values).all() else None
