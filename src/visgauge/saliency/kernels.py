"""All work on pixels. What depends on the mask alone is done once, and every method shares it."""

import numpy as np

from visgauge.arrays import Array
from visgauge.compiling import helper, kernel, reads, writes

# Weighted F blurs with a 7x7 Gaussian of sigma 5, which is separable.
REACH = 3
_TAPS = np.exp(-(np.arange(-REACH, REACH + 1.0) ** 2) / 50)
_OUTER, _MIDDLE, _INNER, _CENTRE = (_TAPS / _TAPS.sum())[: REACH + 1].tolist()

# Background weights 2 - 0.5^(distance / 5) by squared distance, in fixed point so that their sums are exact.
# From 160 pixels on, the weight rounds to 2.
_FAR = 160
WEIGHT_UNIT = 2**30
WEIGHTS = np.rint((2 - 0.5 ** (np.sqrt(np.arange(_FAR**2 + 1)) / 5)) * WEIGHT_UNIT).astype(np.uint32)


@kernel((reads("boolean", 2), writes("uint8", 2)))
def label_zones(foreground: Array, zones: Array) -> None:
    """Label each pixel 2 * quadrant + foreground, with the S-measure's four quadrants around the centroid."""
    height, width = foreground.shape
    area = row_sum = column_sum = 0
    for row in range(height):
        line = foreground[row]
        in_row = 0
        for column in range(width):
            in_row += np.int64(line[column])
            column_sum += column if line[column] else 0
        area += in_row
        row_sum += row * in_row
    split_row = int(np.rint(row_sum / max(area, 1))) + 1
    split_column = int(np.rint(column_sum / max(area, 1))) + 1
    for row in range(height):
        line, labels = foreground[row], zones[row]
        lower = 4 if row >= split_row else 0
        for column in range(split_column):
            labels[column] = lower + line[column]
        line, labels = line[split_column:], labels[split_column:]
        for column in range(len(line)):
            labels[column] = lower + 2 + line[column]


@kernel((reads("uint8"), reads("uint8"), writes("uint32", 2), writes("int64", 3)))
def count_levels(levels: Array, zones: Array, histogram: Array, moments: Array) -> tuple[int, int]:
    """Add to `histogram[foreground, level]`, and to `moments[quadrant, foreground, k]` the sums of level^k.

    Returns the lowest and the highest level.
    """
    # Neighbouring pixels go to different copies, so that equal levels do not wait on one counter.
    tallies = np.zeros((4, 8 * 256), np.uint32)
    whole = len(levels) // 8 * 8
    level_words, zone_words = levels[:whole].view(np.uint64), zones[:whole].view(np.uint64)
    byte, repeat = np.uint64(255), np.uint64(0x0101010101010101)
    for word in range(len(level_words)):
        level_word, zone_word = level_words[word], zone_words[word]
        level, zone = level_word & byte, zone_word & byte
        if ((level_word ^ level * repeat) | (zone_word ^ zone * repeat)) == 0:
            tallies[word & 3, zone << np.uint64(8) | level] += 8
        else:
            for offset in range(8):
                pixel = np.uint64(8 * word + offset)
                tallies[offset & 3, np.uint64(zones[pixel]) << np.uint64(8) | np.uint64(levels[pixel])] += 1
    for last in range(whole, len(levels)):
        tallies[0, 256 * zones[last] + levels[last]] += 1

    lowest, highest = 255, 0
    for label in range(8):
        for value in range(256):
            slot = 256 * label + value
            pixels = np.int64(tallies[0, slot] + tallies[1, slot] + tallies[2, slot] + tallies[3, slot])
            if pixels:
                histogram[label & 1, value] += pixels
                moments[label >> 1, label & 1, 0] += pixels
                moments[label >> 1, label & 1, 1] += pixels * value
                moments[label >> 1, label & 1, 2] += pixels * value * value
                lowest, highest = min(lowest, value), max(highest, value)
    return lowest, highest


@kernel((reads("boolean", 2), writes("int32", 2), writes("int32", 2)))
def scan_columns(foreground: Array, offsets: Array, spans: Array) -> None:
    """Find how many rows below (or, if negative, above) each pixel its column's nearest foreground lies.

    Ties go to the upper pixel. Also fill `spans` with each row's first foreground column and one past its last.
    """
    height, width = foreground.shape
    below = np.full(width, _FAR, np.int32)
    for row in range(height - 1, -1, -1):
        line, found = foreground[row], offsets[row]
        start, stop = np.int32(width), np.int32(0)
        for column in range(width):
            below[column] = 0 if line[column] else min(np.int32(below[column] + 1), np.int32(_FAR))
            found[column] = below[column]
            start = min(start, np.int32(column) if line[column] else np.int32(width))
            stop = max(stop, np.int32(column + 1) if line[column] else np.int32(0))
        spans[row, 0], spans[row, 1] = min(start, stop), stop
    above = np.full(width, _FAR, np.int32)
    for row in range(height):
        found = offsets[row]
        for column in range(width):
            above[column] = 0 if found[column] == 0 else min(np.int32(above[column] + 1), np.int32(_FAR))
            found[column] = -above[column] if above[column] <= found[column] else found[column]


