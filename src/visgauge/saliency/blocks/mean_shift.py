"""Mean-shift segmentation, in the manner of EDISON. Comaniciu and Meer, IEEE TPAMI 2002."""

import cv2
import numpy as np

from visgauge._numerics.grouping import joined
from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.regions import means, neighbouring_pixels

_REACH = 7
_RANGE = 10
_SMALLEST = 20
# Above this lightness, its differences count double.
_BRIGHT = 80
_BRIGHT_WEIGHT = 4
_STEPS = 100
# Squared distances, in units of the reach and the range.
_SETTLED = 0.01
_FOLLOWS = 0.1
_CLOSE = 0.25
_SAME_MODE = 0.1
# The states of a pixel.
_UNTOUCHED = 0
_CLIMBING = 1
_DONE = 2


def mean_shift_regions(photo: Array) -> Array:
    """With the 2015 benchmark's settings. It hands EDISON 8-bit Lab, which that takes for RGB and turns into Luv."""
    return segmented(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab))


def segmented(image: Array) -> Array:
    """The labels of an 8-bit RGB image."""
    luv = cv2.cvtColor(image / np.float32(255), cv2.COLOR_LRGB2Luv)
    modes = np.empty_like(luv)
    _seek_modes(np.ascontiguousarray(luv.transpose(2, 0, 1)) / np.float32(_RANGE), modes)
    pixels = np.arange(luv.size // 3, dtype=np.int32).reshape(luv.shape[:2])
    modes = modes.reshape(-1, 3) * _RANGE
    firsts, seconds = neighbouring_pixels(pixels, diagonal=True)
    is_alike = (np.abs(modes[firsts] - modes[seconds]) < _SAME_MODE).all(axis=1)
    labels = joined(firsts[is_alike], seconds[is_alike], pixels.size)
    is_side = np.isin(seconds - firsts, (1, luv.shape[1]))
    firsts = firsts[is_side]
    seconds = seconds[is_side]
    for choose, passes in ((_close_pairs, 2), (_small_to_nearest, _SMALLEST)):
        for _ in range(passes):
            is_border = labels[firsts] != labels[seconds]
            firsts = firsts[is_border]
            seconds = seconds[is_border]
            areas = np.bincount(labels)
            chosen = choose(labels[firsts], labels[seconds], means(labels, modes, areas), areas)
            if not len(chosen[0]):
                break
            labels = joined(*chosen, len(areas))[labels]
    return labels.reshape(pixels.shape)


def _close_pairs(firsts: Array, seconds: Array, colours: Array, areas: Array) -> tuple[Array, Array]:
    squares = ((colours[firsts] - colours[seconds]) / _RANGE) ** 2
    is_bright = np.minimum(colours[firsts, 0], colours[seconds, 0]) > _BRIGHT
    squares[is_bright, 0] *= _BRIGHT_WEIGHT
    is_close = squares.sum(axis=1) < _CLOSE
    return firsts[is_close], seconds[is_close]


def _small_to_nearest(firsts: Array, seconds: Array, colours: Array, areas: Array) -> tuple[Array, Array]:
    own = np.r_[firsts, seconds]
    other = np.r_[seconds, firsts]
    is_small = areas[own] < _SMALLEST
    own = own[is_small]
    other = other[is_small]
    order = np.lexsort((((colours[own] - colours[other]) ** 2).sum(axis=1), own))
    nearest = order[np.diff(own[order], prepend=-1) > 0]
    return own[nearest], other[nearest]


@kernel((reads("float32", 3), writes("float32", 3)), reorder=True)
def _seek_modes(planes: Array, modes: Array) -> None:
    """Climb from each pixel under a flat kernel. Pixels of nearly the same colour on the way share its mode."""
    _, height, width = planes.shape
    states = np.zeros((height, width), np.uint8)
    followers = np.empty((height * width, 2), np.int32)
    for pixel in range(height * width):
        row, column = divmod(pixel, width)
        if states[row, column] != _UNTOUCHED:
            continue
        y = np.float32(row)
        x = np.float32(column)
        count = 1
        light = planes[0, row, column]
        u = planes[1, row, column]
        v = planes[2, row, column]
        followers[0, 0] = row
        followers[0, 1] = column
        states[row, column] = _CLIMBING
        for _ in range(_STEPS):
            weight = np.float32(_BRIGHT_WEIGHT if light * _RANGE > _BRIGHT else 1)
            total = np.float32(0)
            down = np.float32(0)
            across = np.float32(0)
            lighter = np.float32(0)
            redder = np.float32(0)
            yellower = np.float32(0)
            for line in range(max(int(y - _REACH + 1), 0), min(int(y + _REACH) + 1, height)):
                half = np.sqrt(np.maximum(_REACH**2 - (line - y) ** 2, 0))
                for place in range(max(int(np.floor(x - half)) + 1, 0), min(int(np.ceil(x + half)), width)):
                    at = np.uint64(place)
                    one = planes[0, line, at] - light
                    two = planes[1, line, at] - u
                    three = planes[2, line, at] - v
                    gap = weight * one * one + two * two + three * three
                    if gap < 1:
                        total = total + np.float32(1)
                        down = down + (np.float32(line) - y)
                        across = across + (np.float32(place) - x)
                        lighter = lighter + one
                        redder = redder + two
                        yellower = yellower + three
                        if gap < _FOLLOWS and states[line, at] == _UNTOUCHED:
                            followers[count, 0] = line
                            followers[count, 1] = place
                            states[line, at] = _CLIMBING
                            count += 1
            share = np.float32(1) / max(total, np.float32(1))
            y = y + down * share
            x = x + across * share
            light = light + lighter * share
            u = u + redder * share
            v = v + yellower * share
            moved = (down**2 + across**2) / _REACH**2 + weight * lighter**2 + redder**2 + yellower**2
            if moved * share**2 < _SETTLED:
                break
            line = int(y + 0.5)
            place = int(x + 0.5)
            gap = (
                (planes[0, line, place] - light) ** 2
                + (planes[1, line, place] - u) ** 2
                + (planes[2, line, place] - v) ** 2
            )
            if states[line, place] == _DONE and gap < _FOLLOWS:
                light = modes[line, place, 0]
                u = modes[line, place, 1]
                v = modes[line, place, 2]
                break
        for index in range(count):
            line = followers[index, 0]
            place = followers[index, 1]
            modes[line, place, 0] = light
            modes[line, place, 1] = u
            modes[line, place, 2] = v
            states[line, place] = _DONE
