"""From a figure's options to the call that draws it. That call holds only plain data, so any worker can make it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from matplotlib.figure import Figure

from visgauge.errors import InputError, choose, some_of
from visgauge.report.figures.bars import bars_figure
from visgauge.report.figures.curves import curves_figure
from visgauge.report.figures.examples import chosen_examples, example_pictures, full_name
from visgauge.report.figures.pictures import Strip, gallery_figure, pictures_figure
from visgauge.report.figures.points import points_figure
from visgauge.report.figures.style import Key, Layout
from visgauge.report.looks import Look, plain_look
from visgauge.report.paper_file import EXAMPLES, FigureOptions, Paper
from visgauge.report.remarks import Remarks
from visgauge.report.study import Study
from visgauge.results import Result
from visgauge.results.benchmark import benchmark_of
from visgauge.results.charts import Chart, MapCases

Drawing = Callable[[], Figure]


def plan(name: str, study: Study, options: FigureOptions, looks: Mapping[str, Look]) -> Drawing:
    methods, datasets = study.chosen(options)
    layout = layout_of(study.paper, options)
    charts = {dataset: study.charts(dataset) for dataset in datasets}
    kinds = dict.fromkeys(kind for each in charts.values() for kind in each)
    if study.benchmark.has_maps:
        kinds[EXAMPLES] = None
    of_datasets = study.dataset_chart_kinds
    if options.kind is None and name not in (*kinds, *of_datasets):
        raise InputError(f"needs a kind. Choose from: {', '.join([*kinds, *of_datasets])}.")
    kind = options.kind or name
    choose("kind of figure", kind, kinds | dict.fromkeys(of_datasets))

    if kind in of_datasets:
        if study.analysis is None:
            raise InputError("the masks have moved or changed. Add a run that analyses them to `runs`")
        shown = {
            each: study.dataset_label(each) for each in (datasets if options.datasets else study.analysis.datasets)
        }
        return dataset_drawing(study.analysis, kind, shown, layout)
    if kind == EXAMPLES:
        return _examples(name, study, options, looks, layout)

    own = {dataset: each[kind] for dataset, each in charts.items() if kind in each}
    drawn = [(method, dataset) for dataset in own for method in methods if _has_series(own[dataset], method)]
    absent = [each for each in methods if all(method != each for method, _ in drawn)]
    if not drawn or (options.methods and absent):
        raise InputError(f"there is nothing of the kind {kind} to draw for {some_of(absent)}")
    empty = [each for each in datasets if all(dataset != each for _, dataset in drawn)]
    if options.datasets and empty:
        raise InputError(f"there is nothing of the kind {kind} to draw on {some_of(empty)}")
    remarks = Remarks(study, [each for each in methods if each not in absent], datasets, drawn)
    keys = {each: Key(remarks.name(each), looks[each]) for each in methods if each not in absent}
    return _drawing(_joined(study, own, methods), keys, _with_footnote(layout, remarks), len(datasets) == 1)


def _has_series(chart: Chart, method: str) -> bool:
    return any(method in panel.series for panel in chart.panels)


def _with_footnote(layout: Layout, remarks: Remarks) -> Layout:
    sentences = [*(note.sign + note.words for note in remarks.notes()), *remarks.differences()]
    return layout._replace(footnote="  ".join(sentences))


def layout_of(paper: Paper, options: FigureOptions) -> Layout:
    widths = {"column": paper.column_width, "page": paper.page_width}
    for ends in (options.x_range, options.y_range):
        if ends and not ends[0] < ends[1]:
            raise InputError(f"a range runs from low to high, not from {ends[0]:g} to {ends[1]:g}")
    return Layout(
        paper.column_width,
        paper.page_width,
        widths[options.width] if isinstance(options.width, str) else options.width,
        options.columns,
        options.title,
        options.x_range,
        options.y_range,
    )


def _joined(study: Study, charts: Mapping[str, Chart], methods: Sequence[str]) -> Chart:
    """One chart with the panels of all the datasets, and only these methods."""
    panels = []
    for dataset, chart in charts.items():
        for panel in chart.panels:
            titles = [study.dataset_label(dataset), panel.title] if len(charts) > 1 else [panel.title]
            if series := {method: panel.series[method] for method in methods if method in panel.series}:
                panels.append(panel._replace(title=": ".join(filter(None, titles)), series=series))
    return next(iter(charts.values()))._replace(panels=panels)


def _drawing(chart: Chart, keys: Mapping[str, Key], layout: Layout, shares_y: bool) -> Drawing:
    if chart.form == "bars":
        return partial(bars_figure, chart, keys, layout)
    if chart.form == "points":
        return partial(points_figure, chart, keys, layout)
    if chart.form == "pictures":
        return partial(gallery_figure, {key.label: chart.panels[0].series[name] for name, key in keys.items()}, layout)
    return partial(curves_figure, chart, keys, layout, shares_y)


def dataset_drawing(analysis: Result, kind: str, labels: Mapping[str, str], layout: Layout) -> Drawing:
    """A chart whose series are datasets."""
    keys = {name: Key(label, plain_look(index)) for index, (name, label) in enumerate(labels.items())}
    described = [analysis.dataset(name) for name in labels]
    chart = choose("kind of figure", kind, benchmark_of(analysis).charts(analysis, described[0]))
    panels = [
        each._replace(series={name: each.series[name] for name in labels if name in each.series})
        for each in chart.panels
    ]
    if not (panels := [panel for panel in panels if panel.series]):
        raise InputError(f"there is nothing of the kind {kind} to draw")
    if chart.form == "histograms":
        layout = layout._replace(columns=layout.columns or len(panels))
    return _drawing(chart._replace(panels=panels), keys, layout, shares_y=True)


def _examples(name: str, study: Study, options: FigureOptions, looks: Mapping[str, Look], layout: Layout) -> Drawing:
    asked, datasets = study.chosen(options)
    datasets = [dataset for dataset in datasets if isinstance(study.cases(dataset), MapCases)]
    scored = [(method, dataset) for method in asked for dataset in datasets if study.is_scored(method, dataset)]
    methods = list(dict.fromkeys(method for method, _ in scored))
    if not methods or (options.methods and methods != asked):
        raise InputError(
            f"there are no maps of {some_of([each for each in asked if each not in methods])}, only scores"
        )
    examples = chosen_examples(study, options, methods, datasets)
    references, maps = example_pictures(study, examples, methods)
    absent = [method for method in methods if method not in maps]
    if not (references or maps) or (absent and options.methods):
        raise InputError(f"the maps of {some_of(absent)} have moved or changed since they were scored")
    if absent:
        study.notes.append(f"{name}: no pictures of {some_of(absent)}, whose maps have moved or changed.")
    if options.images in ("gains", "losses"):
        study.notes.append(f"{name} shows {', '.join(full_name(study, each) for each in examples)}.")

    remarks = Remarks(study, list(maps), datasets, scored)
    columns = [Strip(label, pictures) for label, pictures in references.items()]
    columns += [Strip(remarks.name(each), pictures, looks[each].is_highlighted) for each, pictures in maps.items()]
    return partial(pictures_figure, columns, _with_footnote(layout, remarks))
