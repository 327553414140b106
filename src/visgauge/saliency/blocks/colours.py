"""Colour spaces. The benchmark's programs disagree on the gamma that they undo on the way to Lab."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from visgauge.arrays import Array

Gamma: TypeAlias = Callable[[Array], Array]
_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
XYZ_OVER_WHITE = _XYZ / [[0.95047], [1], [1.08883]]


def srgb(values: Array) -> Array:
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def rec709(values: Array) -> Array:
    linear = ((values + 0.099) / 1.099) ** (1 / 0.45)
    return np.where(linear < 0.018, values / 4.5138, linear)


def linear(values: Array) -> Array:
    return values


def linearised(colours: Array, gamma: Gamma = srgb) -> Array:
    """Float32 in 0..1, from 8-bit levels or from floats in 0..1."""
    if colours.dtype == np.uint8:
        return cv2.LUT(colours, gamma(np.arange(256) / 255).astype(np.float32))
    return gamma(colours).astype(np.float32)


def lab(colours: Array, gamma: Gamma = srgb) -> Array:
    """CIELAB under D65, with L in 0..100, of RGB on the last axis. OpenCV's own sRGB route is off by up to 0.5."""
    return cv2.cvtColor(linearised(colours, gamma).reshape(1, -1, 3), cv2.COLOR_LRGB2Lab).reshape(colours.shape)


def distinct(pixels: Array) -> tuple[Array, Array]:
    """The colours of an 8-bit RGB image, as floats in 0..1, and for each pixel the position of its own."""
    codes = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view(np.uint32).ravel()
    # Sorting values that carry their positions is several times faster than sorting positions.
    order = np.sort(codes.astype(np.uint64) << np.uint64(32) | np.arange(len(codes), dtype=np.uint64))
    ordered = (order >> np.uint64(32)).astype(np.uint32)
    positions = np.empty(len(codes), np.intp)
    is_new = np.r_[True, ordered[1:] != ordered[:-1]]
    positions[order.astype(np.uint32)] = is_new.cumsum() - 1
    return ordered[is_new].view(np.uint8).reshape(-1, 4)[:, :3] / 255, positions.reshape(pixels.shape[:2])
