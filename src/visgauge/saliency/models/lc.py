"""LC: each grey level's summed distance from all the pixels."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    grey = picture.grey()
    levels = np.arange(256.0)
    contrasts = np.abs(levels[:, None] - levels) @ np.bincount(grey.ravel(), minlength=256)
    return stretched(cv2.LUT(grey, contrasts.astype(np.float32)))
