"""A mask's connected components from its runs of object pixels, for work that needs no image of labels."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads
from visgauge.arrays import Array


def component_boxes(mask: Array) -> tuple[Array, Array]:
    """Each 4-connected component's (left, top, width, height, area) and centre, in the order of their first pixels."""
    height, width = mask.shape
    # With a margin, no run goes on in the next row.
    padded = np.zeros((height, width + 1), bool)
    padded[:, :-1] = mask
    pixels = padded.ravel()
    changes = np.flatnonzero(pixels[1:] != pixels[:-1]) + 1
    starts, stops = (np.append(0, changes) if pixels[0] else changes).reshape(-1, 2).T.copy()
    left, top, right, bottom, area, x_sum, y_sum = _totals(starts, stops, width + 1).T
    boxes = np.column_stack([left, top, right - left, bottom - top, area])
    return boxes, np.column_stack([x_sum / area, y_sum / area])


@helper
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel((reads("int64"), reads("int64"), "int64"))
def _totals(starts: Array, stops: Array, pitch: int) -> Array:
    """For each component: its left, top, right and bottom, its area, and the sums of its pixels' x and y."""
    parents = np.arange(len(starts))
    above = 0
    for run in range(len(starts)):
        while stops[above] <= starts[run] - pitch:
            above += 1
        touching = above
        while starts[touching] < stops[run] - pitch:
            one, two = _root(parents, run), _root(parents, touching)
            parents[max(one, two)] = min(one, two)
            touching += 1

    totals = np.zeros((len(starts), 7), np.int64)
    numbers = np.empty(len(starts), np.int64)
    count = 0
    for run in range(len(starts)):
        y, x = starts[run] // pitch, starts[run] % pitch
        length = stops[run] - starts[run]
        root = _root(parents, run)
        if root == run:
            numbers[run] = count
            totals[count, 0] = x
            totals[count, 1] = y
            count += 1
        own = totals[numbers[root]]
        own[0] = min(own[0], x)
        own[2] = max(own[2], x + length)
        own[3] = y + 1
        own[4] += length
        own[5] += length * (2 * x + length - 1) // 2
        own[6] += length * y
    return totals[:count]
