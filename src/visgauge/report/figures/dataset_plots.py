"""Figures of what saliency datasets are like."""

import numpy as np
from matplotlib.figure import Figure

from visgauge.report.figures.plotting import PAGE, literal, look, panels, styled
from visgauge.results import Result

_MAPS_IN_A_ROW = 6


@styled()
def statistics_figure(analysis: Result) -> Figure:
    """The paper's histograms, with a line for each dataset."""
    figure, axes = panels(
        len(analysis.measures), {entry.dataset: look(index) for index, entry in enumerate(analysis.entries)}, height=1.8
    )
    for panel, (name, heading) in zip(axes, analysis.measures.items(), strict=True):
        drawn = {index: entry.curves for index, entry in enumerate(analysis.entries) if name in entry.curves}
        # Shares can be compared only in equal bins, so all take the widest.
        edges = min((curves[f"{name}_edges"] for curves in drawn.values()), key=len, default=np.zeros(1))
        for index, curves in drawn.items():
            shares = curves[name].reshape(len(edges) - 1, -1).sum(axis=1)
            panel.plot((edges[:-1] + edges[1:]) / 2, shares, clip_on=False, **look(index))
        panel.set_xlabel(heading.label.replace(" superpixels", "\nsuperpixels (log10)"))
    axes[0].set(ylabel="Share of images", ylim=(0, None))
    return figure


@styled()
def average_annotation_figure(analysis: Result) -> Figure:
    columns = min(len(analysis.entries), _MAPS_IN_A_ROW)
    rows, side = -(-len(analysis.entries) // columns), PAGE / _MAPS_IN_A_ROW
    figure = Figure((side * columns, (side + 0.2) * rows))
    for place, entry in enumerate(analysis.entries, 1):
        panel = figure.add_subplot(rows, columns, place)
        panel.imshow(entry.curves["average_annotation"], cmap="gray", vmin=0, vmax=255)
        panel.set_title(literal(entry.dataset))
        panel.set_axis_off()
    return figure


def dataset_figures(analysis: Result) -> dict[str, Figure]:
    return {
        "dataset-statistics": statistics_figure(analysis),
        "average-annotations": average_annotation_figure(analysis),
    }
