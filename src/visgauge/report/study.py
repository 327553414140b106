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

    @cached_property
    def methods(self) -> list[str]:
        """The usual rows: those in `order`, then the others by group, and the highlighted ones last."""
        shown = [method for method in self.result.methods() if method not in self._seeds]
        first = [method for method in self.paper.order if method in shown]
        rest = sorted((each for each in shown if each not in first), key=lambda each: self.options(each).highlight)
        declared = list(dict.fromkeys([None, *(options.group for options in self.paper.methods.values())]))

        def place(method: str) -> tuple[bool, int]:
            options = self.options(method)
            fellows = (
                [each for each in rest if self.options(each).group == options.group] if options.group else [method]
            )
            return any(self.options(each).highlight for each in fellows), declared.index(options.group)

        return [*dict.fromkeys(first), *sorted(rest, key=place)]

    def chosen(self, choice: Choice) -> tuple[list[str], list[str]]:
        """The methods and the datasets of a table or a figure."""
        datasets = {self.dataset_label(name): name for name in self.result.datasets}
        datasets = resolved("dataset", choice.datasets, datasets, self.result.datasets)
        having = [each for each in self.methods if any(self.entry(each, name) for name in datasets)]
        methods = resolved("method", choice.methods, {self.label(each): each for each in self.result.methods()}, having)
        return list(methods), list(datasets)

    def statistics(self, dataset: str, methods: Iterable[str], measures: Iterable[str]) -> Statistics | None:
        if dataset not in self._resamplers:
            self._resamplers[dataset] = Resampler(self.scored, dataset, self.paper.draws, self.paper.seed)
        rows = {method: self.members(method, dataset) for method in methods if self.members(method, dataset)}
        return self._resamplers[dataset].compare(rows, measures, self.workers)

    def charts(self, dataset: str) -> dict[str, Chart]:
        """Each series of a method with seeds is the mean of theirs."""
        charts = {}
        for kind, chart in self.benchmark.charts(self.scored, self.scored.datasets[dataset]).items():
            panels = [panel._replace(series=self._means(dataset, panel.series)) for panel in chart.panels]
            charts[kind] = chart._replace(panels=panels)
        return charts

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
            if name == dataset and all(entry.method in by_entry for entry in members):
                means[method] = np.mean([by_entry[entry.method] for entry in members], axis=0)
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
        return self.given_analysis or self.benchmark.analysis(self.scored, self._images, False, self.workers.count)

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
            found = self.given_analysis or self.benchmark.analysis(part, self._images, True, self.workers.count)
            if found is None:
                raise InputError("the masks have moved or changed. Add a run that analyses them to `runs`")
            return found

        return Study(view.derive(part, analysis), self.paper, self._base, self.workers)


def resolved(
    kind: str, names: Sequence[str] | None, by_label: Mapping[str, str], usual: Iterable[str]
) -> dict[str, str]:
    """The things that some names or labels stand for, in order; or the usual ones."""
    if names is None:
        return {name: name for name in usual}
    spellings = dict(by_label) | {name: name for name in by_label.values()}
    found = {choose(kind, name, spellings): name for name in names}
    if len(found) < len(names):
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
    return [
        Study(result, paper, base, workers, results.get(benchmark_of(result).analysed_by or ""))
        for result in with_quoted(scoring, paper, base)
    ]


def check_names(paper: Paper, studies: Sequence[Study]) -> None:
    """Every name in the paper file must stand for something, and no two methods may look alike."""
    scored = dict.fromkeys(method for study in studies for method in study.scored.methods())
    methods = dict.fromkeys(method for study in studies for method in study.result.methods())
    for method, options in paper.methods.items():
        with blaming(f"[methods.{method}]"):
            for seed in options.seeds or ():
                choose("method", seed, scored)
            choose("method", method, methods)
    for method in paper.order:
        choose("method", method, methods)
    for dataset in paper.datasets:
        choose("dataset", dataset, {name: None for study in studies for name in study.result.datasets})
    scores = [score for study in studies for entry in study.result.entries for score in entry.scores]
    for measure in paper.measures:
        choose("measure", measure, dict.fromkeys(name for score in scores for name in (score.measure, *score.details)))
    for subset in paper.subsets:
        choose("subset", subset, dict.fromkeys(score.subset for score in scores))
    for study in studies:
        looks = [(study.label(each), study.options(each).latex, study.options(each).info) for each in study.methods]
        if twice := [look[0] for look in looks if looks.count(look) > 1]:
            raise InputError(f"Two methods have the same name, {twice[0]}.")


def study_for(choice: Choice, measures: Sequence[str], kind: str | None, studies: Sequence[Study]) -> Study:
    """The benchmark that a table or a figure is of: the one that it names, or the only one that fits it."""
    by_name = {study.result.benchmark: study for study in studies}
    if choice.benchmark:
        return choose("benchmark", choice.benchmark, by_name)
    if len(studies) == 1:
        return studies[0]

    def fit(study: Study) -> int:
        known = {*study.result.methods(), *study.result.datasets, *study.result.measures, *study.benchmark.views}
        known |= {*study.benchmark.measure_sets, *map(study.label, study.methods)}
        known |= {*map(study.dataset_label, study.result.datasets)}
        if kind:
            known |= {name for dataset in study.result.datasets for name in study.charts(dataset)}
        return sum(name in known for name in [*(choice.methods or ()), *(choice.datasets or ()), *measures, kind])

    fits = list(map(fit, studies))
    if fits.count(max(fits)) > 1:
        raise InputError(f"it could be of several benchmarks. Add benchmark = one of {', '.join(map(repr, by_name))}")
    return studies[fits.index(max(fits))]
