"""SeR: how little the local steering kernels around a pixel resemble those of its neighbours."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import disc, resized
from visgauge.saliency.blocks.maps import stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture

_SIDE = 64
_MARGIN = 5
_OFFSETS = list(product((-1, 0, 1), repeat=2))


def saliency(picture: Picture) -> Array:
    lab = stretched_channels(resized(picture.lab(colours.rec709), (_SIDE, _SIDE), "bilinear"))
    kernels = np.dstack([each for plane in cv2.split(lab) for each in _steering_kernels(plane.astype(np.float64))])
    padded = np.pad(kernels, [(_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)], mode="symmetric")

    def windowed(first: Array, second: Array) -> Array:
        return cv2.blur(np.vecdot(first, second), (7, 7))[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]

    total = np.zeros((_SIDE, _SIDE))
    own = windowed(padded, padded)
    for offset in _OFFSETS:
        other = np.roll(padded, offset, axis=(0, 1))
        total += np.exp((windowed(padded, other) / np.sqrt(own * windowed(other, other)) - 1) / 0.07**2)
    return resized(stretched(1 / total), picture.shape, "bilinear")


def _steering_kernels(plane: Array) -> Iterator[Array]:
    gradients = np.dstack([*np.gradient(plane)])
    weights = disc(1) / disc(1).max()
    products = (gradients[:, :, :, None] * gradients[:, :, None]).reshape(_SIDE, _SIDE, 4)
    moments = cv2.filter2D(products, -1, weights**2, borderType=cv2.BORDER_REFLECT)
    values, axes = np.linalg.eigh(moments.reshape(_SIDE, _SIDE, 2, 2))
    weak, strong = np.moveaxis(np.sqrt(values.clip(min=0)), 2, 0)
    elongation = (strong + 1) / (weak + 1)
    size = ((strong * weak + 1e-7) / weights.sum()) ** 0.42
    for down, across in _OFFSETS:
        along = np.array([down, across]) @ axes
        exponents = size * (along[:, :, 0] ** 2 / elongation + along[:, :, 1] ** 2 * elongation)
        yield np.pad(np.exp(-exponents / (2 * 0.2**2)), 1, mode="symmetric")[1 + down :, 1 + across :][:_SIDE, :_SIDE]
