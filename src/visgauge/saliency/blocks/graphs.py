"""Graphs over regions. Most are dense matrices, which suit a few hundred."""

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import cdist

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.regions import Regions, touching

_ROWS_AT_ONCE = 64
_EVENNESS = 5


def distances(points: Array) -> Array:
    """Euclidean, between all rows."""
    return cdist(points, points)


def gaussian(gaps: Array, sigma: float | Array) -> Array:
    # Far smaller values would be slow denormal numbers.
    return np.exp((gaps**2 / (-2 * sigma**2)).clip(min=-80))


def nearby_contrast(colours: Array, positions: Array, areas: Array, reach: float, power: float = 1) -> Array:
    """Each region's sum, over all, of area x colour distance^power x exp(-squared distance in position / reach)."""
    sums = []
    for start in range(0, len(areas), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        nearness = np.exp(cdist(positions[part], positions, "sqeuclidean") / -reach)
        sums.append((nearness * cdist(colours[part], colours) ** power) @ areas)
    return np.concatenate(sums)


def evened(values: Array, regions: Regions, colours: Array, sigma: float) -> Array:
    """Share values, or columns of them, among neighbours of like colour. Large regions keep more of their own."""
    firsts, seconds = touching(regions.labels)
    likeness = _EVENNESS * gaussian(np.linalg.norm(colours[firsts] - colours[seconds], axis=1), sigma)
    weights = csc_array((likeness, (firsts, seconds)), shape=(regions.count,) * 2)
    sizes = regions.areas / regions.areas.mean()
    system = diags_array(sizes + weights.sum(axis=1), format="csc") - weights
    return spsolve(system, diags_array(sizes) @ values)


def with_clique(adjacency: Array, members: Array) -> Array:
    return _without_loops(adjacency | np.outer(members, members))


def two_hop(adjacency: Array) -> Array:
    """Linked directly, or through one other region."""
    links = adjacency.astype(np.float32)
    return _without_loops(adjacency | (links @ links > 0))


def _without_loops(adjacency: Array) -> Array:
    np.fill_diagonal(adjacency, False)
    return adjacency


def affinities(gaps: Array, links: Array, floor: float = 0.0) -> Array:
    """exp(-10 d) + floor on the links, with the distances d stretched to 0..1 over them."""
    weights = np.zeros(gaps.shape)
    if links.any():
        weights[links] = np.exp(-10 * stretched(gaps[links])) + floor
    return weights


def laplacian(weights: Array, damping: float = 1.0) -> Array:
    return np.diag(weights.sum(axis=1)) - damping * weights


def geodesics(costs: Array, links: Array, sources: Array | None = None) -> Array:
    """The cheapest paths between all regions, or from the nearest of some. A link may cost nothing."""
    # Older releases of SciPy search only graphs with 32-bit indices.
    graph = csr_array((costs[links] + 1e-12, np.array(np.nonzero(links), np.int32)), shape=costs.shape)
    return dijkstra(graph, indices=sources, min_only=sources is not None)
