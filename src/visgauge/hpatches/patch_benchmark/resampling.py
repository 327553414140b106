"""HPatches scores on sequences drawn with replacement."""

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import groups
from visgauge.results import Entry, Result
from visgauge.results.statistics import ratio_or_nan, weighted_means

_BINS_JOINED = 8


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    """The patch tasks. A pair belongs to its first patch's sequence, and a query keeps its pool of distractors."""
    kept, scores = entry.per_item, {}
    if "matching_ap" in kept:
        precisions = kept["matching_ap"].mean(axis=(1, 2))[:, None]
        everything, *changes = groups(result.datasets[entry.dataset].items).values()
        is_by_change = result.settings["matching_mean_of"] == "changes" and sum(map(len, changes)) == len(everything)
        means = [
            weighted_means(weights[:, each], precisions[each]) for each in (changes if is_by_change else [everything])
        ]
        scores["matching_map"] = np.nanmean(means, axis=0)[:, 0]
    if "retrieval_ap_sums" in kept:
        by_pool = ratio_or_nan(
            weights @ kept["retrieval_ap_sums"].mean(axis=1), (weights @ kept["retrieval_queries"])[:, None]
        )
        scores |= {"retrieval_map": by_pool[:, -1], "retrieval_map_mean_of_pools": by_pool[:, :-1].mean(axis=1)}
    if "verification_bins" in kept:
        scores["verification_map"], scores["verification_auc"] = _verification(kept["verification_bins"], weights)
    return scores


def _verification(bins: Array, weights: Array) -> Array:
    """From coarse bins, in each of which positives and negatives are taken to be evenly mixed."""
    coarse = np.add.reduceat(bins, np.arange(0, bins.shape[-1], _BINS_JOINED), axis=-1).astype(np.float32)
    fifth, others, *negative_lists = np.moveaxis(np.tensordot(weights, coarse, 1), 2, 0)
    hits, positives, scores = fifth.cumsum(axis=-1) - fifth / 2, fifth + others, []
    for negatives in filter(lambda each: each[0].any(), negative_lists):
        ahead = negatives.cumsum(axis=-1) - negatives / 2
        precision = ratio_or_nan(np.vecdot(fifth, hits / (hits + ahead).clip(min=0.5)), fifth.sum(axis=-1))
        scores.append(
            [precision, 1 - ratio_or_nan(np.vecdot(positives, ahead), positives.sum(axis=-1) * negatives.sum(axis=-1))]
        )
    return np.mean(scores, axis=(0, 3))
