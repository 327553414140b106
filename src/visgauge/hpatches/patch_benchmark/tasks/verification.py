"""Patch verification: are two patches the same scene point?

The pairs of a sequence (that of their first patch) are kept in four lists: the first fifth of the positives, the other
positives, and the negatives from within it (intra) and from other sequences (inter).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMAGES, IMBALANCE, Layout, groups
from visgauge.hpatches.data.task_lists import NEGATIVES, TaskLists
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.ranking import (
    Ranking,
    count_sorted,
    precision_sum,
    precisions,
    rank_sorted,
    roc_area,
    tie_gap,
)
from visgauge.hpatches.patch_benchmark.tasks import Cell, Kept, Measured, Scope, Task
from visgauge.results.statistics import ratio_or_nan

BIN_EDGES = 1024
_BINS_JOINED = 8
_IMAGE_BITS = (IMAGES - 1).bit_length()
_ROW_BITS = 32
# By sequence and list, the sorted distances of its pairs.
_Distances: TypeAlias = list[list[Array]]


class _Scored(NamedTuple):
    average_precision: float
    roc_area: float
    tie_gap: float
    imbalanced_pairs: int
    balanced_pairs: int


class Verification(Task[_Distances]):
    measures = ("verification_map", "verification_auc")

    def __init__(self, lists: TaskLists, layout: Layout, scope: Scope, workers: Workers) -> None:
        super().__init__(lists, layout, scope, workers)
        positives, *negatives = lists.of("verification")
        fifth = len(positives) // IMBALANCE
        parts = [positives[:fifth], positives[fifth:], *negatives]
        self._pairs = list(zip(*workers.map(partial(_by_sequence, layout), parts), strict=True))

    def measure(self, space: Space, workers: Workers) -> _Distances:
        return list(workers.map(partial(_sorted_distances, space), self._pairs))

    def finish(self, levels: list[_Distances], last: Space, workers: Workers) -> Measured:
        members = groups(self._scope.sequences)
        jobs = [[level[member] for member in own] for own in members.values() for level in levels]
        ranked = workers.map(partial(_score_exactly, self._scope.protocol), jobs)
        by_group = {group: [next(ranked) for _ in levels] for group in members}
        bins = [_binned(level, edges) for level, (_, edges) in zip(levels, by_group["all"], strict=True)]
        scored = {group: [by_kind for by_kind, _ in own] for group, own in by_group.items()}
        gaps = [each.tie_gap for by_kind in scored["all"] for each in by_kind.values()]
        return Measured({"verification_bins": np.stack(bins, axis=1)}, float(np.mean(gaps)), list(_cells(scored)))

    @staticmethod
    def averages(kept: Kept, weights: Array, scope: Scope) -> dict[str, Array]:
        """A draw has a million pairs, so they are ranked by coarse bins: each stands in the middle of its bin."""
        bins = kept["verification_bins"]
        coarse = np.add.reduceat(bins, np.arange(0, bins.shape[-1], _BINS_JOINED), axis=-1).astype(np.float32)
        fifth, others, *negative_lists = np.moveaxis(np.tensordot(weights, coarse, 1), 2, 0)
        hits = _through_middle(fifth).clip(min=0.5)
        positives = fifth + others
        by_kind = []
        for negatives in filter(np.any, negative_lists):
            ahead = _through_middle(negatives)
            precision = ratio_or_nan(np.vecdot(fifth, precisions(hits, ahead, "step")), fifth.sum(axis=-1))
            lost = np.vecdot(positives, ahead)
            by_kind.append(
                [precision, roc_area(lost, lost, positives.sum(axis=-1) * negatives.sum(axis=-1), "grouped")]
            )
        return dict(zip(Verification.measures, np.mean(by_kind, axis=0), strict=True))

    @staticmethod
    def cells(kept: Kept, scope: Scope) -> Iterator[Cell]:
        """Score from the binned distances. This is exact if the positives have at most 1,024 distinct distances."""
        bins = kept["verification_bins"].astype(np.int64)
        by_group = {group: bins[members].sum(axis=0) for group, members in groups(scope.sequences).items()}
        return _cells(
            {group: [_score_bins(scope.protocol, *level) for level in own] for group, own in by_group.items()}
        )

    @staticmethod
    def curves(kept: Kept, scope: Scope) -> dict[str, Array]:
        """The ROC curves by level, at the bin edges."""
        fifth, others, *negatives = kept["verification_bins"].sum(axis=0).cumsum(axis=-1).swapaxes(0, 1)
        lists = {"true_positive_rate": fifth + others}
        lists |= {f"false_positive_rate_{kind}": each for kind, each in zip(NEGATIVES, negatives, strict=True)}
        return {f"verification_{name}": each / each[:, -1:] for name, each in lists.items() if each.any()}


def _through_middle(counts: Array) -> Array:
    return counts.cumsum(axis=-1) - counts / 2


def _by_sequence(layout: Layout, pairs: Array) -> list[tuple[Array, Array]]:
    """For each sequence, the two rows of its pairs, in memory order."""
    sequence, image, patch, other_sequence, other_image, other_patch = pairs.T
    # Sorting values is far faster than sorting indices, so each pair is packed into one number.
    keys = layout.rows(sequence, patch).astype(np.int64)
    keys <<= _IMAGE_BITS
    keys |= image.astype(np.uint8)
    keys <<= _ROW_BITS
    keys |= layout.in_image(layout.rows(other_sequence, other_patch), other_image).astype(np.int32)
    keys.sort()
    seconds = keys.astype(np.int32)
    keys >>= _ROW_BITS
    packed = keys.astype(np.int32)
    firsts = layout.in_image(packed >> _IMAGE_BITS, packed & (2**_IMAGE_BITS - 1))
    starts = packed.searchsorted(layout.starts[1:] << _IMAGE_BITS)
    return list(zip(np.split(firsts, starts), np.split(seconds, starts), strict=True))


def _sorted_distances(level: Space, lists: Sequence[tuple[Array, Array]]) -> list[Array]:
    return [np.sort(level.between(firsts, seconds)) for firsts, seconds in lists]


def _score_exactly(protocol: Protocol, sequences: Sequence[Sequence[Array]]) -> tuple[dict[str, _Scored], Array]:
    """Score some sequences at one level, by kind of negative. Also give bin edges that suit their distances."""
    fifths, others, *negative_parts = zip(*sequences, strict=True)
    fifth = _merged(fifths)
    positives = _merged(fifths + others)
    scored = {
        kind: _score(protocol, rank_sorted(fifth, negatives), count_sorted(positives, negatives), len(negatives))
        for kind, negatives in zip(NEGATIVES, map(_merged, negative_parts), strict=True)
        if len(fifth) and len(negatives)
    }
    return scored, _edges(positives)


def _merged(parts: Sequence[Array]) -> Array:
    distances = np.concatenate(parts)
    distances.sort()
    return distances


def _score(protocol: Protocol, fifth: Ranking, balanced: Sequence[Array] | Array, negatives: int) -> _Scored:
    """The imbalanced AP ranks the first fifth of the positives among all negatives; the balanced AUC, all of them."""
    count = len(fifth.negatives_before)
    before, through, *_ = balanced
    ties = protocol.verification_ties
    precision = precision_sum(fifth, protocol.integration, ties)
    area = roc_area(before.sum(), through.sum(), np.array(len(before) * negatives), ties)
    gap = 0.0 if ties == "grouped" else float(tie_gap(fifth))
    return _Scored(float(precision) / count, float(area), gap / count, count + negatives, len(before) + negatives)


def _edges(positives: Array) -> Array:
    """Every distinct distance of the sorted positives if those are few, else their quantiles."""
    is_last = np.append(positives[1:] != positives[:-1], True)[: len(positives)]
    if np.count_nonzero(is_last) <= BIN_EDGES:
        edges = positives[is_last]
    else:
        edges = np.unique(positives[np.linspace(0, len(positives) - 1, BIN_EDGES).astype(np.intp)])
    return np.pad(edges, (0, BIN_EDGES - len(edges)), constant_values=np.inf)


def _binned(sequences: Sequence[Sequence[Array]], edges: Array) -> Array:
    """By sequence and list: even bins count the distances between two edges, and odd bins those equal to an edge."""
    through = [[np.append(count_sorted(edges, each).T, len(each)) for each in lists] for lists in sequences]
    return np.diff(through, prepend=0).astype(np.uint32)


def _score_bins(protocol: Protocol, fifth: Array, others: Array, *negative_lists: Array) -> dict[str, _Scored]:
    return {
        kind: _score(protocol, _rank_bins(fifth, negatives), _rank_bins(fifth + others, negatives), negatives.sum())
        for kind, negatives in zip(NEGATIVES, negative_lists, strict=True)
        if fifth.any() and negatives.any()
    }


def _rank_bins(positives: Array, negatives: Array) -> Ranking:
    """Distances on an edge tie. Between two edges, positives and negatives are taken to be evenly mixed."""
    bins = np.repeat(np.arange(len(positives)), positives)
    is_tie = bins % 2 == 1
    rank = np.arange(1, len(bins) + 1)
    positives_through = positives.cumsum()[bins]
    earlier = (negatives.cumsum() - negatives)[bins]
    share = (rank - positives_through + positives[bins]) / (positives[bins] + 1)
    before = earlier + negatives[bins] * np.where(is_tie, 0, share)
    through = before + np.where(is_tie, negatives[bins], 0)
    return Ranking(before, through, np.where(is_tie, positives_through, rank))


def _cells(scored: Mapping[str, Sequence[Mapping[str, _Scored]]]) -> Iterator[Cell]:
    """A group's score is the mean over the kinds of negative. Each kind is also a subset of its own."""
    subsets = {group: [list(level.values()) for level in levels] for group, levels in scored.items() if levels[0]}
    subsets |= {kind: [[level[kind]] for level in scored["all"]] for kind in scored["all"][0]}
    for subset, by_level in subsets.items():
        precision, area, _, imbalanced, balanced = np.mean(by_level, axis=1).T
        yield Cell("verification_map", subset, precision, round(imbalanced[0]))
        yield Cell("verification_auc", subset, area, round(balanced[0]))
