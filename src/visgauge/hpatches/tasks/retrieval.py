"""Patch retrieval: a reference patch looks for its five counterparts in a pool of distractors."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import Queries, Space
from visgauge.hpatches.layouts import IMAGES, LEVELS, TARGETS, groups
from visgauge.hpatches.loading import Level
from visgauge.hpatches.protocols import Protocol
from visgauge.hpatches.task_lists import TaskLists
from visgauge.hpatches.tasks import Cell, Measured
from visgauge.hpatches.tasks.ranking import Ranking, precision_sum, tie_gap
from visgauge.parallel import Workers

POOL_SIZES = (100, 500, 1000, 5000, 10000, 15000, 20000)


class Retrieval:
    """Distractors are reference patches and the same at every level, so one pass over them serves all three."""

    def __init__(self, task_lists: TaskLists, protocol: Protocol, workers: Workers) -> None:
        self._queries, self._distractors = task_lists.of("retrieval")
        self._protocol, self._workers = protocol, workers
        self._to_positives: list[list[Array]] = []

    def add(self, level: Level) -> None:
        distances, query_rows = [], []
        for index, sequence in enumerate(level.sequences):
            patches = self._queries[self._queries[:, 0] == index, 1]
            rows = sequence.reshape(-1, sequence.shape[2])
            targets = patches[:, None] * IMAGES + np.arange(1, IMAGES, dtype=np.int32)
            found = level.space.between(rows, np.repeat(patches * IMAGES, TARGETS), rows, targets.ravel())
            distances.append(np.sort(found.reshape(-1, TARGETS)))
            query_rows.append(sequence[patches, 0])
        self._to_positives.append(distances)
        if len(self._to_positives) == len(LEVELS):
            self._measured = self._search(level, query_rows)

    def finish(self) -> Measured:
        return self._measured

    def _search(self, level: Level, query_rows: list[Array]) -> Measured:
        owners, patches = self._distractors.T
        pool = np.empty((len(owners), query_rows[0].shape[1]), query_rows[0].dtype)
        for index, sequence in enumerate(level.sequences):
            pool[owners == index] = sequence[patches[owners == index], 0]
        jobs = [
            (rows, np.stack(distances, axis=1), np.flatnonzero(owners != index))
            for index, (rows, *distances) in enumerate(zip(query_rows, *self._to_positives, strict=True))
        ]
        sums, gaps = zip(*self._workers.map(partial(_retrieve, self._protocol, level.space, pool), jobs), strict=True)
        kept = {"retrieval_ap_sums": np.array(sums), "retrieval_queries": np.array(list(map(len, query_rows)))}
        return Measured(kept, sum(gaps) / len(self._queries))


def _retrieve(protocol: Protocol, space: Space, pool: Array, job: tuple[Array, Array, Array]) -> tuple[Array, float]:
    """Sum the APs of one sequence's queries, by level and by pool size; the last pool holds every distractor.

    A pool of size k is the five positives and the first k - 5 distractors from other sequences, or all of those if
    there are fewer. Recall is measured against five. Balntas et al., CVPR 2017.
    """
    rows, to_positives, distractors = job
    if not len(rows):
        return np.zeros((len(LEVELS), len(POOL_SIZES) + 1)), 0.0
    queries = Queries(rows, space)
    thresholds = to_positives.reshape(len(rows), -1)
    ends = [0, *(size - TARGETS for size in POOL_SIZES), None]
    added = [queries.count_closer(pool[distractors[start:stop]], thresholds) for start, stop in pairwise(ends)]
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
