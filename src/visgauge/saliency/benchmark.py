"""The definitions of salient object detection, and of the analyses of its datasets and methods."""

from collections.abc import Callable
from types import MappingProxyType
from typing import Any

import numpy as np

from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.results import ALL, Dataset, Entry, Groups, Heading, Result
from visgauge.results.benchmark import Benchmark, Notation, View
from visgauge.results.charts import Chart
from visgauge.saliency import cases, charts
from visgauge.saliency.measures import Measure, averaged_curves
from visgauge.saliency.models import RECONSTRUCTED, RETRAINED
from visgauge.saliency.protocols import MEASURE_SETS, PROTOCOLS
from visgauge.saliency.scoring import resampling, summary

_STRETCHES = {
    "truncate": "stretched to its full range",
    "round": "stretched to its full range and rounded to 8 bits",
    "none": "taken as it is, with no stretch",
}
_CAVEATS = {
    RETRAINED: "retrained, not the authors' own model",
    RECONSTRUCTED: "reconstructed from its paper, not the authors' own model",
}
# A dataset's max F is not the mean of its images', so those come last.
_FOR_IMAGES = ("mean_f", "s_measure", "weighted_f", "mae")
_MOST_FOR_IMAGES = 4
# An empty mask scores 0 in these whatever the map, which says nothing about a method.
_ZERO_IF_EMPTY = ("max_f", "mean_f", "adaptive_f", "weighted_f")
# Counts and lengths print with fewer.
_DECIMALS_OF_FRACTIONS = 4


def _ranks(result: Result, analysis: Callable[[], Result]) -> Result:
    from visgauge.saliency.analysis.methods import rank

    return rank(result)


def _breakdown(result: Result, analysis: Callable[[], Result]) -> Result:
    from visgauge.saliency.analysis.methods import breakdown

    return breakdown(result, analysis())


def _definitions(result: Result) -> dict[str, Measure]:
    published = PROTOCOLS.get(result.settings.get("definitions", result.protocol))
    return published.available if published else {}


class Saliency(Benchmark):
    name = summary.BENCHMARK
    title = "Saliency"
    citation = averaged_curves.CITATION
    measure_sets = MEASURE_SETS
    partitions = ("group", "labels")
    analysed_by = "saliency-datasets"
    has_maps = True
    views = MappingProxyType(
        {
            "ranks": View(_ranks, "Ranks", needs_items=False, needs_analysis=False),
            "breakdown": View(_breakdown, "Results by kind of image", needs_items=True, needs_analysis=True),
        }
    )

    def extent(self, result: Result, dataset: Dataset) -> str:
        return summary.extent(result, dataset)

    def groups(self, result: Result, dataset: Dataset) -> Groups | None:
        return summary.groups(result, dataset)

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        return summary.subsets(result, dataset)

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return resampling.resampled(result, entry, weights)

    def qualifiers(self, result: Result) -> list[str]:
        return summary.qualifiers(result) or ["averaged over images"]

    def caveat(self, entry: Entry) -> str | None:
        return _CAVEATS.get(entry.details.get(summary.GRADE, ""))

    def printed_details(self, entry: Entry) -> dict[str, Any]:
        return {key: text for key, text in entry.details.items() if key != summary.GRADE or self.caveat(entry)}

    def explain(self, result: Result) -> str:
        order = "Each image is scored on its own, and the scores are then"
        if result.settings.get("definitions", result.protocol) == "borji2015":
            order = "F and AUC are computed from precision, recall and ROC points that were first"
        return (
            f"Under the {result.protocol} protocol, each map is {_STRETCHES[result.settings['stretch']]}, and the "
            f"object is where the mask is above 128. {order} {', '.join(self.qualifiers(result))}."
        )

    def known_measures(self, result: Result) -> dict[str, Heading]:
        return summary.headings(_definitions(result)) | result.measures

    def notation(self, result: Result, measure: str) -> Notation:
        heading = result.measures.get(measure) or self.known_measures(result)[measure]
        is_fraction = heading.decimals >= _DECIMALS_OF_FRACTIONS
        definition = _definitions(result).get(measure)
        # A user's own measure may bear a published one's name.
        if definition and definition.label == heading.label:
            return Notation(f"${definition.latex}$", definition.citation, is_fraction)
        return Notation(is_fraction=is_fraction)

    def charts(self, result: Result, dataset: Dataset) -> dict[str, Chart]:
        return charts.method_charts(result, dataset)

    def item_scores(self, result: Result, entry: Entry) -> dict[Heading, Array]:
        names = [name for name in dict.fromkeys([*_FOR_IMAGES, *result.measures]) if name in result.measures]
        is_empty = result.datasets[entry.dataset].per_item["empty"]
        scores = {}
        for name in [name for name in names if name in entry.per_item][:_MOST_FOR_IMAGES]:
            values = entry.per_item[name]
            scores[result.measures[name]] = np.where(is_empty, np.nan, values) if name in _ZERO_IF_EMPTY else values
        return scores

    def cases(self, result: Result, dataset: Dataset, images: PathLike | None) -> cases.Cases:
        return cases.Cases(dataset, images, len(result.datasets) > 1)

    def analysis(self, result: Result, images: PathLike | None, is_thorough: bool, workers: Workers) -> Result | None:
        return cases.analysis(result, images, is_thorough, workers)


