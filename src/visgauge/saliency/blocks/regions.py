"""Statistics of labelled regions, and which of them touch."""

import numpy as np

from visgauge.arrays import Array
from visgauge.compiling import kernel, reads, writes


def means(labels: Array, values: Array, areas: Array) -> Array:
    """Each region's mean of values that have a number, or a vector, for each pixel."""
    columns = np.ascontiguousarray(values if values.dtype == np.uint8 else values.astype(np.float32, copy=False))
    sums = np.zeros((len(areas), values.size // labels.size))
    _add(labels.ravel(), columns.reshape(labels.size, -1), sums)
    return (sums / areas[:, None]).reshape(len(areas), *values.shape[labels.ndim :])


def neighbouring_pixels(image: Array, *, diagonal: bool) -> tuple[Array, Array]:
    """The values on either side of every edge between pixels."""
    pairs = [(image[:, :-1], image[:, 1:]), (image[:-1], image[1:])]
    pairs += [(image[:-1, :-1], image[1:, 1:]), (image[:-1, 1:], image[1:, :-1])] * diagonal
    firsts, seconds = (np.concatenate(side, axis=None) for side in zip(*pairs, strict=True))
    return firsts, seconds


@kernel(*((reads("int32"), reads(kind, 2), writes("float64", 2)) for kind in ("uint8", "float32")))
def _add(labels: Array, values: Array, sums: Array) -> None:
    for pixel in range(len(labels)):
        total, own = sums[np.uint32(labels[pixel])], values[pixel]
        for column in range(len(own)):
            total[column] += own[column]
