"""UFO: regions that are unique in colour, in focus, and inside likely objects."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from skimage.feature import canny

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import gradient_magnitude, separable
from visgauge.saliency.blocks.graphs import evened, nearby_contrast
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.mean_shift import segmented
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions
from visgauge.saliency.blocks.windows import sampled

_WINDOWS = 10_000
_SIGMAS = np.arange(1, 16.5, 0.5)
_SMALLEST_BLUR = 2
_COLOUR_SIGMA = 10


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    regions = Regions(segmented(picture.pixels))
    lab = regions.means(picture.lab())
    centrality = np.exp(-9 * ((regions.positions - 0.5) ** 2).sum(axis=1))
    uniqueness = stretched(centrality * nearby_contrast(lab, regions.positions, regions.areas, 0.4))
    windows = picture.shared(sampled, _WINDOWS)
    covered = regions.means(windows.covering(windows.objectness(learned), picture.shape))
    cues = np.column_stack([stretched(_focusness(picture, regions)), stretched(covered)])
    focusness, objectness = map(stretched, evened(cues, regions, lab, _COLOUR_SIGMA).T)
    return regions.painted(stretched(np.exp(focusness + uniqueness) * objectness))


def _focusness(picture: Picture, regions: Regions) -> Array:
    """High for a region with a strong outline, and with sharp edges on and inside it."""
    grey = picture.grey() / np.float32(255)
    labels = regions.labels.astype(np.float32)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    is_outline = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, cross) > 0
    is_edge = is_outline | canny(grey, sigma=1, low_threshold=0.1, high_threshold=0.2)
    strength = _means_where(regions, gradient_magnitude(grey), is_outline)
    return strength * np.exp(_means_where(regions, 1 / blur_scales(grey), is_edge))


def _means_where(regions: Regions, values: Array, is_counted: Array) -> Array:
    return regions.means(np.where(is_counted, values, 0)) / regions.means(is_counted).clip(min=1e-12)


def blur_scales(grey: Array) -> Array:
    """How blurred each pixel is: the last scale at which its gradient gains more than at the scale before."""
    scales = np.full(grey.shape, _SIGMAS[-1], np.float32)
    last_slope = np.zeros_like(grey)
    last_gain = np.zeros_like(grey)
    for sigma in _SIGMAS.tolist():
        slope = _slope(grey, sigma)
        gain = (slope - last_slope).clip(min=0)
        if sigma >= _SMALLEST_BLUR:
            np.copyto(scales, sigma, where=gain > last_gain)
        last_slope = slope
        last_gain = gain
    return scales / math.sqrt(2)


def _slope(grey: Array, sigma: float) -> Array:
    reach = round(2 * sigma)
    bell = cv2.getGaussianKernel(2 * reach + 1, sigma)[:, 0]
    derivative = np.arange(-reach, reach + 1) * bell
    derivative /= np.abs(derivative).sum()
    across = separable(grey, derivative, bell, cv2.BORDER_REPLICATE)
    return cv2.magnitude(across, separable(grey, bell, derivative, cv2.BORDER_REPLICATE))
