"""Points in the pixels of a resized image, as their matches show where the camera moves."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import project
from visgauge.hpatches.sequence_benchmark.plausibility.evidence import TOLERANCE, Evidence, Verdict
from visgauge.hpatches.sequence_benchmark.views import View

# Scales within this share of each other count as the same.
SAME_SCALE = 0.04
# Resizing explains a pair if it leaves no more than this share of the error.
_ERROR_LEFT = 0.25
_FEWEST_PAIRS = 2
# Under one rule for all images, points reach at least this far across their image.
_REACH_UNDER_A_RULE = 0.7
# With a scale for each image, they reach this far.
_SHORTEST_REACH = 0.5
# A scale within this share of 1 can mimic a shift. It may leave at most so many times the error that a shift does.
_SLIGHT_SCALE = 0.2
_AS_GOOD = 1.25


class Reading(NamedTuple):
    """Another way to read a method's points: the scales of x and y in an image, and whether those two are swapped."""

    scales: Array
    is_swapped: bool = False


class Placing(NamedTuple):
    """A pixel (x, y) of an image lands on scales * (x, y) + offset."""

    scales: Array
    offset: Array = np.zeros(2)


def _centred(scale: float, size: Array, target: Array) -> Placing:
    return Placing(np.full(2, scale), (target - scale * size) / 2)


# How people resize. Each rule places an image of some `size`, given that image 1 goes from `first` to `target`.
Rule = Callable[[Array, Array, Array], Placing]
_RULES: dict[str, Rule] = {
    "one factor": lambda size, first, target: Placing(target / first),
    "one size": lambda size, first, target: Placing(target / size),
    "one short side": lambda size, first, target: Placing(target / first * first.min() / size.min()),
    "one long side": lambda size, first, target: Placing(target / first * first.max() / size.max()),
    "cropped": lambda size, first, target: _centred((target / size).max(), size, target),
    "padded": lambda size, first, target: _centred((target / size).min(), size, target),
}


def size_of(frame: View) -> Array:
    """The width and the height."""
    return np.array(frame.shape[::-1], np.float64)


def reach(points: Array, frame: View) -> Array:
    """How far the points reach along x and y, as shares of the image's width and height."""
    return points.max(axis=0) / size_of(frame)


def astray(sequence: Sequence[Evidence]) -> list[Evidence]:
    """The pairs whose matches agree with another homography, if most of those that say anything do."""
    moving = [each for each in sequence if each.moves]
    elsewhere = [each for each in moving if each.verdict is Verdict.ELSEWHERE]
    confirmed = sum(each.verdict is Verdict.CONFIRMED for each in moving)
    return elsewhere if len(elsewhere) >= _FEWEST_PAIRS and len(elsewhere) > confirmed else []


def reading_from_matches(pairs: Sequence[Evidence]) -> Reading | None:
    """How image 1 was resized, if that explains most of a sequence's pairs that are `astray`."""
    needed = max(_FEWEST_PAIRS, len(pairs) / 2)
    for is_swapped in (False, True):
        read = [_swapped(pair) for pair in pairs] if is_swapped else pairs
        for rule in _RULES.values():
            if (scales := _scales_under(rule, read, needed)) is not None:
                return Reading(scales, is_swapped)
    found = [scales for scales in map(_scales_of_pair, pairs) if scales is not None]
    for scales in found:
        if sum(np.allclose(other, scales, rtol=SAME_SCALE) for other in found) >= needed:
            return Reading(scales)
    return None


def _swapped(pair: Evidence) -> Evidence:
    given = pair.given[0][:, ::-1], pair.given[1][:, ::-1]
    agreeing = pair.agreeing[0][:, ::-1], pair.agreeing[1][:, ::-1]
    return pair._replace(given=given, agreeing=agreeing)


