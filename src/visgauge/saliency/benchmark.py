"""The definitions of salient object detection, and of the analysis of its datasets."""

from visgauge.arrays import Array
from visgauge.results import Dataset, Entry, Groups, Result
from visgauge.results.benchmark import Benchmark
from visgauge.saliency.scoring import resampling, summary


class Saliency(Benchmark):
    name = summary.BENCHMARK

    def groups(self, result: Result, dataset: Dataset) -> Groups | None:
        return summary.groups(result, dataset)

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return resampling.resampled(result, entry, weights)

    def qualifiers(self, result: Result) -> list[str]:
        return summary.qualifiers(result)


class DatasetAnalysis(Benchmark):
    name = "saliency-datasets"
    compares_datasets = True
    # Results of format version 2 hold their caption as a setting.
    requests = ("caption",)

    def qualifiers(self, result: Result) -> list[str]:
        return ["Means over the masks that have an object"]


SALIENCY, DATASET_ANALYSIS = Saliency(), DatasetAnalysis()
