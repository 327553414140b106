"""What the names in a paper file stand for, among the studies of several benchmarks."""

from collections.abc import Iterable, Sequence

from visgauge.errors import InputError, blaming, choose
from visgauge.report.paper_file import EXAMPLES, FigureOptions, Paper, TableOptions
from visgauge.report.study import Study
from visgauge.results import count_names


def check_names(paper: Paper, studies: Sequence[Study]) -> None:
    """Every name in the paper file must stand for something, and no two methods may look alike."""
    entries = [entry for study in studies for entry in study.result.entries]
    methods = [entry.method for entry in entries]
    for method, options in paper.methods.items():
        with blaming(f"[methods.{method}]"):
            _check("method", options.seeds or (), (each for study in studies for each in study.scored.methods()))
            _check("method", [method], methods)
    _check("method", paper.order, methods)
    _check("dataset", paper.datasets, (name for study in studies for name in study.result.datasets))
    measures = [name for study in studies for name in study.result.measures]
    _check("measure", paper.measures, [*measures, *count_names(entries)])
    _check("subset", paper.subsets, (score.subset for entry in entries for score in entry.scores))
    for study in studies:
        looks = [(study.label(each), study.options(each).latex, study.options(each).info) for each in study.methods]
        if twice := [look[0] for look in looks if looks.count(look) > 1]:
            raise InputError(f"Two methods have the same name, {twice[0]}.")


def _check(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    table = dict.fromkeys(known)
    for name in names:
        choose(kind, name, table)


def study_for(name: str, options: TableOptions | FigureOptions, studies: Sequence[Study]) -> Study:
    """The benchmark that a table or a figure is of: the one that it names, or the one that knows most of its words."""
    by_name = {study.result.benchmark: study for study in studies}
    if options.benchmark:
        return choose("benchmark", options.benchmark, by_name)
    if len(studies) == 1:
        return studies[0]

    words = [*(options.methods or ()), *(options.datasets or ()), options.kind or name]
    if isinstance(options, TableOptions):
        words += [*(options.measures or ()), *(options.subsets or ())]
    fits = [len(_vocabulary(study).intersection(words)) for study in studies]
    if fits.count(max(fits)) > 1:
        raise InputError(f"it could be of several benchmarks. Add benchmark = one of {', '.join(map(repr, by_name))}")
    return studies[fits.index(max(fits))]


def _vocabulary(study: Study) -> set[str]:
    result, benchmark = study.result, study.benchmark
    return {
        *result.methods(),
        *map(study.label, result.methods()),
        *result.datasets,
        *map(study.dataset_label, result.datasets),
        *result.measures,
        *count_names(result.entries),
        *benchmark.measure_sets,
        *(score.subset for entry in result.entries for score in entry.scores),
        *benchmark.views,
        *(kind for dataset in result.datasets for kind in study.charts(dataset)),
        *study.dataset_chart_kinds,
        *([EXAMPLES] if benchmark.has_maps else []),
    }
