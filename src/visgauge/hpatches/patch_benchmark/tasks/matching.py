"""Image matching: each reference patch takes its nearest patch in a target image."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMAGES, TARGETS
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.ranking import precision_sum, rank_list, tie_gap
from visgauge.hpatches.patch_benchmark.tasks import Cell, Kept, Measured, Scope, Task
from visgauge.results.statistics import ratio_or_nan


class Matching(Task[Array]):
    """AP of the N matches of an image pair, ranked by distance. Balntas et al., CVPR 2017.

    A match is right if it has the reference patch's index. Recall is measured against all N patches, so AP never
    exceeds the share of right matches. There is no mutual check and no ratio test.
    """

    measures = ("matching_map",)

    def measure(self, space: Space, workers: Workers) -> Array:
        # The longest go first, so that no worker is left alone with one at the end.
        order = np.argsort(-self._layout.patches)
        matched = np.array(list(workers.map(partial(self._match, space), order.tolist())))
        return matched[np.argsort(order)]

    def finish(self, levels: list[Array], last: Space, workers: Workers) -> Measured:
        precisions, successes, gaps = np.stack(levels, axis=1).transpose(3, 0, 1, 2)
        return Measured({"matching_ap": precisions, "matching_success": successes}, float(gaps.mean()))

    @staticmethod
    def averages(kept: Kept, weights: Array, scope: Scope) -> dict[str, Array]:
        precisions = kept["matching_ap"].mean(axis=2)
        everything, *changes = scope.members().values()
        is_by_change = scope.protocol.matching_mean_of == "changes" and np.array_equal(sum(changes), everything)
        parts = [weights * members for members in changes] if is_by_change else [weights]
        means = [ratio_or_nan(part @ precisions, part.sum(axis=1, keepdims=True)) for part in parts]
        return {"matching_map": np.nanmean(means, axis=0)}

    @staticmethod
    def cells(kept: Kept, scope: Scope) -> Iterator[Cell]:
        for group, members in scope.members().items():
            [by_level] = Matching.averages(kept, members[np.newaxis], scope)["matching_map"]
            yield Cell("matching_map", group, by_level, int(members.sum()) * TARGETS)

    def _match(self, space: Space, sequence: int) -> Array:
        """For each target: the AP, the share of matches that are right, and the tie gap."""
        protocol = self._scope.protocol
        patches = np.arange(self._layout.patches[sequence], dtype=np.int32)
        search = Search(space, self._layout.in_all_images(sequence))
        rows = []
        for image in range(1, IMAGES):
            nearest, distances = search.nearest(patches, patches + image * len(patches))
            is_right = nearest == patches
            ranking = rank_list(distances, is_right, protocol.matching_ties)
            gap = 0.0 if protocol.matching_ties == "grouped" else tie_gap(rank_list(distances, is_right, "grouped"))
            rows.append([precision_sum(ranking, protocol.integration, protocol.matching_ties), is_right.sum(), gap])
        return np.array(rows) / len(patches)
