"""Unlabelled photos, among which a model finds those that look like its own."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from visgauge._files.images import ImageLike, rgb_photo
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.distinctness import LONG_SIDE
from visgauge.saliency.blocks.picture import Picture

_THUMBNAIL = (30, 20)
_PHOTOS_IN_MEMORY = 512
# Thumbnails within this root mean square distance, in Lab, are of one photo at another size or quality.
_SAME_PHOTO = 1.5


class Corpus:
    """Each photo is read for its thumbnail, and again when it is wanted, unless it is still in memory."""

    def __init__(self, photos: Sequence[ImageLike]) -> None:
        if not len(photos):
            raise InputError("the corpus holds no photos")
        self._small = lru_cache(_PHOTOS_IN_MEMORY)(lambda index: _shrunk(rgb_photo(photos[index], "corpus")))
        self.thumbnails = np.array([_thumbnail(self._small(index)) for index in range(len(photos))])

    def nearest(self, pixels: Array, count: int) -> list[Array]:
        """At most `count` photos, at a long side of 250, that look most like this one. Its own copies are left out."""
        differences = self.thumbnails - _thumbnail(_shrunk(pixels))
        gaps = np.sqrt(3 * np.vecdot(differences, differences) / differences.shape[1])
        others = [index for index in np.argsort(gaps, kind="stable").tolist() if gaps[index] > _SAME_PHOTO]
        if not others:
            raise InputError("compares a photo with other photos, and has none: pass a folder of them as --corpus.")
        return [self._small(index) for index in others[:count]]


def _shrunk(pixels: Array) -> Array:
    return Picture(pixels).at_long_side(LONG_SIDE).pixels


def _thumbnail(pixels: Array) -> Array:
    return colours.lab(cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA)).ravel()
