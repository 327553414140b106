"""Small generated inputs for both benchmarks, made from the photos that come with scikit-image."""

from functools import cache

import cv2
from skimage import data

from visgauge.arrays import Array

# These ship inside scikit-image's wheel; some of its other samples are downloads.
PHOTOS = ("astronaut", "coffee", "chelsea", "rocket")


@cache
def photo(name: str) -> Array:
    """An RGB photo, 480 pixels wide and 360 high."""
    return cv2.resize(getattr(data, name)(), (480, 360), interpolation=cv2.INTER_AREA)
