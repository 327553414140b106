"""One benchmark's share of a paper: its merged runs, quoted scores and seeds, under the names that are shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.report.paper_file import Choice, MethodOptions, Named, Paper
from visgauge.report.quoted import with_quoted
from visgauge.report.seeds import averaged, seed_entries
from visgauge.results import ALL, Entry, Heading, Result
from visgauge.results.benchmark import View, benchmark_of, find_benchmark
from visgauge.results.charts import Chart, MapCases, MatchCases
from visgauge.results.intervals import Resampler
from visgauge.results.merging import Run, merged, opened
from visgauge.results.statistics import Statistics


class Study:
    """Methods, datasets, measures and subsets go by their names in the runs. Labels are only for showing.

    `scored` holds each seed as a method of its own, and `result` holds their means too.
    """

    def __init__(
        self, scored: Result, paper: Paper, base: Path, workers: Workers, analysis: Result | None = None
    ) -> None:
        self.scored = scored
        self.paper = paper
        self.workers = workers
        self.benchmark = benchmark_of(scored)
        self.given_analysis = analysis
        self.notes = list(scored.notes)
        self._base = base
        self._resamplers: dict[str, Resampler] = {}
        self._cases: dict[str, MapCases | MatchCases | None] = {}
        self._charts: dict[str, dict[str, Chart]] = {}

        self._members = {(entry.dataset, entry.method): [entry] for entry in scored.entries}
        self._entries = {(entry.dataset, entry.method): entry for entry in scored.entries}
        self._seeds: set[str] = set()
        for method, options in paper.methods.items():
            if options.seeds and set(options.seeds) <= set(scored.methods()):
                with blaming(f"[methods.{method}]"):
                    self._add_mean(method, options.seeds)
        self.result = replace(scored, entries=list(self._entries.values()))

    def _add_mean(self, method: str, seeds: Sequence[str]) -> None:
        if method in self.scored.methods() and method not in seeds:
            raise InputError("a run has a method of this name, which is not among its seeds")
        self._seeds |= set(seeds) - {method}
        for dataset in self.scored.datasets:
            if entries := seed_entries(self.scored, dataset, seeds):
                self._members[dataset, method] = entries
                self._entries[dataset, method] = averaged(method, entries)

    def options(self, method: str) -> MethodOptions:
        return self.paper.methods.get(method) or MethodOptions()

    def label(self, method: str) -> str:
        return self.options(method).label or method

    def dataset_label(self, dataset: str) -> str:
        return self.paper.datasets.get(dataset, Named()).label or dataset

    def entry(self, method: str, dataset: str) -> Entry | None:
        return self._entries.get((dataset, method))

    def members(self, method: str, dataset: str) -> list[Entry]:
        """The entries behind a row: one, or one for each seed."""
        return self._members.get((dataset, method), [])

    def is_scored(self, method: str, dataset: str) -> bool:
        """Whether it has each item's values there, which a quoted method has not."""
        members = self.members(method, dataset)
        return bool(members) and all(entry.per_item for entry in members)

    @cached_property
    def methods(self) -> list[str]:
        """The usual rows: those in `order`, then the others by group, and the highlighted ones last."""
        shown = [method for method in self.result.methods() if method not in self._seeds]
        first = dict.fromkeys(method for method in self.paper.order if method in shown)
        rest = {method: self.options(method) for method in shown if method not in first}
        groups = [None, *(options.group for options in self.paper.methods.values())]
        own_groups = {options.group for options in rest.values() if options.highlight and options.group}

        def place(method: str) -> tuple[bool, int, bool]:
            options = rest[method]
            return options.highlight or options.group in own_groups, groups.index(options.group), options.highlight

        return [*first, *sorted(rest, key=place)]

    def chosen(self, choice: Choice, subsets: Sequence[str] | None = None) -> tuple[list[str], list[str]]:
        """The methods and the datasets of a table or a figure. The usual ones are those with something to show."""
        methods, datasets = self.methods, list(self.result.datasets)
        if choice.methods:
            methods = resolved("method", choice.methods, {each: self.label(each) for each in self.result.methods()})
        if choice.datasets:
            datasets = resolved("dataset", choice.datasets, {each: self.dataset_label(each) for each in datasets})
        entries = [entry for method in methods for dataset in datasets if (entry := self.entry(method, dataset))]
        if not choice.methods:
            methods = list(dict.fromkeys(entry.method for entry in entries))
        if not choice.datasets:
            having = [each for each in entries if subsets and any(score.subset in subsets for score in each.scores)]
            names = {entry.dataset for entry in having or entries}
            datasets = [name for name in datasets if name in names]
        return methods, datasets

    def statistics(self, dataset: str, methods: Iterable[str], measures: Iterable[str]) -> Statistics | None:
        if dataset not in self._resamplers:
            self._resamplers[dataset] = Resampler(self.scored, dataset, self.paper.draws, self.paper.seed)
        rows = {method: self.members(method, dataset) for method in methods if self.is_scored(method, dataset)}
        return self._resamplers[dataset].compare(rows, measures, self.workers)

    def charts(self, dataset: str) -> dict[str, Chart]:
        """Each series of a method with seeds is the mean of theirs."""
        if dataset not in self._charts:
            self._charts[dataset] = {}
            for kind, chart in self.benchmark.charts(self.scored, self.scored.datasets[dataset]).items():
                panels = [panel._replace(series=self._means(dataset, panel.series)) for panel in chart.panels]
                self._charts[dataset][kind] = chart._replace(panels=panels)
        return self._charts[dataset]

    @property
    def dataset_chart_kinds(self) -> Sequence[str]:
        """The charts that its `analysis` may have."""
        analysing = find_benchmark(self.benchmark.analysed_by) if self.benchmark.analysed_by else None
        return analysing.chart_kinds if analysing else ()

    def item_scores(self, dataset: str) -> dict[Heading, dict[str, Array]]:
        by_heading: dict[Heading, dict[str, Array]] = {}
        for entry in self.scored.entries_of(dataset):
            if entry.per_item:
                for heading, values in self.benchmark.item_scores(self.scored, entry).items():
                    by_heading.setdefault(heading, {})[entry.method] = values
        return {heading: self._means(dataset, by_method) for heading, by_method in by_heading.items()}

    def _means(self, dataset: str, by_entry: Mapping[str, Array]) -> dict[str, Array]:
        means = {}
        for (name, method), members in self._members.items():
            if name != dataset or any(entry.method not in by_entry for entry in members):
                continue
            arrays = [by_entry[entry.method] for entry in members]
            # Quoted seeds may have their points at different places.
            if len({each.shape for each in arrays}) == 1:
                means[method] = np.mean(arrays, axis=0)
        return means

    @property
    def _images(self) -> Path | None:
        return self._base / self.paper.images if self.paper.images else None

    def cases(self, dataset: str) -> MapCases | MatchCases | None:
        if dataset not in self._cases:
            own = self.scored.datasets[dataset]
            self._cases[dataset] = self.benchmark.cases(self.scored, own, self._images) if own.items else None
        return self._cases[dataset]

    @cached_property
    def analysis(self) -> Result | None:
        """What describes the datasets: a run that the user gave, or else what the benchmark can still work out."""
        return self.given_analysis or self.benchmark.analysis(self.scored, self._images, False, self.workers)

    def viewed(self, view: View, methods: Sequence[str], datasets: Sequence[str], measures: Sequence[str]) -> "Study":
        """The study of a derived result, such as the ranks of some methods."""
        keys = [(method, dataset) for dataset in datasets for method in methods]
        if view.needs_items:
            entries = [each for key in keys for each in self.members(*key) if each.per_item]
        else:
            entries = [entry for key in keys if (entry := self.entry(*key))]
        if lacking := [each for each in entries if any((name, ALL) not in each.values for name in measures)]:
            names = some_of([f"{each.method} on {each.dataset}" for each in lacking])
            raise InputError(f"it needs every one of {some_of(measures, 20)}, which {names} does not have")
        part = replace(
            self.scored,
            measures={name: self.scored.measures[name] for name in measures},
            datasets={name: self.scored.datasets[name] for name in datasets},
            entries=entries,
        )

        def analysis() -> Result:
            found = self.given_analysis or self.benchmark.analysis(part, self._images, True, self.workers)
            if found is None:
                raise InputError("the masks have moved or changed. Add a run that analyses them to `runs`")
            return found

        return Study(view.derive(part, analysis), self.paper, self._base, self.workers)


