"""A photo as the models see it. All that run on it share its colour conversions and segmentations."""

from dataclasses import dataclass

import cv2
import numpy as np

from visgauge._files.pixels import grey
from visgauge.arrays import Array
from visgauge.saliency.blocks import colours, superpixels
from visgauge.saliency.blocks.colours import Gamma
from visgauge.saliency.blocks.filters import scaled_shape
from visgauge.saliency.blocks.regions import Regions
from visgauge.saliency.blocks.segments import PixelGraph
from visgauge.saliency.blocks.sharing import Sharing


@dataclass(eq=False)
class Picture(Sharing):
    """`pixels` are 8-bit RGB."""

    pixels: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def area(self) -> int:
        return self.pixels.size // 3

    def at_long_side(self, side: int) -> "Picture":
        """Resized in proportion. It is this very picture, with all that it shares, if the size is right already."""
        height, width = scaled_shape(self.shape, side / max(self.shape))
        if (height, width) == self.shape:
            return self
        return Picture(cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA))

    def rgb(self) -> Array:
        """Float32 in 0..1."""
        return self.shared(_rgb)

    def grey(self) -> Array:
        return grey(self.pixels)

    def lab(self, gamma: Gamma = colours.srgb) -> Array:
        return self.shared(_lab, gamma)

    def lab_planes(self) -> Array:
        return self.shared(_lab_planes)

    def superpixels(self, count: float, compactness: float) -> Regions:
        return self.shared(_superpixels, self.step_for(count), compactness)

    def step_for(self, count: float) -> int:
        return max(int((self.area / count) ** 0.5 + 0.5), 2)

    def segments(self, sigma: float, scale: float, smallest: int) -> Regions:
        """Felzenszwalb and Huttenlocher's, of RGB in 0..255."""
        return self.shared(_segments, sigma, scale, smallest)


def _rgb(picture: Picture) -> Array:
    return colours.linearised(picture.pixels, colours.linear)


def _lab(picture: Picture, gamma: Gamma) -> Array:
    return colours.lab(picture.pixels, gamma)


def _lab_planes(picture: Picture) -> Array:
    return np.ascontiguousarray(picture.lab().transpose(2, 0, 1))


def _superpixels(picture: Picture, step: int, compactness: float) -> Regions:
    return Regions(
        superpixels.connected(superpixels.clusters(picture.lab_planes(), step, compactness, 10), step**2 // 4)
    )


def _graph(picture: Picture, sigma: float) -> PixelGraph:
    return PixelGraph(picture.pixels, sigma)


def _segments(picture: Picture, sigma: float, scale: float, smallest: int) -> Regions:
    return Regions(picture.shared(_graph, sigma).segments(scale, smallest))
