"""The paper file that a report writes for itself when it is given only runs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from visgauge.errors import InputError, choose, listed
from visgauge.report.paper_file import EXAMPLES, FigureOptions, MethodOptions, Paper, TableOptions
from visgauge.report.study import Study
from visgauge.results import ALL
from visgauge.results.benchmark import benchmark_of
from visgauge.results.charts import MapCases

_LONGEST_NAME = 80
# More subsets than this go down the page, and not across it.
_FEW_SUBSETS = 6


def method_options(
    methods: Collection[str], rename: Mapping[str, str], order: Sequence[str], highlight: Sequence[str]
) -> tuple[dict[str, MethodOptions], list[str]]:
    """What the command's options say, as a paper file says it. They may use a method's old name or its new one."""
    options = {}
    for old, new in rename.items():
        choose("method", old, dict.fromkeys(methods))
        if not new.strip():
            raise InputError(f"After renaming, {old} has no name.")
        options[old] = MethodOptions(label=new)
    spellings = {new: old for old, new in rename.items()} | {name: name for name in methods}
    for name in highlight:
        method = choose("method", name, spellings)
        options[method] = replace(options.get(method, MethodOptions()), highlight=True)
    # A name may have a comma in it, so only what is no name is taken for a list.
    first = [name for text in order for name in ([text] if text in spellings else listed(text))]
    return options, [choose("method", name, spellings) for name in first]


def with_defaults(paper: Paper, studies: Sequence[Study]) -> Paper:
    tables: dict[str, TableOptions] = {}
    figures: dict[str, FigureOptions] = {}
    for study in studies:
        benchmark = study.result.benchmark if len(studies) > 1 else None
        tables |= {name: replace(options, benchmark=benchmark) for name, options in _tables(study)}
        figures |= {name: replace(options, benchmark=benchmark) for name, options in _figures(study)}
    return replace(paper, records=True, tables=tables, figures=figures)


def _prefixes(study: Study) -> dict[str, str]:
    """How the names of each dataset's files begin."""
    prefixes: dict[str, str] = {}
    for dataset in study.result.datasets:
        prefix = _plain(f"{study.result.benchmark} {dataset}")
        if prefix.casefold() in map(str.casefold, [_plain(study.result.benchmark), *prefixes.values()]):
            prefix += f"-{len(prefixes)}"
        prefixes[dataset] = prefix
    return prefixes


def _tables(study: Study) -> Iterator[tuple[str, TableOptions]]:
    stem = _plain(study.result.benchmark)
    if len(study.result.datasets) > 1:
        yield f"{stem}-table", TableOptions()
    for kind, options in _views(study).items():
        yield f"{stem}-{kind}-table", options
    for name, prefix in _prefixes(study).items():
        yield f"{prefix}-table", TableOptions(datasets=[name])
        dataset = study.result.datasets[name]
        _, shown = study.benchmark.headline(study.result, dataset)
        subsets = study.benchmark.subsets(study.result, dataset)
        if len(shown) == 1 and subsets:
            is_long = len(subsets) > _FEW_SUBSETS
            yield (
                f"{prefix}-subsets-table",
                TableOptions(datasets=[name], subsets=[*subsets, *shown], transpose=is_long),
            )


def _figures(study: Study) -> Iterator[tuple[str, FigureOptions]]:
    for dataset, prefix in _prefixes(study).items():
        for kind in _usual_figures(study, dataset):
            yield f"{prefix}-{kind}", FigureOptions(datasets=[dataset], kind=kind)
    described = list(study.analysis.datasets.values()) if study.analysis else []
    if study.analysis:
        for kind in benchmark_of(study.analysis).charts(study.analysis, described[0]):
            yield f"{_plain(study.result.benchmark)}-{kind}", FigureOptions(kind=kind)
    if study.benchmark.analysed_by and len(described) < len(study.result.datasets):
        study.notes.append("The dataset figures leave out masks that have moved or changed. Add a run of `analyze`.")


def _views(study: Study) -> dict[str, TableOptions]:
    """Ranks need several datasets, and an analysis is not made unasked. Both need scores with no gaps."""
    result = study.result
    entries = [study.entry(method, dataset) for method in study.methods for dataset in result.datasets]
    measures = [name for name in result.measures if all(each and (name, ALL) in each.values for each in entries)]
    views = {}
    for kind, view in study.benchmark.views.items():
        is_possible = study.given_analysis is not None if view.needs_analysis else len(result.datasets) > 1
        if measures and is_possible:
            views[kind] = TableOptions(kind=kind, measures=measures)
    return views


def _usual_figures(study: Study, dataset: str) -> list[str]:
    kinds = [kind for kind, chart in study.charts(dataset).items() if chart.is_usual]
    cases = study.cases(dataset)
    if isinstance(cases, MapCases) and cases.mask(0) is not None and study.item_scores(dataset):
        kinds.append(EXAMPLES)
    return kinds


def _plain(name: str) -> str:
    """File names go into \\input and \\includegraphics."""
    return "-".join(re.findall(r"[A-Za-z0-9]+", name))[:_LONGEST_NAME]
