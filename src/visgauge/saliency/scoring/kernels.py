"""The passes over a map's pixels. What depends on the mask alone is done once, and every method shares it."""

from collections.abc import Sequence

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.scoring.distances import WEIGHT_UNIT, surroundings

# Weighted F blurs with a 7x7 Gaussian of sigma 5, which is separable.
_REACH = 3
_TAPS = np.exp(-(np.arange(-_REACH, _REACH + 1.0) ** 2) / 50)
_OUTER, _MIDDLE, _INNER, _CENTRE = (_TAPS / _TAPS.sum())[: _REACH + 1].tolist()


def level_counts(foreground: Array, maps: Array) -> tuple[Array, Array, Array]:
    """For each 8-bit map: its histogram, its moments, and its lowest and highest level.

    `histogram[foreground, level]` counts pixels. `moments[quadrant, foreground, k]` is the sum of level^k.
    """
    histograms = np.zeros((len(maps), 2, 256), np.uint32)
    moments = np.zeros((len(maps), 4, 2, 3), np.int64)
    ranges = np.empty((len(maps), 2), np.int64)
    zones = np.empty(foreground.shape, np.uint8)
    _label_zones(foreground, *quadrant_split(foreground), zones)
    for index, levels in enumerate(maps):
        ranges[index] = _count_levels(levels.ravel(), zones.ravel(), histograms[index], moments[index])
    return histograms, moments, ranges


def weighted_level_errors(
    foreground: Array, maps: Array, spans: Sequence[tuple[int, int]]
) -> list[tuple[float, float]]:
    """Weighted F's errors over (background, foreground), for each 8-bit map stretched from its (low, high)."""
    # A background pixel at the low level has no error, so it needs no weight. In good maps most are.
    wanted = maps[0] > spans[0][0]
    for levels, (low, _) in zip(maps[1:], spans[1:], strict=True):
        wanted |= levels > low
    wanted &= ~foreground
    weights, border = surroundings(foreground, wanted)
    errors = []
    for levels, (low, high) in zip(maps, spans, strict=True):
        outside, inside = _weigh_levels(levels, foreground, weights, border, low, high)
        errors.append((outside / WEIGHT_UNIT / (high - low), inside / (high - low)))
    return errors


def weighted_errors(foreground: Array, values: Array) -> tuple[float, float]:
    """Weighted F's errors over (background, foreground), for a float64 map in 0..1."""
    weights, border = surroundings(foreground, ~foreground)
    return float((values * weights).sum()) / WEIGHT_UNIT, _blur_values(values, foreground, border)


@kernel((reads("boolean", 2),))
def quadrant_split(foreground: Array) -> tuple[int, int]:
    """The first row and column past the object's centroid, where the S-measure splits an image in four."""
    area = 0
    row_sum = 0
    column_sum = 0
    for row in range(foreground.shape[0]):
        in_row = 0
        for column in range(foreground.shape[1]):
            if foreground[row, column]:
                in_row += 1
                column_sum += column
        area += in_row
        row_sum += row * in_row
    return int(np.rint(row_sum / max(area, 1))) + 1, int(np.rint(column_sum / max(area, 1))) + 1


@kernel((reads("boolean", 2), "int64", "int64", writes("uint8", 2)))
def _label_zones(foreground: Array, split_row: int, split_column: int, zones: Array) -> None:
    """Label each pixel 2 * quadrant + foreground."""
    for row in range(foreground.shape[0]):
        left = 4 if row >= split_row else 0
        for column in range(split_column):
            zones[row, column] = left + foreground[row, column]
        for step in range(foreground.shape[1] - split_column):
            on_right = np.uint64(split_column + step)
            zones[row, on_right] = left + 2 + foreground[row, on_right]


