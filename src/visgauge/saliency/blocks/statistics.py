"""Clusters, covariances and Bayes's rule, as several models use them."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from visgauge.arrays import Array

_K_MEANS_ROUNDS = 200


def k_means(points: Array, count: int, starts: int = 1) -> Array:
    """Each point's cluster, in the tightest result of some seeded starts."""
    count = min(count, len(points))
    random = np.random.RandomState(0)
    until = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, _K_MEANS_ROUNDS, 0.0)
    results = []
    for _ in range(starts):
        seeds = points[random.choice(len(points), count, replace=False)]
        nearest = cdist(points, seeds).argmin(axis=1, keepdims=True).astype(np.int32)
        results.append(cv2.kmeans(points.astype(np.float32), count, nearest, until, 1, cv2.KMEANS_USE_INITIAL_LABELS))
    _, labels, _ = min(results, key=lambda result: result[0])
    return labels.ravel()


def whitening(covariances: Array) -> Array:
    """For each covariance C, a matrix W for which W C W' is the identity."""
    return np.linalg.inv(np.linalg.cholesky(covariances))


def covariance_distances(whitenings: Array, covariances: Array) -> Array:
    """sqrt(sum ln^2 of the generalised eigenvalues), for pairs of covariances, the first given by its whitening.

    Förstner and Moonen, 1999.
    """
    ratios = np.linalg.eigvalsh(whitenings @ covariances @ whitenings.mT)
    # Rounding can take the smallest ratio of two very unlike matrices below zero.
    return np.linalg.norm(np.log(ratios.clip(min=1e-16 * ratios[..., -1:])), axis=-1)


def posterior(prior: Array, likelihoods: Sequence[Array]) -> Array:
    """The probability of the object, given the likelihoods under the object and under the background."""
    front = prior * likelihoods[0]
    return front / (front + (1 - prior) * likelihoods[1] + 1e-30)
