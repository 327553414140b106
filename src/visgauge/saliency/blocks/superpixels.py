"""SLIC, as its authors' program runs it. Achanta et al., IEEE TPAMI 2012."""

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array


def clusters(planes: Array, step: int, compactness: float, rounds: int) -> Array:
    """k-means on three colour planes and position, from a grid of seeds. A cluster may be in pieces, or be empty."""
    counts = [max(int(side / step + 0.5), 1) for side in planes.shape[1:]]
    counts = [max(count - (count * step > side), 1) for count, side in zip(counts, planes.shape[1:], strict=True)]
    rows, columns = (
        (np.arange(count) * side // count + step // 2).clip(max=side - 1)
        for count, side in zip(counts, planes.shape[1:], strict=True)
    )
    y, x = (each.ravel() for each in np.meshgrid(rows, columns, indexing="ij"))
    labels = np.zeros(planes.shape[1:], np.int32)
    _cluster(
        planes,
        np.column_stack([planes[:, y, x].T, x, y]).astype(np.float32, order="C"),
        step,
        (compactness / step) ** 2,
        rounds,
        labels,
    )
    return labels


def connected(labels: Array, smallest: int) -> Array:
    """Number each 4-connected piece. One of at most `smallest` pixels joins a piece before it."""
    result = np.full((labels.shape[0] + 2, labels.shape[1] + 2), -1, np.int32)
    _connect(np.pad(labels, 1, constant_values=-1).ravel(), result.shape[1], smallest, result.ravel())
    return result[1:-1, 1:-1].copy()


@kernel((reads("float32", 3), writes("float32", 2), "int64", "float32", "int64", writes("int32", 2)), reorder=True)
def _cluster(planes: Array, seeds: Array, step: int, weight: float, rounds: int, labels: Array) -> None:
    _, height, width = planes.shape
    costs, places = np.empty((height, width), np.float32), np.arange(width).astype(np.float32)
    for turn in range(rounds):
        costs[:] = 1e30
        for is_assigning in (True, False):
            for seed in range(len(seeds) if is_assigning or turn + 1 < rounds else 0):
                light, red, yellow, x, y = seeds[seed]
                left, right = np.uint64(max(x - step, 0)), np.uint64(min(x + step, width))
                count = lights = reds = yellows = xs = ys = np.float32(0)
                for row in range(np.uint64(max(y - step, 0)), np.uint64(min(y + step, height))):
                    down = np.float32(row) - y
                    if is_assigning:
                        for column in range(left, right):
                            one, two = planes[0, row, column] - light, planes[1, row, column] - red
                            three, across = planes[2, row, column] - yellow, places[column] - x
                            cost = one * one + two * two + three * three + weight * (across * across + down * down)
                            labels[row, column] = np.int32(seed) if cost < costs[row, column] else labels[row, column]
                            costs[row, column] = min(cost, costs[row, column])
                        continue
                    # Summing over each seed's window does four times the work, but in vector registers.
                    for column in range(left, right):
                        share = np.float32(labels[row, column] == np.int32(seed))
                        count, xs, ys = count + share, xs + share * places[column], ys + share * down
                        lights, reds = lights + share * planes[0, row, column], reds + share * planes[1, row, column]
                        yellows += share * planes[2, row, column]
                if count:
                    seeds[seed, 0], seeds[seed, 1], seeds[seed, 2] = lights / count, reds / count, yellows / count
                    seeds[seed, 3], seeds[seed, 4] = xs / count, y + ys / count


@kernel((reads("int32"), "int64", "int64", writes("int32")))
def _connect(labels: Array, width: int, smallest: int, result: Array) -> None:
    piece, count, steps = np.empty(len(labels), np.uint32), 0, (-1, -width, 1, width)
    for start in range(len(labels)):
        if labels[start] < 0 or result[start] >= 0:
            continue
        neighbour = -1
        for step in steps:
            neighbour = result[start + step] if result[start + step] >= 0 else neighbour
        piece[0], result[start], size, done = start, count, 1, 0
        while done < size:
            for step in steps:
                pixel = np.uint32(piece[np.uint32(done)] + step)
                if result[pixel] < 0 and labels[pixel] == labels[start]:
                    piece[np.uint32(size)], result[pixel] = pixel, count
                    size += 1
            done += 1
        if size > smallest or neighbour < 0:
            count += 1
        else:
            for index in range(size):
                result[piece[index]] = neighbour
