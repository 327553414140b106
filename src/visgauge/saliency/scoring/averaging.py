"""Averaging terms over images or over groups. Scores, subsets and bootstrap draws all come from here.

*Totals* hold a row for each of some sets of images: first the number of its images that have the term, then the sum of
their values. Rows can be added, so the totals of small sets give those of larger ones.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from visgauge.arrays import Array
from visgauge.results import Result
from visgauge.results.statistics import ratio_or_nan
from visgauge.saliency.counts import Counts, Stretch
from visgauge.saliency.measures import Curve, Measure, Term

Key = TypeVar("Key")

# So many images' curves stay in the processor's cache.
_IMAGES_AT_ONCE = 64


def average_of(result: Result) -> str:
    return result.settings.get("average", "images")


def batches(positions: Array) -> list[Array]:
    return [positions[start : start + _IMAGES_AT_ONCE] for start in range(0, len(positions), _IMAGES_AT_ONCE)]


def terms_of(definitions: Iterable[Measure | Curve]) -> list[Term]:
    return list(dict.fromkeys(term for each in definitions for term in each.terms))


def term_values(
    terms: Iterable[Term], per_item: Mapping[str, Array], stretch: Stretch, positions: Array
) -> dict[Term, Array]:
    """Each term, with a row for each of some images."""
    counts = Counts({name: values[positions] for name, values in per_item.items()}, stretch)
    return {term: term(counts) for term in terms}


def reduced(definition: Measure | Curve, values: Mapping[Term, Array]) -> Array:
    return definition.reduce(*(values[term] for term in definition.terms))


def totals_of(values: Array) -> Array:
    """The totals of each image alone."""
    is_defined = ~np.isnan(values[:, 0])
    totals = np.column_stack([is_defined, values])
    totals[~is_defined] = 0
    return totals


def pooled(totals: Array, numbers: Array) -> Array:
    """Add up the rows that have the same number. The numbers must be in order."""
    if numbers[0] == numbers[-1]:
        return totals.sum(axis=0, keepdims=True)
    starts = first_of_each(numbers)
    return totals if len(starts) == len(totals) else np.add.reduceat(totals, starts)


def first_of_each(numbers: Array) -> Array:
    """Where each run of equal numbers starts."""
    return np.flatnonzero(np.diff(numbers, prepend=-1))


def weighed(totals: Array, average: str) -> Array:
    """Groups' totals as they enter a mean: unchanged if every image counts once, or scaled so that each group does."""
    if average == "images":
        return totals
    return totals / np.maximum(totals[:, :1], 1)


def mean(totals: Array) -> Array:
    """For each row, the term's mean. It is NaN where no image has the term."""
    totals = totals.astype(np.float64, copy=False)
    return ratio_or_nan(totals[:, 1:], totals[:, :1])


def means(totals: Mapping[Key, Array], weights: Array) -> dict[Key, Array]:
    """Each term's mean, for each row of weights. Row j of the totals counts `weights[i, j]` times in mean i."""
    # One product for all terms, since reading the weights takes longer than a narrow term's arithmetic.
    sums = weights @ np.hstack(list(totals.values()), dtype=weights.dtype)
    ends = np.cumsum([each.shape[1] for each in totals.values()])
    return {key: mean(part) for key, part in zip(totals, np.hsplit(sums, ends[:-1]), strict=True)}
