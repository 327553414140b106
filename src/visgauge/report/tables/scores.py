"""The numbers of a table: which columns it has, and each method's cell in them, ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from visgauge.errors import InputError, choose, some_of
from visgauge.report.paper_file import TableOptions
from visgauge.report.study import Study, resolved
from visgauge.report.tables.grid import Cell
from visgauge.results import ALL, DEVIATION, QUOTED, Entry, Heading, count_names
from visgauge.results.statistics import LEVEL, Statistics

_USUAL_MARKS = ("bold", "underline")
# For fractions that are not shown in the way that their field is used to.
_DECIMALS_OF_PERCENT, _DECIMALS_OF_FRACTION = 1, 3
SIGNIFICANT = "†"


class Column(NamedTuple):
    dataset: str
    subset: str
    measure: str


@dataclass
class Scores:
    """`reference` is the method that the others are tested against; without one, it is the best in each column."""

    study: Study
    methods: list[str]
    datasets: list[str]
    is_percent: bool
    marks: Sequence[str]
    reference: str | None
    cells: dict[Column, dict[str, Cell]] = field(default_factory=dict)
    statistics: dict[str, Statistics | None] = field(default_factory=dict)

    def rival(self) -> str:
        """What the others are tested against, in words."""
        if self.reference:
            return self.study.label(self.reference)
        entries = (self.study.entry(method, dataset) for method in self.methods for dataset in self.datasets)
        return "the best that is not quoted" if any(each and QUOTED in each.details for each in entries) else "the best"


def chosen_measures(study: Study, names: Sequence[str] | None, datasets: Sequence[str]) -> list[str]:
    """A score's details, such as the number of matches, can be named as measures too."""
    result, benchmark = study.result, study.benchmark
    if names is None:
        usual = (name for each in datasets for name in benchmark.headline(result, result.datasets[each])[0])
        return list(dict.fromkeys(usual))
    counts = count_names(result.entries)
    meanings = {name: [name] for name in benchmark.known_measures(result)} | dict(benchmark.measure_sets)
    meanings |= {name: [name] for name in [*result.measures, *counts]}
    measures = list(dict.fromkeys(each for name in names for each in choose("measure", name, meanings)))
    if lacking := [name for name in measures if name not in result.measures and name not in counts]:
        raise InputError(f"no run has {some_of(lacking, 20)}. Score the methods again with these among the measures.")
    return measures


def scores_of(study: Study, options: TableOptions, methods: list[str], datasets: list[str]) -> Scores:
    percent = study.benchmark.percent if options.percent is None else options.percent
    testable = (each for each in methods if any(study.is_scored(each, dataset) for dataset in datasets))
    reference = next((method for method in testable if study.options(method).highlight), None)
    scores = Scores(study, methods, datasets, percent, _marks(options), reference)
    measures = chosen_measures(study, options.measures, datasets)
    numbers = {
        dataset: {method: _numbers(entry) for method in methods if (entry := study.entry(method, dataset))}
        for dataset in datasets
    }
    columns = _columns(study, options, measures, numbers)
    if options.intervals or options.significance:
        for dataset in datasets:
            shown = [each.measure for each in columns if (each.dataset, each.subset) == (dataset, ALL)]
            scores.statistics[dataset] = study.statistics(dataset, methods, shown)

    for column in columns:
        key = column.measure, column.subset
        found = {method: own[key] for method, own in numbers[column.dataset].items() if key in own}
        scores.cells[column] = _cells(scores, options, column, found)
    return scores


def _marks(options: TableOptions) -> Sequence[str]:
    if isinstance(options.marks, list):
        return options.marks
    if options.marks is True:
        return _USUAL_MARKS
    return [] if options.marks is False or options.marks == "none" else [options.marks]


_Numbers = dict[tuple[str, str], tuple[float, float | None]]


def _numbers(entry: Entry) -> _Numbers:
    """Each value and its deviation, by measure and subset."""
    numbers: _Numbers = {}
    for score in entry.scores:
        for name, value in score.details.items():
            numbers.setdefault((name, score.subset), (value, None))
        numbers[score.measure, score.subset] = score.value, score.details.get(DEVIATION)
    return numbers


