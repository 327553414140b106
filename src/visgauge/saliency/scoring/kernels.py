"""All work on pixels. What depends on the mask alone is done once, and every method shares it."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

# Weighted F blurs with a 7x7 Gaussian of sigma 5, which is separable.
_REACH = 3
_TAPS = np.exp(-(np.arange(-_REACH, _REACH + 1.0) ** 2) / 50)
_OUTER, _MIDDLE, _INNER, _CENTRE = (_TAPS / _TAPS.sum())[: _REACH + 1].tolist()

# Background weights 2 - 0.5^(distance / 5) by squared distance, in fixed point so that their sums are exact.
# From 160 pixels on, the weight rounds to 2.
_FAR = 160
_WEIGHT_UNIT = 2**30
WEIGHTS = np.rint((2 - 0.5 ** (np.sqrt(np.arange(_FAR**2 + 1)) / 5)) * _WEIGHT_UNIT).astype(np.uint32)


@kernel(
    (
        *(reads("boolean", 2), reads("uint8", 3), reads("uint32"), "boolean", "boolean"),
        *(writes("uint32", 3), writes("int64", 4), writes("float64", 2)),
    ),
    reorder=True,
)
def count_maps(
    foreground: Array,
    maps: Array,
    table: Array,
    weighted: bool,
    stretched: bool,
    histograms: Array,
    moments: Array,
    errors: Array,
) -> None:
    """Fill a zeroed row of each output for each map. One call does it all, to wait for the GIL only once."""
    zones = _label_zones(foreground)
    weights, spans, border = _weigh_background(foreground if weighted else foreground[:0], table)
    for index in range(len(maps)):
        low, high = _count_levels(maps[index].ravel(), zones, histograms[index], moments[index])
        if low == high or not stretched:
            low, high = 0, 255
        if weighted:
            errors[index, 0], errors[index, 1] = _weigh_errors(maps[index], weights, spans, border, low, high)


@helper
def _label_zones(foreground: Array) -> Array:
    """Label each pixel 2 * quadrant + foreground, with the S-measure's four quadrants around the centroid."""
    height, width = foreground.shape
    zones = np.empty((height, width), np.uint8)
    area = row_sum = column_sum = 0
    for row in range(height):
        line = foreground[row]
        in_row = 0
        for column in range(width):
            in_row += line[column]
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
    return zones.ravel()


@helper
def _count_levels(levels: Array, zones: Array, histogram: Array, moments: Array) -> tuple[int, int]:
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


@helper
def _scan_columns(foreground: Array) -> Array:
    """Find how many rows below (or, if negative, above) each pixel its column's nearest foreground lies.

    Ties go to the upper pixel. Offsets stop at `_FAR`.
    """
    height, width = foreground.shape
    offsets = np.empty((height, width), np.int16)
    far, zero = np.int16(_FAR), np.int16(0)
    for row in range(height):
        line, found = foreground[row], offsets[row]
        for column in range(width):
            found[column] = zero if line[column] else far
    for row in range(height - 2, -1, -1):
        below, found = offsets[row + 1], offsets[row]
        for column in range(width):
            found[column] = min(np.int16(below[column] + 1), found[column])
    above = np.full(width, far)
    for row in range(height):
        found = offsets[row]
        for column in range(width):
            down, farther = found[column], min(np.int16(above[column] + 1), far)
            above[column] = up = farther if down else zero
            found[column] = np.int16(-up) if up <= down else down
    return offsets


@helper
def _end_of_run(line: Array, start: int, value: bool) -> int:
    """The first column from `start` on that does not hold `value`."""
    while start + 16 <= len(line):
        same = 0
        for step in range(16):
            same += line[np.uint64(start + step)]
        if same != 16 * value:
            break
        start += 16
    while start < len(line) and line[np.uint64(start)] == value:
        start += 1
    return start


@helper
def _lower_envelope(line: Array, start: int, stop: int, columns: Array, heights: Array) -> int:
    """Keep those columns of start..stop whose parabola (x - column)^2 + offset^2 is somewhere the lowest."""
    kept = last_column = last_height = last_run = last_rise = 0
    for column in range(start, stop):
        offset = int(line[np.uint64(column)])
        if abs(offset) < _FAR:
            height = offset * offset + column * column
            while kept >= 2 and (height - last_height) * last_run <= last_rise * (column - last_column):
                kept -= 1
                last_column, last_height = last_column - last_run, last_height - last_rise
                former = np.uint64(max(kept - 2, 0))
                last_run, last_rise = last_column - columns[former], last_height - heights[former]
            last_run, last_rise = column - last_column, height - last_height
            columns[np.uint64(kept)], heights[np.uint64(kept)] = last_column, last_height = column, height
            kept += 1
    return kept


