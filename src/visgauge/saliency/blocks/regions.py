"""Statistics of labelled regions, and which of them touch. Labels are int32, and run from 0 with no gap."""

import cv2
import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.colours import Gamma, lab
from visgauge.saliency.blocks.maps import places, square


class Regions:
    """`centres` are (x, y) in pixels, and `positions` the same over the width and height."""

    def __init__(self, labels: Array) -> None:
        self.labels = labels
        self.count = int(labels.max()) + 1
        sums = np.zeros((self.count, 3), np.int64)
        _add_places(labels, sums)
        self.areas = sums[:, 0]
        self.centres = sums[:, 1:] / sums[:, :1]
        self.positions = self.centres / labels.shape[::-1]

    def means(self, values: Array) -> Array:
        return means(self.labels, values, self.areas)

    def colours(self, pixels: Array, gamma: Gamma) -> Array:
        """The Lab of each region's mean RGB."""
        return lab(self.means(pixels) / 255, gamma).astype(np.float64)

    def histograms(self, bins: Array, count: int) -> Array:
        """Each region's shares of `count` bins, given each pixel's bin."""
        counts = np.zeros((self.count, count), np.float32)
        _tally(self.labels.ravel(), np.ascontiguousarray(bins, np.uint16).ravel(), counts)
        return counts / self.areas[:, None].astype(np.float32)

    def along(self, axis: int) -> Array:
        """Each region's shares of the columns (0), or of the rows (1)."""
        coordinates = places(self.labels.shape)[axis]
        return self.histograms(np.broadcast_to(coordinates, self.labels.shape), coordinates.size)

    def contacts(self, *, diagonal: bool) -> Array:
        """How often a pixel of region i lies above, or left of, one of another region j."""
        counts = np.zeros((self.count, self.count), np.int32)
        _count_contacts(self.labels, diagonal, counts)
        return counts

    def adjacency(self, *, diagonal: bool = True) -> Array:
        touches = self.contacts(diagonal=diagonal) > 0
        return touches | touches.T

    def sides(self, width: int = 1) -> Array:
        """Whether each region reaches the top, bottom, left and right band."""
        bands = self.labels[:width], self.labels[-width:], self.labels[:, :width], self.labels[:, -width:]
        return np.array([np.bincount(band.ravel(), minlength=self.count) > 0 for band in bands])

    def at_border(self, width: int = 1) -> Array:
        return self.sides(width).max(axis=0)

    def painted(self, values: Array) -> Array:
        return values.astype(np.float32).take(self.labels)


def means(labels: Array, values: Array, areas: Array) -> Array:
    """Each region's mean of values that have a number, or a vector, for each pixel."""
    columns = np.ascontiguousarray(values if values.dtype == np.uint8 else values.astype(np.float32, copy=False))
    sums = np.zeros((len(areas), values.size // labels.size))
    _add(labels.ravel(), columns.reshape(labels.size, -1), sums)
    return (sums / areas[:, None]).reshape(len(areas), *values.shape[labels.ndim :])


def compacted(labels: Array) -> Array:
    """Close the gaps in the numbering."""
    return ((np.bincount(labels.ravel()) > 0).cumsum(dtype=np.int32) - np.int32(1)).take(labels)


def chi_squared(histograms: Array) -> Array:
    """sum (a - b)^2 / (a + b) / 2 between all rows, which each add up to 1. From 0 to 1."""
    shared = np.zeros((len(histograms),) * 2, np.float32)
    _add_harmonic(np.ascontiguousarray(histograms.T[histograms.any(axis=0)], np.float32), shared)
    return (1 - 2 * shared).clip(min=0)


def neighbouring_pixels(image: Array, *, diagonal: bool) -> tuple[Array, Array]:
    """The values on either side of every edge between pixels."""
    pairs = [(image[:, :-1], image[:, 1:]), (image[:-1], image[1:])]
    if diagonal:
        pairs += [(image[:-1, :-1], image[1:, 1:]), (image[:-1, 1:], image[1:, :-1])]
    firsts, seconds = (np.concatenate(side, axis=None) for side in zip(*pairs, strict=True))
    return firsts, seconds


def touching(labels: Array) -> tuple[Array, Array]:
    """Every two regions that share a side of a pixel, both ways round and in order. For too many to hold a matrix."""
    firsts, seconds = neighbouring_pixels(labels, diagonal=False)
    differs = firsts != seconds
    firsts = firsts[differs].astype(np.int64)
    seconds = seconds[differs].astype(np.int64)
    codes = np.sort(np.concatenate([firsts << 32 | seconds, seconds << 32 | firsts]))
    return np.divmod(codes[np.diff(codes, prepend=-1) > 0], 2**32)


def label_range(labels: Array, side: int) -> tuple[Array, Array]:
    """The lowest and the highest label in the square around each pixel. They are equal where it holds one region."""
    values = labels.astype(np.float32)
    return cv2.erode(values, square(side)), cv2.dilate(values, square(side))


@kernel(*((reads("int32"), reads(kind, 2), writes("float64", 2)) for kind in ("uint8", "float32")))
def _add(labels: Array, values: Array, sums: Array) -> None:
    if values.shape[1] == 3:
        # Colours are the usual case, and a loop of unknown length would cost more than their sums.
        for pixel in range(len(labels)):
            for channel in range(3):
                sums[np.uint32(labels[pixel]), channel] += values[pixel, channel]
        return
    for pixel in range(len(labels)):
        total = sums[np.uint32(labels[pixel])]
        own = values[pixel]
        for column in range(len(own)):
            total[column] += own[column]


@kernel((reads("int32", 2), writes("int64", 2)))
def _add_places(labels: Array, sums: Array) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = np.uint32(labels[row, column])
            sums[label, 0] += 1
            sums[label, 1] += column
            sums[label, 2] += row


@kernel((reads("int32"), reads("uint16"), writes("float32", 2)))
def _tally(labels: Array, bins: Array, counts: Array) -> None:
    for pixel in range(len(labels)):
        counts[np.uint32(labels[pixel]), bins[pixel]] += np.float32(1)


@kernel((reads("int32", 2), "boolean", writes("int32", 2)))
def _count_contacts(labels: Array, diagonal: bool, counts: Array) -> None:
    height, width = labels.shape
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        if down and across and not diagonal:
            continue
        for row in range(height - down):
            own = labels[row, max(-across, 0) :]
            other = labels[row + down, max(across, 0) :]
            for column in range(width - abs(across)):
                if own[column] != other[column]:
                    counts[own[column], other[column]] += 1


@kernel((reads("float32", 2), writes("float32", 2)))
def _add_harmonic(by_bin: Array, shared: Array) -> None:
    """Add a b / (a + b), which most bins of a region, being empty, can skip."""
    for index in range(len(by_bin)):
        shares = by_bin[index]
        for first in range(len(shares)):
            own = shares[first]
            row = shared[first]
            if own:
                for second in range(len(shares)):
                    row[second] += own * shares[second] / (own + shares[second])