def _columns(
    study: Study, options: TableOptions, measures: Sequence[str], numbers: Mapping[str, Mapping[str, _Numbers]]
) -> list[Column]:
    """A measure that has no such subset, as matching has no "intra", gets no column. Any other gap is shown."""
    result, benchmark = study.result, study.benchmark
    present = {dataset: {key for own in by_method.values() for key in own} for dataset, by_method in numbers.items()}
    anywhere = set().union(*present.values())
    asked_subsets = []
    if options.subsets:
        known = {subset: subset for entry in result.entries for _, subset in entry.values}
        asked_subsets = resolved("subset", options.subsets, known)
    columns = []
    for dataset, keys in present.items():
        subsets = asked_subsets or benchmark.headline(result, result.datasets[dataset])[1]
        scored = {subset for _, subset in keys}
        own = [subset for subset in subsets if subset in scored]
        pairs = [(measure, subset) for subset in own for measure in measures if (measure, subset) in anywhere]
        if options.measures is None:
            # Counts are given once.
            pairs = [(measure, subset) for measure, subset in pairs if measure in result.measures or subset == ALL]
        if benchmark.subsets_under_measures:
            pairs.sort(key=lambda pair: measures.index(pair[0]))
        columns += [Column(dataset, subset, measure) for measure, subset in pairs]

    asked = {"dataset": list(numbers), "measure": measures if options.measures else [], "subset": asked_subsets}
    for kind, names in asked.items():
        shown = {getattr(column, kind) for column in columns}
        if empty := [name for name in names if name not in shown]:
            raise InputError(f"none of its methods has a score to show for the {kind} {some_of(empty)}")
    return columns


def _cells(
    scores: Scores, options: TableOptions, column: Column, found: Mapping[str, tuple[float, float | None]]
) -> dict[str, Cell]:
    heading = scores.study.result.measures.get(column.measure)
    scale, decimals = _unit(scores, options, column.measure, heading, [value for value, _ in found.values()])
    cells = {
        method: Cell(scale * value, decimals, None if deviation is None else scale * deviation)
        for method, (value, deviation) in found.items()
    }
    if heading is None:
        return cells

    direction = heading.direction
    cells = _ranked(cells, direction, scores.marks)
    statistics = scores.statistics.get(column.dataset)
    if column.subset != ALL or not statistics or not (comparison := statistics.measures.get(column.measure)):
        return cells
    tested = comparison.methods
    if options.intervals:
        for method, (low, high) in zip(tested, (scale * comparison.intervals).tolist(), strict=True):
            cells[method] = cells[method]._replace(interval=(low, high))
    reference = scores.reference or max(tested, key=lambda method: direction * cells[method].value)
    if options.significance and reference in tested:
        for method, p_value in zip(tested, comparison.p_values[tested.index(reference)], strict=True):
            if p_value < LEVEL:
                cells[method] = cells[method]._replace(signs=SIGNIFICANT)
    return cells


def _ranked(cells: Mapping[str, Cell], direction: int, marks: Sequence[str]) -> dict[str, Cell]:
    """Scores that print alike share a place. The last place earns no mark, so neither does a score that is alone."""
    merits = {method: direction * float(cell.printed()) for method, cell in cells.items()}
    ranked = {}
    for method, merit in merits.items():
        place = 1 + sum(other > merit for other in merits.values())
        is_marked = place <= len(marks) and place < len(cells)
        ranked[method] = cells[method]._replace(place=place, mark=marks[place - 1] if is_marked else "")
    return ranked


def is_fraction(study: Study, measure: str) -> bool:
    return measure in study.result.measures and study.benchmark.notation(study.result, measure).is_fraction


def _unit(
    scores: Scores, options: TableOptions, measure: str, heading: Heading | None, values: Sequence[float]
) -> tuple[int, int]:
    """What a measure is multiplied by, and its decimals."""
    study = scores.study
    scale = 1
    if is_fraction(study, measure):
        scale = 100 if scores.is_percent else 1
        decimals = _DECIMALS_OF_PERCENT if scores.is_percent else _DECIMALS_OF_FRACTION
        if options.decimals is not None:
            decimals = options.decimals
        elif scores.is_percent == study.benchmark.percent:
            decimals = study.benchmark.decimals
    elif heading:
        decimals = heading.decimals
    else:
        # A detail is a count, or a time in seconds.
        decimals = 3 if any(0 < value < 10 and value % 1 for value in values) else 0
    own = study.paper.measures.get(measure)
    return scale, own.decimals if own and own.decimals is not None else decimals
