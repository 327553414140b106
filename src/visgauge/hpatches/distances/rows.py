"""Checking descriptors' values, and settling how they are compared."""

from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.descriptor_files import check_width
from visgauge.hpatches.distances.spaces import Space, pack_bits

# Squares of larger values, summed over a row, could overflow a double.
_LARGEST_VALUE = 1e100
_WIDEST_PACKED = 64


class Rows(NamedTuple):
    """Descriptors as uint8, float32 or float64, with no value changed, and their range."""

    values: Array
    lowest: float
    highest: float

    def default_distance(self) -> str:
        width = self.values.shape[-1]
        if self.values.dtype == np.uint8 and width <= _WIDEST_PACKED and self.highest > max(self.lowest, 1):
            raise InputError(
                f"has {width} columns of bytes, which may be packed bits, and L2 would lose most of their matches. "
                "Pass --distance hamming if they are, or --distance l2 if they are not."
            )
        return "l2"

    def are_packed(self, distance: str) -> bool:
        return distance == "hamming" and self.values.dtype == np.uint8 and self.highest > 1

    def space(self, distance: str) -> Space:
        rows, lowest, highest = self
        if self.are_packed(distance):
            return Space(pack_bits(rows, one_per_column=False), "hamming")
        # With only two values, every distance ranks as Hamming does, and counting bits keeps its many ties exact.
        if all(((part == lowest) | (part == highest)).all() for part in (rows[0], rows)):
            step = {"hamming": 1, "l1": highest - lowest, "l2": (highest - lowest) ** 2}[distance]
            return Space(pack_bits(rows > lowest, one_per_column=True), "hamming", worth=step or 1)
        if distance != "hamming":
            return Space(np.ascontiguousarray(rows), distance, max(highest, -lowest))
        raise InputError(
            "the Hamming distance needs bits (two values, such as 0 and 1) or packed bytes (whole numbers from 0 to "
            f"255), but it holds other values, from {lowest:g} to {highest:g}"
        )


def checked_rows(values: Array) -> Rows:
    if values.ndim not in (1, 2):
        raise InputError(f"has shape {values.shape}, but descriptors have shape (patches, width)")
    values = values.reshape(len(values), -1)
    check_width(values.shape[1])
    lowest, highest = float(values.min()), float(values.max())
    if not -_LARGEST_VALUE <= lowest <= highest <= _LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(values.astype(np.float64)) <= _LARGEST_VALUE))[0]
        value = "NaN" if np.isnan(values[row, column]) else f"{values[row, column]:g}, which is too large"
        raise InputError(f"row {row + 1}, column {column + 1} is {value}")
    return Rows(_narrowest(values, lowest, highest), lowest, highest)


def _narrowest(values: Array, lowest: float, highest: float) -> Array:
    """Narrow types take less memory and move faster. The first row rules most of them out at little cost."""
    fits = {np.uint8: lowest >= 0 and highest <= 255, np.float32: max(highest, -lowest) < 1e38}
    for kind in filter(fits.get, fits):
        if values.dtype == kind:
            return values
        if (values[0].astype(kind) == values[0]).all() and ((narrow := values.astype(kind)) == values).all():
            return narrow
    return values.astype(np.float64, copy=False)
