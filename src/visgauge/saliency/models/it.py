"""IT: centre-surround differences of intensity, colour and orientation, each sharpened by local competition."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import faded, filtered_inside, gabor_energy, halved, resized, scaled_shape
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

# Darker pixels have no hue to speak of.
_DARK = 0.1
_PAIRS = [(centre, centre + gap) for centre in (2, 3, 4) for gap in (3, 4)]


def saliency(picture: Picture) -> Array:
    image = resized(picture.rgb(), scaled_shape(picture.shape, max(256 / min(picture.shape), 1)))
    red, green, blue = cv2.split(image)
    brightest = np.maximum(np.maximum(red, green), blue)
    scale = np.where(brightest >= _DARK, 1 / brightest.clip(min=_DARK), 0)
    grey = _pyramid(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    opponents = [_pyramid((red - green) * scale), _pyramid((blue - np.minimum(red, green)) * scale)]
    edges = [
        [gabor_energy(level, degrees, 9, 7, 7 / 3) if index >= 2 else level for index, level in enumerate(grey)]
        for degrees in (0, 45, 90, 135)
    ]
    total = _conspicuity(grey)
    for pyramids in (opponents, edges):
        total = total + _competed(np.sum([_conspicuity(each) for each in pyramids], axis=0)) / len(pyramids)
    return resized(_competed(2 * stretched(total)), picture.shape)


def _pyramid(image: Array) -> list[Array]:
    levels = [image]
    while len(levels) <= _PAIRS[-1][1]:
        levels.append(halved(levels[-1]))
    return levels


def _conspicuity(pyramid: list[Array]) -> Array:
    size = pyramid[4].shape[::-1]
    levels = [cv2.resize(level, size, interpolation=cv2.INTER_NEAREST_EXACT) for level in pyramid]
    contrasts = (faded(np.abs(levels[centre] - levels[surround]), round(max(size) / 20)) for centre, surround in _PAIRS)
    return _competed(np.sum([_competed(10 * stretched(each)) for each in contrasts], axis=0))


def _competed(values: Array) -> Array:
    """Three rounds of excitation from close by and inhibition from farther off."""
    reach = max(min(values.shape) // 2 - 1, 0)
    sigmas = [share * max(values.shape) for share in (0.02, 0.25)]
    near, far = (cv2.getGaussianKernel(2 * min(math.floor(3 * sigma), reach) + 1, sigma) for sigma in sigmas)
    masses = [
        1 / (taps.max() * sigma * math.sqrt(2 * math.pi)) for taps, sigma in zip((near, far), sigmas, strict=True)
    ]
    for _ in range(3):
        excitation = 0.25 * masses[0] ** 2 * filtered_inside(values, near)
        inhibition = 2.25 * masses[1] ** 2 * filtered_inside(values, far)
        change = excitation - inhibition
        values = (values + change - 0.02 * values.max()).clip(min=0).astype(np.float32)
    return values
