"""AC: each pixel's squared distances from the means of three square windows."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.surrounds import surround_contrast


def saliency(picture: Picture) -> Array:
    lab = cv2.transform(picture.lab(), np.diag([2.55, 1, 1]))
    halves = [min(picture.shape) // divisor for divisor in (2, 4, 8)]
    return stretched(surround_contrast(lab, lab, [(half, half) for half in halves]))
