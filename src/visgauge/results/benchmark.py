"""What a benchmark says about its results. Statistics, merging, subsets and reports read nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.benchmarks import BUILT_IN
from visgauge.results import Dataset, Entry, Groups, Result, Score
from visgauge.results.statistics import weighted_means


class Benchmark:
    """The definition of one benchmark. Subclass it, give it a `name`, and `register` an instance.

    As it stands, it fits a benchmark whose every score is the mean of the `per_item` array of the same name.
    """

    name: str
    # Whether the entries are datasets that are described, and not methods that are scored.
    compares_datasets = False
    # The settings that say what was asked for, and not how it was scored. Runs merge even if these differ.
    requests: Sequence[str] = ()

    def groups(self, result: Result, dataset: Dataset) -> Groups | None:
        """Items that belong together, such as a video's frames. They are drawn together, and have one name."""
        return None

    def summarise(self, result: Result) -> Result:
        """The same result, with every score, curve and count worked out afresh from its per-item arrays."""
        entries = []
        for entry in result.entries:
            known = {name: entry.per_item[name][~np.isnan(entry.per_item[name])] for name in result.measures}
            scores = [Score(name, "all", float(each.mean()), len(each)) for name, each in known.items() if len(each)]
            entries.append(replace(entry, scores=scores))
        return replace(result, entries=entries)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        """Each headline measure, for many draws of the items. Item j occurs `weights[i, j]` times in draw i."""
        return {name: weighted_means(weights, entry.per_item[name][:, None])[:, 0] for name in result.measures}

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        """The subsets that a breakdown shows, in their order. Finer ones are left to the records."""
        named = (score.subset for entry in result.entries_of(dataset.name) for score in entry.scores)
        return [name for name in dict.fromkeys(named) if name != "all"]

    def qualifiers(self, result: Result) -> list[str]:
        """What a caption must say beside the protocol's name, such as how the scores were averaged."""
        return []

    def merged_settings(self, results: Sequence[Result]) -> dict[str, Any]:
        """The settings of the merge of some results, which agree in all but their `requests`."""
        return results[0].settings

    def upgraded(self, result: Result, version: int) -> Result:
        """A result that was stored in an earlier format version, as it would be stored now."""
        return result


_registered: dict[str, Benchmark] = {}


def register(benchmark: Benchmark) -> None:
    """Make a benchmark known, for the results that carry its name."""
    _registered[benchmark.name] = benchmark


def find_benchmark(name: str) -> Benchmark | None:
    """A registered or built-in benchmark, or one that an installed package lists under `visgauge.benchmarks`."""
    if name in _registered:
        return _registered[name]
    if name in BUILT_IN:
        return resolve_name(BUILT_IN[name])
    from importlib.metadata import entry_points

    return next((each.load() for each in entry_points(group="visgauge.benchmarks", name=name)), None)


def benchmark_of(result: Result) -> Benchmark:
    """A result that no benchmark claims, such as a table of ranks, gets the plain definition."""
    return find_benchmark(result.benchmark) or Benchmark()
