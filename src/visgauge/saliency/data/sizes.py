"""Bringing a map or a photo to its mask's size, and telling one that lies on its side from one that is stretched."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError

Shape: TypeAlias = tuple[int, ...]

# About 5% of the proportions of a 3:2 image, and less for a squarer one.
_SWAP_TOLERANCE = 1 / 16
# Proportions that differ by more than this factor were not merely rounded.
_STRETCHED = 1.1
_THUMBNAIL = (32, 32)
# In correlation. That of a random thumbnail varies by about 0.03.
_CLEARLY_BETTER = 0.1


def resized(levels: Array, shape: Shape) -> Array:
    """OpenCV's bilinear interpolation, as other evaluators use it."""
    return levels if levels.shape[:2] == shape else cv2.resize(levels, shape[::-1], interpolation=cv2.INTER_LINEAR)


def fitted(levels: Array, shape: Shape) -> Array:
    """Resize a map or a photo, unless its proportions say that it lies on its side."""
    if is_on_its_side(levels.shape[:2], shape):
        raise _swapped_sides(levels.shape[:2], shape)
    return resized(levels, shape)


def is_on_its_side(own: Shape, shape: Shape) -> bool:
    """Whether an image has the proportions of `shape` with width and height swapped, at any scale."""
    mine = math.log(own[1] / own[0])
    wanted = math.log(shape[1] / shape[0])
    return abs(mine + wanted) < _SWAP_TOLERANCE * abs(mine - wanted)


def have_fixed_size(shapes: Sequence[tuple[Shape, Shape]]) -> bool:
    """Whether a method stretches every image to one size, so that it meets some masks' swapped proportions by chance.

    Each pair has the shape of a map and that of its mask.
    """
    if len({own for own, _ in shapes}) > 1:
        return False
    elongations = ([max(shape) / min(shape) for shape in pair] for pair in shapes)
    return any(max(pair) > _STRETCHED * min(pair) for pair in elongations)


def refuse_turned(maps: Sequence[Array], masks: Sequence[Array]) -> None:
    """Refuse some maps of one size that have their masks' swapped proportions, unless they clearly are upright."""
    own = maps[0].shape
    shape = masks[0].shape
    if not is_on_its_side(own, shape):
        return
    if own == shape[::-1] or np.mean(list(map(_lead_when_upright, maps, masks))) < _CLEARLY_BETTER:
        raise _swapped_sides(own, shape)


def _lead_when_upright(levels: Array, foreground: Array) -> float:
    """By how much a map correlates better with its mask as it stands than when it is transposed or turned."""
    upright = _thumbnail(levels)
    truth = _thumbnail(foreground)
    turns = (upright.T, np.rot90(upright), np.rot90(upright, -1))
    return float((upright * truth).sum() - max((turned * truth).sum() for turned in turns))


def _thumbnail(image: Array) -> Array:
    """With a mean of 0 and, unless it is constant, a length of 1."""
    small = cv2.resize(image.astype(np.float32), _THUMBNAIL, interpolation=cv2.INTER_AREA)
    return cv2.normalize(small - small.mean(), small)


def _swapped_sides(own: Shape, shape: Shape) -> InputError:
    return InputError(
        f"is {own[1]}x{own[0]} but its mask is {shape[1]}x{shape[0]}: width and height are swapped (usually by EXIF "
        "rotation or a transposed array). If it is upright and only stretched, resize it to its mask first"
    )
