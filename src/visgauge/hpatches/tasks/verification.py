"""Patch verification: are two patches the same scene point?

The pairs of a sequence (that of their first patch) are kept in four lists: the first fifth of the positives, the other
positives, and the negatives from within it (intra) and from other sequences (inter).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.layouts import IMAGES, IMBALANCE, groups
from visgauge.hpatches.loading import Level
from visgauge.hpatches.protocols import Protocol
from visgauge.hpatches.task_lists import TaskLists
from visgauge.hpatches.tasks import Cell, Measured
from visgauge.hpatches.tasks.ranking import Ranking, count_sorted, precision_sum, rank_sorted, roc_area, tie_gap
from visgauge.parallel import Workers

NEGATIVES = ("intra", "inter")
BIN_EDGES = 1024


class _Pairs(NamedTuple):
    """One list, ordered by its two sequences: the pairs of (a, b) start at `starts[a * sequences + b]`."""

    first_rows: Array
    second_rows: Array
    starts: Array


class _Scored(NamedTuple):
    average_precision: float
    roc_area: float
    tie_gap: float
    imbalanced_pairs: int
    balanced_pairs: int


class Verification:
    def __init__(self, task_lists: TaskLists, protocol: Protocol, workers: Workers) -> None:
        sequences = task_lists.sequences
        positives, *negatives = task_lists.of("verification")
        fifth = len(positives) // IMBALANCE
        lists = [positives[:fifth], positives[fifth:], *negatives]
        self._lists = list(workers.map(partial(_in_memory_order, len(sequences)), lists))
        self._groups, self._protocol, self._workers = groups(sequences), protocol, workers
        self._bins: list[Array] = []
        self._scored: list[dict[tuple[str, str], _Scored]] = []

    def add(self, level: Level) -> None:
        sequences = range(len(level.sequences))
        distances = list(self._workers.map(partial(_sorted_distances, level, self._lists), sequences))
        jobs = [[distances[member] for member in members] for members in self._groups.values()]
        merged = dict(zip(self._groups, self._workers.map(_merged, jobs), strict=True))
        keys = [key for key in _keys(merged) if len(merged[key[0]][0]) and len(merged[key[0]][key[2]])]
        lists = [(merged[group][0], merged[group][1], merged[group][position]) for group, _, position in keys]
        scored = self._workers.map(partial(_score_exactly, self._protocol), lists)
        self._scored.append({key[:2]: each for key, each in zip(keys, scored, strict=True)})
        self._bins.append(np.array(list(self._workers.map(partial(_binned, _edges(merged["all"][1])), distances))))

    def finish(self) -> Measured:
        gaps = [each.tie_gap for level in self._scored for (group, _), each in level.items() if group == "all"]
        kept = {"verification_bins": np.stack(self._bins, axis=1)}
        return Measured(kept, float(np.mean(gaps)), list(_cells(self._scored)))


def cells(per_sequence: Mapping[str, Array], sequences: Sequence[str], protocol: Protocol) -> Iterator[Cell]:
    """Score from the binned distances. This is exact if the positives have at most 1,024 distinct distances."""
    bins = {
        group: per_sequence["verification_bins"][members].sum(axis=0) for group, members in groups(sequences).items()
    }
    scored = []
    for level in range(len(bins["all"])):
        lists = {group: each[level].astype(np.int64) for group, each in bins.items()}
        scored.append(
            {
                (group, kind): _score_bins(protocol, *lists[group][[0, 1, position]])
                for group, kind, position in _keys(lists)
                if lists[group][0].any() and lists[group][position].any()
            }
        )
    return _cells(scored)


def curves(per_sequence: Mapping[str, Array]) -> dict[str, Array]:
    """The ROC curves by level, at the bin edges."""
    through = per_sequence["verification_bins"].sum(axis=0).cumsum(axis=-1)
    lists = {"true_positive_rate": through[:, 0] + through[:, 1]}
    lists |= {f"false_positive_rate_{kind}": through[:, 2 + index] for index, kind in enumerate(NEGATIVES)}
    return {f"verification_{name}": each / each[:, -1:] for name, each in lists.items() if each.any()}


def _keys(by_group: Mapping[str, object]) -> list[tuple[str, str, int]]:
    return [(group, kind, 2 + index) for group in by_group for index, kind in enumerate(NEGATIVES)]


def _in_memory_order(sequences: int, pairs: Array) -> _Pairs:
    first, first_image, first_patch, second, second_image, second_patch = pairs.T
    # NumPy sorts 16-bit keys by radix.
    keys = (first * sequences + second).astype(np.min_scalar_type(sequences**2))
    order = np.argsort(keys, kind="stable")
    starts = np.concatenate([[0], np.bincount(keys, minlength=sequences**2).cumsum()])
    return _Pairs((first_patch * IMAGES + first_image)[order], (second_patch * IMAGES + second_image)[order], starts)


def _sorted_distances(level: Level, lists: Sequence[_Pairs], first: int) -> list[Array]:
    rows = [sequence.reshape(-1, sequence.shape[2]) for sequence in level.sequences]
    found = []
    for pairs in lists:
        starts = pairs.starts[first * len(rows) : (first + 1) * len(rows) + 1].tolist()
        distances = np.empty(starts[-1] - starts[0])
        for second, (start, stop) in enumerate(zip(starts, starts[1:], strict=False)):
            if stop > start:
                out = distances[start - starts[0] : stop - starts[0]]
                level.space.between(
                    rows[first], pairs.first_rows[start:stop], rows[second], pairs.second_rows[start:stop], out
                )
        distances.sort()
        found.append(distances)
    return found


def _merged(sequences: Sequence[Sequence[Array]]) -> list[Array]:
    """Sorted over some sequences: the first fifth of the positives, all positives, intra and inter."""
    fifth, others, *negatives = zip(*sequences, strict=True)
    lists = [np.concatenate(parts) for parts in (fifth, fifth + others, *negatives)]
    for distances in lists:
        distances.sort()
    return lists


def _score_exactly(protocol: Protocol, lists: tuple[Array, Array, Array]) -> _Scored:
    fifth, positives, negatives = lists
    return _score(protocol, rank_sorted(fifth, negatives), *count_sorted(positives, negatives), len(negatives))


def _score(protocol: Protocol, fifth: Ranking, before: Array, through: Array, negatives: int) -> _Scored:
    """The imbalanced AP ranks the first fifth of the positives among all negatives; the balanced AUC, all of them."""
    count = len(fifth.negatives_before)
    precision = precision_sum(fifth, protocol.integration, protocol.verification_ties)
    area = roc_area(before, through, negatives, protocol.verification_ties)
    return _Scored(
        float(precision) / count, area, float(tie_gap(fifth)) / count, count + negatives, len(before) + negatives
    )


def _edges(positives: Array) -> Array:
    """Every distinct distance of the sorted positives if those are few, else their quantiles."""
    distinct = positives[np.diff(positives, prepend=-1) > 0]
    if len(distinct) > BIN_EDGES:
        distinct = np.unique(positives[np.linspace(0, len(positives) - 1, BIN_EDGES).astype(np.intp)])
    return np.pad(distinct, (0, BIN_EDGES - len(distinct)), constant_values=np.inf)


def _binned(edges: Array, lists: Sequence[Array]) -> Array:
    """Even bins count the distances between two edges, and odd bins those equal to an edge."""
    counts = [
        np.diff(count_sorted(edges, distances).T.ravel(), prepend=0, append=len(distances)) for distances in lists
    ]
    return np.array(counts, np.uint32)


def _score_bins(protocol: Protocol, fifth: Array, others: Array, negatives: Array) -> _Scored:
    before, through, _ = _rank_bins(fifth + others, negatives)
    return _score(protocol, _rank_bins(fifth, negatives), before, through, int(negatives.sum()))


def _rank_bins(positives: Array, negatives: Array) -> Ranking:
    """Distances on an edge tie. Between two edges, positives and negatives are taken to be evenly mixed."""
    bins = np.repeat(np.arange(len(positives)), positives)
    is_tie, rank = bins % 2 == 1, np.arange(1, len(bins) + 1)
    positives_through, earlier = positives.cumsum()[bins], (negatives.cumsum() - negatives)[bins]
    share = (rank - positives_through + positives[bins]) / (positives[bins] + 1)
    before = earlier + negatives[bins] * np.where(is_tie, 0, share)
    return Ranking(before, before + negatives[bins] * is_tie, np.where(is_tie, positives_through, rank))


def _cells(levels: Sequence[Mapping[tuple[str, str], _Scored]]) -> Iterator[Cell]:
    subsets: dict[str, list[tuple[str, str]]] = {}
    for group, kind in levels[0]:
        subsets.setdefault(group, []).append((group, kind))
    subsets |= {kind: [(group, kind)] for group, kind in subsets.get("all", []).copy()}
    for subset, keys in subsets.items():
        precision, area, _, imbalanced, balanced = np.mean([[level[key] for key in keys] for level in levels], axis=1).T
        yield Cell("verification_map", subset, precision, round(imbalanced[0]))
        yield Cell("verification_auc", subset, area, round(balanced[0]))
