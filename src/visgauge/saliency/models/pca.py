"""PCA: patches that are far from the usual along its principal axes, in regions of distinct colour."""

import math

import cv2
import numpy as np
from skimage.morphology import reconstruction

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours, superpixels
from visgauge.saliency.blocks.filters import blurred, patch_responses, patches, resized
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import centre_of_mass, frame, places
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions

_SIDE = 9


def saliency(picture: Picture) -> Array:
    level = picture.rgb()
    cues = np.zeros((*picture.shape, 2), np.float32)
    for weight in (3, 2, 1):
        cues += weight * resized(_cues(level), picture.shape).clip(min=0)
        level = cv2.pyrDown(level)
    pattern = cues[:, :, 0]
    filled = reconstruction(np.where(frame(pattern.shape, 1, 1), pattern, pattern.max()), pattern, "erosion")
    distinct = _topped(cues[:, :, 1] * filled)
    (x, y) = places(picture.shape)
    levels = np.arange(1, 11) / 10
    centres = [(picture.shape[1] / 2, picture.shape[0] / 2), *(centre_of_mass(distinct >= level) for level in levels)]
    prior = sum(
        weight * gaussian(x - across, 100) * gaussian(y - down, 100)
        for weight, (across, down) in zip([5, *levels], centres, strict=True)
    )
    return _topped(distinct * prior)


def _topped(values: Array) -> Array:
    """Over the mean of the largest hundredth, and capped at 1."""
    count = math.ceil(values.size / 100)
    return (values / max(np.partition(values.ravel(), -count)[-count:].mean(), 1e-6)).clip(max=1)


def _cues(image: Array) -> Array:
    """The distinctness of pattern, and of colour."""
    planes = np.ascontiguousarray(colours.lab(image).transpose(2, 0, 1))
    planes[1:] = [blurred(plane, 4, 9, cv2.BORDER_REPLICATE) for plane in planes[1:]]
    regions = Regions(superpixels.connected(superpixels.clusters(planes, 16, 300**0.5, 10), 15))
    colour = distances(regions.means(planes.transpose(1, 2, 0))).mean(axis=1)
    return np.dstack([sum(_pattern(plane, regions) for plane in planes), regions.painted(colour)])


def _pattern(plane: Array, regions: Regions) -> Array:
    plane = plane - plane.mean()
    variances = regions.means(plane**2) - regions.means(plane) ** 2
    padded = np.pad(plane, _SIDE // 2, mode="edge")
    sample = patches(padded, _SIDE)[(variances >= np.quantile(variances, 0.75))[regions.labels]].reshape(-1, _SIDE**2)
    centring = np.eye(_SIDE**2) - 1 / _SIDE**2
    mean = sample.mean(axis=0)
    covariance = sample.T @ sample / len(sample) - np.outer(mean, mean)
    axes = centring @ np.linalg.eigh(centring @ covariance @ centring).eigenvectors
    ones = np.ones(_SIDE**2, np.float32)
    coordinates = patch_responses(padded, axes.T.reshape(-1, _SIDE, _SIDE))
    lengths = _topped(np.vstack([np.abs(part, out=part) @ ones for part in coordinates]))
    return np.where(frame(plane.shape, _SIDE // 2, _SIDE // 2), lengths.min(), lengths)
