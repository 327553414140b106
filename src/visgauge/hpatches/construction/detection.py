"""DoG, Hessian and Harris regions, each with its own scale, from one Gaussian scale space."""

from collections.abc import Iterator
from itertools import count, pairwise

import cv2
import numpy as np

from visgauge.arrays import Array, summit

_SMALLEST_SCALE = 1.6
_LEVELS = 3
_CAMERA_BLUR = 0.5
_SMALLEST_SIDE = 24
# The scale of each level within an octave. The outer ones serve only as neighbours.
_SCALES = _SMALLEST_SCALE * 2 ** (np.arange(-1, _LEVELS + 2) / _LEVELS)
# On grey levels from 0 to 1. Chosen so that SIFT scores on built patches as it does on the official ones.
_DOG_THRESHOLD = 0.005
_HESSIAN_THRESHOLD = 0.00025
_HARRIS_THRESHOLD = 1e-8
_HARRIS_TRACE_WEIGHT = 0.05
_HARRIS_INTEGRATION = 1.4
_LARGEST_CURVATURE_RATIO = 10


def detect(image: Array) -> dict[str, Array]:
    """Each detector's regions in a grey image, as rows of x, y and scale. All scales exceed 1.6 pixels.

    - "dog": extrema of the difference of Gaussians over position and scale (Lowe, IJCV 2004).
    - "hessian": likewise for the scale-normalised determinant of the Hessian (Lindeberg, IJCV 1998).
    - "harris": corners at the scale where the Laplacian peaks (Mikolajczyk and Schmid, IJCV 2004).
    """
    found: dict[str, list[Array]] = {name: [np.empty((0, 3))] for name in ("dog", "hessian", "harris")}
    for step, levels in _octaves(image):
        laplacians = [cv2.absdiff(finer, coarser) for finer, coarser in pairwise(levels)]
        hessians = [_hessian(level, scale) for level, scale in zip(levels[:-1], _SCALES, strict=False)]
        for level in range(1, _LEVELS + 1):
            near = slice(level - 1, level + 2)
            scale = _SCALES[level]
            for name, regions in (
                ("dog", _peaks(laplacians[level], _DOG_THRESHOLD, laplacians[near], reach=1)),
                ("hessian", _peaks(hessians[level], _HESSIAN_THRESHOLD, hessians[near], reach=1)),
                ("harris", _peaks(_harris(levels[level], scale), _HARRIS_THRESHOLD, laplacians[near], reach=0)),
            ):
                found[name].append(regions * (step, step, step * scale))
    joined = {name: np.concatenate(parts) for name, parts in found.items()}
    return {name: regions[regions[:, 2] > _SMALLEST_SCALE] for name, regions in joined.items()}


def _octaves(image: Array) -> Iterator[tuple[int, list[Array]]]:
    """Each octave's pixel spacing and levels."""
    first = _blurred(image.astype(np.float32) / 255, _CAMERA_BLUR, _SCALES[0])
    for octave in count():
        if min(first.shape) < _SMALLEST_SIDE:
            return
        levels = [first]
        for old, new in pairwise(_SCALES):
            levels.append(_blurred(levels[-1], old, new))
        yield 2**octave, levels
        first = np.ascontiguousarray(levels[_LEVELS][::2, ::2])


def _blurred(image: Array, old: float, new: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), np.sqrt(new**2 - old**2))


def _derivative(image: Array, across: int, down: int, scale: float) -> Array:
    """A central difference, multiplied by the scale for each order."""
    factor = scale ** (across + down) / 2 ** (across % 2 + down % 2)
    return cv2.Sobel(image, -1, across, down, ksize=1, scale=factor)


def _hessian(level: Array, scale: float) -> Array:
    mixed = _derivative(level, 1, 1, scale)
    return cv2.absdiff(_derivative(level, 2, 0, scale) * _derivative(level, 0, 2, scale), mixed * mixed)


def _harris(level: Array, scale: float) -> Array:
    across = _derivative(level, 1, 0, scale)
    down = _derivative(level, 0, 1, scale)
    first, second, mixed = (
        _blurred(product, 0, _HARRIS_INTEGRATION * scale) for product in (across * across, down * down, across * down)
    )
    return first * second - mixed * mixed - _HARRIS_TRACE_WEIGHT * (first + second) ** 2


def _peaks(response: Array, threshold: float, by_scale: list[Array], reach: int) -> Array:
    """Maxima of `response` where the middle of `by_scale` beats its neighbours within `reach` pixels.

    Rows are x, y and a factor for the level's scale, each refined by a parabola.
    """
    is_peak = (response > threshold) & (response >= cv2.dilate(response, np.ones((3, 3), np.uint8)))
    rows, columns = np.array(np.nonzero(is_peak[1:-1, 1:-1])) + 1

    def around(values: Array, reach: int) -> Array:
        offsets = np.arange(-reach, reach + 1)
        return values[rows + offsets[:, None, None], columns + offsets[:, None]].astype(np.float64)

    window = around(response, 1)
    finer, own, coarser = (values[rows, columns].astype(np.float64) for values in by_scale)
    is_kept = own > np.maximum(around(by_scale[0], reach), around(by_scale[2], reach)).max(axis=(0, 1))
    across = np.diff(window[1], 2, axis=0)[0]
    down = np.diff(window[:, 1], 2, axis=0)[0]
    mixed = (window[0, 0] + window[2, 2] - window[0, 2] - window[2, 0]) / 4
    # A ridge has no definite position along itself.
    ratio = _LARGEST_CURVATURE_RATIO
    is_kept &= (across + down) ** 2 * ratio < (ratio + 1) ** 2 * (across * down - mixed**2)
    x, y = columns + summit(*window[1]), rows + summit(*window[:, 1])
    return np.column_stack([x[is_kept], y[is_kept], 2 ** (summit(finer, own, coarser)[is_kept] / _LEVELS)])
