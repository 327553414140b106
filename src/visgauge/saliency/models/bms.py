"""BMS for salient objects: how often a pixel is surrounded, in Boolean maps at every eighth level of each channel."""

from collections.abc import Iterator

import cv2
import numpy as np
from skimage.morphology import reconstruction

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, square, stretched
from visgauge.saliency.blocks.picture import Picture

_LEVELS_APART = 8
_OPENING = square(13)
_CLEANING = square(31)


def saliency(picture: Picture) -> Array:
    total = np.zeros(picture.shape, np.uint8)
    for plane in cv2.split(cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2Lab)):
        for boolean in boolean_maps(plane):
            solid = cv2.morphologyEx(boolean, cv2.MORPH_OPEN, _OPENING)
            total += surrounded(solid) + surrounded(1 - solid)
    without_specks = reconstruction(cv2.erode(total, _CLEANING), total, "dilation")
    return stretched(reconstruction(cv2.dilate(without_specks, _CLEANING), without_specks, "erosion"))


def boolean_maps(levels: Array) -> Iterator[Array]:
    """What lies above each threshold, and what does not, as 0 and 1."""
    for threshold in range(int(levels.min()), int(levels.max()), _LEVELS_APART):
        yield as_bytes(levels > threshold)
        yield as_bytes(levels <= threshold)


def surrounded(boolean: Array) -> Array:
    """The 8-connected areas that do not touch the edge of the image."""
    framed = cv2.copyMakeBorder(boolean, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[1])
    cv2.floodFill(framed, None, (0, 0), [0], flags=8)
    return framed[1:-1, 1:-1]
