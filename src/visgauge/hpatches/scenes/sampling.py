"""Cutting square patches out of an image."""

import cv2
import numpy as np

from visgauge.arrays import Array

_SMALLEST_SIDE = 32
_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Pyramid:
    """A grey image and its halvings, so that a large region is not aliased."""

    def __init__(self, image: Array) -> None:
        self.shape = image.shape
        self._levels = [image]
        while min(self._levels[-1].shape) > _SMALLEST_SIDE:
            self._levels.append(cv2.pyrDown(self._levels[-1]))

    def patches(self, frames: Array, homography: Array, side: int) -> Array:
        """Sample bilinearly. A frame, then the homography, take the corner pixels from (+-1, +-1) to the image."""
        half = (side - 1) / 2
        grid = np.array([[1 / half, 0, -1], [0, 1 / half, -1], [0, 0, 1]])
        maps = homography[:, :2] @ frames
        maps[:, :, 2] += homography[:, 2]
        maps /= maps[:, 2:, 2:]
        spacings = np.sqrt(np.abs(np.linalg.det(maps))) / half
        levels = np.rint(np.log2(spacings)).clip(0, len(self._levels) - 1).astype(int)
        maps = maps @ grid
        maps[:, :2] /= 2.0 ** levels[:, None, None]
        patches = np.empty((len(frames), side, side), np.uint8)
        for patch, level, matrix in zip(patches, levels.tolist(), maps, strict=True):
            cv2.warpPerspective(self._levels[level], matrix, (side, side), patch, _FLAGS, cv2.BORDER_REPLICATE)
        return patches
