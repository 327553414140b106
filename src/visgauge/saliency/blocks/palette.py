"""An image reduced to its common colours. Cheng et al., CVPR 2011."""

from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.colours import lab
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import joint_bins, stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import means

_BINS = 12


class Palette(NamedTuple):
    """Each pixel's entry; each entry's pixel count and mean RGB in 0..1; and the entries' distances in Lab."""

    entries: Array
    pixels: Array
    colours: Array
    gaps: Array

    def painted(self, values: Array) -> Array:
        return values.astype(np.float32).take(self.entries)

    def smoothed(self, values: Array, share: float, weights: Array) -> Array:
        """Average each colour's value over the nearest `share` of the colours, the nearer counting more."""
        if len(values) < 2:
            return values
        nearest = self.gaps.argsort(axis=1, kind="stable")[:, : max(2, round(share * len(values)))]
        gaps = np.take_along_axis(self.gaps, nearest, axis=1)
        total = gaps.sum(axis=1, keepdims=True)
        sums = (values[nearest] * (total - gaps) * weights[nearest]).sum(axis=1)
        return stretched(sums / (total[:, 0] * weights[nearest].sum(axis=1)))


def palette(picture: Picture) -> Palette:
    """12 bins a channel. The rarest, up to 5% of the pixels, join the nearest of the 10 to 256 that are kept."""
    levels = cv2.LUT(picture.pixels, ((_BINS - 1e-4) * np.arange(256) / 255).astype(np.uint16))
    codes = joint_bins(levels, (_BINS,) * 3)
    counts = np.bincount(codes.ravel(), minlength=_BINS**3)
    present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    dropped = np.count_nonzero(counts[present][::-1].cumsum() < round(0.05 * picture.area))
    places = np.transpose(np.unravel_index(present, (_BINS,) * 3))
    kept = places[: np.clip(len(present) - dropped, 10, 256)]
    table = np.zeros(len(counts), np.int32)
    table[present] = ((kept**2).sum(axis=1) - 2.0 * places @ kept.T.astype(float)).argmin(axis=1)
    entries = table.take(codes)
    pixels = np.bincount(table, counts)
    colours = means(entries, picture.pixels, pixels) / 255
    return Palette(entries, pixels, colours, distances(lab(colours)))
