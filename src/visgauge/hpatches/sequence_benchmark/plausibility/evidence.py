"""What one pair's matches say about its homography and about the coordinates that they are in."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import is_still, misses, with_axes_swapped
from visgauge.hpatches.sequence_benchmark.estimators.ransac import consensus
from visgauge.hpatches.sequence_benchmark.methods.points import Matches, strongest
from visgauge.hpatches.sequence_benchmark.methods.running import Pair
from visgauge.hpatches.sequence_benchmark.pairs import Matched
from visgauge.hpatches.sequence_benchmark.views import View, true_homography

# A match agrees with a homography that it misses by no more than this, in pixels.
TOLERANCE = 3.0
# Real homographies can be some pixels off. Matches that miss one by more than this are somewhere else.
FAR = 8.0
_FEWEST_AGREEING = 8
# Another homography fits far better if this many times as many matches agree with it.
_FAR_MORE = 3
# Matches that are all in one spot agree with many homographies. This is their least standard deviation, in pixels.
_SMALLEST_SPREAD = 2 * TOLERANCE
# With this share of correct matches, no other homography is looked for.
_BEYOND_DOUBT = 0.2
# The search for one is short. It finds those that about a third of the best matches agree with.
_MOST_MATCHES = 100
_BEST_SHARE = 0.25
_SAMPLES = 50
_CONFIDENCE = 0.99


class Verdict(Enum):
    CONFIRMED = auto()  # enough matches agree with the homography
    UNKNOWN = auto()  # they agree with none
    ELSEWHERE = auto()  # they agree with another
    SWAPPED = auto()  # they agree with it once x and y are swapped
    INVERTED = auto()
    TRANSPOSED = auto()


class Evidence(NamedTuple):
    """What was seen on one pair, in the pixels that the method's points are in.

    Attributes:
        verdict: What the matches agree with.
        frames: The two images, as the points should fit them.
        given: The method's points in each.
        is_scaled: Whether the protocol has other frames, into which the points were scaled.
        moves: Whether the camera moves. If not, matches agree with the homography in any coordinates.
        agreeing: The matches, in each image, that agree with another homography.
        miss: Their median error.
    """

    verdict: Verdict
    frames: tuple[View, View]
    given: tuple[Array, Array]
    is_scaled: bool
    moves: bool
    agreeing: tuple[Array, Array] = (np.empty((0, 2)), np.empty((0, 2)))
    miss: float = 0.0

    @property
    def truth(self) -> Array:
        return true_homography(*self.frames)


def weigh(pair: Pair, found: Matched, *, may_search: bool) -> Evidence:
    """Where few matches are correct, it `may_search` for another homography that they agree with."""
    frames = pair.first.frame, pair.second.frame
    is_scaled = frames[0].resize != pair.first.views[0].resize
    moves = not is_still(frames[1].photo.homography)
    correct = np.count_nonzero(found.errors <= TOLERANCE)
    verdict = Verdict.CONFIRMED if correct >= _FEWEST_AGREEING else Verdict.UNKNOWN
    evidence = Evidence(verdict, frames, (pair.first.given, pair.second.given), is_scaled, moves)
    count = len(found.errors)
    if not may_search or count < _FEWEST_AGREEING or correct > _BEYOND_DOUBT * count:
        return evidence
    firsts, seconds = _likeliest(found.matches)
    if is_scaled:
        firsts = pair.first.views[0].original(firsts)
        seconds = pair.second.views[0].original(seconds)
    return _searched(evidence, firsts, seconds)


def _searched(evidence: Evidence, firsts: Array, seconds: Array) -> Evidence:
    """With another verdict, if far more of these matches agree with another homography than with the pair's own."""
    truth = evidence.truth
    readings = {
        Verdict.SWAPPED: with_axes_swapped(truth),
        Verdict.INVERTED: np.linalg.inv(truth),
        Verdict.TRANSPOSED: truth.T,
    }
    under_each = misses(np.array([truth, *readings.values()]), firsts, seconds)
    is_inlier = consensus(firsts, seconds, np.array([TOLERANCE]), _SAMPLES, _CONFIDENCE)
    agreements = np.concatenate([under_each <= TOLERANCE, is_inlier])
    own, *counts = agreements.sum(axis=1).tolist()
    # A wrong reading can meet the right one along a line, and so explain a few of its matches.
    fewest = max(_FEWEST_AGREEING, _FAR_MORE * own, max(counts) / 2)
    for verdict, count, agrees in zip([*readings, Verdict.ELSEWHERE], counts, agreements[1:], strict=True):
        if count < fewest:
            continue
        agreeing = firsts[agrees], seconds[agrees]
        miss = float(np.median(under_each[0, agrees]))
        is_spread = min(points.std(axis=0).min() for points in agreeing) > _SMALLEST_SPREAD
        if is_spread and (miss > FAR or verdict is Verdict.ELSEWHERE):
            return evidence._replace(verdict=verdict, agreeing=agreeing, miss=miss)
    return evidence


def _likeliest(matches: Matches) -> tuple[Array, Array]:
    """A few of the matches with the best scores, from all over the image."""
    count = len(matches.firsts)
    limit = None if matches.scores is None else max(_MOST_MATCHES, int(_BEST_SHARE * count))
    best = strongest(matches, limit)
    chosen = best[:: math.ceil(len(best) / _MOST_MATCHES)]
    return matches.firsts[chosen], matches.seconds[chosen]
