"""The measures: from what was counted on each pair to one score.

Each takes weights of shape (draws, pairs), which say how often a pair occurs in a draw, and gives a score for each
draw. A plain score is the one draw in which every pair occurs once, so scores and their bootstrap are the same code.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.results.statistics import ratio_or_nan

# Matches are always counted at these errors, in pixels. Any other threshold gets an array of its own.
PIXELS = tuple(range(1, 16))
# MMAScore weighs MMA@t by 2 - 0.1 t. These are ten times that, so that a perfect score is exactly 1.
_MMA_SCORE_WEIGHTS = {pixels: 20 - pixels for pixels in range(1, 11)}

PerPair = Mapping[str, Array]


def at(name: str, pixels: float) -> str:
    """The key of a measure, or of a count, at a threshold."""
    return f"{name}@{pixels:g}"


def _shares(per_pair: PerPair, counted: str, pixels: float) -> Array:
    counts = per_pair[counted][:, PIXELS.index(pixels)] if pixels in PIXELS else per_pair[at(counted, pixels)]
    return counts / per_pair["matches"].clip(min=1)


def matching_accuracy(per_pair: PerPair, pixels: float) -> Array:
    """The share of matches with |H p1 - p2| <= t, or 0 without matches. MMA is its mean over pairs, from 0 to 1.

    Dusmanu et al., "D2-Net", CVPR 2019.
    """
    return _shares(per_pair, "correct", pixels)


def weighted_accuracy(per_pair: PerPair, pixels: float) -> Array:
    """The sum of (2 - 0.1 t) x accuracy at t, over the sum of (2 - 0.1 t), for t = 1 ... 10. From 0 to 1.

    Its mean over pairs is MMAScore. Li et al., "Decoupling Makes Weakly Supervised Local Feature Better", CVPR 2022.
    """
    total = sum(weight * matching_accuracy(per_pair, each) for each, weight in _MMA_SCORE_WEIGHTS.items())
    return np.divide(total, sum(_MMA_SCORE_WEIGHTS.values()))


def symmetric_precision(per_pair: PerPair, pixels: float) -> Array:
    """The share of matches whose forward and backward errors average under t, or 0 without matches. From 0 to 1.

    Its median over pairs is glue-factory's `mprec`.
    """
    return _shares(per_pair, "correct_both_ways", pixels)


def corner_errors(per_pair: PerPair, pixels: float) -> Array:
    """Of shape (repeats, pairs). A failed estimate has an infinite error."""
    return per_pair["repeated_corner_errors"].T if "repeated_corner_errors" in per_pair else per_pair["corner_error"]


def mean(values: Array, weights: Array, pixels: float = 0) -> Array:
    """The mean of the values that are not NaN. If all are, it is NaN."""
    is_known = ~np.isnan(values)
    weights = weights[:, is_known]
    return ratio_or_nan((weights * values[is_known]).sum(axis=1), weights.sum(axis=1))


def median(values: Array, weights: Array, pixels: float = 0) -> Array:
    """The middle value, or the mean of the two middle ones."""
    order = np.argsort(values)
    up_to = weights[:, order].cumsum(axis=1)
    half = up_to[:, -1:] / 2
    return (values[order][(up_to >= half).argmax(axis=1)] + values[order][(up_to > half).argmax(axis=1)]) / 2


def share_within(errors: Array, weights: Array, pixels: float) -> Array:
    """Homography accuracy: the share of pairs whose corner error is <= t. From 0 to 1; a failed estimate is wrong.

    DeTone et al., "SuperPoint", CVPR Workshops 2018.
    """
    return mean((errors <= pixels).astype(np.float64), weights)


def area_under_accuracy(errors: Array, weights: Array, pixels: float) -> Array:
    """The area under accuracy against corner error, up to t, over t. From 0 to 1; failed estimates stay in the count.

    Straight lines join (0, 0) and (i-th smallest error, i / n) for the errors under t, and the curve then runs flat.
    Sun et al., "LoFTR", CVPR 2021.
    """
    is_under = errors < pixels
    under = errors[is_under]
    occurrences = weights[:, is_under]
    steps = (occurrences * (pixels - under)).sum(axis=1)
    # Each line adds a triangle to the steps. Their bases add up to the largest error.
    largest = np.where(occurrences > 0, under, 0).max(axis=1, initial=0)
    return (steps + largest / 2) / (weights.sum(axis=1) * pixels)


class Family(NamedTuple):
    """A measure at any threshold: a value for each pair, and how those become a score."""

    label: str
    of_pairs: Callable[[PerPair, float], Array]
    reduce: Callable[[Array, Array, float], Array] = mean
    has_threshold: bool = True

    @property
    def needs_estimate(self) -> bool:
        return self.of_pairs is corner_errors


FAMILIES = {
    "mma": Family("MMA", matching_accuracy),
    "mma_score": Family("MMAScore", weighted_accuracy, has_threshold=False),
    "homography_accuracy": Family("Homography accuracy", corner_errors, share_within),
    "homography_auc": Family("Homography AUC", corner_errors, area_under_accuracy),
    "median_precision": Family("Median precision", symmetric_precision, median),
}
REPEATABILITY = Family("Repeatability", lambda per_pair, _: per_pair["repeatability"], has_threshold=False)


class Measure(NamedTuple):
    """A family at one threshold."""

    key: str
    label: str
    family: Family
    pixels: float = 0

    def of_repeats(self, per_pair: PerPair, weights: Array) -> Array:
        """The scores, of shape (repeats, draws). A measure that needs no estimate has one repeat."""
        values = np.atleast_2d(self.family.of_pairs(per_pair, self.pixels))
        return np.array([self.family.reduce(each, weights, self.pixels) for each in values])


def each_measure(thresholds: Mapping[str, Sequence[float]], *, repeatability: bool = False) -> Iterator[Measure]:
    """From the thresholds of each family, as a protocol lists them."""
    for name, listed in thresholds.items():
        family = FAMILIES[name]
        if not family.has_threshold:
            yield Measure(name, family.label, family)
        for pixels in listed:
            yield Measure(at(name, pixels), at(family.label, pixels), family, pixels)
    if repeatability:
        yield Measure("repeatability", REPEATABILITY.label, REPEATABILITY)
