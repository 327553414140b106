"""GR: contrast near the convex hull of the colour corners, smoothed over the graph of regions."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.corners import corners
from visgauge.saliency.blocks.graphs import affinities, distances, laplacian
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_MARGIN = 20
_OUTLIERS = 2
_FEWEST_TRIANGLES = 4


def saliency(picture: Picture) -> Array:
    centre = _hull_centre(picture)
    if centre is None:
        return np.zeros(picture.shape)
    regions = picture.superpixels(200, 20)
    gaps = distances(regions.colours(picture.pixels, colours.rec709))
    contrasts = (gaps * np.exp(-distances(regions.positions) / 0.4)).sum(axis=1)
    initial = np.exp(-((regions.positions - centre) ** 2).sum(axis=1) / 0.3) * contrasts
    smoothing = laplacian(affinities(gaps, regions.adjacency(), 1e-5)) + 0.02 * np.eye(regions.count)
    return regions.painted(stretched(np.linalg.solve(smoothing, initial)))


def _hull_centre(picture: Picture) -> Array | None:
    points = corners(picture, _MARGIN)
    if len(points) <= _OUTLIERS:
        return None
    points = points[np.argsort(distances(points).mean(axis=1), kind="stable")[:-_OUTLIERS]]
    hull = cv2.convexHull(points)
    shape = cv2.moments(hull)
    delaunay_triangles = 2 * len(points) - len(hull) - 2
    if delaunay_triangles < _FEWEST_TRIANGLES or not shape["m00"]:
        return None
    return np.array([shape["m10"], shape["m01"]]) / shape["m00"] / picture.shape[::-1]
