"""Patches as users hand them over: a stack's image file, or an array."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from visgauge._files.images import read_image
from visgauge._files.pixels import as_levels, as_photo, grey
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import PATCH_SIDE

_PATCH = (PATCH_SIDE, PATCH_SIDE)


def as_patches(given: Any) -> Array:
    """Give uint8 of shape (n, 65, 65), from that shape, (n, 1, 65, 65), or an image 65 wide and 65 n high."""
    pixels = read_image(str(given)).pixels if isinstance(given, str | Path) else as_array(given)
    if pixels.shape[1:] in (_PATCH, (1, *_PATCH), (*_PATCH, 1)):
        pixels = as_levels(pixels)
    elif pixels.shape[1:] in [(PATCH_SIDE, *channels) for channels in ((), (1,), (2,), (3,), (4,))]:
        if len(pixels) % PATCH_SIDE:
            raise InputError(f"is {len(pixels):,} pixels high, which is not a whole number of 65-pixel patches")
        pixels = grey(as_photo(pixels))
    else:
        raise InputError(f"has shape {pixels.shape}, but patches have shape (n, 65, 65), or (65 n, 65) as one image")
    return np.ascontiguousarray(pixels).reshape(-1, *_PATCH)


def resized(patches: Array, side: int) -> Array:
    """Resize bilinearly without antialiasing, as the published scores of the learned descriptors did."""
    if side == patches.shape[1]:
        return patches
    result = np.empty((len(patches), side, side), np.uint8)
    for patch, target in zip(patches, result, strict=True):
        cv2.resize(patch, (side, side), target)
    return result


def network_input(patches: Array) -> Array:
    """Floats in 0..1, with an axis for the one channel before the last two."""
    return np.expand_dims(patches, -3) / np.float32(255)
