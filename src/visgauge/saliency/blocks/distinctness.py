"""How far the patches of a photo are from their most similar ones. Goferman, Zelnik-Manor and Tal, CVPR 2010.

The mean distance to the 64 nearest of all candidates is close to that to the 4 nearest of every 16th. So each pixel
gets such an estimate, and the full search is kept for the few pixels where a small error would matter.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import patches, resized, scaled_shape
from visgauge.saliency.blocks.maps import as_bytes, distances_to, square, stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture

LONG_SIDE = 250
_NEIGHBOURS = 64
_SMALLEST_SCALE = 0.2
_POSITION_WEIGHT = 3
_DISTANCES_AT_ONCE = 2**18
_GOLDEN_RATIO = (1 + 5**0.5) / 2
# Foci are the pixels above this share of the highest value.
_FOCUS = 0.8
# An estimate is seldom further than this share of the highest value from the full search.
_ERROR = 0.03
# A focus this close to another, in pixels, hardly changes the distances to the foci.
_NEAR = 6
# Among other photos: one candidate in so many is kept, and every so many rows and columns are looked up.
_CORPUS_THINNING = 32
_CORPUS_STRIDE = 3


class _Scale(NamedTuple):
    factor: float
    side: int
    thinning: int  # the estimate keeps one candidate in so many


_SCALES = (_Scale(1, 7, 16), _Scale(0.8, 5, 16), _Scale(0.5, 3, 8), _Scale(0.3, 3, 4))


class _Patches(NamedTuple):
    """`values` has a row for each patch. `places` has a row of y and a row of x, over the longer side."""

    values: Array
    places: Array


class _Pyramid:
    """An image whose channels run from about 0 to 1, at any scale."""

    def __init__(self, image: Array) -> None:
        self.shape = image.shape[0], image.shape[1]
        # Values near zero lose less to rounding in the matrix products.
        self._resized = cache(partial(resized, image - np.float32(0.5)))

    def at(self, factor: float) -> Array:
        return self._resized(scaled_shape(self.shape, factor))

    def candidates(self, scale: _Scale, thinning: int) -> list[_Patches]:
        """One in `thinning` of the half-overlapping patches at a scale, and at its half and its quarter."""
        found = []
        stride = scale.side // 2
        for factor in (scale.factor, scale.factor / 2, scale.factor / 4):
            if factor >= _SMALLEST_SCALE and min(scaled_shape(self.shape, factor)) >= scale.side:
                image = self.at(factor)
                grid = patches(image, scale.side)[::stride, ::stride].shape[:2]
                rows, columns = np.unravel_index(_spread_out(grid[0] * grid[1], thinning), grid)
                found.append(_cut(image, scale.side, stride * rows, stride * columns))
        return found


def within(picture: Picture) -> Array:
    """Each pixel's distinctness in its own photo, from 0 to 1, at a long side of 250."""
    pyramid = _Pyramid(stretched_channels(_small_lab(picture)))
    gaps = [_on_grid(pyramid, scale, [pyramid], scale.thinning, 1, _POSITION_WEIGHT) for scale in _SCALES]
    is_deciding = _deciding_foci(_combined(gaps, pyramid.shape))
    for scale, own in zip(_SCALES, gaps, strict=True):
        image = pyramid.at(scale.factor)
        margin = scale.side // 2
        is_wanted = resized(is_deciding, image.shape[:2], "bilinear")[margin:-margin, margin:-margin] > 0
        rows, columns = np.nonzero(is_wanted)
        candidates = pyramid.candidates(scale, 1)
        own[rows, columns] = _search(image, scale.side, rows, columns, candidates, _NEIGHBOURS, _POSITION_WEIGHT)
    return _combined(gaps, pyramid.shape)


def among(picture: Picture, photos: Sequence[Array]) -> Array:
    """As `within`, but against the patches of other 8-bit photos of that size, wherever they lie, and more coarsely."""
    lab = _small_lab(picture)
    # All take this photo's ranges, so that their colours stay comparable. A grey photo has none in a and b.
    low = lab.min(axis=(0, 1))
    span = np.ptp(lab, axis=(0, 1)).clip(min=1)
    pyramid = _Pyramid((lab - low) / span)
    others = [_Pyramid((colours.lab(photo) - low) / span) for photo in photos]
    gaps = [_on_grid(pyramid, scale, others, _CORPUS_THINNING, _CORPUS_STRIDE, 0) for scale in _SCALES]
    return _combined(gaps, pyramid.shape)