@helper
def _weigh_background(foreground: Array, table: Array) -> tuple[Array, Array, Array]:
    """Finish the exact Euclidean distance transform along rows, and look up each background pixel's weight.

    Returns the weights, which are 0 on the foreground; each row's first foreground column and one past its last;
    and the background within the blur's reach, as (row, column, nearest foreground's row and column).
    Ties go to the smallest column, then the smallest row, as in SciPy.
    """
    height, width = foreground.shape
    offsets = _scan_columns(foreground)
    weights, spans = np.empty((height, width), np.uint32), np.zeros((height, 2), np.int32)
    columns = np.empty(width, np.int64)
    heights = np.empty(width, np.int64)
    owners = np.zeros(width + 1, np.uint32)
    border = np.empty((32 * width, 4), np.int32)
    listed = 0
    for row in range(height):
        if listed + width > len(border):
            border = np.concatenate((border, border))
        line, weighed = offsets[row], weights[row]
        stop = 0
        while stop < width:
            start = _end_of_run(foreground[row], stop, True)
            if start > stop:
                weighed[stop:start] = 0
                spans[row, 0], spans[row, 1] = spans[row, 0] if spans[row, 1] else stop, start
            stop = _end_of_run(foreground[row], start, False)
            # The foreground at either end of a gap hides every column beyond it.
            kept = _lower_envelope(line, max(start - 1, 0), min(stop + 1, width), columns, heights)
            if not kept:
                weighed[start:stop] = table[-1]
                continue
            # Mark where each parabola takes over; a running maximum then finds a pixel's own without branching.
            owners[start:stop] = 0
            for place in range(1, kept):
                this, former = np.uint64(place), np.uint64(place - 1)
                crossing = (heights[this] - heights[former]) / (2 * (columns[this] - columns[former]))
                owners[np.uint64(min(max(int(crossing + 1), start), stop))] = place
            owner = np.uint32(0)
            for column in range(start, stop):
                owner = max(owner, owners[np.uint64(column)])
                nearest = columns[owner]
                squared = heights[owner] + column * (column - 2 * nearest)
                weighed[np.uint64(column)] = table[np.uint64(min(squared, _FAR * _FAR))]
                if squared <= 2 * _REACH * _REACH:
                    entry = border[np.uint64(listed)]
                    entry[0] = row
                    entry[1] = column
                    entry[2] = row + line[np.uint64(nearest)]
                    entry[3] = nearest
                    listed += 1
    return weights, spans, border[:listed]


@helper
def _weigh_errors(
    levels: Array, weights: Array, spans: Array, border: Array, low: int, high: int
) -> tuple[float, float]:
    """Sum weighted F's errors over the background and over the foreground, for a map stretched from low to high."""
    height, width = levels.shape
    errors = np.zeros((height + 2 * _REACH, width + 2 * _REACH), np.uint8)
    background = 0.0
    for row in range(height):
        line, weighed, padded = levels[row], weights[row], errors[row + _REACH, _REACH:]
        in_row = np.uint64(0)
        for column in range(width):
            in_row += np.uint64(np.uint8(line[column] - low)) * np.uint64(weighed[column])
        for column in range(width):
            padded[column] = high - line[column]
        background += in_row
    for index in range(len(border)):
        errors[border[index, 0] + _REACH, border[index, 1] + _REACH] = high - levels[border[index, 2], border[index, 3]]

    foreground = 0.0
    blurred = np.empty(width + 2 * _REACH)
    for row in range(height):
        start, stop = spans[row, 0], spans[row, 1]
        window = errors[row : row + 2 * _REACH + 1]
        first, second, third = window[0][start:], window[1][start:], window[2][start:]
        own, fifth, sixth, seventh = window[3][start:], window[4][start:], window[5][start:], window[6][start:]
        for column in range(stop - start + 2 * _REACH):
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
            error = np.float64(np.int32(own[column + _REACH]))
            least = smoothed if smoothed < error else error
            foreground += least if weighed[column] == 0 else 0.0
    return background / _WEIGHT_UNIT / (high - low), foreground / (high - low)
