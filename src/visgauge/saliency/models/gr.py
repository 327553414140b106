"""GR: contrast near the convex hull of the colour corners, smoothed over the graph of regions."""

import math

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import blurred, separable
from visgauge.saliency.blocks.graphs import affinities, distances, laplacian
from visgauge.saliency.blocks.maps import frame, stretched
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    if (centre := _hull_centre(picture)) is None:
        return np.zeros(picture.shape)
    regions = picture.superpixels(200, 20)
    gaps = distances(regions.colours(picture.pixels, colours.rec709))
    contrasts = (gaps * np.exp(-distances(regions.positions) / 0.4)).sum(axis=1)
    initial = np.exp(-((regions.positions - centre) ** 2).sum(axis=1) / 0.3) * contrasts
    smoothing = laplacian(affinities(gaps, regions.adjacency(), 1e-5)) + 0.02 * np.eye(regions.count)
    return regions.painted(stretched(np.linalg.solve(smoothing, initial)))


def _derivatives(image: Array, sigma: float) -> list[Array]:
    reach = math.floor(3 * sigma + 0.5)
    bell = cv2.getGaussianKernel(2 * reach + 1, sigma)[:, 0]
    slope = np.arange(-reach, reach + 1) * bell / sigma**2
    return [separable(image, across, down, cv2.BORDER_REPLICATE) for across, down in ((slope, bell), (bell, slope))]


def _hull_centre(picture: Picture) -> Array | None:
    """Harris corners after colour boosting, which makes rare changes of colour count as much as common ones."""
    moments = sum((flat := each.reshape(-1, 3)).T @ flat for each in _derivatives(picture.rgb(), 1))
    values, vectors = np.linalg.eigh(np.asarray(moments, np.float64) / picture.area)
    boosted = cv2.transform(picture.rgb(), vectors / np.sqrt(values.clip(min=1e-6 * values[-1] + 1e-12)) @ vectors.T)
    across, down = _derivatives(boosted, 1.5)
    first, second, mixed = (
        blurred(cv2.transform(each, np.ones((1, 3))), 5, border=cv2.BORDER_REPLICATE)
        for each in (across**2, down**2, across * down)
    )
    response = first * second - mixed**2 - 0.04 * (first + second) ** 2
    peaks = np.flatnonzero((response >= cv2.dilate(response, np.ones((5, 5), np.uint8))) & (response > 0))
    rows, columns = np.divmod(peaks[np.argsort(-response.ravel()[peaks], kind="stable")[:30]], picture.shape[1])
    points = np.column_stack([columns, rows])[~frame(picture.shape, 20, 20)[rows, columns]]
    if len(points) < 6:
        return None
    points = points[np.argsort(distances(points).mean(axis=1), kind="stable")[:-2]]
    hull = cv2.convexHull(points.astype(np.int32))
    shape = cv2.moments(hull)
    # The first is the number of Delaunay triangles.
    if 2 * len(points) - len(hull) - 2 < 4 or not shape["m00"]:
        return None
    return np.array([shape["m10"], shape["m01"]]) / shape["m00"] / picture.shape[::-1]
