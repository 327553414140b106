"""An image as a protocol shows it to a method."""

from pathlib import Path

import cv2
import numpy as np

from visgauge._files.images import photo_shape
from visgauge._files.pixels import coloured
from visgauge.arrays import Array
from visgauge.hpatches.scenes.folders import IMAGE_SUFFIXES, SequenceFolder
from visgauge.hpatches.sequence_benchmark.protocols import Resize

Shape = tuple[int, int]
_SMALLEST_BLUR = 0.001


class Photo:
    """One image of a sequence. Its file is read only if its size or its pixels are asked for."""

    def __init__(self, sequence: SequenceFolder, index: int) -> None:
        self.sequence = sequence
        self.index = index
        self._pixels: Array | None = None
        self._shape: Shape | None = None

    @property
    def path(self) -> Path:
        return self.sequence.images[self.index]

    @property
    def homography(self) -> Array:
        """From image 1 to this one, which must be a later one."""
        return self.sequence.homographies[self.index - 1]

    @property
    def homography_file(self) -> Path:
        return self.sequence.homography_files[self.index - 1]

    @property
    def shape(self) -> Shape:
        if self._shape is None:
            self._shape = photo_shape(self.path) if self._pixels is None else self._pixels.shape[:2]
        return self._shape

    def names(self) -> list[str]:
        """Its file's name, then that with every ending. Features stay valid when an image is converted."""
        return [self.path.name, *(self.path.stem + suffix for suffix in IMAGE_SUFFIXES)]

    def decode(self) -> Array:
        if self._pixels is None:
            self._pixels = self.sequence.image(self.index)
        return self._pixels


class View:
    """A photo, resized and cropped. `transform` maps its original pixels to those of the view.

    Like the protocols' own scripts, the transform has no half-pixel shift.
    """

    def __init__(self, photo: Photo, resize: Resize) -> None:
        self.photo = photo
        self.resize = resize
        self._pixels: Array | None = None
        self.transform = np.eye(3)
        if resize.changes_images:
            scales = np.divide(resize.cover or self.shape, photo.shape)
            # SuperPoint's script takes one scale for both axes, although the resized sides are whole numbers.
            down, across = (scales.max(), scales.max()) if resize.cover else scales
            top, left = self._margins()
            self.transform = np.array([[across, 0, -left], [0, down, -top], [0, 0, 1]])

    @property
    def shape(self) -> Shape:
        return self.resize.cover or scaled_shape(self.photo.shape, self.resize)

    def image(self) -> Array:
        """A fresh RGB array. It is resized once, although a matcher gets image 1 in each pair."""
        if self._pixels is None:
            self._pixels = self._resized()
        return coloured(self._pixels)

    def _resized(self) -> Array:
        pixels = self.photo.decode()
        height, width = scaled_shape(self.photo.shape, self.resize)
        if self.resize.antialias:
            pixels = _smoothly_resized(pixels, (height, width))
        elif (height, width) != pixels.shape[:2]:
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        top, left = self._margins()
        return pixels[top : top + self.shape[0], left : left + self.shape[1]]

    def placed(self, points: Array) -> Array:
        """Points in original pixels, as the view has them."""
        return points * self.transform.diagonal()[:2] + self.transform[:2, 2]

    def original(self, points: Array) -> Array:
        """Points in the view's pixels, as the photo has them."""
        return (points - self.transform[:2, 2]) / self.transform.diagonal()[:2]

    def escapes_crop(self, points: Array) -> Array:
        """Whether each point, in the view's pixels, lies within the view along the axis that is cropped."""
        is_cropped = np.greater(scaled_shape(self.photo.shape, self.resize), self.shape)[::-1]
        is_inside = (points >= 0) & (points < self.shape[::-1])
        return np.asarray(is_inside[:, is_cropped].all(axis=1))

    def _margins(self) -> Shape:
        height, width = scaled_shape(self.photo.shape, self.resize)
        return (height - self.shape[0]) // 2, (width - self.shape[1]) // 2


def true_homography(first: View, second: View) -> Array:
    """From a view of image 1 to a view of another image of its sequence."""
    homography = second.photo.homography
    if not first.resize.changes_images:
        return homography
    return second.transform @ homography @ np.linalg.inv(first.transform)


def scaled_shape(shape: Shape, resize: Resize) -> Shape:
    """Before any crop. Sides are truncated in whole numbers, since a float could fall short of one that fits."""
    height, width = shape
    if resize.cover:
        least_height, least_width = resize.cover
        return max(least_height, height * least_width // width), max(least_width, width * least_height // height)
    short = min(shape)
    if resize.short_side and (resize.enlarge or short > resize.short_side):
        if resize.rounds:
            scale = resize.short_side / short
            height, width = round(height * scale), round(width * scale)
        else:
            height = height * resize.short_side // short
            width = width * resize.short_side // short
    return max(height - height % resize.multiple, 1), max(width - width % resize.multiple, 1)


def _smoothly_resized(pixels: Array, shape: Shape) -> Array:
    """kornia's antialiased resize: a Gaussian of sigma = (factor - 1) / 2 on each axis, then bilinear sampling."""
    down, across = np.maximum((np.divide(pixels.shape[:2], shape) - 1) / 2, _SMALLEST_BLUR).tolist()
    window = _window(across), _window(down)
    blurred = cv2.GaussianBlur(pixels.astype(np.float32), window, sigmaX=across, sigmaY=down)
    return cv2.convertScaleAbs(cv2.resize(blurred, shape[::-1], interpolation=cv2.INTER_LINEAR))


def _window(sigma: float) -> int:
    """Four sigmas wide, at least 3, and odd."""
    size = int(max(4 * sigma, 3))
    return size if size % 2 else size + 1
