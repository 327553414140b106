"""CHM: regions in clusters that have strong outlines and avoid the border, and patches unlike their surround."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visgauge._numerics.grouping import joined
from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import gradient_magnitude, patches, resized
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import frame, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, label_range

_HYPERGRAPH_SHARE = 0.8
_DIFFUSION = 0.9
_BANDWIDTHS = np.linspace(0.08, 0.26, 7)
_SHIFTS = 20
_EDGE_QUANTILE = 0.9
_BAND = 5
_BORDER_PENALTY = 30
_SIDE = 8
# A patch and those around it make a square of five, at half a patch from each other.
_AROUND = 5
_IS_POSITIVE = np.arange(_AROUND**2) == _AROUND**2 // 2
_POSITIVE_WEIGHT = 0.5
_NEGATIVE_WEIGHT = 0.01


def saliency(picture: Picture) -> Array:
    regions = picture.superpixels(300, 20)
    lab = regions.means(picture.lab())
    initial = _HYPERGRAPH_SHARE * stretched(_hypergraph(picture, regions, lab))
    initial = initial + (1 - _HYPERGRAPH_SHARE) * stretched(regions.means(_separability(picture)))
    adjacency = regions.adjacency()
    gaps = np.where(adjacency, distances(lab), 0)
    weights = np.where(adjacency, np.exp(-10 * gaps / max(gaps.max(), 1e-9)), 0)
    walk = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-12)
    return regions.painted(stretched(np.linalg.solve(np.eye(regions.count) - _DIFFUSION * walk, initial)))


def _hypergraph(picture: Picture, regions: Regions, lab: Array) -> Array:
    """Each region's sum over the clusters that hold it, at all bandwidths."""
    vectors = np.hstack([regions.means(picture.pixels) / 255, lab / 100, regions.positions])
    slopes = gradient_magnitude(picture.grey())
    is_edge = slopes > np.quantile(slopes, _EDGE_QUANTILE)
    is_outermost = frame(picture.shape, 1, 1)
    total = np.zeros(regions.count)
    for bandwidth in _BANDWIDTHS.tolist():
        clusters = _mean_shift(vectors, bandwidth)
        labels = clusters.take(regions.labels)
        lowest, highest = label_range(labels, _BAND)
        outline = np.bincount(labels[is_edge & (lowest != highest)], minlength=regions.count)
        border = np.bincount(labels[is_outermost], minlength=regions.count)
        total += bandwidth * (outline - _BORDER_PENALTY * border).clip(min=0)[clusters]
    return total


def _mean_shift(vectors: Array, bandwidth: float) -> Array:
    """Each vector's cluster, under a Gaussian kernel."""
    points = ((vectors - vectors.mean(axis=0)) / bandwidth).astype(np.float32)
    halved_squares = np.vecdot(points, points) / 2
    modes = points
    for _ in range(_SHIFTS):
        exponents = modes @ points.T - halved_squares - np.vecdot(modes, modes)[:, None] / 2
        # Far smaller weights would be slow denormal numbers.
        weights = np.exp(exponents.clip(min=-40))
        modes = weights @ points / weights.sum(axis=1, keepdims=True)
    firsts, seconds = np.nonzero(distances(modes) < 0.5)
    return joined(firsts, seconds, len(points))


def _separability(picture: Picture) -> Array:
    """For each patch, the share of those around it that a least-squares SVM tells apart from it."""
    height, width = picture.shape
    # A margin of one patch, beyond what completes the last row and column of patches.
    below, beside = (_SIDE + (-side) % _SIDE for side in picture.shape)
    padded = cv2.copyMakeBorder(picture.rgb(), _SIDE, below, _SIDE, beside, cv2.BORDER_REFLECT)
    grid = patches(padded, _SIDE)[:: _SIDE // 2, :: _SIDE // 2]
    groups = sliding_window_view(grid, (_AROUND, _AROUND), axis=(0, 1))[::2, ::2]
    shares = np.array([_rejected(row.reshape(len(row), -1, _AROUND**2)) for row in groups])
    return resized(shares, (_SIDE * shares.shape[0], _SIDE * shares.shape[1]), "bilinear")[:height, :width]


def _rejected(groups: Array) -> Array:
    """Each group has a column for each of its patches. Suykens and Vandewalle, Neural Processing Letters 1999."""
    count = len(_IS_POSITIVE)
    slack = 1 / np.where(_IS_POSITIVE, _POSITIVE_WEIGHT, _NEGATIVE_WEIGHT)
    labels = np.where(_IS_POSITIVE, 1.0, -1.0)
    # The last row and column are for the bias, and make the coefficients add up to zero.
    systems = np.ones((len(groups), count + 1, count + 1))
    systems[:, :count, :count] = groups.mT @ groups + np.diag(slack)
    systems[:, count, count] = 0
    coefficients = np.linalg.solve(systems, np.append(labels, 0))[:, :count]
    decisions = labels - slack * coefficients
    return (decisions[:, ~_IS_POSITIVE] < 0).mean(axis=1)
