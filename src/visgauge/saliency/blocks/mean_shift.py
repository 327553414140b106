"""Mean-shift segmentation, in the manner of EDISON. Comaniciu and Meer, IEEE TPAMI 2002."""

import cv2
import numpy as np

from visgauge._numerics.grouping import joined
from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.regions import means, neighbouring_pixels

_REACH, _RANGE, _SMALLEST = 7, 10, 20
# Above this lightness, its differences count double.
_BRIGHT = 80
_STEPS, _SETTLED, _FOLLOWS, _SAME_MODE = 100, 0.01, 0.1, 0.1


def mean_shift_regions(photo: Array) -> Array:
    """With the 2015 benchmark's settings. It hands EDISON 8-bit Lab, which that takes for RGB and turns into Luv."""
    luv = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab) / np.float32(255), cv2.COLOR_LRGB2Luv)
    modes = np.empty_like(luv)
    _seek_modes(np.ascontiguousarray(luv.transpose(2, 0, 1)) / np.float32(_RANGE), modes)
    pixels = np.arange(luv.size // 3, dtype=np.int32).reshape(luv.shape[:2])
    modes = modes.reshape(-1, 3) * _RANGE
    firsts, seconds = neighbouring_pixels(pixels, diagonal=True)
    is_alike = (np.abs(modes[firsts] - modes[seconds]) < _SAME_MODE).all(axis=1)
    labels = joined(firsts[is_alike], seconds[is_alike], pixels.size)
    is_side = np.isin(seconds - firsts, (1, luv.shape[1]))
    firsts, seconds = firsts[is_side], seconds[is_side]
    for choose, passes in ((_close_pairs, 2), (_small_to_nearest, _SMALLEST)):
        for _ in range(passes):
            is_border = labels[firsts] != labels[seconds]
            firsts, seconds = firsts[is_border], seconds[is_border]
            areas = np.bincount(labels)
            chosen = choose(labels[firsts], labels[seconds], means(labels, modes, areas), areas)
            if not len(chosen[0]):
                break
            labels = joined(*chosen, len(areas))[labels]
    return labels.reshape(pixels.shape)


def _close_pairs(firsts: Array, seconds: Array, colours: Array, areas: Array) -> tuple[Array, Array]:
    squares = ((colours[firsts] - colours[seconds]) / _RANGE) ** 2
    is_bright = np.minimum(colours[firsts, 0], colours[seconds, 0]) > _BRIGHT
    is_close = squares.sum(axis=1) + 3 * squares[:, 0] * is_bright < 0.25
    return firsts[is_close], seconds[is_close]


def _small_to_nearest(firsts: Array, seconds: Array, colours: Array, areas: Array) -> tuple[Array, Array]:
    own, other = np.r_[firsts, seconds], np.r_[seconds, firsts]
    own, other = own[areas[own] < _SMALLEST], other[areas[own] < _SMALLEST]
    order = np.lexsort((((colours[own] - colours[other]) ** 2).sum(axis=1), own))
    nearest = order[np.diff(own[order], prepend=-1) > 0]
    return own[nearest], other[nearest]


@kernel((reads("float32", 3), writes("float32", 3)), reorder=True)
def _seek_modes(planes: Array, modes: Array) -> None:
    """Climb from each pixel under a flat kernel. Pixels of nearly the same colour on the way share its mode."""
    _, height, width = planes.shape
    # 0 is untouched, 1 is on the present climb, and 2 has its mode.
    states, followers = np.zeros((height, width), np.uint8), np.empty((height * width, 2), np.int32)
    for pixel in range(height * width):
        row, column = divmod(pixel, width)
        if states[row, column]:
            continue
        y, x, count = np.float32(row), np.float32(column), 1
        light, u, v = planes[0, row, column], planes[1, row, column], planes[2, row, column]
        followers[0, 0], followers[0, 1], states[row, column] = row, column, 1
        for _ in range(_STEPS):
            weight = np.float32(4 if light * _RANGE > _BRIGHT else 1)
            total = down = across = lighter = redder = yellower = np.float32(0)
            for line in range(max(int(y - _REACH + 1), 0), min(int(y + _REACH) + 1, height)):
                half = np.sqrt(np.maximum(_REACH**2 - (line - y) ** 2, 0))
                for place in range(max(int(np.floor(x - half)) + 1, 0), min(int(np.ceil(x + half)), width)):
                    at = np.uint64(place)
                    one, two, three = planes[0, line, at] - light, planes[1, line, at] - u, planes[2, line, at] - v
                    gap = weight * one * one + two * two + three * three
                    if gap < 1:
                        total = total + np.float32(1)
                        down = down + (np.float32(line) - y)
                        across = across + (np.float32(place) - x)
                        lighter, redder, yellower = lighter + one, redder + two, yellower + three
                        if gap < _FOLLOWS and not states[line, at]:
                            followers[count, 0], followers[count, 1], states[line, at] = line, place, 1
                            count += 1
            share = np.float32(1) / max(total, np.float32(1))
            y, x = y + down * share, x + across * share
            light, u, v = light + lighter * share, u + redder * share, v + yellower * share
            if (
                (down**2 + across**2) / _REACH**2 + weight * lighter**2 + redder**2 + yellower**2
            ) * share**2 < _SETTLED:
                break
            line, place = int(y + 0.5), int(x + 0.5)
            gap = (
                (planes[0, line, place] - light) ** 2
                + (planes[1, line, place] - u) ** 2
                + (planes[2, line, place] - v) ** 2
            )
            if states[line, place] == 2 and gap < _FOLLOWS:
                light, u, v = modes[line, place, 0], modes[line, place, 1], modes[line, place, 2]
                break
        for index in range(count):
            line, place = followers[index, 0], followers[index, 1]
            modes[line, place, 0], modes[line, place, 1], modes[line, place, 2], states[line, place] = light, u, v, 2
