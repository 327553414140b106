"""MNP: distinct patches, raised near the most distinct ones and lowered near the least."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import distinctness
from visgauge.saliency.blocks.filters import blurred, resized
from visgauge.saliency.blocks.maps import distances_to, stretched
from visgauge.saliency.blocks.picture import Picture

_LOW_QUANTILE = 0.6
_HIGH_QUANTILE = 0.9
_OBJECT_SIGMA = 0.1 * distinctness.LONG_SIDE


def saliency(picture: Picture) -> Array:
    values = stretched(picture.shared(distinctness.within))
    is_low = values <= np.quantile(values, _LOW_QUANTILE)
    is_high = values >= np.quantile(values, _HIGH_QUANTILE)
    reciprocity = stretched((1 + np.log1p(distances_to(is_low))) / (1 + np.log1p(distances_to(is_high))))
    objects = stretched(blurred(is_high.astype(np.float32), _OBJECT_SIGMA, border=cv2.BORDER_REFLECT))
    return stretched(resized(values * (1 + reciprocity) * (1 + objects), picture.shape))
