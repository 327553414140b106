"""What one pair's matches say about its homography and about the coordinates that they are in."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import is_still, misses, with_axes_swapped
from visgauge.hpatches.sequence_benchmark.estimators.ransac import consensus
from visgauge.hpatches.sequence_benchmark.methods.method import Pair
from visgauge.hpatches.sequence_benchmark.methods.points import Matches
from visgauge.hpatches.sequence_benchmark.views import View, true_homography

# A match agrees with a homography that it misses by no more than this, in pixels.
TOLERANCE = 3.0
# Real homographies can be some pixels off. Matches that miss one by more than this are somewhere else.
FAR = 8.0
_FEWEST_AGREEING = 8
_SMALLEST_SHARE = 0.05
# Another homography fits far better if this many times as many matches agree with it.
_FAR_MORE = 3
# Matches that are all in one spot agree with many homographies. This is their least standard deviation, in pixels.
_SMALLEST_SPREAD = 2 * TOLERANCE
_MOST_MATCHES = 128
_SAMPLES = 200
_CONFIDENCE = 0.99


class Verdict(Enum):
    CONFIRMED = auto()  # enough matches agree with the homography
    UNKNOWN = auto()  # they agree with none
    ELSEWHERE = auto()  # they agree with another
    SWAPPED = auto()  # they agree with it once x and y are swapped
    INVERTED = auto()
    TRANSPOSED = auto()


class Evidence(NamedTuple):
    """All is in the pixels of the two `frames`, which are not the protocol's if the method's work `is_scaled` to those.

    `given` are the method's points in each, and `matches` is the number of its matches.
    `agreeing` are the matches, in each image, that agree with another homography, and `miss` is their median error.
    """

    verdict: Verdict
    frames: tuple[View, View]
    given: tuple[Array, Array]
    matches: int
    is_scaled: bool
    agreeing: tuple[Array, Array] = (np.empty((0, 2)), np.empty((0, 2)))
    miss: float = 0.0

    @property
    def truth(self) -> Array:
        return true_homography(*self.frames)

    @property
    def moves(self) -> bool:
        """Whether the camera moves. If it does not, matches agree with the homography in any coordinates."""
        photo = self.frames[1].photo
        return not is_still(photo.sequence.homographies[photo.index - 1])


def weigh(pair: Pair, matches: Matches, errors: Array) -> Evidence:
    """From the matches in the protocol's views, and their errors."""
    frames = pair.first.frame, pair.second.frame
    is_scaled = frames[0].resize != pair.first.views[0].resize
    evidence = Evidence(Verdict.UNKNOWN, frames, (pair.first.given, pair.second.given), len(errors), is_scaled)
    correct = np.count_nonzero(errors <= TOLERANCE)
    if correct >= _FEWEST_AGREEING:
        evidence = evidence._replace(verdict=Verdict.CONFIRMED)
    if len(errors) < _FEWEST_AGREEING or _FAR_MORE * correct > len(errors):
        return evidence

    step = math.ceil(len(errors) / _MOST_MATCHES)
    firsts, seconds = matches.firsts[::step], matches.seconds[::step]
    if is_scaled:
        firsts, seconds = pair.first.views[0].original(firsts), pair.second.views[0].original(seconds)
    truth = evidence.truth
    readings = {
        Verdict.SWAPPED: with_axes_swapped(truth),
        Verdict.INVERTED: np.linalg.inv(truth),
        Verdict.TRANSPOSED: truth.T,
    }
    own, *others = misses(np.array([truth, *readings.values()]), firsts, seconds)
    agreements = {verdict: each <= TOLERANCE for verdict, each in zip(readings, others, strict=True)}
    [agreements[Verdict.ELSEWHERE]] = consensus(firsts, seconds, np.array([TOLERANCE]), _SAMPLES, _CONFIDENCE)
    fewest = max(_FEWEST_AGREEING, _SMALLEST_SHARE * len(own), _FAR_MORE * int((own <= TOLERANCE).sum()))
    most = max(int(agrees.sum()) for agrees in agreements.values())
    for verdict, agrees in agreements.items():
        # A wrong reading can meet the right one along a line, and so explain a few of its matches.
        if np.count_nonzero(agrees) < max(fewest, most / 2):
            continue
        agreeing = firsts[agrees], seconds[agrees]
        miss = float(np.median(own[agrees]))
        is_spread = min(points.std(axis=0).min() for points in agreeing) > _SMALLEST_SPREAD
        if is_spread and (miss > FAR or verdict is Verdict.ELSEWHERE):
            return evidence._replace(verdict=verdict, agreeing=agreeing, miss=miss)
    return evidence