@helper
def _lower_envelope(line: Array, start: int, stop: int, columns: Array, heights: Array) -> int:
    """Keep those columns of start..stop whose parabola (x - column)^2 + offset^2 is somewhere the lowest."""
    kept = 0
    for column in range(start, stop):
        offset = np.int64(line[np.uint64(column)])
        if abs(offset) < _FAR:
            height = offset * offset + column * column
            while kept >= 2:
                last, former = np.uint64(kept - 1), np.uint64(kept - 2)
                rise, former_rise = height - heights[last], heights[last] - heights[former]
                if rise * (columns[last] - columns[former]) > former_rise * (column - columns[last]):
                    break
                kept -= 1
            columns[np.uint64(kept)], heights[np.uint64(kept)] = column, height
            kept += 1
    return kept


@kernel((reads("int32", 2), reads("uint32"), writes("uint32", 2)))
def weigh_background(offsets: Array, table: Array, weights: Array) -> Array:
    """Finish the exact Euclidean distance transform along rows, and look up each background pixel's weight.

    Returns the background within the blur's reach, as (row, column, nearest foreground's row and column).
    Ties go to the smallest column, then the smallest row, as in SciPy.
    """
    height, width = offsets.shape
    columns, heights = np.empty(width, np.int64), np.empty(width, np.int64)
    border = np.empty((32 * width, 4), np.int32)
    listed = 0
    for row in range(height):
        if listed + width > len(border):
            border = np.concatenate((border, border))
        line, weighed = offsets[row], weights[row]
        column = 0
        while column < width:
            while column < width and line[np.uint64(column)] == 0:
                weighed[np.uint64(column)] = 0
                column += 1
            stop = column
            while stop < width and line[np.uint64(stop)] != 0:
                weighed[np.uint64(stop)] = table[-1]
                stop += 1
            # The foreground at either end of a gap hides every column beyond it.
            kept = _lower_envelope(line, max(column - 1, 0), min(stop + 1, width), columns, heights)
            place = 0
            for pixel in range(column, stop if kept else column):
                while place + 1 < kept:
                    this, following = np.uint64(place), np.uint64(place + 1)
                    if heights[following] - heights[this] >= 2 * pixel * (columns[following] - columns[this]):
                        break
                    place += 1
                nearest = columns[np.uint64(place)]
                squared = heights[np.uint64(place)] + pixel * (pixel - 2 * nearest)
                weighed[np.uint64(pixel)] = table[np.uint64(min(squared, _FAR * _FAR))]
                if squared <= 2 * REACH * REACH:
                    border[listed, 0], border[listed, 1] = row, pixel
                    border[listed, 2], border[listed, 3] = row + line[nearest], nearest
                    listed += 1
            column = stop
    return border[:listed]


@kernel(
    (reads("uint8", 2), reads("uint32", 2), reads("int32", 2), reads("int32", 2), "int64", "int64"),
    reorder=True,
)
def weigh_errors(
    levels: Array, weights: Array, spans: Array, border: Array, low: int, high: int
) -> tuple[float, float]:
    """Sum weighted F's errors over the background and over the foreground, for a map stretched from low to high."""
    height, width = levels.shape
    errors = np.zeros((height + 2 * REACH, width + 2 * REACH), np.uint8)
    background = 0.0
    for row in range(height):
        line, weighed, padded = levels[row], weights[row], errors[row + REACH, REACH:]
        in_row = np.uint64(0)
        for column in range(width):
            in_row += np.uint64(np.uint8(line[column] - low)) * np.uint64(weighed[column])
        for column in range(width):
            padded[column] = high - line[column]
        background += in_row
    for index in range(len(border)):
        errors[border[index, 0] + REACH, border[index, 1] + REACH] = high - levels[border[index, 2], border[index, 3]]

    foreground = 0.0
    blurred = np.empty(width + 2 * REACH)
    for row in range(height):
        start, stop = spans[row, 0], spans[row, 1]
        window = errors[row : row + 2 * REACH + 1]
        first, second, third = window[0][start:], window[1][start:], window[2][start:]
        own, fifth, sixth, seventh = window[3][start:], window[4][start:], window[5][start:], window[6][start:]
        for column in range(stop - start + 2 * REACH):
            blurred[column] = (
                _OUTER * np.int32(first[column] + seventh[column])
                + _MIDDLE * np.int32(second[column] + sixth[column])
                + _INNER * np.int32(third[column] + fifth[column])
                + _CENTRE * np.int32(own[column])
            )
        weighed = weights[row][start:]
        for column in range(stop - start):
            smoothed = (
                _OUTER * (blurred[column] + blurred[column + 6])
                + _MIDDLE * (blurred[column + 1] + blurred[column + 5])
                + _INNER * (blurred[column + 2] + blurred[column + 4])
                + _CENTRE * blurred[column + 3]
            )
            error = np.float64(np.int32(own[column + REACH]))
            least = smoothed if smoothed < error else error
            foreground += least if weighed[column] == 0 else 0.0
    return background / WEIGHT_UNIT / (high - low), foreground / (high - low)
