"""MC: how long a random walk from each region takes to be absorbed at the border."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graphs import affinities, distances, two_hop
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

# Border regions that are tied to the rest by no more than this are a frame.
_FRAME_WEIGHT = 13
_OUTLIER_DEGREE = 1.1


def _pure_gamma(values: Array) -> Array:
    """The original passes 0..255 where 0..1 is meant, which leaves the power law and scales the result."""
    return colours.rec709(255 * values) / colours.rec709(np.array(255.0))


def _unscaled_lab(levels: Array) -> Array:
    """Its cube roots never meet their linear toe either."""
    x, y, z = np.cbrt(_pure_gamma(levels / 255) @ colours.XYZ_OVER_WHITE.T).T
    return np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])


def saliency(picture: Picture) -> Array:
    regions = picture.superpixels(250, 20)
    adjacency = regions.adjacency()
    labels = regions.labels
    wrapped = adjacency.copy()
    wrapped[labels[0], labels[-1]] = True
    wrapped[labels[:, 0], labels[:, -1]] = True
    weights = affinities(distances(_unscaled_lab(regions.means(picture.pixels))), two_hop(wrapped | wrapped.T), 1e-5)
    np.fill_diagonal(weights, 1)
    degrees = weights.sum(axis=1)
    is_border = regions.at_border()
    is_kept = np.ones(regions.count, bool)
    if weights[adjacency & np.outer(is_border, ~is_border)].sum() <= _FRAME_WEIGHT:
        is_kept = ~is_border
        is_border = adjacency[is_border].max(axis=0) & ~is_border
    is_outlier = is_kept & (degrees < _OUTLIER_DEGREE)
    is_kept = is_kept & ~is_outlier
    is_border = is_border & ~is_outlier
    values = np.zeros(regions.count)
    if is_kept.any():
        steps = weights / (degrees + weights[:, is_border].sum(axis=1) + 1e-9)[:, None]
        staying = np.eye(is_kept.sum()) - steps[np.ix_(is_kept, is_kept)]
        costs = np.column_stack([np.ones(regions.count), 1 / degrees])[is_kept]
        times, weighted = map(stretched, np.linalg.solve(staying, costs).T)
        # Many middling values show a smooth background that the walk is slow to leave.
        middling = np.histogram(times, 10, (0, 1))[0] @ np.minimum(np.arange(1, 11), np.arange(10, 0, -1)) / len(times)
        values[is_kept] = weighted if middling >= 2 else times
    values[is_outlier] = (adjacency[is_outlier] & (values > 0.3)).any(axis=1)
    return regions.painted(stretched(values))
