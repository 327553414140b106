"""The direct linear transform: a homography fitted to all matches by least squares, with no search for outliers."""

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import project

_UNKNOWNS = 9


def weighted_dlt(firsts: Array, seconds: Array, weights: Array) -> Array | None:
    """Solve (A' W A) h = 1, where A holds two equations for each match, in normalised coordinates.

    That is one step of inverse iteration towards the least eigenvector, and what kornia's `find_homography_dlt`
    computes for glue-factory. Matches that determine no homography give None. Hartley and Zisserman, section 4.4.
    """
    before = _normalising(firsts, weights)
    after = _normalising(seconds, weights)
    if before is None or after is None:
        return None
    sources = np.column_stack([project(before, firsts), np.ones(len(firsts))])
    x, y = np.hsplit(project(after, seconds), 2)
    zeros = np.zeros_like(sources)
    equations = np.block([[zeros, -sources, y * sources], [sources, zeros, -x * sources]])
    normal = (equations.T * np.tile(weights, 2)) @ equations
    values, vectors = np.linalg.eigh(normal)
    rounding = values[-1] * _UNKNOWNS * np.finfo(float).eps
    if values[1] <= rounding:
        return None
    # Exact matches make the matrix singular, and the eigenvector itself is then the answer.
    solution = vectors[:, 0] if values[0] <= rounding else vectors @ (vectors.sum(axis=0) / values)
    return np.linalg.inv(after) @ solution.reshape(3, 3) @ before


def _normalising(points: Array, weights: Array) -> Array | None:
    """The map that centres the points and brings their mean distance from the centre to the root of 2."""
    if not weights.any():
        return None
    centre = np.average(points, axis=0, weights=weights)
    spread = np.average(np.linalg.norm(points - centre, axis=1), weights=weights)
    if spread == 0:
        return None
    scale = np.sqrt(2) / spread
    return np.array([[scale, 0, -scale * centre[0]], [0, scale, -scale * centre[1]], [0, 0, 1]])
