"""GB: where a random walk lingers, if it prefers to move between cells that are near and unlike."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, faded, gabor_energy, halved, resized
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_CONES = np.array([[18.33, 44.60, 7.46], [4.10, 28.20, 6.66], [0.021, 0.103, 1.053]])
_DKL = np.array([[1, 1, 0], [1 / 34.92, -1 / 19.31, 0], [-1, -1, 92.6]]) @ _CONES


def saliency(picture: Picture) -> Array:
    shape = tuple(max(round(32 * side / max(picture.shape)), 1) for side in picture.shape)
    nearness = gaussian(distances(np.indices(shape).reshape(2, -1).T), 0.15 * np.mean(shape)).astype(np.float32)
    level = halved(picture.rgb())
    total = np.zeros(math.prod(shape), np.float32)
    for _ in range(3):
        level = halved(level)
        intensity = level.max(axis=2)
        edges = [faded(gabor_energy(intensity, degrees, 27, np.pi, 2, 2), 13) for degrees in (0, 45, 90, 135)]
        channels = np.dstack([intensity, *edges, cv2.transform(level**1.75, _DKL)])
        for values in resized(channels, shape).reshape(len(total), -1).T.copy():
            # With symmetric weights, the stationary distribution is the row sums.
            activation = np.vecdot(np.abs(values[:, None] - values), nearness)
            total += (activation / max(activation.sum(), 1e-12)) ** 1.5
    inner = stretched(faded(total.reshape(shape), 4))
    return resized(stretched(blurred(inner, 0.64, border=cv2.BORDER_REFLECT)), picture.shape)
