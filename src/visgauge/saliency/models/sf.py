"""SF: superpixels whose colour is unique nearby and compactly distributed, carried to pixels by a bilateral filter."""

import math

import numpy as np
from scipy import ndimage

from visgauge.arrays import Array
from visgauge.saliency.blocks import superpixels
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, compacted

_SIGMA = 30
_LEAST_MEAN = 0.1
_BRIGHTENINGS = 50


def saliency(picture: Picture) -> Array:
    step = picture.step_for(400)
    regions = Regions(compacted(superpixels.clusters(picture.lab_planes(), step, step, 5)))
    gaps = distances(regions.means(picture.lab()))
    centres = regions.centres / max(picture.shape)
    uniqueness = stretched((gaussian(distances(centres), 0.25) * gaps**2).sum(axis=1))
    likeness = gaussian(gaps, 20)
    likeness /= likeness.sum(axis=1, keepdims=True)
    distribution = stretched((likeness @ centres**2 - (likeness @ centres) ** 2).sum(axis=1))
    values = stretched(_bilateral(regions.painted(uniqueness * np.exp(-3 * distribution)), picture.pixels))
    for _ in range(_BRIGHTENINGS):
        mean = values.mean()
        # The cap keeps the mean from ever quite reaching its aim.
        if not 0 < mean < 0.999 * _LEAST_MEAN:
            break
        values = (values * (_LEAST_MEAN / mean)).clip(max=1)
    return values


def _bilateral(values: Array, guide: Array) -> Array:
    """On a grid over position and colour. Rounding, blurring and reading back add up to a sigma of one cell."""
    points = np.vstack([np.indices(values.shape).reshape(2, -1), guide.reshape(-1, 3).T]) / _SIGMA
    shape = tuple(points.max(axis=1).astype(int) + 2)
    cells = np.ravel_multi_index(tuple(np.rint(points).astype(int)), shape)
    grids = (np.bincount(cells, weights, math.prod(shape)).reshape(shape) for weights in (values.ravel(), None))
    sums, counts = (ndimage.gaussian_filter(grid.astype(np.float32), 0.75**0.5, mode="constant") for grid in grids)
    sums, counts = (ndimage.map_coordinates(grid, points, order=1) for grid in (sums, counts))
    return (sums / counts).reshape(values.shape)
