"""Points that are swapped, or in the pixels of a resized image, as the image itself shows where the camera is fixed."""

import math

import cv2
import numpy as np

from visgauge._files.pixels import fitted_into, grey
from visgauge.arrays import Array
from visgauge.hpatches.sequence_benchmark.plausibility.resizing import SAME_SCALE, Reading, change_of, reach, size_of
from visgauge.hpatches.sequence_benchmark.views import View

_CLEAR_CHANGE = 2 * SAME_SCALE
_FEWEST_POINTS = 100
_MOST_POINTS = 500
_WORKING_SIDE = 480
# How much larger than the points' reach their image may be, in steps that move a point by about a pixel.
_MARGINS = np.arange(1, 1.25, 0.0025)
# This share of the pixels count as corners, so it is the share of random points that lie on one.
_CORNERS = 0.2
_CLEARLY_ON_CORNERS = 0.45
# A corner's strength is compared with that within about this many pixels, plus this share of the image's mean.
_SURROUNDINGS = 8
_FLOOR = 0.2


def falls_short_or_beyond(points: Array, frame: View) -> bool:
    """Whether there are enough points to judge by, and they end well inside the image or well outside it."""
    return len(points) >= _FEWEST_POINTS and bool(np.abs(reach(points, frame) - 1).max() > _CLEAR_CHANGE)


def reading_from_corners(points: Array, frame: View) -> Reading | None:
    """How else the points must be read, if only that puts them on the image's corners and blobs."""
    if not falls_short_or_beyond(points, frame):
        return None
    is_corner = _corners(fitted_into(grey(frame.image()), (_WORKING_SIDE, _WORKING_SIDE)))
    unscaled = np.ones((1, 2))
    needed = max(_CLEARLY_ON_CORNERS, 2 * _shares(points, unscaled, is_corner, frame).item())
    swapped = points[:, ::-1]
    if _shares(swapped, unscaled, is_corner, frame).item() > needed:
        return Reading(unscaled[0], is_swapped=True)
    for read, is_swapped in ((points, False), (swapped, True)):
        scales = _MARGINS[:, None] * reach(read, frame)
        if (scales > 0).all() and (shares := _shares(read, scales, is_corner, frame)).max() > needed:
            down, across = np.unravel_index(shares.argmax(), shares.shape)
            best = np.array([scales[across, 0], scales[down, 1]])
            # A slighter scaling can mimic a shift.
            return Reading(best, is_swapped) if change_of(best) > _CLEAR_CHANGE else None
    return None


def _shares(points: Array, scales: Array, is_corner: Array, frame: View) -> Array:
    """The share of the points that lie on corners, for each of the scales of y and each of the scales of x."""
    sample = points[:: math.ceil(len(points) / _MOST_POINTS)]
    sides = np.array(is_corner.shape[::-1])
    shrunk = (sample / scales[:, None] + 0.5) * sides / size_of(frame) - 0.5
    # Points outside the image land on a border that has no corners.
    pixels = np.rint(shrunk).clip(-1, sides).astype(np.intp) + 1
    return np.pad(is_corner, 1)[pixels[:, None, :, 1], pixels[None, :, :, 0]].mean(axis=2)


def _corners(image: Array) -> Array:
    """Where the image bends most, beside its surroundings, so that no large region is all corners."""
    strength = np.sqrt(cv2.cornerMinEigenVal(image, 3).clip(min=0))
    usual = cv2.GaussianBlur(strength, (0, 0), _SURROUNDINGS) + _FLOOR * strength.mean()
    relative = cv2.GaussianBlur(strength, (0, 0), 1) / usual.clip(min=np.finfo(np.float32).tiny)
    return relative > np.quantile(relative, 1 - _CORNERS)
