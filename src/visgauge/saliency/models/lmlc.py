"""LMLC: Bayes's rule on colour, with a prior from how much of each cluster of regions lies in the corners' hull."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.corners import corners
from visgauge.saliency.blocks.graphs import laplacian
from visgauge.saliency.blocks.maps import places, quantised, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions
from visgauge.saliency.blocks.statistics import covariance_distances, k_means, posterior, whitening

_MARGIN = 26
_SPARSITY = 0.01
_SMOOTHNESS = 0.2
_ADMM_PENALTY = 0.2
_ADMM_ROUNDS = 100
_LINKS = 3
_CLUSTERS = 7
_STARTS = 30
_BINS = 60
# In bins, for L, a and b.
_HISTOGRAM_SIGMAS = (5, 6, 6)


def saliency(picture: Picture) -> Array:
    is_inside = _hull(picture)
    if not is_inside.any():
        return np.zeros(picture.shape)
    regions = picture.superpixels(200, 20)
    means, covariances = _moments(regions, _features(picture))
    clusters = _clusters(self_expression(means, _roughness(covariances)))
    inside = np.bincount(clusters, regions.means(is_inside) * regions.areas)[clusters]
    prior = regions.painted(inside / np.bincount(clusters, regions.areas)[clusters])
    return stretched(posterior(prior, _likelihoods(picture.lab(colours.linear), is_inside)))


def _hull(picture: Picture) -> Array:
    points = corners(picture, _MARGIN)
    filled = np.zeros(picture.shape, np.uint8)
    if len(points) >= 3:
        cv2.fillConvexPoly(filled, cv2.convexHull(points), [1])
    return filled > 0


def _features(picture: Picture) -> Array:
    """Nine values a pixel: colour, the first and second derivatives of grey, and position."""
    down, across = np.array(np.gradient(picture.grey().astype(np.float32)))
    planes: list[Array] = [*cv2.split(picture.lab(colours.linear)), across, down]
    planes += [np.gradient(across, axis=1), np.gradient(down, axis=0)]
    x, y = np.broadcast_arrays(*places(picture.shape))
    height, width = picture.shape
    return np.dstack([*map(stretched, planes), x / (2 * width), y / (2 * height)])


def _moments(regions: Regions, features: Array) -> tuple[Array, Array]:
    """Each region's mean and covariance."""
    ordered = features.reshape(-1, features.shape[2])[np.argsort(regions.labels, axis=None, kind="stable")]
    covariances = np.array([np.cov(own.T, bias=True) for own in np.split(ordered, regions.areas.cumsum()[:-1])])
    return regions.means(features), covariances + 1e-10 * np.eye(features.shape[2])


def _roughness(covariances: Array) -> Array:
    """The matrix that penalises unlike coefficients for regions of like covariance."""
    firsts, seconds = np.triu_indices(len(covariances), 1)
    gaps = np.zeros((len(covariances),) * 2)
    gaps[firsts, seconds] = covariance_distances(whitening(covariances)[firsts], covariances[seconds])
    return stretched(laplacian(np.exp(-(gaps + gaps.T) / 2)) + np.eye(len(gaps)))


def self_expression(points: Array, roughness: Array) -> Array:
    """The C with a zero diagonal that minimises |X - XC|^2 + 0.01 sum |C| + 0.2 trace(C M C'), by ADMM.

    X has the points as columns, and M is `roughness`.
    """
    gram = (points @ points.T).astype(np.float32)
    fit_values, left = np.linalg.eigh(gram)
    rough_values, right = np.linalg.eigh((_SMOOTHNESS * roughness).astype(np.float32))
    divisors = fit_values[:, None] + rough_values + _ADMM_PENALTY
    threshold = _SPARSITY / 2 / _ADMM_PENALTY
    sparse = np.zeros_like(gram)
    dual = np.zeros_like(gram)
    for _ in range(_ADMM_ROUNDS):
        smooth = left @ (left.T @ (gram + _ADMM_PENALTY * (sparse - dual)) @ right / divisors) @ right.T
        wanted = smooth + dual
        sparse = wanted - wanted.clip(-threshold, threshold)
        np.fill_diagonal(sparse, 0)
        dual = wanted - sparse
    return sparse


def _clusters(coefficients: Array) -> Array:
    """Spectral clustering of the graph that links each region to the three that it is most made of."""
    strengths = _over_largest(np.abs(coefficients.astype(np.float64)))
    strengths = strengths + strengths.T
    np.put_along_axis(strengths, np.argsort(-strengths, axis=0, kind="stable")[_LINKS:], 0, axis=0)
    strongest = _over_largest(strengths)
    links = strongest + strongest.T
    walk = links / links.sum(axis=1, keepdims=True).clip(min=1e-12)
    axes = np.linalg.svd(np.eye(len(walk)) - walk).Vh
    return k_means(axes[-_CLUSTERS:].T, _CLUSTERS, _STARTS)


def _over_largest(columns: Array) -> Array:
    return columns / columns.max(axis=0).clip(min=1e-12)


def _likelihoods(lab: Array, is_inside: Array) -> list[Array]:
    """Of each pixel's colour inside the hull, and outside it."""
    bins = np.empty(lab.shape, np.uint16)
    sides = (is_inside, ~is_inside)
    for side in sides:
        own = lab[side]
        # The original bins a and b over the range of L too.
        bins[side] = quantised(own, own[:, 0].min(), own[:, 0].max(), _BINS)
    likelihoods = [np.ones(is_inside.shape) for _ in sides]
    for plane, sigma in zip(cv2.split(bins), _HISTOGRAM_SIGMAS, strict=True):
        for side, likelihood in zip(sides, likelihoods, strict=True):
            counts = np.bincount(plane[side], minlength=_BINS).astype(np.float64)
            smooth = gaussian_filter1d(counts, sigma, mode="nearest", radius=2 * sigma)
            likelihood *= (smooth / smooth.sum())[plane]
    return likelihoods
