"""Image matching: each reference patch takes its nearest patch in a target image."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMAGES, TARGETS, Layout, groups
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, Measured
from visgauge.hpatches.patch_benchmark.tasks.ranking import precision_sum, rank_list, tie_gap


class Matching:
    def __init__(self, task_lists: TaskLists, layout: Layout, protocol: Protocol, workers: Workers) -> None:
        self._layout, self._protocol, self._workers = layout, protocol, workers
        # The longest go first, so that no worker is left alone with one at the end.
        self._order = np.argsort(-layout.patches)
        self._levels: list[Array] = []

    def add(self, level: Space) -> None:
        matched = np.array(
            list(self._workers.map(partial(_match, self._protocol, self._layout, level), self._order.tolist()))
        )
        self._levels.append(matched[np.argsort(self._order)])

    def finish(self) -> Measured:
        precisions, successes, gaps = np.stack(self._levels, axis=1).transpose(3, 0, 1, 2)
        return Measured({"matching_ap": precisions, "matching_success": successes}, float(gaps.mean()))


def _match(protocol: Protocol, layout: Layout, space: Space, sequence: int) -> Array:
    """For each target: the AP of the N matches ranked by distance, the share that are right, and the tie gap.

    A match is right if it has the reference patch's index. Recall is measured against all N patches, so AP never
    exceeds the share of right matches. There is no mutual check and no ratio test. Balntas et al., CVPR 2017.
    """
    patches = np.arange(layout.patches[sequence], dtype=np.int32)
    references = layout.rows(sequence, patches)
    search = Search(space, np.concatenate([layout.in_image(references, image) for image in range(IMAGES)]))
    rows = []
    for image in range(1, IMAGES):
        nearest, distances = search.nearest(patches, patches + image * len(patches))
        is_right = nearest == patches
        ranking = tied = rank_list(distances, is_right, "grouped")
        if protocol.matching_ties == "listed":
            ranking = rank_list(distances, is_right, "listed")
        rows.append(
            [precision_sum(ranking, protocol.integration, protocol.matching_ties), is_right.sum(), tie_gap(tied)]
        )
    return np.array(rows) / len(references)


def cells(per_sequence: Mapping[str, Array], sequences: Sequence[str], protocol: Protocol) -> Iterator[Cell]:
    precisions = per_sequence["matching_ap"].mean(axis=2)
    by_group = groups(sequences)
    changes = [members for group, members in by_group.items() if group != "all"]
    for group, members in by_group.items():
        by_level = precisions[members].mean(axis=0)
        if group == "all" and protocol.matching_mean_of == "changes" and sum(map(len, changes)) == len(sequences):
            by_level = np.mean([precisions[change].mean(axis=0) for change in changes], axis=0)
        yield Cell("matching_map", group, by_level, len(members) * TARGETS)
