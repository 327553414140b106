"""An image as a protocol shows it to a method."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from visgauge._files.pixels import coloured
from visgauge.arrays import Array
from visgauge.hpatches.scenes.folders import SequenceFolder
from visgauge.hpatches.sequence_benchmark.protocols import Resize


@dataclass(frozen=True)
class Photo:
    """One image of a sequence. It is decoded only if its pixels or its size are asked for."""

    sequence: SequenceFolder
    index: int

    @property
    def path(self) -> Path:
        return self.sequence.images[self.index]

    @property
    def pixels(self) -> Array:
        # Before Python 3.12, cached_property would let only one thread decode at a time.
        if "_pixels" not in vars(self):
            vars(self)["_pixels"] = self.sequence.image(self.index)
        return vars(self)["_pixels"]


@dataclass(frozen=True)
class View:
    photo: Photo
    resize: Resize

    @property
    def shape(self) -> tuple[int, int]:
        return self.resize.cover or self._scaled_shape()

    @property
    def transform(self) -> Array:
        """From original pixels to those of the view. Like the protocols' own scripts, it has no half-pixel shift."""
        if self.resize == Resize():
            return np.eye(3)
        down, across = np.divide(self._scaled_shape(), self.photo.pixels.shape[:2])
        top, left = self._margins()
        return np.array([[across, 0, -left], [0, down, -top], [0, 0, 1]])

    def image(self) -> Array:
        """A fresh RGB array."""
        pixels, (height, width) = self.photo.pixels, self._scaled_shape()
        is_smoothed = self.resize.antialias and height < len(pixels)
        scaled = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if is_smoothed else cv2.INTER_LINEAR)
        top, left = self._margins()
        return coloured(scaled[top : top + self.shape[0], left : left + self.shape[1]])

    def placed(self, points: Array) -> tuple[Array, Array]:
        """Points in original pixels as the view has them, and whether each escapes the crop."""
        matrix = self.transform
        points = points * matrix.diagonal()[:2] + matrix[:2, 2]
        if not self.resize.cover:
            return points, np.ones(len(points), bool)
        is_cropped = np.greater(self._scaled_shape(), self.shape)[::-1]
        return points, (~is_cropped | ((points >= 0) & (points < self.shape[::-1]))).all(axis=1)

    def _margins(self) -> list[int]:
        return [(whole - kept) // 2 for whole, kept in zip(self._scaled_shape(), self.shape, strict=True)]

    def _scaled_shape(self) -> tuple[int, int]:
        """In whole numbers, since rounding could floor the side that fits exactly."""
        (height, width), rule = self.photo.pixels.shape[:2], self.resize
        if rule.cover:
            return max(rule.cover[0], height * rule.cover[1] // width), max(
                rule.cover[1], width * rule.cover[0] // height
            )
        short = min(height, width)
        if rule.short_side and (rule.enlarge or short > rule.short_side):
            height, width = height * rule.short_side // short, width * rule.short_side // short
        return max(height - height % rule.multiple, 1), max(width - width % rule.multiple, 1)
