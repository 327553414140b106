"""The definition of the full-sequence benchmark."""

from visgauge.arrays import Array
from visgauge.hpatches.sequence_benchmark import summary
from visgauge.results import Dataset, Entry, Groups, Result
from visgauge.results.benchmark import Benchmark


class Sequences(Benchmark):
    name = summary.BENCHMARK
    requests = ("per_pair", "measures")

    def groups(self, result: Result, dataset: Dataset) -> Groups:
        return summary.sequences(dataset)

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return summary.resampled(result, entry, weights)

    def qualifiers(self, result: Result) -> list[str]:
        return summary.qualifiers(result)

    def upgraded(self, result: Result, version: int) -> Result:
        return summary.upgraded(result, version)


SEQUENCES = Sequences()
