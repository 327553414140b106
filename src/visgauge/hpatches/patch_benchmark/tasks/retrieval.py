"""Patch retrieval: a reference patch looks for its five counterparts in a pool of distractors."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import IMAGES, LEVELS, TARGETS, Layout
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.ranking import Ranking, precision_sum, tie_gap
from visgauge.hpatches.patch_benchmark.tasks import Cell, Kept, Measured, Pools, Scope, Task
from visgauge.results.statistics import ratio_or_nan

POOL_SIZES = (100, 500, 1000, 5000, 10000, 15000, 20000)
ALL_POOLS = Pools(len(POOL_SIZES), len(POOL_SIZES))
# A query's own sequence is taken out of its pool, which leaves even the largest official one a few percent short.
_FILLED_SHARE = 0.9


def pools_of(lists: TaskLists) -> Pools:
    """A pool is filled if the list is long enough for it, and every query keeps nine tenths of it."""
    queries, distractors = lists.of("retrieval")
    own = np.bincount(distractors[:, 0], minlength=len(lists.sequences))
    fewest = len(distractors) - own[queries[:, 0]].max()
    needed = np.array(POOL_SIZES) - TARGETS
    filled = int(np.count_nonzero((needed <= len(distractors)) & (_FILLED_SHARE * needed <= fewest)))
    # Lists that are given keep the benchmark's own definition, which counts the short pools too.
    return Pools(filled, filled if lists.is_generated else len(POOL_SIZES))


class _Positives(NamedTuple):
    """Each query's sorted distances to its five positives, and the `worth` of the space that they were found in."""

    distances: Array
    worth: float


class Retrieval(Task[_Positives]):
    """AP of a query's five positives in a pool, with recall measured against five. Balntas et al., CVPR 2017.

    A pool of size k is the positives and the first k - 5 distractors from other sequences. Distractors are reference
    patches and the same at every level, so one pass over them serves all three.
    """

    measures = ("retrieval_map", "retrieval_map_mean_of_pools")

    def __init__(self, lists: TaskLists, layout: Layout, scope: Scope, workers: Workers) -> None:
        super().__init__(lists, layout, scope, workers)
        queries, distractors = lists.of("retrieval")
        self._queries = layout.rows(*queries.T)
        self._rows = np.concatenate([self._queries, layout.rows(*distractors.T)])
        # For each sequence, the places in `_rows` of its queries and of their distractors.
        self._places = []
        for sequence, name in enumerate(lists.sequences):
            own = np.flatnonzero(queries[:, 0] == sequence)
            others = len(queries) + np.flatnonzero(distractors[:, 0] != sequence)
            if len(own) and not len(others):
                raise InputError(
                    f"{lists.where('retr_distractors')}: has no distractor from a sequence other than {name}, "
                    "whose queries could not fail"
                )
            self._places.append((own.astype(np.int32), others.astype(np.int32)))

    def measure(self, space: Space, workers: Workers) -> _Positives:
        positives = [self._layout.in_image(self._queries, image) for image in range(1, IMAGES)]
        distances = list(workers.map(partial(space.between, self._queries), positives))
        return _Positives(np.sort(np.transpose(distances)), space.worth)

    def finish(self, levels: list[_Positives], last: Space, workers: Workers) -> Measured:
        to_positives = np.stack([level.distances * (level.worth / last.worth) for level in levels], axis=1)
        retrieved = workers.map(partial(self._retrieve, Search(last, self._rows), to_positives), self._places)
        sums, gaps = zip(*retrieved, strict=True)
        queries = [len(own) for own, _ in self._places]
        kept = {"retrieval_ap_sums": np.array(sums), "retrieval_queries": np.array(queries)}
        return Measured(kept, sum(gaps) / len(to_positives))

    @staticmethod
    def averages(kept: Kept, weights: Array, scope: Scope) -> dict[str, Array]:
        by_pool = _by_pool(kept, weights)
        averages = {"retrieval_map": by_pool[..., -1]}
        if scope.pools.averaged:
            averages["retrieval_map_mean_of_pools"] = by_pool[..., : scope.pools.averaged].mean(axis=-1)
        return averages

    @staticmethod
    def cells(kept: Kept, scope: Scope) -> Iterator[Cell]:
        for group, members in scope.members().items():
            if not (queries := int(members @ kept["retrieval_queries"])):
                continue
            for measure, [by_level] in Retrieval.averages(kept, members[np.newaxis], scope).items():
                yield Cell(measure, group, by_level, queries)
            if group == "all":
                [by_pool] = _by_pool(kept, members[np.newaxis])
                for index, size in enumerate(POOL_SIZES[: scope.pools.filled]):
                    yield Cell("retrieval_map", f"pool/{size}", by_pool[:, index], queries)

    @staticmethod
    def curves(kept: Kept, scope: Scope) -> dict[str, Array]:
        filled = scope.pools.filled
        if not filled or not kept["retrieval_queries"].any():
            return {}
        [by_pool] = _by_pool(kept, np.ones((1, len(scope.sequences))))
        return {"retrieval_pool_size": np.array(POOL_SIZES[:filled]), "retrieval_map": by_pool[:, :filled]}

    def _retrieve(self, search: Search, to_positives: Array, places: tuple[Array, Array]) -> tuple[Array, float]:
        """Sum the APs of one sequence's queries, by level and by pool. A last pool holds every distractor."""
        protocol = self._scope.protocol
        queries, distractors = places
        if not len(queries):
            return np.zeros((len(LEVELS), len(POOL_SIZES) + 1)), 0.0
        own = to_positives[queries]
        thresholds = own.reshape(len(queries), -1)
        ends = [0, *(size - TARGETS for size in POOL_SIZES), None]
        added = [search.count_closer(queries, distractors[start:stop], thresholds) for start, stop in pairwise(ends)]
        counts = np.cumsum(added, axis=0).reshape(-1, *own.shape, 2)
        positives_through = (own[..., None, :] <= own[..., None]).sum(axis=-1)
        ranking = Ranking(counts[..., 0], counts[..., 1], positives_through)
        sums = precision_sum(ranking, protocol.integration, protocol.retrieval_ties).sum(axis=1).T / TARGETS
        if protocol.retrieval_ties == "grouped":
            return sums, 0.0
        whole_pool = Ranking(counts[-1, ..., 0], counts[-1, ..., 1], positives_through)
        return sums, float(tie_gap(whole_pool).mean(axis=1).sum()) / TARGETS


def _by_pool(kept: Kept, weights: Array) -> Array:
    """The mean AP over the queries, as (draw, level, pool). A query keeps its whole pool in every draw."""
    queries = weights @ kept["retrieval_queries"]
    return ratio_or_nan(np.tensordot(weights, kept["retrieval_ap_sums"], 1), queries[:, None, None])