def resolved(kind: str, names: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    """The things that some names or labels stand for, in order. `labels` has the label of each thing."""
    found = []
    for name in names:
        bearers = [each for each, label in labels.items() if label == name]
        if name not in labels and len(bearers) > 1:
            raise InputError(f"{name} is the label of {some_of(bearers)}. Use those names")
        spellings = {label: each for each, label in labels.items()} | {each: each for each in labels}
        found.append(choose(kind, name, spellings))
    if len(set(found)) < len(found):
        raise InputError(f"a {kind} is named twice in {some_of(names, 20)}")
    return found


def studies_of(paper: Paper, base: Path, workers: Workers) -> list[Study]:
    """A study for each benchmark among the paper's runs."""
    by_benchmark: dict[str, list[Run]] = {}
    for origin, run in opened(paper.runs, base, spare_memory=True):
        if not (benchmark := find_benchmark(run.benchmark)) or benchmark.is_derived:
            raise InputError(f"{origin}: is a result of {run.benchmark}; report takes the evaluation that it came from")
        by_benchmark.setdefault(run.benchmark, []).append((origin, run))
    results = {name: merged(runs) for name, runs in by_benchmark.items()}
    scoring = [result for result in results.values() if not benchmark_of(result).compares_datasets]
    if not scoring:
        raise InputError("A report needs a run that scores methods. `analyze --figures` draws an analysis alone.")
    protocols = {name: list(dict.fromkeys(run.protocol for _, run in runs)) for name, runs in by_benchmark.items()}
    return [
        Study(result, paper, base, workers, results.get(benchmark_of(result).analysed_by or ""))
        for result in with_quoted(scoring, protocols, paper, base)
    ]
