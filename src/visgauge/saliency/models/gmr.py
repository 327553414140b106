"""GMR: rank the regions against each side of the image, and then against the foreground that this suggests."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.graphs import affinities, distances, laplacian, two_hop, with_clique
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_FRAME_LINES = 30


def saliency(picture: Picture) -> Array:
    inner = _inside_frame(picture)
    part = picture if picture.pixels[inner].shape == picture.pixels.shape else Picture(picture.pixels[inner].copy())
    regions = part.superpixels(200, 20)
    result = np.zeros(picture.shape, np.float32)
    sides = regions.sides()
    links = two_hop(with_clique(regions.adjacency(), regions.at_border()))
    weights = affinities(distances(regions.means(part.lab())), links)
    ranking = np.linalg.inv(laplacian(weights, 0.99) + 1e-12 * np.eye(regions.count))
    np.fill_diagonal(ranking, 0)
    unlike_sides = np.prod([1 - stretched(ranking @ side) for side in sides], axis=0)
    result[inner] = regions.painted(stretched(ranking @ (unlike_sides > unlike_sides.mean())))
    return result


def _inside_frame(picture: Picture) -> tuple[slice, slice]:
    """A frame shows as lines that are mostly edge, on at least two sides."""
    edges = cv2.Canny(picture.grey(), 60, 150) > 0
    lines = min(_FRAME_LINES, min(picture.shape) // 4)
    sides = (edges, edges[::-1], edges.T, edges.T[::-1])
    widths = np.array([np.flatnonzero(side[:lines].mean(axis=1) > 0.6).max(initial=0) for side in sides])
    if np.count_nonzero(widths) < 2:
        return slice(None), slice(None)
    top, bottom, left, right = np.where(widths > 0, widths, widths.max())
    return slice(top, picture.shape[0] - bottom), slice(left, picture.shape[1] - right)
