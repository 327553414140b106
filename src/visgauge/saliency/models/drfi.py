"""DRFI: a regression forest scores the regions of 15 segmentations by their contrast, backgroundness and shape."""

import math
from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours, trees
from visgauge.saliency.blocks.filters import blurred, patches
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import frame, joint_bins, quantised, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, chi_squared, compacted

_SEGMENTATIONS = (
    *((0.8, 100, 150), (0.8, 400, 300), (0.9, 200, 200), (0.9, 100, 200), (0.8, 300, 150)),
    *((1, 200, 150), (0.9, 300, 300), (1, 100, 150), (1, 500, 300), (0.9, 200, 300)),
    *((0.8, 600, 200), (1, 600, 300), (0.8, 200, 150), (1, 500, 200), (0.8, 400, 150)),
)
_CHANNELS = 9 + 15


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    levels = list(described(picture))
    total = np.zeros(picture.shape, np.float32)
    scores = trees.predict(learned, np.vstack([features for _, features in levels]))
    ends = np.cumsum([regions.count for regions, _ in levels])
    for (regions, _), own in zip(levels, np.split(scores, ends[:-1]), strict=True):
        total += regions.painted(stretched(np.exp(1.25 * stretched(own))))
    return stretched(total)


def described(picture: Picture) -> Iterator[tuple[Regions, Array]]:
    """Each segmentation, with 93 features for each of its regions."""
    channels, bins = _pixel_features(picture)
    powers = np.dstack([channels, channels**2])
    width = max(round(15 * max(picture.shape) / 400), 1)
    band = Regions(compacted(~frame(picture.shape, width, width)))
    band_means = band.means(channels)[0, :_CHANNELS]
    band_histograms = [band.histograms(*each)[:1] for each in bins]
    for settings in _SEGMENTATIONS:
        regions = picture.segments(*settings)
        means, squares = np.hsplit(regions.means(powers), 2)
        weights = np.exp(-2.5 * distances(regions.centres / max(picture.shape)) ** 2).astype(np.float32)
        weights /= weights.sum(axis=1, keepdims=True)
        columns = [np.vecdot(np.abs(own[:, None] - own), weights) for own in means.T[:_CHANNELS].astype(np.float32)]
        columns += [*np.abs(means[:, :_CHANNELS] - band_means).T]
        for each, of_band in zip(bins, band_histograms, strict=True):
            gaps = chi_squared(np.vstack([regions.histograms(*each), of_band]))
            columns += [np.vecdot(gaps[:-1, :-1], weights), gaps[-1, :-1]]
        yield regions, np.column_stack([*columns, squares - means**2, *_shapes(regions)]).astype(np.float32)


def _pixel_features(picture: Picture) -> tuple[Array, list[tuple[Array, int]]]:
    """Nine colour channels, 15 texture responses and the LBP code; and five ways of binning the pixels."""
    rgb = blurred(picture.rgb(), 0.5, 5, cv2.BORDER_REPLICATE)
    hsv = cv2.transform(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), np.diag([1 / 360, 1, 1]))
    lab = cv2.transform(
        colours.lab(rgb, colours.linear), np.column_stack([np.diag([1 / 100, 1 / 220, 1 / 220]), (0, 0.5, 0.5)])
    )
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    responses = cv2.merge(
        [stretched(np.abs(cv2.filter2D(grey, -1, taps, borderType=cv2.BORDER_REFLECT))) for taps in _filters()]
    )
    windows = patches(np.pad(grey, 1, mode="edge"), 3).transpose(2, 3, 0, 1).reshape(9, *grey.shape)
    around = np.delete(windows, 4, axis=0)
    patterns = np.packbits(np.greater(around, grey), axis=0, bitorder="little")[0].astype(np.uint16)
    bins = [(joint_bins(quantised(space, 0, 1, 8), (8, 8, 8)), 512) for space in (rgb, hsv, lab)]
    bins += [(responses.argmax(axis=2).astype(np.uint16), 15), (patterns, 256)]
    return np.dstack([rgb, hsv, lab, responses, patterns / np.float32(255)]), bins


def _filters() -> Iterator[Array]:
    """Leung and Malik's edges and bars at six angles, a Gaussian and two Laplacians."""
    (y, x) = np.mgrid[-9:10, -9:10]
    sigma = math.sqrt(2)
    filters = []
    for angle in np.arange(6) * np.pi / 6:
        along = x * np.cos(angle) - y * np.sin(angle)
        across = x * np.sin(angle) + y * np.cos(angle)
        bell = gaussian(along, 3 * sigma) * gaussian(across, sigma)
        filters += [across * bell, (across**2 - sigma**2) * bell]
    radii = np.hypot(x, y)
    filters.append(gaussian(radii, sigma))
    filters += [(radii**2 - 2 * each**2) * gaussian(radii, each) for each in (sigma, 3 * sigma)]
    for taps in filters:
        yield (taps - taps.mean()) / np.abs(taps - taps.mean()).sum()


def _shapes(regions: Regions) -> list[Array]:
    spreads = [regions.along(axis).cumsum(axis=1) for axis in (0, 1)]
    left, right, top, bottom = ((spread < share).mean(axis=1) for spread in spreads for share in (0.1, 0.9))
    contacts = regions.contacts(diagonal=False)
    labels = regions.labels
    contacts = contacts + contacts.T
    outer = np.bincount(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]), minlength=regions.count)
    perimeters = (contacts.sum(axis=1) + outer) / sum(labels.shape)
    aspects = (right - left + 1e-3) / (bottom - top + 1e-3)
    areas = regions.areas / labels.size
    return [regions.positions, left, right, top, bottom, perimeters, aspects, areas, (contacts > 0) @ areas]
