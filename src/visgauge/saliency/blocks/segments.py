"""Felzenszwalb and Huttenlocher's segmentation. Labels are int32 and run from 0."""

import math
from typing import Any

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array


class PixelGraph:
    """The edges between 8-neighbours of a blurred image, by rising colour distance. Any number of cuts share them."""

    def __init__(self, colours: Array, sigma: float) -> None:
        side = 2 * math.ceil(4 * sigma) + 1
        smooth = cv2.GaussianBlur(colours.astype(np.float32), (side, side), sigma, borderType=cv2.BORDER_REPLICATE)
        self._shape = colours.shape[:2]
        self._edges = np.empty(4 * smooth.size // 3, np.uint64)
        self._edges = self._edges[: _list_edges(smooth, self._edges)]
        self._edges.sort()

    def segments(self, scale: float, smallest: int) -> Array:
        """Merge across an edge no heavier than either side's heaviest plus scale / its size; then absorb small regions.

        Felzenszwalb and Huttenlocher, IJCV 2004.
        """
        labels = np.empty(self._shape, np.int32)
        _merge(self._edges, self._shape[1], scale, smallest, labels.ravel())
        return labels


@kernel((reads("float32", 3), writes("uint64")))
def _list_edges(colours: Array, edges: Array) -> int:
    """Pack each as its weight's bits, which sort as the weight does, then its first pixel, then its direction."""
    height, width = colours.shape[:2]
    values = colours.ravel()
    count = 0
    for direction, (down, across) in enumerate(((0, 1), (1, -1), (1, 0), (1, 1))):
        for row in range(height - down):
            first = row * width + max(-across, 0)
            length = width - abs(across)
            own = values[3 * first :]
            other = values[3 * (first + down * width + across) :]
            listed = edges[count:]
            for step in range(length):
                red = own[3 * step] - other[3 * step]
                green = own[3 * step + 1] - other[3 * step + 1]
                blue = own[3 * step + 2] - other[3 * step + 2]
                bits = np.float32(np.sqrt(red * red + green * green + blue * blue)).view(np.uint32)
                listed[step] = np.uint64(bits) << np.uint64(32) | np.uint64(4 * (first + step) + direction)
            count += length
    return count


@kernel((reads("uint64"), "int64", "float64", "int64", writes("int32")))
def _merge(edges: Array, width: int, scale: float, smallest: int, labels: Array) -> None:
    parents = np.arange(len(labels), dtype=np.uint32)
    sizes = np.ones(len(labels), np.uint32)
    limits = np.full(len(labels), scale, np.float32)
    refused = np.empty((len(edges), 2), np.uint32)
    count = 0
    steps = np.array([1, width - 1, width, width + 1], np.uint32)
    for edge in edges:
        pixel = np.uint32(edge) >> np.uint32(2)
        weight = np.uint32(edge >> np.uint64(32)).view(np.float32)
        one = _root(parents, pixel)
        two = _root(parents, pixel + steps[edge & np.uint64(3)])
        if one == two:
            continue
        if weight <= min(limits[one], limits[two]):
            joined = _join(parents, sizes, one, two)
            limits[joined] = weight + np.float32(scale) / np.float32(sizes[joined])
        elif min(sizes[one], sizes[two]) < smallest:
            refused[count, 0] = one
            refused[count, 1] = two
            count += 1
    for index in range(count):
        one = _root(parents, refused[index, 0])
        two = _root(parents, refused[index, 1])
        if one != two and min(sizes[one], sizes[two]) < smallest:
            _join(parents, sizes, one, two)
    _number(parents, labels)


@helper
def _root(parents: Array, start: Any) -> int:
    node = parents[np.uint32(start)]
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    parents[np.uint32(start)] = node
    return node


@helper
def _join(parents: Array, sizes: Array, one: int, two: int) -> int:
    large = one if sizes[one] >= sizes[two] else two
    small = two if large == one else one
    parents[small] = large
    sizes[large] += sizes[small]
    return large


@helper
def _number(parents: Array, labels: Array) -> None:
    """In the order of each region's first pixel."""
    numbers = np.full(len(labels), -1, np.int32)
    count = 0
    for pixel in range(len(labels)):
        root = _root(parents, pixel)
        if numbers[root] < 0:
            numbers[root] = count
            count += 1
        labels[pixel] = numbers[root]
