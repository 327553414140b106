"""The search of OpenCV's RANSAC for a homography, for several thresholds in one pass.

OpenCV seeds its generator alike in every call, so it tries the same samples whatever the threshold. Here each sample
is solved once, in closed form, and counted under every threshold. The samples, the float32 errors and the rule for
stopping are OpenCV's, so each threshold ends with the inliers that `cv2.findHomography` would fit. Only where
nearly all points lie on one line can the two differ, since rounding then decides.
"""

import math

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

SAMPLE = 4
# OpenCV's generator is Marsaglia's multiply-with-carry, with this multiplier. It starts with every bit set.
_MULTIPLIER = np.uint64(4_164_903_690)
_FIRST_STATE = np.uint64(2**64 - 1)
_LOW_WORD = np.uint64(2**32 - 1)
_WORD_BITS = np.uint64(32)
_MOST_ATTEMPTS = 10_000
_FLOAT32_EPSILON = 2.0**-23


def consensus(firsts: Array, seconds: Array, thresholds: Array, iterations: int, confidence: float) -> Array:
    """For each threshold, which matches agree with the best sample. None do where no sample has four that agree.

    Args:
        firsts: More than four points, of shape (n, 2).
        seconds: Their matches.
        thresholds: The largest errors of an inlier, in pixels, of shape (t,).
        iterations: The most samples to try.
        confidence: The search stops once it has this chance of having drawn a sample of inliers alone.

    Returns:
        Booleans of shape (t, n).
    """
    points = np.ascontiguousarray(np.hstack([firsts, seconds]).T, np.float32)
    is_inlier = np.zeros((len(thresholds), len(firsts)), bool)
    _search(points, np.square(thresholds).astype(np.float32), iterations, confidence, is_inlier)
    return is_inlier


@helper
def _draw(state: np.uint64, count: int, sample: Array) -> np.uint64:
    """Fill `sample` with distinct positions, and return the generator's next state."""
    filled = 0
    while filled < SAMPLE:
        state = (state & _LOW_WORD) * _MULTIPLIER + (state >> _WORD_BITS)
        sample[filled] = np.uint32(state & _LOW_WORD) % np.uint32(count)
        is_new = True
        for earlier in range(filled):
            if sample[earlier] == sample[filled]:
                is_new = False
        if is_new:
            filled += 1
    return state


@helper
def _areas(points: Array, row: int, sample: Array) -> tuple[float, float, float, float]:
    """In one image, twice the signed area of the triangle that is left when each point of the sample is left out."""
    x = np.float64(points[row, sample[3]])
    y = np.float64(points[row + 1, sample[3]])
    x0, y0 = points[row, sample[0]] - x, points[row + 1, sample[0]] - y
    x1, y1 = points[row, sample[1]] - x, points[row + 1, sample[1]] - y
    x2, y2 = points[row, sample[2]] - x, points[row + 1, sample[2]] - y
    return x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0, (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)


@helper
def _is_in_line(points: Array, row: int, sample: Array) -> bool:
    """Whether, in one image, the sample's last point is in line with two of the others."""
    x, y = points[row, sample[3]], points[row + 1, sample[3]]
    for one in range(3):
        x1 = np.float64(points[row, sample[one]] - x)
        y1 = np.float64(points[row + 1, sample[one]] - y)
        for two in range(one):
            x2 = np.float64(points[row, sample[two]] - x)
            y2 = np.float64(points[row + 1, sample[two]] - y)
            if abs(x2 * y1 - y2 * x1) <= _FLOAT32_EPSILON * (abs(x1) + abs(y1) + abs(x2) + abs(y2)):
                return True
    return False


@helper
def _is_usable(points: Array, sample: Array) -> bool:
    """A view of a plane mirrors all of a sample's triangles or none."""
    before = _areas(points, 0, sample)
    after = _areas(points, 2, sample)
    mirrored = 0
    for triangle in range(SAMPLE):
        if before[triangle] * after[triangle] < 0:
            mirrored += 1
    if 0 < mirrored < SAMPLE:
        return False
    return not (_is_in_line(points, 0, sample) or _is_in_line(points, 2, sample))


@helper
def _solve(points: Array, sample: Array, sums: Array, homography: Array) -> None:
    """Fill `homography` with the nine entries, the last being 1, of the one through four matches.

    It is the sum, over the first three, of the point in the second image times the line through the other two in the
    first. Each term is weighted by a ratio of areas, which makes the fourth match fit too.
    """
    before = _areas(points, 0, sample)
    after = _areas(points, 2, sample)
    sums[:] = 0
    for own in range(3):
        one = sample[(own + 1) % 3]
        two = sample[(own + 2) % 3]
        x1, y1 = np.float64(points[0, one]), np.float64(points[1, one])
        x2, y2 = np.float64(points[0, two]), np.float64(points[1, two])
        line = (y1 - y2, x2 - x1, x1 * y2 - x2 * y1)
        weight = after[own] / before[own]
        for column in range(3):
            sums[column] += weight * line[column] * points[2, sample[own]]
            sums[3 + column] += weight * line[column] * points[3, sample[own]]
            sums[6 + column] += weight * line[column]
    for entry in range(9):
        homography[entry] = sums[entry] / sums[8]


@helper
def _squared_errors(points: Array, homography: Array, errors: Array) -> None:
    a, b, c, d, e, f, g, h, one = homography
    for match in range(len(errors)):
        x, y = points[0, match], points[1, match]
        nearness = one / (g * x + h * y + one)
        across = (a * x + b * y + c) * nearness - points[2, match]
        down = (d * x + e * y + f) * nearness - points[3, match]
        errors[match] = across * across + down * down


@helper
def _count_within(errors: Array, limit: np.float32) -> int:
    count = np.int32(0)
    for match in range(len(errors)):
        count = np.int32(count + np.int32(errors[match] <= limit))
    return int(count)


@helper
def _iterations_needed(share_of_inliers: float, confidence: float, most: int) -> int:
    """How many samples it takes to have drawn one of inliers alone, with some confidence."""
    if share_of_inliers == 1:
        return 0
    log_of_miss = math.log(1 - share_of_inliers**SAMPLE)
    if log_of_miss == 0:
        return most
    return int(min(np.rint(math.log(1 - confidence) / log_of_miss), most))


@kernel((reads("float32", 2), reads("float32"), "int64", "float64", writes("boolean", 2)))
def _search(points: Array, limits: Array, iterations: int, confidence: float, is_inlier: Array) -> None:
    """`points` has the rows x1, y1, x2 and y2, and `limits` are the squares of the thresholds."""
    count = points.shape[1]
    sample = np.empty(SAMPLE, np.uint32)
    sums = np.empty(9)
    homography = np.empty(9, np.float32)
    errors = np.empty(count, np.float32)
    most_inliers = np.full(len(limits), SAMPLE - 1)
    needed = np.full(len(limits), iterations)
    state = _FIRST_STATE
    done = 0
    while done < needed.max():
        for _ in range(_MOST_ATTEMPTS):
            state = _draw(state, count, sample)
            if _is_usable(points, sample):
                break
        else:
            return
        _solve(points, sample, sums, homography)
        _squared_errors(points, homography, errors)
        for index in range(len(limits)):
            if done >= needed[index]:
                continue
            inliers = _count_within(errors, limits[index])
            if inliers > most_inliers[index]:
                most_inliers[index] = inliers
                needed[index] = _iterations_needed(inliers / count, confidence, needed[index])
                for match in range(count):
                    is_inlier[index, match] = errors[match] <= limits[index]
        done += 1
