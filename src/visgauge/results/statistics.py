"""Bootstrap intervals, and paired comparisons of methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visgauge._numerics.seeds import generator
from visgauge.arrays import Array

LEVEL = 0.05
DRAWS = 2000
# Two equal methods differ by 0 in every draw, and nothing may be divided by that.
_LEAST_ERROR = 1e-9


class Comparison(NamedTuple):
    """One measure, for some methods. Each array has an axis for them, or two: [i, j] is about method i less method j.

    `intervals` and `differences` end in (low, high). `p_values` are corrected for testing all the pairs.
    """

    methods: list[str]
    values: Array
    intervals: Array
    differences: Array
    p_values: Array


@dataclass(frozen=True)
class Statistics:
    """Of one dataset, whose `units` images or sequences were drawn with replacement."""

    unit_name: str
    units: int
    draws: int
    seed: int
    measures: dict[str, Comparison]


def drawn(units: int, draws: int, seed: int) -> Array:
    """How often each unit occurs in each draw. The first row is the data as they are."""
    random, weights = generator(seed), np.ones((1 + draws, units), np.float32)
    for row in weights[1:]:
        row[:] = np.bincount(random.integers(units, size=units), minlength=units)
    return weights


def ratio_or_nan(sums: Array, counts: Array) -> Array:
    return sums / np.where(counts > 0, counts, np.nan)


def weighted_means(weights: Array, values: Array) -> Array:
    """For each draw, the mean of the rows of `values`, without those that are NaN. If all are, it is NaN."""
    is_known = ~np.isnan(values[:, 0])
    if not is_known.all():
        weights, values = weights[:, is_known], values[is_known]
    totals = weights @ np.ones(len(values), np.float32)
    return ratio_or_nan(weights @ values.astype(np.float32, copy=False), totals[:, None])


def compare(methods: Sequence[str], values: Array, resampled: Array, units: int) -> Comparison:
    """From each method's score, and its scores in the draws that `drawn` gave.

    Intervals are expanded percentile intervals, which keep their 95% with few units too (Hesterberg, 2015). A pair's
    test is Student's, with the bootstrap's standard error of their difference; Holm's method then corrects it.
    """
    # Imported here, since every scoring command uses this module's means.
    from scipy.special import ndtr, stdtr, stdtrit

    # A score that is resampled from coarser counts may be slightly off; its spread is what matters.
    draws = (resampled[:, 1:] - resampled[:, :1]).astype(np.float64)
    draws = draws[:, ~np.isnan(draws).any(axis=0)] + values[:, None]
    count = len(methods)
    widening = np.sqrt(units / (units - 1))
    tail = ndtr(widening * stdtrit(units - 1, LEVEL / 2))
    firsts, seconds = np.triu_indices(count, 1)
    gaps = draws[firsts] - draws[seconds]
    observed = np.abs(values[firsts] - values[seconds])
    tested = 2 * stdtr(units - 1, -observed / (widening * gaps.std(axis=1)).clip(min=_LEAST_ERROR))
    differences = np.zeros((count, count, 2))
    p_values = np.ones((count, count))
    differences[firsts, seconds] = _ends(gaps, tail)
    differences[seconds, firsts] = -differences[firsts, seconds, ::-1]
    p_values[firsts, seconds] = p_values[seconds, firsts] = holm(tested.clip(min=least_p_value(units)))
    return Comparison(list(methods), values, _ends(draws, tail), differences, p_values)


def _ends(draws: Array, tail: float) -> Array:
    """Each row's quantiles at `tail` and `1 - tail`. Sorting the rows takes a third of the time of `np.quantile`."""
    ordered = np.sort(draws, axis=1)
    places = np.array([tail, 1 - tail]) * (ordered.shape[1] - 1)
    below = ordered[:, np.floor(places).astype(int)]
    above = ordered[:, np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)


def least_p_value(units: int) -> float:
    """Even if one method wins on every unit, chance alone does that once in 2^(n - 1) times."""
    return 2.0 ** (1 - units)


def holm(p_values: Array) -> Array:
    """Adjust p-values so that the chance of any false finding among them is at most the level. Holm, 1979."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
