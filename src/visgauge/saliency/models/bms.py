"""BMS: how often a pixel is surrounded, in Boolean maps at every eighth level of the whitened colours."""

import math
from itertools import product

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, resized, scaled_shape
from visgauge.saliency.blocks.maps import as_bytes, stretched
from visgauge.saliency.blocks.picture import Picture

_SQUARE = np.ones((7, 7), np.uint8)


def saliency(picture: Picture) -> Array:
    height, width = scaled_shape(picture.shape, 400 / max(picture.shape))
    lab = cv2.cvtColor(
        cv2.resize(picture.pixels, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab
    ).astype(np.float32)
    # Each channel is stretched afterwards, so only the axes matter.
    axes = np.linalg.eigh(np.cov(lab.reshape(-1, 3).T))[1]
    total = np.zeros((height, width), np.float32)
    for plane in cv2.split(cv2.transform(lab, axes.T.copy())):
        levels = cv2.medianBlur(np.rint(255 * stretched(plane)).astype(np.uint8), 3)
        for threshold, side in product(range(int(levels.min()), int(levels.max()), 8), (True, False)):
            framed = cv2.copyMakeBorder(
                as_bytes((levels > threshold) == side), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[1]
            )
            cv2.floodFill(framed, None, (0, 0), [0], flags=8)
            surrounded = cv2.dilate(framed[1:-1, 1:-1], _SQUARE)
            total += surrounded / np.float32(math.sqrt(max(cv2.countNonZero(surrounded), 1)))
    widened = cv2.dilate(stretched(total), np.ones((9, 9), np.uint8))
    return stretched(resized(blurred(widened, 9, 37, cv2.BORDER_REFLECT_101), picture.shape, "bilinear"))
