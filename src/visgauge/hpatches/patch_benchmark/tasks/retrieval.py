"""Patch retrieval: a reference patch looks for its five counterparts in a pool of distractors."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import IMAGES, LEVELS, TARGETS, Layout, groups
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, Measured
from visgauge.hpatches.patch_benchmark.tasks.ranking import Ranking, precision_sum, tie_gap

POOL_SIZES = (100, 500, 1000, 5000, 10000, 15000, 20000)


class Retrieval:
    """Distractors are reference patches and the same at every level, so one pass over them serves all three."""

    def __init__(self, task_lists: TaskLists, layout: Layout, protocol: Protocol, workers: Workers) -> None:
        self._layout, self._protocol, self._workers = layout, protocol, workers
        queries, distractors = task_lists.of("retrieval")
        self._owners, patches = np.concatenate([queries, distractors]).T
        self._rows = layout.rows(self._owners, patches)
        self._is_query = np.arange(len(self._rows)) < len(queries)
        for sequence in np.unique(queries[:, 0]):
            if (distractors[:, 0] == sequence).all():
                raise InputError(
                    f"{task_lists.where('retr_distractors')}: has no distractor from a sequence other than "
                    f"{task_lists.sequences[sequence]}, whose queries could not fail"
                )
        self._to_positives: list[tuple[Array, float]] = []

    def add(self, level: Space) -> None:
        queries = self._rows[self._is_query]
        distances = [level.between(queries, self._layout.in_image(queries, image)) for image in range(1, IMAGES)]
        self._to_positives.append((np.sort(np.transpose(distances)), level.worth))
        self._last_level = level

    def finish(self) -> Measured:
        space = self._last_level
        to_positives = np.stack([found * (worth / space.worth) for found, worth in self._to_positives], axis=1)
        jobs = []
        for sequence in range(len(self._layout.patches)):
            is_own = self._owners == sequence
            queries = np.flatnonzero(is_own & self._is_query).astype(np.int32)
            jobs.append((queries, to_positives[queries], np.flatnonzero(~is_own & ~self._is_query).astype(np.int32)))
        sums, gaps = zip(
            *self._workers.map(partial(_retrieve, self._protocol, Search(space, self._rows)), jobs), strict=True
        )
        kept = {"retrieval_ap_sums": np.array(sums), "retrieval_queries": np.array([len(job[0]) for job in jobs])}
        return Measured(kept, sum(gaps) / len(to_positives))


def _retrieve(protocol: Protocol, search: Search, job: tuple[Array, Array, Array]) -> tuple[Array, float]:
    """Sum the APs of one sequence's queries, by level and by pool size; the last pool holds every distractor.

    A pool of size k is the five positives and the first k - 5 distractors from other sequences, or all of those if
    there are fewer. Recall is measured against five. Balntas et al., CVPR 2017.
    """
    rows, to_positives, distractors = job
    if not len(rows):
        return np.zeros((len(LEVELS), len(POOL_SIZES) + 1)), 0.0
    thresholds = to_positives.reshape(len(rows), -1)
    ends = [0, *(size - TARGETS for size in POOL_SIZES), None]
    added = [search.count_closer(rows, distractors[start:stop], thresholds) for start, stop in pairwise(ends)]
    counts = np.cumsum(added, axis=0).reshape(-1, *to_positives.shape, 2)
    positives_through = (to_positives[..., None, :] <= to_positives[..., None]).sum(axis=-1)
    ranking = Ranking(counts[..., 0], counts[..., 1], positives_through)
    sums = precision_sum(ranking, protocol.integration, protocol.retrieval_ties).sum(axis=1).T / TARGETS
    whole_pool = Ranking(counts[-1, ..., 0], counts[-1, ..., 1], positives_through)
    return sums, float(tie_gap(whole_pool).mean(axis=1).sum()) / TARGETS


def cells(per_sequence: Mapping[str, Array], sequences: Sequence[str], protocol: Protocol) -> Iterator[Cell]:
    for group, members in groups(sequences).items():
        if queries := int(per_sequence["retrieval_queries"][members].sum()):
            *by_pool, whole = per_sequence["retrieval_ap_sums"][members].sum(axis=0).T / queries
            yield Cell("retrieval_map", group, whole, queries)
            yield Cell("retrieval_map_mean_of_pools", group, np.mean(by_pool, axis=0), queries)
            for size, by_level in zip(POOL_SIZES, by_pool, strict=True) if group == "all" else ():
                yield Cell("retrieval_map", f"pool/{size}", by_level, queries)


def curves(per_sequence: Mapping[str, Array]) -> dict[str, Array]:
    queries = per_sequence["retrieval_queries"].sum()
    if not queries:
        return {}
    by_pool = per_sequence["retrieval_ap_sums"].sum(axis=0)[:, :-1] / queries
    return {"retrieval_pool_size": np.array(POOL_SIZES), "retrieval_map": by_pool}
