"""BMS for fixations: how often a pixel is near a small surrounded area, in Boolean maps of the whitened colours."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, resized
from visgauge.saliency.blocks.maps import square, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.models.bms import boolean_maps, surrounded

_LONG_SIDE = 400


def saliency(picture: Picture) -> Array:
    work = picture.at_long_side(_LONG_SIDE)
    lab = cv2.cvtColor(work.pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    # Each channel is stretched afterwards, so only the axes matter.
    axes = np.linalg.eigh(np.cov(lab.reshape(-1, 3).T)).eigenvectors
    total = np.zeros(work.shape, np.float32)
    for plane in cv2.split(cv2.transform(lab, axes.T.copy())):
        levels = cv2.medianBlur(np.rint(255 * stretched(plane)).astype(np.uint8), 3)
        for boolean in boolean_maps(levels):
            attended = cv2.dilate(surrounded(boolean), square(7))
            total += attended / np.float32(math.sqrt(max(cv2.countNonZero(attended), 1)))
    widened = cv2.dilate(stretched(total), square(9))
    return stretched(resized(blurred(widened, 9, 37, cv2.BORDER_REFLECT_101), picture.shape, "bilinear"))
