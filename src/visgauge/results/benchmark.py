"""What a benchmark says about its results. Statistics, merging, subsets and reports read nothing else."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.benchmarks import BUILT_IN
from visgauge.errors import counted
from visgauge.results import ALL, Dataset, Entry, Groups, Heading, Result, Score
from visgauge.results.charts import Chart, MapCases, MatchCases, Panel
from visgauge.results.statistics import weighted_means

# A measure that runs from 0 to 1 may overshoot a little, by its published definition.
LARGEST_FRACTION = 1.001


class Notation(NamedTuple):
    """How a paper shows a measure. `latex` is a short heading in text mode; without one, the label is used."""

    latex: str = ""
    citation: str = ""
    # Whether it runs from 0 to 1, and so may be shown in percent.
    is_fraction: bool = True
    # The heading as two, one above the other, for a measure that has fellows: ("MMA", "@3").
    parts: tuple[str, str] | None = None


class View(NamedTuple):
    """Another table that a result gives, such as ranks. `derive` takes it, and a call that gives its analysis."""

    derive: Callable[[Result, Callable[[], Result]], Result]
    subject: str
    needs_items: bool
    needs_analysis: bool


class Benchmark:
    """The definition of one benchmark. Subclass it, give it a `name`, and `register` an instance.

    As it stands, it fits a benchmark whose every score is the mean of the `per_item` array of the same name.

    Examples:
        >>> import visgauge
        >>> class Depth(visgauge.Benchmark):
        ...     name = "depth"
        ...     title = "Depth estimation"
        >>> visgauge.register(Depth())
    """

    name: str
    title = ""
    citation = ""
    # How the field prints its fractions.
    decimals = 3
    percent = False
    # Whether a table's headings have the subsets under each measure, and not the measures under each subset.
    subsets_under_measures = False
    # Short headings for subsets. Others go by their names.
    subset_labels: Mapping[str, str] = MappingProxyType({})
    # Names that stand for several measures.
    measure_sets: Mapping[str, Sequence[str]] = MappingProxyType({})
    views: Mapping[str, View] = MappingProxyType({})
    # JSON files of published scores, by the names that a paper file gives them.
    published: Mapping[str, Path] = MappingProxyType({})
    # The name of the benchmark whose results describe this one's datasets.
    analysed_by: str | None = None
    # Whether the entries are datasets that are described, and not methods that are scored.
    compares_datasets = False
    # Whether its results are worked out from another benchmark's, as ranks are.
    is_derived = False
    # Whether its `cases` are maps, which a grid of examples can show.
    has_maps = False
    # If it compares datasets: the kinds of its charts, which must be known before any is worked out.
    chart_kinds: Sequence[str] = ()
    # The settings that say what was asked for, and not how it was scored. Runs merge even if these differ.
    requests: Sequence[str] = ()
    # The datasets' per-item arrays that name each item's subsets.
    partitions: Sequence[str] = ()

    def extent(self, result: Result, dataset: Dataset) -> str:
        """How much was scored, for captions."""
        return counted(len(dataset.items), result.item_name)

    def groups(self, result: Result, dataset: Dataset) -> Groups | None:
        """Items that belong together, such as a video's frames. They are drawn together, and have one name."""
        return None

    def summarise(self, result: Result) -> Result:
        """The same result, with every score, curve and count worked out afresh from its per-item arrays."""
        entries = []
        for entry in result.entries:
            known = {name: entry.per_item[name][~np.isnan(entry.per_item[name])] for name in result.measures}
            scores = [Score(name, ALL, float(each.mean()), len(each)) for name, each in known.items() if len(each)]
            entries.append(replace(entry, scores=scores))
        return replace(result, entries=entries)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        """Each headline measure, for many draws of the items. Item j occurs `weights[i, j]` times in draw i."""
        return {name: weighted_means(weights, entry.per_item[name][:, None])[:, 0] for name in result.measures}

    def subsets(self, result: Result, dataset: Dataset) -> list[str]:
        """The subsets that a breakdown shows, in their order. Finer ones are left to the records."""
        named = (score.subset for entry in result.entries_of(dataset.name) for score in entry.scores)
        return [name for name in dict.fromkeys(named) if name != ALL]

    def qualifiers(self, result: Result) -> list[str]:
        """What a caption must say beside the protocol's name, such as how the scores were averaged."""
        return []

    def merged_settings(self, results: Sequence[Result]) -> dict[str, Any]:
        """The settings of the merge of some results, which agree in all but their `requests`."""
        return results[0].settings

    def upgraded(self, result: Result, version: int) -> Result:
        """A result that was stored in an earlier format version, as it would be stored now."""
        return result

    def protocol_family(self, result: Result) -> str:
        """The protocol that a result follows, apart from its entries' `conditions`. Runs of one family can merge."""
        return result.protocol

    def conditions(self, entry: Entry) -> dict[str, str]:
        """How one method was scored, by heading. A table shows these, since its methods may differ in them."""
        return {}

    def tuned_conditions(self, entry: Entry) -> Sequence[str]:
        """Those of its `conditions` that were chosen by the method's own scores. Its seeds may differ in these."""
        return ()

    def caveat(self, entry: Entry) -> str | None:
        """What every table must say of a method, such as "a retrained model"."""
        return None

    def printed_details(self, entry: Entry) -> dict[str, Any]:
        """Those of an entry's details that the commands print beside its scores."""
        return entry.details

    def explain(self, result: Result) -> str:
        """The protocol, in a sentence or two."""
        return f"Each score is the mean over the {result.item_name}s, under the {result.protocol} protocol."

    def references(self, result: Result) -> list[str]:
        """What to cite for the benchmark and the protocol."""
        return [self.citation] if self.citation else []

    def known_measures(self, result: Result) -> dict[str, Heading]:
        """The measures that a quoted score may have under the result's protocol."""
        return result.measures

    def notation(self, result: Result, measure: str) -> Notation:
        return Notation()

    def headline(self, result: Result, dataset: Dataset) -> tuple[list[str], list[str]]:
        """The measures and the subsets of the table that the field prints. A score's details count as measures."""
        return list(result.measures), [ALL]

    def charts(self, result: Result, dataset: Dataset) -> dict[str, Chart]:
        """The figures, by kind. Here each of the entries' curves is drawn against its index."""
        series: dict[str, dict[str, Array]] = {}
        for entry in result.entries_of(dataset.name):
            for name, curve in entry.curves.items():
                series.setdefault(name, {})[entry.method] = np.array([np.arange(len(curve)), curve])
        return {name: Chart("curves", name, [Panel("", each)], "Index", name) for name, each in series.items()}

    def item_scores(self, result: Result, entry: Entry) -> dict[Heading, Array]:
        """Each item's own scores, the most telling first. NaN marks an item that has none."""
        return {heading: entry.per_item[name] for name, heading in result.measures.items() if name in entry.per_item}

    def cases(self, result: Result, dataset: Dataset, images: PathLike | None) -> MapCases | MatchCases | None:
        """The pictures behind the scores. `images` is where the user says that the photos are."""
        return None

    def analysis(self, result: Result, images: PathLike | None, is_thorough: bool, workers: Workers) -> Result | None:
        """A result of `analysed_by` for those of the datasets whose files are still as they were scored.

        One that is not thorough leaves out what takes long.
        """
        return None


_registered: dict[str, Benchmark] = {}


def register(benchmark: Benchmark) -> None:
    """Make a benchmark known, for the results that carry its name.

    Args:
        benchmark: An instance of your subclass of `Benchmark`.

    Examples:
        >>> import visgauge
        >>> class Depth(visgauge.Benchmark):
        ...     name = "depth"
        >>> visgauge.register(Depth())
    """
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
