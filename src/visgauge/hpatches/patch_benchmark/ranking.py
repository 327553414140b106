"""Scores of a ranked list, from how many items rank before, or tie with, each positive."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import kernels
from visgauge.results.statistics import ratio_or_nan

Integration: TypeAlias = Literal["step", "trapezoid"]
Ties: TypeAlias = Literal["grouped", "positives-first", "negatives-first", "listed"]


class Ranking(NamedTuple):
    """Counts for each positive, nearest first, along the last axis. Other axes hold other lists."""

    negatives_before: Array
    negatives_through: Array  # those before it or tied with it
    positives_through: Array  # the same for positives, itself included


def count_sorted(positives: Array, others: Array) -> Array:
    """Two rows: how many others are smaller than each positive, and how many are no larger. Both lists are sorted."""
    counts = np.empty((2, len(positives)), np.int64)
    kernels.count_sorted(positives, others, counts)
    return counts


def rank_sorted(positives: Array, negatives: Array) -> Ranking:
    before, through = count_sorted(positives, negatives)
    return Ranking(before, through, count_sorted(positives, positives)[1])


def rank_list(distances: Array, is_positive: Array, ties: Ties) -> Ranking:
    """Rank one list by rising distance. "listed" ties keep the order of the list."""
    if ties == "listed":
        in_order = is_positive[np.argsort(distances, kind="stable")]
        places = np.arange(len(in_order), dtype=np.float64)
        return rank_sorted(places[in_order], places[~in_order])
    return rank_sorted(np.sort(distances[is_positive]), np.sort(distances[~is_positive]))


def precision_sum(ranking: Ranking, integration: Integration, ties: Ties) -> Array:
    """K times the average precision, where K is the number of positives that recall is measured against.

    With P(k) the share of positives among the first k items and P(0) = 1, a positive at rank k adds P(k) under "step"
    and (P(k - 1) + P(k)) / 2 under "trapezoid". Under "grouped" ties, equal distances are one threshold, and each
    positive takes the rank of the last item that it ties with. AP runs from 0 to 1 (best), and is 0 with no positive.
    Balntas et al., "HPatches: A benchmark and evaluation of handcrafted and learned local descriptors", CVPR 2017.
    """
    ahead = ranking.negatives_before if ties == "positives-first" else ranking.negatives_through
    hits = ranking.positives_through if ties == "grouped" else np.arange(1, ahead.shape[-1] + 1)
    return precisions(hits, ahead, integration).sum(axis=-1)


def precisions(hits: Array, ahead: Array, integration: Integration) -> Array:
    """What a positive adds, where `hits` positives (itself included) and `ahead` negatives have been ranked."""
    here = hits / (hits + ahead)
    if integration == "step":
        return here
    earlier = hits + ahead - 1
    return (here + np.where(earlier > 0, (hits - 1) / np.maximum(earlier, 1), 1)) / 2


def tie_gap(ranking: Ranking) -> Array:
    """How much higher `precision_sum` is with positives first in every tie than with negatives first."""
    return precision_sum(ranking, "step", "positives-first") - precision_sum(ranking, "step", "negatives-first")


def roc_area(before: Array, through: Array, pairs: Array, ties: Ties) -> Array:
    """AUC = the share of (positive, negative) pairs in which the positive ranks first; grouped ties count half.

    Of all those `pairs`, the negative is nearer in `before`, and no farther in `through`. From 0 to 1 (best), with
    chance at 0.5. It needs a positive and a negative. Balntas et al., CVPR 2017.
    """
    lost = {"grouped": 0.5, "positives-first": 0.0, "negatives-first": 1.0}[ties]
    return 1 - ratio_or_nan((1 - lost) * before + lost * through, pairs)
