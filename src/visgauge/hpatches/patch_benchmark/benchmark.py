"""The definition of the patch benchmark."""

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import CHANGES, CITATION, LEVELS
from visgauge.hpatches.patch_benchmark import charts, summary
from visgauge.results import ALL, Dataset, Entry, Heading, Result
from visgauge.results.benchmark import Benchmark
from visgauge.results.charts import Chart


class Patches(Benchmark):
    name = summary.BENCHMARK
    title = "HPatches patches"
    citation = CITATION
    requests = ("tasks",)
    percent = True
    decimals = 2
    subsets_under_measures = True
    subset_labels = MappingProxyType(
        {name: name.capitalize() for name in summary.COARSE_SUBSETS} | {"illumination": "Illum.", "viewpoint": "Viewp."}
    )
    published = MappingProxyType({"patches-full": Path(__file__).with_name("patches-full.json")})

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return summary.resampled(result, entry, weights)

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        return [name for name in super().subsets(result, dataset) if name in summary.COARSE_SUBSETS]

    def merged_settings(self, results: Sequence[Result]) -> dict[str, Any]:
        first = results[0].settings
        tasks = [task for task in first["tasks"] if all(task in each.settings["tasks"] for each in results)]
        return first | {"tasks": tasks}

    def conditions(self, entry: Entry) -> dict[str, str]:
        return {"Normalisation": entry.details["normalisation"]} if "normalisation" in entry.details else {}

    def explain(self, result: Result) -> str:
        settings = result.settings
        ties = (
            "counted as one threshold" if settings["matching_ties"] == "grouped" else "ordered as in the official tool"
        )
        return (
            "Descriptors of 65 by 65 patches are scored by mean average precision, averaged over easy, hard and tough "
            f"jitter. Under the {result.protocol} protocol, precision is summed by {settings['integration']}s, and "
            f"equal distances are {ties}."
        )

    def known_measures(self, result: Result) -> dict[str, Heading]:
        return summary.MEASURES | result.measures

    def headline(self, result: Result, dataset: Dataset) -> tuple[list[str], list[str]]:
        return list(charts.headline_measures(result) or result.measures), [*LEVELS, *CHANGES, ALL]

    def charts(self, result: Result, dataset: Dataset) -> dict[str, Chart]:
        return charts.charts(result, dataset)

    def item_scores(self, result: Result, entry: Entry) -> dict[Heading, Array]:
        """Each sequence is scored as a draw that holds it alone."""
        alone = np.eye(len(result.datasets[entry.dataset].items), dtype=np.float32)
        scores = self.rescore(result, entry, alone)
        names = [name for name in dict.fromkeys(["matching_map", *charts.headline_measures(result)]) if name in scores]
        return {result.measures[name]: scores[name] for name in names}


PATCHES = Patches()
