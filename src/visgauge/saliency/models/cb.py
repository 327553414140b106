"""CB: each region's contrast with its neighbours, over eight segmentations."""

import cv2
import numpy as np

from visgauge._numerics.grouping import joined
from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import resized, scaled_shape
from visgauge.saliency.blocks.maps import joint_bins, quantised, squared_lengths, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, chi_squared, compacted
from visgauge.saliency.blocks.segments import PixelGraph

# Of L, a, b and hue.
_BINS = (8, 16, 16, 4)
_LOWEST = np.array([0, -128, -128, 0])
_HIGHEST = np.array([100, 128, 128, 360])


def saliency(picture: Picture) -> Array:
    shape = scaled_shape(picture.shape, 400 / max(picture.shape))
    work = picture
    if shape != picture.shape:
        work = Picture(np.rint(resized(picture.pixels, shape)).clip(0, 255).astype(np.uint8))
    channels = np.dstack([work.lab(), cv2.cvtColor(work.rgb(), cv2.COLOR_RGB2HSV)[:, :, 0]])
    bins = compacted(joint_bins(quantised(channels, _LOWEST, _HIGHEST, np.array(_BINS)), _BINS))
    sums, totals = np.zeros((2, *shape), np.float32)
    for sigma in np.arange(3, 11) / 10:
        regions = Regions(PixelGraph(work.pixels, sigma).segments(350, 1200))
        is_alike = regions.adjacency() & (chi_squared(regions.histograms(bins, bins.max() + 1)) < 0.2)
        firsts, seconds = np.nonzero(is_alike)
        regions = Regions(joined(firsts, seconds, regions.count)[regions.labels])
        own_colours = (regions.means(work.pixels) / 255).astype(np.float32).take(regions.labels, axis=0)
        weights = 1 / (0.1 + np.sqrt(squared_lengths(work.rgb() - own_colours)))
        sums += weights * regions.painted(_contrasts(regions, bins))
        totals += weights
    return resized(stretched(sums / totals), picture.shape)


def _contrasts(regions: Regions, bins: Array) -> Array:
    gaps = chi_squared(regions.histograms(bins, bins.max() + 1))
    sizes = np.where(regions.adjacency(), regions.areas, 0)
    contrasts = (-np.log((1 - gaps).clip(min=1e-6)) * sizes).sum(axis=1) / sizes.sum(axis=1).clip(min=1)
    offsets = sum(
        spread @ (np.arange(spread.shape[1]) / spread.shape[1] - 0.5) ** 2 for spread in map(regions.along, (0, 1))
    )
    return contrasts * np.exp(-9 * offsets) / (1 + (regions.areas / (0.52 * regions.labels.size)) ** 11)
