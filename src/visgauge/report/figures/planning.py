"""From a figure's options to the call that draws it. That call holds only plain data, so any worker can make it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from matplotlib.figure import Figure

from visgauge.errors import InputError, choose, some_of
from visgauge.report.figures.bars import bars_figure
from visgauge.report.figures.curves import curves_figure
from visgauge.report.figures.examples import EXAMPLES, chosen_examples, example_pictures, full_name
from visgauge.report.figures.pictures import gallery_figure, pictures_figure
from visgauge.report.figures.points import points_figure
from visgauge.report.figures.style import Key, Layout
from visgauge.report.looks import Look, plain_look
from visgauge.report.paper_file import FigureOptions, Paper
from visgauge.report.study import Study
from visgauge.report.tables.captions import Remarks
from visgauge.results import Result
from visgauge.results.benchmark import benchmark_of, find_benchmark
from visgauge.results.charts import Chart, MapCases

Drawing = Callable[[], Figure]


def plan(name: str, study: Study, options: FigureOptions, looks: Mapping[str, Look]) -> Drawing:
    methods, datasets = study.chosen(options)
    layout = layout_of(study.paper, options)
    charts = {dataset: study.charts(dataset) for dataset in datasets}
    kinds = dict.fromkeys(kind for each in charts.values() for kind in each)
    if study.benchmark.has_maps:
        kinds[EXAMPLES] = None
    analysing = find_benchmark(study.benchmark.analysed_by) if study.benchmark.analysed_by else None
    of_datasets = analysing.chart_kinds if analysing else ()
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
    remarks = Remarks(study, methods, datasets)
    keys = {each: Key(study.label(each) + remarks.method_signs(each), looks[each]) for each in methods}
    if kind == EXAMPLES:
        return _examples(name, study, options, keys, datasets, layout)

    chart = _joined(study, {dataset: each[kind] for dataset, each in charts.items() if kind in each}, methods)
    drawn = {method for panel in chart.panels for method in panel.series}
    if not drawn or (options.methods and drawn != set(methods)):
        raise InputError(f"there is nothing of the kind {kind} to draw for {some_of([*(set(methods) - drawn)])}")
    if options.datasets and (lacking := [dataset for dataset in datasets if kind not in charts[dataset]]):
        raise InputError(f"there is nothing of the kind {kind} to draw on {some_of(lacking)}")
    keys = {method: key for method, key in keys.items() if method in drawn}
    return _drawing(chart, keys, _with_footnote(layout, study, list(keys), datasets), len(datasets) == 1)


def _with_footnote(layout: Layout, study: Study, methods: Sequence[str], datasets: Sequence[str]) -> Layout:
    return layout._replace(
        footnote="  ".join(each.signs + each.plain for each in Remarks(study, methods, datasets).notes())
    )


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
    chart = benchmark_of(analysis).charts(analysis, analysis.dataset(next(iter(labels))))[kind]
    for name in labels:
        analysis.dataset(name)
    panels = [
        each._replace(series={name: each.series[name] for name in labels if name in each.series})
        for each in chart.panels
    ]
    if not (panels := [panel for panel in panels if panel.series]):
        raise InputError(f"there is nothing of the kind {kind} to draw")
    return _drawing(
        chart._replace(panels=panels),
        keys,
        layout._replace(columns=layout.columns or len(panels)) if chart.form == "histograms" else layout,
        True,
    )


def _examples(
    name: str, study: Study, options: FigureOptions, keys: Mapping[str, Key], datasets: Sequence[str], layout: Layout
) -> Drawing:
    datasets = [dataset for dataset in datasets if isinstance(study.cases(dataset), MapCases)]
    methods = [each for each in keys if any(entry.per_item for name in datasets for entry in study.members(each, name))]
    if not methods or (options.methods and len(methods) < len(keys)):
        raise InputError(f"there are no maps of {some_of([each for each in keys if each not in methods])}, only scores")
    examples = chosen_examples(study, options, methods, datasets)
    columns = example_pictures(study, examples, methods)
    absent = [method for place, method in enumerate(methods) if place not in columns]
    if not columns or (absent and options.methods):
        raise InputError(f"the maps of {some_of(absent)} have moved or changed since they were scored")
    if absent:
        study.notes.append(f"{name}: no pictures of {some_of(absent)}, whose maps have moved or changed.")
    if options.images in ("gains", "losses"):
        study.notes.append(f"{name} shows {', '.join(full_name(study, each) for each in examples)}.")
    shown = [keys[methods[key]] if isinstance(key, int) else Key(key, plain_look(0)) for key in columns]
    rows = list(zip(*columns.values(), strict=True))
    layout = _with_footnote(layout, study, [each for each in methods if each not in absent], datasets)
    return partial(
        pictures_figure, [key.label for key in shown], rows, [key.look.is_highlighted for key in shown], layout
    )