@kernel((reads("uint8"), reads("uint8"), writes("uint32", 2), writes("int64", 3)))
def _count_levels(levels: Array, zones: Array, histogram: Array, moments: Array) -> tuple[int, int]:
    """Add to the histogram and the moments. Returns the lowest and the highest level."""
    # Neighbouring pixels go to different copies, so that equal levels do not wait on one counter.
    tallies = np.zeros((4, 8 * 256), np.uint32)
    whole = len(levels) // 8 * 8
    level_words = levels[:whole].view(np.uint64)
    zone_words = zones[:whole].view(np.uint64)
    for word in range(len(level_words)):
        level_word = level_words[word]
        zone_word = zone_words[word]
        if _is_one_byte(level_word) & _is_one_byte(zone_word):
            tallies[word & 3, _slot(np.uint8(zone_word), np.uint8(level_word))] += 8
        else:
            for offset in range(8):
                pixel = np.uint64(8 * word + offset)
                tallies[offset & 3, _slot(zones[pixel], levels[pixel])] += 1
    for last in range(whole, len(levels)):
        tallies[0, _slot(zones[last], levels[last])] += 1

    lowest = 255
    highest = 0
    for zone in range(8):
        quadrant, side = divmod(zone, 2)
        for level in range(256):
            slot = 256 * zone + level
            pixels = np.int64(tallies[0, slot] + tallies[1, slot] + tallies[2, slot] + tallies[3, slot])
            if pixels:
                histogram[side, level] += pixels
                moments[quadrant, side, 0] += pixels
                moments[quadrant, side, 1] += pixels * level
                moments[quadrant, side, 2] += pixels * level * level
                lowest = min(lowest, level)
                highest = max(highest, level)
    return lowest, highest


@helper
def _is_one_byte(word: np.uint64) -> np.bool_:
    """Whether all eight bytes are equal."""
    return word == (word & np.uint64(255)) * np.uint64(0x0101010101010101)


@helper
def _slot(zone: np.uint8, level: np.uint8) -> np.uint64:
    return np.uint64(zone) << np.uint64(8) | np.uint64(level)


@kernel((reads("uint8", 2), reads("boolean", 2), reads("uint32", 2), reads("int32", 2), "int64", "int64"), reorder=True)
def _weigh_levels(
    levels: Array, foreground: Array, weights: Array, border: Array, low: int, high: int
) -> tuple[float, float]:
    background = 0.0
    for row in range(levels.shape[0]):
        in_row = np.uint64(0)
        for column in range(levels.shape[1]):
            in_row += np.uint64(np.uint8(levels[row, column] - low)) * np.uint64(weights[row, column])
        background += in_row
    return background, _blurred_errors(levels, foreground, border, high)


@kernel((reads("float64", 2), reads("boolean", 2), reads("int32", 2)), reorder=True)
def _blur_values(values: Array, foreground: Array, border: Array) -> float:
    return _blurred_errors(values, foreground, border, 1.0)


@helper
def _blurred_errors(levels: Array, foreground: Array, border: Array, high: float) -> float:
    """Over the object, sum the lesser of the error and its blur. The border takes its nearest object pixel's error."""
    height, width = levels.shape
    errors = np.zeros((height + 2 * _REACH, width + 2 * _REACH), levels.dtype)
    for row in range(height):
        for column in range(width):
            errors[row + _REACH, column + _REACH] = high - levels[row, column]
    for index in range(len(border)):
        errors[border[index, 0] + _REACH, border[index, 1] + _REACH] = high - levels[border[index, 2], border[index, 3]]

    total = 0.0
    blurred = np.empty(width + 2 * _REACH)
    for row in range(height):
        start, length = _object_span(foreground, row)
        for step in range(length + 2 * _REACH):
            at = np.uint64(start + step)
            blurred[step] = (
                _OUTER * (errors[row, at] + errors[row + 6, at])
                + _MIDDLE * (errors[row + 1, at] + errors[row + 5, at])
                + _INNER * (errors[row + 2, at] + errors[row + 4, at])
                + _CENTRE * errors[row + 3, at]
            )
        for step in range(length):
            smoothed = (
                _OUTER * (blurred[step] + blurred[step + 6])
                + _MIDDLE * (blurred[step + 1] + blurred[step + 5])
                + _INNER * (blurred[step + 2] + blurred[step + 4])
                + _CENTRE * blurred[step + 3]
            )
            error = np.float64(errors[row + _REACH, np.uint64(start + step + _REACH)])
            least = smoothed if smoothed < error else error
            total += least if foreground[row, np.uint64(start + step)] else 0.0
    return total


@helper
def _object_span(foreground: Array, row: int) -> tuple[int, int]:
    """The first column of the object in a row, and the length from there to its last. Not positive if there is none."""
    width = np.int32(foreground.shape[1])
    first = width
    last = np.int32(0)
    for column in range(width):
        is_object = foreground[row, column]
        first = min(first, np.int32(column) if is_object else width)
        last = max(last, np.int32(column) if is_object else np.int32(0))
    return int(first), int(last - first + 1)
