"""SLIC, as its authors' program runs it. Achanta et al., IEEE TPAMI 2012."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array


def clusters(planes: Array, step: int, compactness: float, rounds: int) -> Array:
    """k-means on three colour planes and position, from a grid of seeds. A cluster may be in pieces, or be empty."""
    rows, columns = (_seed_places(side, step) for side in planes.shape[1:])
    y, x = (each.ravel() for each in np.meshgrid(rows, columns, indexing="ij"))
    labels = np.zeros(planes.shape[1:], np.int32)
    seeds = np.column_stack([planes[:, y, x].T, x, y]).astype(np.float32, order="C")
    _cluster(planes, seeds, step, (compactness / step) ** 2, rounds, labels)
    return labels


def _seed_places(side: int, step: int) -> Array:
    count = max(side // step, 1)
    return (np.arange(count) * side // count + step // 2).clip(max=side - 1)


def connected(labels: Array, smallest: int) -> Array:
    """Number each 4-connected piece. One of at most `smallest` pixels joins a piece before it."""
    result = np.full((labels.shape[0] + 2, labels.shape[1] + 2), -1, np.int32)
    _connect(np.pad(labels, 1, constant_values=-1).ravel(), result.shape[1], smallest, result.ravel())
    return result[1:-1, 1:-1].copy()


@kernel((reads("float32", 3), writes("float32", 2), "int64", "float32", "int64", writes("int32", 2)), reorder=True)
def _cluster(planes: Array, seeds: Array, step: int, weight: float, rounds: int, labels: Array) -> None:
    """A seed is (L, a, b, x, y)."""
    costs = np.empty(labels.shape, np.float32)
    places = np.arange(labels.shape[1]).astype(np.float32)
    for turn in range(rounds):
        if turn:
            for seed in range(len(seeds)):
                _centre(planes, places, seeds, seed, step, labels)
        costs[:] = 1e30
        for seed in range(len(seeds)):
            _claim(planes, places, seeds, seed, step, weight, costs, labels)


@helper
def _window(middle: float, step: int, side: int) -> tuple[np.uint64, np.uint64]:
    return np.uint64(max(middle - step, 0)), np.uint64(min(middle + step, side))


@helper
def _claim(
    planes: Array, places: Array, seeds: Array, seed: int, step: int, weight: float, costs: Array, labels: Array
) -> None:
    """Give a seed the pixels of its window that are closer to it than to any seed so far."""
    light, red, yellow, x, y = seeds[seed]
    top, bottom = _window(y, step, labels.shape[0])
    left, right = _window(x, step, labels.shape[1])
    for row in range(top, bottom):
        down = np.float32(row) - y
        for column in range(left, right):
            one = planes[0, row, column] - light
            two = planes[1, row, column] - red
            three = planes[2, row, column] - yellow
            across = places[column] - x
            cost = one * one + two * two + three * three + weight * (across * across + down * down)
            labels[row, column] = np.int32(seed) if cost < costs[row, column] else labels[row, column]
            costs[row, column] = min(cost, costs[row, column])


@helper
def _centre(planes: Array, places: Array, seeds: Array, seed: int, step: int, labels: Array) -> None:
    """Move a seed to the mean of its pixels."""
    y = seeds[seed, 4]
    top, bottom = _window(y, step, labels.shape[0])
    left, right = _window(seeds[seed, 3], step, labels.shape[1])
    count = np.float32(0)
    lights = np.float32(0)
    reds = np.float32(0)
    yellows = np.float32(0)
    xs = np.float32(0)
    ys = np.float32(0)
    for row in range(top, bottom):
        down = np.float32(row) - y
        # Summing over each seed's window does four times the work, but with no branch it runs in vector registers.
        for column in range(left, right):
            share = np.float32(1) if labels[row, column] == np.int32(seed) else np.float32(0)
            count += share
            lights += share * planes[0, row, column]
            reds += share * planes[1, row, column]
            yellows += share * planes[2, row, column]
            xs += share * places[column]
            ys += share * down
    if count:
        seeds[seed, 0] = lights / count
        seeds[seed, 1] = reds / count
        seeds[seed, 2] = yellows / count
        seeds[seed, 3] = xs / count
        seeds[seed, 4] = y + ys / count


@kernel((reads("int32"), "int64", "int64", writes("int32")))
def _connect(labels: Array, width: int, smallest: int, result: Array) -> None:
    piece = np.empty(len(labels), np.uint32)
    count = 0
    steps = (-1, -width, 1, width)
    for start in range(len(labels)):
        if labels[start] < 0 or result[start] >= 0:
            continue
        neighbour = -1
        for step in steps:
            if result[start + step] >= 0:
                neighbour = result[start + step]
        piece[0] = start
        result[start] = count
        size = 1
        done = 0
        while done < size:
            for step in steps:
                pixel = np.uint32(piece[np.uint32(done)] + step)
                if result[pixel] < 0 and labels[pixel] == labels[start]:
                    piece[np.uint32(size)] = pixel
                    result[pixel] = count
                    size += 1
            done += 1
        if size > smallest or neighbour < 0:
            count += 1
        else:
            for index in range(size):
                result[piece[index]] = neighbour
