"""The definition of the patch benchmark."""

from collections.abc import Sequence
from typing import Any

from visgauge.arrays import Array
from visgauge.hpatches.patch_benchmark import resampling, summary
from visgauge.results import Dataset, Entry, Result
from visgauge.results.benchmark import Benchmark


class Patches(Benchmark):
    name = summary.BENCHMARK
    requests = ("tasks",)

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return resampling.resampled(result, entry, weights)

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        return [name for name in super().subsets(result, dataset) if name in summary.COARSE_SUBSETS]

    def merged_settings(self, results: Sequence[Result]) -> dict[str, Any]:
        first = results[0].settings
        tasks = [task for task in first["tasks"] if all(task in each.settings["tasks"] for each in results)]
        return first | {"tasks": tasks}


PATCHES = Patches()
