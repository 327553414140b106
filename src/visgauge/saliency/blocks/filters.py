"""Resizing and filtering as MATLAB does them, since most of the models were written in it."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visgauge._numerics.interpolation import keys
from visgauge.arrays import Array

_PATCH_VALUES_AT_ONCE = 2**20
Kind = Literal["bicubic", "bilinear"]


def resized(values: Array, shape: tuple[int, ...], kind: Kind = "bicubic") -> Array:
    """Antialiased when shrinking, with mirrored edges. Channels come last."""
    if values.shape[:2] == shape:
        return values.astype(np.float32)
    rows = _weights(len(values), shape[0], kind) @ values.reshape(len(values), -1).astype(np.float32, copy=False)
    planes = np.moveaxis(rows.reshape(shape[0], *values.shape[1:]), 1, -1)
    columns = planes.reshape(-1, values.shape[1]) @ _weights(values.shape[1], shape[1], kind).T
    return np.ascontiguousarray(np.moveaxis(columns.reshape(*planes.shape[:-1], -1), -1, 1))


@lru_cache(64)
def _weights(old: int, new: int, kind: Kind) -> Array:
    spread = max(old / new, 1)
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-math.ceil(2 * spread), math.ceil(2 * spread) + 2)
    gaps = np.abs(taps - centres) / spread
    shares = keys(gaps) if kind == "bicubic" else (1 - gaps).clip(min=0)
    places = old * np.arange(new)[:, None] + np.minimum(taps % (2 * old), (-1 - taps) % (2 * old))
    weights = np.bincount(places.ravel(), (shares / shares.sum(axis=1, keepdims=True)).ravel(), new * old)
    return weights.reshape(new, old).astype(np.float32)


def scaled_shape(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    return max(math.ceil(shape[0] * factor - 1e-9), 1), max(math.ceil(shape[1] * factor - 1e-9), 1)


def separable(values: Array, across: Array, down: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    """An even kernel reaches one pixel further right and down."""
    anchor = (len(across) - 1) // 2, (len(down) - 1) // 2
    return cv2.sepFilter2D(values, -1, across, down, anchor=anchor, borderType=border)


def blurred(values: Array, sigma: float, side: int | None = None, border: int = cv2.BORDER_CONSTANT) -> Array:
    """A Gaussian blur, by default out to three sigmas and with zeros outside."""
    taps = cv2.getGaussianKernel(side or 2 * math.ceil(3 * sigma) + 1, sigma)
    return separable(values, taps, taps, border)


def filtered_inside(values: Array, taps: Array) -> Array:
    """A separable filter whose weights are renormalised at the edges."""
    down, across = (separable(np.ones((1, side), np.float32), taps, np.ones(1))[0] for side in values.shape[:2])
    channels = values.size // (len(down) * len(across))
    return separable(values, taps, taps) * np.outer(1 / down, (1 / across).repeat(channels)).reshape(values.shape)


def gradient_magnitude(values: Array) -> Array:
    """By Sobel's 3 x 3 filters, for each channel."""
    across, down = (cv2.Sobel(values, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1)))
    return np.sqrt(across**2 + down**2)


def halved(values: Array) -> Array:
    """The next level of Itti and Koch's pyramid."""
    if min(values.shape[:2]) == 1:
        return values
    return filtered_inside(values, np.array([1, 5, 10, 10, 5, 1]) / 32)[:-1:2, :-1:2].copy()


def faded(values: Array, width: int) -> Array:
    """Ramp down towards the edges."""
    down, across = (
        np.minimum(np.minimum(np.arange(side) + 1, side - np.arange(side)) / (width + 1), 1) for side in values.shape
    )
    return values * np.outer(down, across).astype(np.float32)


def gabor_energy(values: Array, degrees: float, side: int, period: float, sigma: float, elongation: float = 1) -> Array:
    """|even| + |odd| response, with filters of zero mean and unit length."""
    total = np.zeros_like(values)
    for phase in (0, np.pi / 2):
        taps = cv2.getGaborKernel((side, side), sigma, np.radians(degrees), period, 1 / elongation, phase)
        taps -= taps.mean()
        total += np.abs(cv2.filter2D(values, -1, taps / np.linalg.norm(taps), borderType=cv2.BORDER_REFLECT))
    return total


def patches(values: Array, side: int) -> Array:
    """A view of every patch that lies inside, as (row, column, side, side x channels)."""
    channels = values.size // (values.shape[0] * values.shape[1])
    return sliding_window_view(values.reshape(len(values), -1), (side, side * channels))[:, ::channels]


def patch_responses(values: Array, filters: Array) -> Iterator[Array]:
    """Correlate with filters of shape (count, side, side[, channels]). Gives (row, column, filter), a few rows each."""
    windows = patches(values, filters.shape[1])
    matrix = np.ascontiguousarray(filters.reshape(len(filters), -1).T, np.float32)
    step = max(_PATCH_VALUES_AT_ONCE // windows[0].size, 1)
    for start in range(0, len(windows), step):
        part = windows[start : start + step]
        yield (part.reshape(-1, len(matrix)) @ matrix).reshape(*part.shape[:2], -1)


def spectral_residual(values: Array) -> Array:
    """|inverse FFT|^2 of the spectrum whose log amplitude has lost its 3 x 3 mean. Hou and Zhang, CVPR 2007."""
    spectrum = np.fft.fft2(values.astype(np.float64))
    logarithm = np.log(np.abs(spectrum) + 1e-9)
    return np.abs(np.fft.ifft2(spectrum / np.exp(cv2.blur(logarithm, (3, 3), borderType=cv2.BORDER_REPLICATE)))) ** 2


def disc(radius: int) -> Array:
    """How much of each pixel a disc covers, adding up to 1."""
    fine = (np.arange(32 * (2 * radius + 1)) + 0.5) / 32 - radius - 0.5
    covered = (np.hypot(fine[:, None], fine) <= radius).reshape(2 * radius + 1, 32, -1, 32).sum(axis=(1, 3))
    return covered / covered.sum()
