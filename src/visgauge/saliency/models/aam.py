"""AAM: the average of the dataset's masks, whatever the photo shows."""

from collections.abc import Mapping

import cv2

from visgauge.arrays import Array
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    return cv2.resize(learned["average"], picture.shape[::-1])
