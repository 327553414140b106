"""HDCT: boosted trees find sure regions; a linear mix of many colour channels, and a second model, settle the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import lsq_linear

from visgauge.arrays import Array
from visgauge.saliency.blocks import trees
from visgauge.saliency.blocks.filters import patches
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import quantised, stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, chi_squared

_SEEDS = 25
_GRID = 30


class Description(NamedTuple):
    regions: Regions
    colours: Array  # RGB, Lab and HSV
    slopes: Array
    features: Array


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    found = described(picture)
    is_front, is_back = seeds(trees.predict(learned, found.features, "first_"))
    if not (is_front.any() and is_back.any()):
        return np.zeros(picture.shape)
    channels = np.hstack([found.colours[:, :8], found.slopes]).clip(min=0)
    powers = np.hstack([channels**power for power in (0.5, 1, 1.5, 2)])
    is_seed = is_front | is_back
    roots = np.sqrt(found.regions.areas[is_seed] / found.regions.areas.mean())
    mix = lsq_linear(powers[is_seed] * roots[:, None], is_front[is_seed] * roots, (-100, 100), tol=1e-2).x
    nearby = trees.predict(learned, seed_distances(found, is_front, is_back), "second_")
    return found.regions.painted(stretched(np.exp((powers @ mix).clip(0, 1) / 2) + np.exp(nearby.clip(0, 1) / 2)))


def seeds(scores: Array) -> tuple[Array, Array]:
    ordered = np.sort(scores)
    high = min(0.75, ordered[-min(_SEEDS, len(scores))])
    return scores >= high, scores < min(high, max(0.25, ordered[min(70, len(scores) - 1)]))


def seed_distances(found: Description, is_front: Array, is_back: Array) -> Array:
    """In position and in eight channels, to the 25 nearest seeds of each kind. If there are fewer, they repeat."""
    apart = distances(found.regions.positions)
    parts = []
    for members in map(np.flatnonzero, (is_front, is_back)):
        nearest = members[apart[:, members].argsort(axis=1, kind="stable").take(np.arange(_SEEDS), axis=1, mode="wrap")]
        gaps = np.abs(found.colours[nearest, :8] - found.colours[:, None, :8])
        parts += [np.take_along_axis(apart, nearest, axis=1), gaps.reshape(len(gaps), -1)]
    return np.hstack(parts).astype(np.float32)


def described(picture: Picture) -> Description:
    regions = picture.superpixels(500, 10)
    rgb = picture.rgb()
    lab = stretched_channels(picture.lab())
    hsv = stretched_channels(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    means = np.hstack([regions.means(space) for space in (rgb, lab, hsv)])
    apart = distances(regions.positions).astype(np.float32)
    columns = [regions.positions, regions.areas / picture.area, means]
    for space, counts in ((rgb, (16, 16, 16)), (lab, (8, 16, 16)), (hsv, (8,)), (hsv[:, :, 1:], (8,))):
        parts = [
            regions.histograms(quantised(space[:, :, index], 0, 1, count), count) for index, count in enumerate(counts)
        ]
        columns.append(chi_squared(np.hstack(parts) / len(parts)).mean(axis=1))
    nearness = np.exp(-apart / 0.16)
    for own in means.T.astype(np.float32):
        gaps = np.abs(own[:, None] - own)
        columns += [gaps.mean(axis=1), (gaps * nearness).mean(axis=1), (apart * np.exp(-gaps / 0.16)).mean(axis=1)]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    across, down = (np.abs(cv2.Sobel(rgb, -1, *axis, ksize=1, scale=0.5)) for axis in ((1, 0), (0, 1)))
    features = np.column_stack([*columns, _gradient_histograms(grey, regions), regions.means(_blurriness(grey))])
    return Description(regions, means, regions.means(across + down), features.astype(np.float32))


def _gradient_histograms(grey: Array, regions: Regions) -> Array:
    """31 values for the 17 x 17 patch at each centre: 18 directions, 9 orientations and the energy of each quarter."""
    across, down = (cv2.Sobel(np.pad(grey, 8, mode="edge"), -1, *axis, ksize=1) for axis in ((1, 0), (0, 1)))
    columns, rows = np.rint(regions.centres).astype(int).T
    across = patches(across, 17)[rows, columns]
    down = patches(down, 17)[rows, columns]
    lengths = np.sqrt(across**2 + down**2)
    bins = np.rint(np.arctan2(down, across) * 9 / np.pi).astype(int) % 18
    slots = bins + 18 * np.arange(len(bins))[:, None, None]
    directions = np.bincount(slots.ravel(), lengths.ravel(), 18 * len(bins)).reshape(-1, 18)
    orientations = directions[:, :9] + directions[:, 9:]
    quarters = lengths[:, :16, :16].reshape(-1, 2, 8, 2, 8).sum(axis=(2, 4)).reshape(-1, 4)
    return np.hstack([directions, orientations, quarters]) / (np.linalg.norm(orientations, axis=1, keepdims=True) + 0.1)


def _blurriness(grey: Array) -> Array:
    """The share of the three largest singular values in each cell of a grid, in standard scores."""
    height, width = (side // _GRID for side in grey.shape)
    cells = cv2.resize(grey, (width * _GRID, height * _GRID)).reshape(_GRID, height, _GRID, width).swapaxes(1, 2)
    values = np.linalg.svd(cells, compute_uv=False) + 1e-6
    shares = values[:, :, :3].sum(axis=2) / values.sum(axis=2)
    scores = (shares - shares.mean()) / (shares.std() + 1e-6)
    return cv2.resize(scores, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
