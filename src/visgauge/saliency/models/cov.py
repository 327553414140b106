"""COV: how far each block's covariance of features is from those of the blocks around it, at five sizes."""

import math
from itertools import product

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import blurred, resized
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.statistics import covariance_distances, whitening

_SIDE = 512
_REACH = 3
_BLOCK_SIDES = (8, 16, 32, 64, 128)


def saliency(picture: Picture) -> Array:
    noise = np.random.RandomState(0).normal(0, 2, (_SIDE, _SIDE, 3)).astype(np.float32)
    image = (resized(picture.pixels, (_SIDE, _SIDE)) + noise).clip(0, 255)
    grey = cv2.transform(image, np.ones((1, 3)) / 3)
    slopes = [np.abs(cv2.Sobel(grey, -1, *axis, ksize=1)) for axis in ((1, 0), (0, 1))]
    features = np.dstack([colours.lab(image / 255, colours.linear), *slopes, *np.indices(grey.shape)])
    maps = [resized(_block_scores(features, side), grey.shape).clip(min=0) for side in _BLOCK_SIDES]
    values = np.prod(maps, axis=0)
    sigma = 0.02 * picture.shape[1]
    return stretched(blurred(resized(values, picture.shape), sigma, round(4 * sigma)))


def _block_scores(features: Array, side: int) -> Array:
    count = _SIDE // side
    blocks = features.reshape(count, side, count, side, -1).swapaxes(1, 2).reshape(count, count, side**2, -1)
    blocks = blocks - blocks.mean(axis=2, keepdims=True)
    covariances = blocks.mT @ blocks / (side**2 - 1) + 1e-6 * np.eye(blocks.shape[3])
    whitenings = whitening(covariances)
    gaps = []
    # The distance is symmetric, so half of the offsets serve both blocks.
    offsets = [offset for offset in product(range(-_REACH, _REACH + 1), repeat=2) if offset > (0, 0)]
    for down, across in offsets:
        own = np.s_[: count - down, max(-across, 0) : count - max(across, 0)]
        other = np.s_[down:, max(across, 0) : count - max(-across, 0)]
        damped = covariance_distances(whitenings[own], covariances[other]) / (1 + side * math.hypot(down, across))
        for part in (own, other):
            gaps.append(np.full((count, count), np.inf))
            gaps[-1][part] = damped
    ordered = np.sort(gaps, axis=0)
    used = np.isfinite(ordered).sum(axis=0) // 10
    means = np.take_along_axis(ordered.cumsum(axis=0), used[None] - 1, axis=0)[0] / used
    return means * (1 - np.hypot(*(np.indices((count, count)) + 0.5) / count - 0.5) / math.sqrt(0.5))
