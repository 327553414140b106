"""Patch verification: are two patches the same scene point?

The pairs of a sequence (that of their first patch) are kept in four lists: the first fifth of the positives, the other
positives, and the negatives from within it (intra) and from other sequences (inter).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMBALANCE, Layout, groups
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, Measured
from visgauge.hpatches.patch_benchmark.tasks.ranking import (
    Ranking,
    count_sorted,
    precision_sum,
    rank_sorted,
    roc_area,
    tie_gap,
)

NEGATIVES = ("intra", "inter")
BIN_EDGES = 1024


class _Scored(NamedTuple):
    average_precision: float
    roc_area: float
    tie_gap: float
    imbalanced_pairs: int
    balanced_pairs: int


class Verification:
    def __init__(self, task_lists: TaskLists, layout: Layout, protocol: Protocol, workers: Workers) -> None:
        positives, *negatives = task_lists.of("verification")
        fifth = len(positives) // IMBALANCE
        lists = [positives[:fifth], positives[fifth:], *negatives]
        self._sequences = list(zip(*workers.map(partial(_by_sequence, layout), lists), strict=True))
        self._groups = groups(task_lists.sequences)
        self._protocol = protocol
        self._workers = workers
        self._levels: list[list[list[Array]]] = []

    def add(self, level: Space) -> None:
        self._levels.append(list(self._workers.map(partial(_sorted_distances, level), self._sequences)))

    def finish(self) -> Measured:
        jobs = [[level[member] for member in members] for members in self._groups.values() for level in self._levels]
        ranked = self._workers.map(partial(_score_exactly, self._protocol), jobs)
        by_group = {group: [next(ranked) for _ in self._levels] for group in self._groups}
        bins = [_binned(level, edges) for level, (_, edges) in zip(self._levels, by_group["all"], strict=True)]
        scored = {group: [by_kind for by_kind, _ in levels] for group, levels in by_group.items()}
        gaps = [each.tie_gap for by_kind in scored["all"] for each in by_kind.values()]
        return Measured({"verification_bins": np.stack(bins, axis=1)}, float(np.mean(gaps)), list(_cells(scored)))


def cells(per_sequence: Mapping[str, Array], sequences: Sequence[str], protocol: Protocol) -> Iterator[Cell]:
    """Score from the binned distances. This is exact if the positives have at most 1,024 distinct distances."""
    bins = per_sequence["verification_bins"].astype(np.int64)
    by_group = {group: bins[members].sum(axis=0) for group, members in groups(sequences).items()}
    return _cells({group: [_score_bins(protocol, *level) for level in levels] for group, levels in by_group.items()})


def curves(per_sequence: Mapping[str, Array]) -> dict[str, Array]:
    """The ROC curves by level, at the bin edges."""
    through = per_sequence["verification_bins"].sum(axis=0).cumsum(axis=-1)
    lists = {"true_positive_rate": through[:, 0] + through[:, 1]}
    lists |= {f"false_positive_rate_{kind}": through[:, 2 + index] for index, kind in enumerate(NEGATIVES)}
    return {f"verification_{name}": each / each[:, -1:] for name, each in lists.items() if each.any()}


def _by_sequence(layout: Layout, pairs: Array) -> list[tuple[Array, Array]]:
    """For each sequence, the two rows of its pairs, in memory order."""
    sequence, image, patch, other_sequence, other_image, other_patch = pairs.T
    # Sorting values is far faster than sorting indices, so each pair is packed into one number.
    keys = (layout.rows(sequence, patch).astype(np.int64) << 3 | image) << 32
    keys |= layout.in_image(layout.rows(other_sequence, other_patch), other_image)
    keys.sort()
    packed, seconds = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    firsts = layout.in_image(packed >> 3, packed & 7)
    starts = packed.searchsorted(layout.starts[1:] << 3)
    return list(zip(np.split(firsts, starts), np.split(seconds, starts), strict=True))


def _sorted_distances(level: Space, lists: Sequence[tuple[Array, Array]]) -> list[Array]:
    return [np.sort(level.between(firsts, seconds)) for firsts, seconds in lists]


def _score_exactly(protocol: Protocol, sequences: Sequence[Sequence[Array]]) -> tuple[dict[str, _Scored], Array]:
    """Score some sequences at one level, by kind of negative. Also give bin edges that suit their distances."""
    fifths, others, *negative_parts = zip(*sequences, strict=True)
    fifth, positives = _merged(fifths), _merged(fifths + others)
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
    count, before, through = len(fifth.negatives_before), balanced[0], balanced[1]
    precision = precision_sum(fifth, protocol.integration, protocol.verification_ties)
    area = roc_area(before, through, negatives, protocol.verification_ties)
    return _Scored(
        float(precision) / count, area, float(tie_gap(fifth)) / count, count + negatives, len(before) + negatives
    )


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
    is_tie, rank = bins % 2 == 1, np.arange(1, len(bins) + 1)
    positives_through, earlier = positives.cumsum()[bins], (negatives.cumsum() - negatives)[bins]
    share = (rank - positives_through + positives[bins]) / (positives[bins] + 1)
    before = earlier + negatives[bins] * np.where(is_tie, 0, share)
    return Ranking(before, before + negatives[bins] * is_tie, np.where(is_tie, positives_through, rank))


def _cells(scored: Mapping[str, Sequence[Mapping[str, _Scored]]]) -> Iterator[Cell]:
    """A group's score is the mean over the kinds of negative. Each kind is also a subset of its own."""
    subsets = {group: [list(level.values()) for level in levels] for group, levels in scored.items() if levels[0]}
    subsets |= {kind: [[level[kind]] for level in scored["all"]] for kind in scored["all"][0]}
    for subset, by_level in subsets.items():
        precision, area, _, imbalanced, balanced = np.mean(by_level, axis=1).T
        yield Cell("verification_map", subset, precision, round(imbalanced[0]))
        yield Cell("verification_auc", subset, area, round(balanced[0]))
