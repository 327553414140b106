"""The average annotation map of a dataset. Borji et al., IEEE TIP 2015."""

import cv2
import numpy as np

from visgauge.arrays import Array

_SIDE = 100


def thumbnail(levels: Array) -> Array:
    """A mask's grey levels at 100 x 100, without antialiasing. The 2015 code adds these up in float32."""
    return cv2.resize(levels.astype(np.float32), (_SIDE, _SIDE))


def average_annotation(total: Array) -> Array:
    """The sum of the thumbnails, stretched to 8 bits."""
    return cv2.normalize(total, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
