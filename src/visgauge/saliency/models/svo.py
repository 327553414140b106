"""SVO: CA's saliency of regions and the objectness of windows, each improved in turn by the other."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from visgauge.arrays import Array
from visgauge.saliency.blocks.graphs import laplacian
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, neighbouring_pixels
from visgauge.saliency.blocks.windows import sampled
from visgauge.saliency.models import ca

_MOST_REGIONS = 600
_WINDOWS = 10_000
_ROUNDS = 5


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    regions = picture.segments(0.25, 32, picture.area // _MOST_REGIONS)
    prior = stretched(regions.means(picture.shared(ca.saliency)))
    windows = picture.shared(sampled, _WINDOWS)
    objectness = windows.objectness(learned, spectral=False)
    smoothing = cho_factor(2 * np.eye(regions.count) + laplacian(_likeness(picture, regions)))
    values = prior
    for _ in range(_ROUNDS):
        scores = (objectness + stretched(windows.means(regions.painted(values)))) / 2
        from_windows = stretched(regions.means(windows.covering(scores, picture.shape)))
        values = stretched(cho_solve(smoothing, prior + from_windows))
    return regions.painted(values)


def _likeness(picture: Picture, regions: Regions) -> Array:
    """For each two regions, how alike the pixels on the two sides of their boundary are, summed along it."""
    squares = np.subtract(*neighbouring_pixels(picture.rgb(), diagonal=False)).reshape(-1, 3) ** 2 @ np.ones(3)
    firsts, seconds = neighbouring_pixels(regions.labels, diagonal=False)
    straddles = firsts != seconds
    weights = np.zeros((regions.count,) * 2)
    alike = np.exp(-squares[straddles] / (2 * squares.mean() + 1e-12))
    np.add.at(weights, (firsts[straddles], seconds[straddles]), alike)
    return weights + weights.T
