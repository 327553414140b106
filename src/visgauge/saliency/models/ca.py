"""CA: patches whose most similar patches, at several scales, are still unlike them or far away."""

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import patches, resized, scaled_shape
from visgauge.saliency.blocks.maps import as_bytes, stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture

_SCALES = ((1, 7), (0.8, 5), (0.5, 3), (0.3, 3))
_NEIGHBOURS = 64
_QUERIES_AT_ONCE = 320


def saliency(picture: Picture) -> Array:
    shape = scaled_shape(picture.shape, 250 / max(picture.shape))
    lab = stretched_channels(colours.lab(resized(picture.rgb(), shape).clip(0, 1)))
    values = np.mean([resized(_distinctness(lab, scale, side), shape) for scale, side in _SCALES], axis=0)
    to_focus = cv2.distanceTransform(as_bytes(values < 0.8 * values.max()), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return stretched(resized(values * (1 - stretched(to_focus)), picture.shape))


def _patches(lab: Array, scale: float, side: int, stride: int) -> tuple[Array, Array]:
    """As rows of values and then a 1 and the squared length; and their x and y, as rows, over the longer side."""
    image = resized(lab, scaled_shape(lab.shape, scale)) - lab.mean(axis=(0, 1))
    if min(image.shape[:2]) < side:
        return np.empty((0, 3 * side**2 + 2), np.float32), np.empty((2, 0), np.float32)
    grid = patches(image, side)[::stride, ::stride]
    rows = grid.reshape(-1, 3 * side**2)
    centres = (stride * np.indices(grid.shape[:2]).reshape(2, -1) + side / 2) / max(image.shape[:2])
    return np.column_stack([rows, np.ones(len(rows), np.float32), np.vecdot(rows, rows)]), centres.astype(np.float32)


def _distinctness(lab: Array, scale: float, side: int) -> Array:
    queries, own_places = _patches(lab, scale, side, 1)
    parts = [_patches(lab, each, side, side // 2) for each in (scale, scale / 2, scale / 4) if each >= 0.2]
    candidates = np.vstack([rows for rows, _ in parts])
    other_places = np.hstack([centres for _, centres in parts])
    # (q, 1, |q|^2) times (-2c, |c|^2, 1) is the squared distance.
    right = np.vstack([-2 * candidates[:, :-2].T, candidates[:, -1], candidates[:, -2]])
    means = np.empty(len(queries), np.float32)
    nearest = np.arange(min(_NEIGHBOURS, len(candidates)))
    block = np.empty((_QUERIES_AT_ONCE, len(candidates)), np.float32)
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        part = queries[start : start + _QUERIES_AT_ONCE]
        mean_nearest(np.matmul(part, right, out=block[: len(part)]), own_places, other_places, start, nearest, means)
    height, width = scaled_shape(lab.shape, scale)
    return np.pad(1 - np.exp(-49 / side**2 * means).reshape(height - side + 1, width - side + 1), side // 2)


@kernel(
    (writes("float32", 2), reads("float32", 2), reads("float32", 2), "int64", writes("int64"), writes("float32")),
    reorder=True,
)
def mean_nearest(
    squares: Array, own_places: Array, other_places: Array, start: int, nearest: Array, means: Array
) -> None:
    """The mean of each query's smallest distances / (1 + 3 x the distance in position).

    `nearest` holds the last query's best candidates. They are good for the next too, so few others need a look.
    """
    count, ys, xs = len(nearest), other_places[0], other_places[1]
    found, values = np.empty(len(xs) + 1, np.int64), np.empty(len(xs), np.float32)
    for row in range(len(squares)):
        gaps, y, x = squares[row], own_places[0, start + row], own_places[1, start + row]
        for other in range(len(gaps)):
            damping = np.float32(1) + np.float32(3) * np.sqrt((xs[other] - x) ** 2 + (ys[other] - y) ** 2)
            gaps[other] = max(gaps[other], np.float32(0)) / (damping * damping)
        limit, size = np.float32(0), 0
        for other in nearest:
            limit = max(limit, gaps[other])
        for first in range(0, len(gaps), 32):
            part, within = gaps[first : first + 32], np.int32(0)
            for offset in range(len(part)):
                within = np.int32(within + np.int32(part[offset] <= limit))
            for offset in range(len(part) if within else 0):
                found[np.uint64(size)] = first + offset
                size += part[offset] <= limit
        for index in range(size):
            values[index] = gaps[np.uint64(found[index])]
        _select(values, found, size, count)
        total = np.float32(0)
        for index in range(count):
            nearest[index], total = found[index], total + np.sqrt(values[index])
        means[start + row] = total / count


@helper
def _select(values: Array, tags: Array, size: int, count: int) -> None:
    """Move the `count` smallest to the front, by partitions that have no branch to mispredict."""
    low, high = 0, size
    while low < count < high:
        pivot, split = values[(low + high) // 2], low
        for is_strict in (True, False):
            for index in range(np.uint64(split), np.uint64(high)):
                value, tag, place = values[index], tags[index], np.uint64(split)
                values[index], tags[index] = values[place], tags[place]
                values[place], tags[place] = value, tag
                split += (value < pivot) | ((value == pivot) & (not is_strict))
            if split > low:
                break
        if not is_strict and split >= count:
            return
        low, high = (split, high) if split <= count else (low, split)