def _scales_under(rule: Rule, pairs: Sequence[Evidence], needed: float) -> Array | None:
    """Fit the size that image 1 was given. Return its scales, if the rule then explains enough of the pairs."""
    first = size_of(pairs[0].frames[0])
    farthest = np.max([pair.given[0].max(axis=0) for pair in pairs], axis=0)

    def placings(pair: Evidence, target: Array) -> list[Placing]:
        return [rule(size_of(frame), first, target) for frame in pair.frames]

    def gaps(target: Array) -> Array:
        return np.concatenate([_gaps(pair, *placings(pair, target)) for pair in pairs])

    if (target := _fitted(gaps, farthest, _REACH_UNDER_A_RULE)) is None:
        return None
    if sum(_is_explained(pair, *placings(pair, target)) for pair in pairs) < needed:
        return None
    scales, offset = rule(first, first, target)
    # Where the camera only zooms and turns, scaling about the centre is the same as a shift of every image.
    if change_of(scales) <= (_SLIGHT_SCALE if offset.any() else SAME_SCALE):
        return None
    # A scaling can mimic a shift, so the points must also end far nearer to the new image's edge than to the old one's.
    from_new = change_of((farthest / target).max())
    from_old = change_of(farthest / first)
    return scales if from_old > 2 * from_new else None


def _scales_of_pair(pair: Evidence) -> Array | None:
    """Fit a scale to each axis of each image. Return image 1's, if they explain the matches and the points' reach."""
    reaches = np.concatenate([reach(points, frame) for points, frame in zip(pair.given, pair.frames, strict=True)])

    def placings(scales: Array) -> list[Placing]:
        return [Placing(scales[:2]), Placing(scales[2:])]

    scales = _fitted(lambda scales: _gaps(pair, *placings(scales)), reaches, _SHORTEST_REACH)
    if scales is None or not _is_explained(pair, *placings(scales)):
        return None
    # A slight scaling can mimic a shift, so it counts only if the points also end where the scaled image does.
    fills_image = np.allclose(reaches[:2], scales[:2], rtol=SAME_SCALE)
    is_clear = change_of(scales) > (SAME_SCALE if fills_image else _SLIGHT_SCALE)
    return scales[:2] if is_clear else None


def change_of(factors: Array) -> float:
    """How far the farthest is from 1, up or down."""
    return float(np.abs(np.log(factors)).max())


def _fitted(gaps: Callable[[Array], Array], reached: Array, shortest_reach: float) -> Array | None:
    """The sizes with the least gaps, among those of which the points have `reached` at least some share."""
    # Imported here, since hardly any run gets this far.
    from scipy.optimize import least_squares

    if (reached <= 0).any():
        return None
    start = np.log(reached)

    def residuals(logarithms: Array) -> Array:
        # Where the homography leaves the sizes open, the points' reach settles them.
        return np.append(gaps(np.exp(logarithms)), logarithms - start)

    bounds = start + np.log(1 - SAME_SCALE), start - np.log(shortest_reach)
    return np.exp(least_squares(residuals, start, bounds=bounds).x)


def _gaps(pair: Evidence, own: Placing, other: Placing) -> Array:
    """By how much, in x and y, the matches that agree miss the homography between images that are placed so."""
    firsts, seconds = pair.agreeing
    expected = project(pair.truth, (firsts - own.offset) / own.scales) * other.scales + other.offset
    return np.nan_to_num(expected - seconds, posinf=0, neginf=0)


def _error(pair: Evidence, own: Placing, other: Placing) -> float:
    return float(np.median(np.linalg.norm(_gaps(pair, own, other), axis=1)))


def _is_explained(pair: Evidence, own: Placing, other: Placing) -> bool:
    left = _error(pair, own, other)
    enlargement = max(*own.scales, *other.scales, 1)
    if left >= min(TOLERANCE * enlargement, _ERROR_LEFT * pair.miss):
        return False
    is_slight = max(change_of(own.scales), change_of(other.scales)) < _SLIGHT_SCALE
    return not is_slight or left < _AS_GOOD * _error_after_shifts(pair)


def _error_after_shifts(pair: Evidence) -> float:
    """What is left if the points of each image are taken to be off by a constant, as a bad method's may be."""
    from scipy.optimize import least_squares

    def placings(shifts: Array) -> list[Placing]:
        return [Placing(np.ones(2), shift) for shift in shifts.reshape(2, 2)]

    shifts = least_squares(lambda shifts: _gaps(pair, *placings(shifts)).ravel(), np.zeros(4)).x
    return _error(pair, *placings(shifts))