def near_foci(values: Array) -> Array:
    """Weigh each pixel by its nearness to those that are most distinct."""
    return values * (1 - stretched(distances_to(values >= _FOCUS * values.max())))


def _small_lab(picture: Picture) -> Array:
    shape = scaled_shape(picture.shape, LONG_SIDE / max(picture.shape))
    return colours.lab(resized(picture.rgb(), shape).clip(0, 1))


def _spread_out(count: int, thinning: int) -> Array:
    """One index from each run of `thinning`. The golden ratio keeps them from lining up in columns."""
    runs = np.arange(max(count // thinning, 1))
    return (thinning * (runs + runs * _GOLDEN_RATIO % 1)).astype(int)


def _cut(image: Array, side: int, rows: Array, columns: Array) -> _Patches:
    places = (np.array([rows, columns]) + side / 2) / max(image.shape[:2])
    return _Patches(patches(image, side)[rows, columns].reshape(len(rows), -1), places.astype(np.float32))


def _on_grid(
    pyramid: _Pyramid, scale: _Scale, sources: Sequence[_Pyramid], thinning: int, stride: int, position_weight: float
) -> Array:
    """The estimated mean distance for every patch that lies inside the image."""
    image = pyramid.at(scale.factor)
    shape = patches(image, scale.side).shape[:2]
    rows, columns = np.indices(shape)[:, stride // 2 :: stride, stride // 2 :: stride]
    candidates = [part for source in sources for part in source.candidates(scale, thinning)]
    count = _NEIGHBOURS // thinning
    means = _search(image, scale.side, rows.ravel(), columns.ravel(), candidates, count, position_weight)
    return resized(means.reshape(rows.shape), shape, "bilinear")


def _search(
    image: Array,
    side: int,
    rows: Array,
    columns: Array,
    candidates: Sequence[_Patches],
    count: int,
    position_weight: float,
) -> Array:
    """For some patches, the mean of the `count` smallest distances / (1 + weight x the distance in position)."""
    values = np.vstack([part.values for part in candidates])
    places = np.hstack([part.places for part in candidates])
    lengths = np.vecdot(values, values)
    count = min(count, len(values))
    means = np.empty(len(rows), np.float32)
    step = max(_DISTANCES_AT_ONCE // len(values), _NEIGHBOURS)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        queries = _cut(image, side, rows[part], columns[part])
        squares = queries.values @ values.T
        own_lengths = np.vecdot(queries.values, queries.values)
        _to_damped_squares(squares, own_lengths, lengths, queries.places, places, position_weight)
        squares.partition(count - 1)
        means[part] = np.sqrt(squares[:, :count]).mean(axis=1)
    return means


def _combined(gaps: Sequence[Array], shape: tuple[int, int]) -> Array:
    maps = []
    for scale, own in zip(_SCALES, gaps, strict=True):
        values = 1 - np.exp(-((_SCALES[0].side / scale.side) ** 2) * own)
        maps.append(resized(np.pad(values, scale.side // 2), shape))
    return np.mean(maps, axis=0)


def _deciding_foci(estimates: Array) -> Array:
    """The pixels that may be the highest, or may be foci far from all the sure ones."""
    shares = estimates / max(estimates.max(), 1e-9)
    is_near_sure = cv2.dilate(as_bytes(shares > _FOCUS + _ERROR), square(2 * _NEAR + 1)) > 0
    return (shares > 1 - _ERROR) | ((shares > _FOCUS - _ERROR) & ~is_near_sure)


@kernel(
    (writes("float32", 2), reads("float32"), reads("float32"), reads("float32", 2), reads("float32", 2), "float32"),
    reorder=True,
)
def _to_damped_squares(
    products: Array, own_lengths: Array, lengths: Array, own_places: Array, places: Array, weight: float
) -> None:
    """Turn the dot products of patches, given their squared lengths, into the squares of their damped distances."""
    ys = places[0]
    xs = places[1]
    for query in range(len(products)):
        row = products[query]
        own_length = own_lengths[query]
        y = own_places[0, query]
        x = own_places[1, query]
        for other in range(len(row)):
            square = max(own_length + lengths[other] - np.float32(2) * row[other], np.float32(0))
            damping = np.float32(1) + weight * np.sqrt((xs[other] - x) ** 2 + (ys[other] - y) ** 2)
            row[other] = square / (damping * damping)
