"""SIM: an image rebuilt from the weights that a model of colour induction gives its wavelet coefficients."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import separable
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_TAPS = np.array([1, 4, 6, 4, 1]) / 16
_ONE = np.ones(1)
_CENTRE = np.abs(np.arange(-32, 33)) <= 6
_LINES = np.array([_CENTRE, ~_CENTRE])
# The centre and the flanks for each plane: across, down, and along both diagonals.
_WINDOWS = _LINES[:, None], _LINES[:, :, None], np.array([np.diag(line) | np.diag(line)[::-1] for line in _LINES])
# The gain, the widths below and above its peak, the floor's width, the peak's level and the floor's.
_INTENSITY = (4.982, 1.021, 1.048, 0.212, 4, 4.531)
_COLOUR = (3.612, 1.361, 0.796, 0.349, 4.724, 5.059)


def saliency(picture: Picture) -> Array:
    red, green, blue = cv2.split(colours.linearised(picture.pixels))
    total = (red + green + blue).clip(min=1e-6)
    (height, width) = picture.shape
    side = 1 << (max(height, width) - 1).bit_length()
    levels = min(7, min(height, width).bit_length() - 1)
    squares = np.zeros(picture.shape)
    for plane, constants in (
        ((red - green) / total, _COLOUR),
        ((red + green - 2 * blue) / total, _COLOUR),
        (total, _INTENSITY),
    ):
        padded = np.pad(plane, [(0, side - height), (0, side - width)], mode="symmetric")
        rebuilt = _rebuilt(padded, 1, levels, constants)[:height, :width]
        squares += (rebuilt / rebuilt.sum()) ** 2
    return stretched(np.sqrt(squares))


def _blur(values: Array, axis: int) -> Array:
    return separable(values, _TAPS if axis else _ONE, _ONE if axis else _TAPS, cv2.BORDER_REFLECT_101)


def _resampled(values: Array, axis: int) -> Array:
    kept = _blur(values, axis)
    np.moveaxis(kept, axis, 0)[1::2] = 0
    return 2 * _blur(kept, axis)


def _rebuilt(image: Array, level: int, last: int, constants: tuple[float, ...]) -> Array:
    if level > last:
        return np.ones_like(image)
    coarser = cv2.pyrDown(image)
    across = _blur(image, 1)
    first = _resampled(image - _resampled(image, 1), 0)
    second = across - _resampled(across, 0)
    gain, below, above, floor_width, peak, floor_level = constants
    gain *= math.exp(-((level - peak) ** 2) / (2 * (below if level <= peak else above) ** 2))
    floor = math.exp(-(min(level - floor_level, 0) ** 2) / (2 * floor_width**2))
    planes = first, second, image - first - second - cv2.pyrUp(coarser)
    contrasts = np.sum([_contrast(plane, *windows) for plane, windows in zip(planes, _WINDOWS, strict=True)], axis=0)
    return cv2.pyrUp(_rebuilt(coarser, level + 1, last, constants)) + gain * contrasts + 3 * floor


def _contrast(plane: Array, centre: Array, flanks: Array) -> Array:
    inner, outer = (
        cv2.filter2D(plane.astype(np.float64) ** 2, -1, each / each.sum(), borderType=cv2.BORDER_REFLECT)
        for each in (centre, flanks)
    )
    ratios = (inner / (outer + 1e-6)) ** 2
    return (ratios / (1 + ratios)).astype(np.float32)
