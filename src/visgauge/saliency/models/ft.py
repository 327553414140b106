"""FT: each pixel's squared distance from the image's mean colour."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import filtered_inside
from visgauge.saliency.blocks.maps import squared_lengths, stretched
from visgauge.saliency.blocks.picture import Picture


def softened(picture: Picture) -> Array:
    return filtered_inside(picture.lab(), np.array([1, 2, 1]) / 4)


def saliency(picture: Picture) -> Array:
    offset = np.column_stack([np.eye(3), np.negative(cv2.mean(picture.lab())[:3])])
    return stretched(squared_lengths(cv2.transform(picture.shared(softened), offset)))