class _Derived(Saliency):
    """A table that is worked out from saliency scores, and whose every subset is shown."""

    is_derived = True

    def extent(self, result: Result, dataset: Dataset) -> str:
        return Benchmark.extent(self, result, dataset)

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        return Benchmark.subsets(self, result, dataset)


class Ranks(_Derived):
    name = "saliency-ranks"
    subsets_under_measures = True
    subset_labels = MappingProxyType({ALL: "Overall", "sum of ranks": "Sum"})

    def notation(self, result: Result, measure: str) -> Notation:
        definitions = {f"{name}_rank": each for name, each in _definitions(result).items()}
        return Notation(f"${definitions[measure].latex}$ rank" if measure in definitions else "", is_fraction=False)

    def headline(self, result: Result, dataset: Dataset) -> tuple[list[str], list[str]]:
        of_datasets = [name for name in self.subsets(result, dataset) if name not in self.subset_labels]
        return list(result.measures), [*of_datasets, ALL] if len(of_datasets) > 1 else [ALL]


class Breakdown(_Derived):
    name = "saliency-breakdown"
    subsets_under_measures = True
    subset_labels = MappingProxyType(
        {
            "centred": "Centred",
            "off-centre": "Off-centre",
            "most central third": "Central",
            "middle third by distance": "Between",
            "least central third": "Outer",
            "smallest third": "Small",
            "middle third by size": "Medium",
            "largest third": "Large",
            "simplest third": "Simple",
            "middle third by complexity": "Moderate",
            "most complex third": "Complex",
            "background-only": "No object",
        }
    )

    def headline(self, result: Result, dataset: Dataset) -> tuple[list[str], list[str]]:
        return list(result.measures), [ALL, *self.subsets(result, dataset)]


class Extremes(_Derived):
    name = "saliency-extremes"


class DatasetAnalysis(Benchmark):
    name = "saliency-datasets"
    compares_datasets = True
    chart_kinds = charts.DATASET_CHARTS
    # Results of format version 2 hold their caption as a setting.
    requests = ("caption",)

    def qualifiers(self, result: Result) -> list[str]:
        return ["Means over the masks that have an object", *summary.qualifiers(result)]

    def charts(self, result: Result, dataset: Dataset) -> dict[str, Chart]:
        return charts.dataset_charts(result)


SALIENCY, RANKS, BREAKDOWN, EXTREMES, DATASET_ANALYSIS = Saliency(), Ranks(), Breakdown(), Extremes(), DatasetAnalysis()
