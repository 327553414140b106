"""Bringing pixels of any depth and channels to 8-bit levels."""

from collections.abc import Sequence

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError

# Floats within half a level of the range round into it.
_HALF_LEVEL = 0.499 / 255


def eight_bit(pixels: Array, advice: str) -> Array:
    """Floats x in 0..1 become round(255 x). `advice` ends the message for floats outside that range."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype == np.bool_:
        return pixels * np.uint8(255)
    if pixels.dtype == np.uint16:
        return cv2.convertScaleAbs(pixels.reshape(len(pixels), -1), alpha=1 / 257).reshape(pixels.shape)
    lowest = float(pixels.min())
    highest = float(pixels.max())
    if pixels.dtype.kind != "f":
        if lowest < 0 or highest > 255:
            raise InputError(f"has whole numbers from {lowest:g} to {highest:g}, outside 0..255")
        return pixels.astype(np.uint8)
    if np.isnan(lowest):
        raise InputError("contains NaN")
    if lowest < -_HALF_LEVEL or highest > 1 + _HALF_LEVEL:
        raise InputError(f"has values from {lowest:g} to {highest:g}, outside 0..1: {advice}")
    scaled = pixels * 255
    return np.rint(scaled, out=scaled).astype(np.uint8)


def narrowed(pixels: Array) -> Array:
    """Take 16-bit values that fit in a byte for 8-bit levels."""
    return pixels.astype(np.uint8) if pixels.dtype == np.uint16 and pixels.max() <= 255 else pixels


def as_levels(pixels: Array) -> Array:
    """The 8-bit levels of photographic pixels. Floats may run to 1 or to 255."""
    if pixels.dtype.kind == "f" and pixels.min() >= 0 and 2 <= pixels.max() <= 255:
        pixels = pixels / 255
    return eight_bit(narrowed(pixels), "pass grey levels that are not standardised")


def as_photo(pixels: Array) -> Array:
    """8-bit grey as (rows, columns), or RGB as (rows, columns, 3). Channels may come first. Transparency is dropped."""
    if pixels.ndim == 3 and len(pixels) in (1, 3) and pixels.shape[2] > 4:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim == 3 and pixels.shape[2] <= 4:
        pixels = pixels[:, :, :3] if pixels.shape[2] >= 3 else pixels[:, :, 0]
    elif pixels.ndim != 2:
        raise InputError(f"has shape {pixels.shape}, but an image has shape (height, width) or (height, width, 3)")
    return np.ascontiguousarray(as_levels(pixels))


def grey(levels: Array) -> Array:
    levels = np.ascontiguousarray(levels)
    return levels if levels.ndim == 2 else cv2.cvtColor(levels, cv2.COLOR_RGB2GRAY)


def coloured(levels: Array) -> Array:
    """A fresh RGB copy."""
    return levels.copy() if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)


def fitted_into(image: Array, shape: Sequence[int]) -> Array:
    """Resize to the largest size within (height, width) that keeps the proportions."""
    factor = min(shape[0] / image.shape[0], shape[1] / image.shape[1])
    size = [max(round(side * factor), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
