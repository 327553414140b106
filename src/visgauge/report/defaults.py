"""The paper file that a report writes for itself when it is given only runs."""

import re
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from visgauge.errors import InputError, choose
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
    return options, [choose("method", name, spellings) for name in order]


def with_defaults(paper: Paper, studies: Sequence[Study]) -> Paper:
    tables: dict[str, TableOptions] = {}
    figures: dict[str, FigureOptions] = {}
    for study in studies:
        own = study.result.benchmark
        named = own if len(studies) > 1 else None
        datasets = list(study.result.datasets)
        stem = _plain(own)
        if len(datasets) > 1:
            tables[f"{stem}-table"] = TableOptions(benchmark=named)
        tables |= {f"{stem}-{kind}-table": replace(each, benchmark=named) for kind, each in _views(study).items()}

        prefixes: list[str] = []
        for dataset in datasets:
            prefix = _plain(f"{own} {dataset}")
            if prefix.casefold() in (each.casefold() for each in [stem, *prefixes]):
                prefix += f"-{len(prefixes)}"
            prefixes.append(prefix)
            tables[f"{prefix}-table"] = TableOptions(benchmark=named, datasets=[dataset])
            own_dataset = study.result.datasets[dataset]
            shown = study.benchmark.headline(study.result, own_dataset)[1]
            subsets = study.benchmark.subsets(study.result, own_dataset)
            if len(shown) == 1 and subsets:
                options = TableOptions(benchmark=named, datasets=[dataset], subsets=[*subsets, *shown])
                options.transpose = len(subsets) > _FEW_SUBSETS
                tables[f"{prefix}-subsets-table"] = options
            for kind in _usual_figures(study, dataset):
                figures[f"{prefix}-{kind}"] = FigureOptions(benchmark=named, datasets=[dataset], kind=kind)

        if analysis := study.analysis:
            for kind in benchmark_of(analysis).charts(analysis, next(iter(analysis.datasets.values()))):
                figures[f"{stem}-{kind}"] = FigureOptions(benchmark=named, kind=kind)
        if study.benchmark.analysed_by and (not analysis or len(analysis.datasets) < len(datasets)):
            study.notes.append(
                "The dataset figures leave out masks that have moved or changed. Add a run of `analyze`."
            )
    return replace(paper, records=True, tables=tables, figures=figures)


def _views(study: Study) -> dict[str, TableOptions]:
    """Ranks need several datasets, and an analysis is not made unasked. Both need scores with no gaps."""
    result = study.result
    entries = [study.entry(method, dataset) for method in study.methods for dataset in result.datasets]
    measures = [name for name in result.measures if all(each and (name, ALL) in each.values for each in entries)]
    views = {}
    for kind, view in study.benchmark.views.items() if measures else ():
        if study.given_analysis if view.needs_analysis else len(result.datasets) > 1:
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
