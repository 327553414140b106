"""Matplotlib figures straight from a result, for the user to adjust."""

from collections.abc import Collection
from pathlib import Path

from matplotlib.figure import Figure

from visgauge._runtime.workers import SERIAL
from visgauge.errors import InputError
from visgauge.report.figures.planning import dataset_drawing, layout_of, plan
from visgauge.report.looks import looks_of
from visgauge.report.paper_file import FigureOptions, MethodOptions, Paper
from visgauge.report.study import Study
from visgauge.results import Result
from visgauge.results.benchmark import benchmark_of


def curve_figures(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> dict[str, Figure]:
    """Draw each curve that a result holds.

    Args:
        result: Scores of any benchmark.
        dataset: Which dataset, if the result has several.
        highlighted: The methods that stand out.

    Returns:
        The figures by kind, such as "pr", "retrieval" or "mma".

    Examples:
        >>> import numpy as np
        >>> from visgauge import report, saliency
        >>> meter = saliency.Meter()
        >>> meter.update(np.linspace(0, 1, 64).reshape(8, 8), np.tri(8))
        >>> report.save_figures({"pr": report.curve_figures(meter.result())["pr"]}, "figures")
    """
    return _figures(result, dataset, highlighted, "curves")


def tasks_figure(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> Figure:
    """Draw the HPatches paper's chart: a bar for each task, with markers for its parts.

    Args:
        result: Scores of `hpatches.evaluate`.
        dataset: Which dataset, if the result has several.
        highlighted: The methods that stand out.

    Examples:
        >>> import numpy as np
        >>> from visgauge import hpatches, report
        >>> random = np.random.default_rng(0)
        >>> stacks = random.normal(size=(50, 8)) + random.normal(size=(16, 50, 8)) / 2
        >>> result = hpatches.evaluate({"v_one": stacks}, split="all", tasks="matching")
        >>> report.tasks_figure(result).savefig("tasks.pdf")
    """
    for figure in _figures(result, dataset, highlighted, "bars").values():
        return figure
    raise InputError("This result has no score of the HPatches patch tasks.")


def runtime_figure(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> Figure:
    """Draw each method's score against the time that it takes for an image.

    Args:
        result: Scores of maps that `saliency.predict_folder` made, since it records their times.
        dataset: Which dataset, if the result has several.
        highlighted: The methods that stand out.

    Examples:
        >>> from pathlib import Path
        >>> from visgauge import report, saliency
        >>> from visgauge.demo import scenes
        >>> masks = scenes.write_scenes(Path("demo"))
        >>> [made] = saliency.predict_folder("demo/images", "FT", "maps")
        >>> report.runtime_figure(saliency.evaluate(masks, made.folder)).savefig("runtime.pdf")
    """
    for figure in _figures(result, dataset, highlighted, "points").values():
        return figure
    raise InputError("No method in this result has times: only `visgauge saliency predict` records them.")


def dataset_figures(analysis: Result) -> dict[str, Figure]:
    """Draw what `saliency.analyze` found: the histograms, and the average annotation maps.

    Args:
        analysis: The result of `saliency.analyze`.

    Examples:
        >>> from pathlib import Path
        >>> from visgauge import report, saliency
        >>> from visgauge.demo import scenes
        >>> analysis = saliency.analyze(scenes.write_scenes(Path("demo")), superpixels=False)
        >>> sorted(report.dataset_figures(analysis))
        ['average-annotations', 'dataset-statistics']
    """
    layout = layout_of(Paper(runs=[analysis]), FigureOptions())
    names = {name: name for name in analysis.datasets}
    charts = benchmark_of(analysis).charts(analysis, analysis.dataset(next(iter(names))))
    return {kind: dataset_drawing(analysis, kind, names, layout)() for kind in charts}


def _figures(result: Result, dataset: str | None, highlighted: Collection[str], form: str) -> dict[str, Figure]:
    names = [highlighted] if isinstance(highlighted, str) else highlighted
    paper = Paper(runs=[result], methods={name: MethodOptions(highlight=True) for name in names})
    study = Study(result, paper, Path(), SERIAL)
    name = result.dataset(dataset).name
    kinds = [kind for kind, chart in study.charts(name).items() if chart.form == form]
    return {kind: plan(kind, study, FigureOptions(datasets=[name]), looks_of(study))() for kind in kinds}
