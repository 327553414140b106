"""One point for each method, with its name beside it."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from visgauge.arrays import Array
from visgauge.report.figures.style import LETTER, Key, Layout, literal, panels, styled
from visgauge.results.charts import Chart

_TYPE = 7.5
# In inches.
_LABEL_HEIGHT, _MARKER = 0.1, 0.07
_DISTANCES = (0.05, 0.13, 0.22, 0.32, 0.45)
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
# More names than this need the width of the page.
_CROWD = 16


@styled()
def points_figure(chart: Chart, keys: Mapping[str, Key], layout: Layout) -> Figure:
    if len(keys) > _CROWD:
        layout = layout._replace(width=layout.width or layout.page_width, columns=layout.columns or 1)
    figure, axes = panels(len(chart.panels), [], layout, len(chart.panels) > 1)
    for own, panel in zip(axes, chart.panels, strict=True):
        for method, (x, y) in panel.series.items():
            look = keys[method].look
            own.plot(x, y, color=look.colour, marker=look.marker, markersize=5.5 if look.is_highlighted else 4)
        if chart.is_logarithmic:
            own.set_xscale("log")
            own.xaxis.set_major_formatter("{x:g}")
            own.xaxis.set_minor_locator(NullLocator())
            # From one power of ten to another, so that there are two ticks at least.
            powers = np.log10([x for x, _ in panel.series.values()])
            own.set_xlim(10 ** np.floor(powers.min() - 0.05), 10 ** np.ceil(powers.max() + 0.05))
        own.margins(0.1)
        own.set(xlabel=chart.x_label, xlim=layout.x_range or own.get_xlim(), ylim=layout.y_range or own.get_ylim())
        if own.get_position().x0 == axes[0].get_position().x0:
            own.set_ylabel(chart.y_label)
        if len(chart.panels) > 1:
            own.set_title(literal(panel.title, 40))
        _label(figure, own, panel.series, keys)
    return figure


def _label(figure: Figure, axes: Axes, series: Mapping[str, Array], keys: Mapping[str, Key]) -> None:
    """Each name takes the nearest free place around its point, and gets a line if that is not right beside it."""
    places = axes.transData.transform(list(series.values())) / figure.dpi
    frame = axes.bbox.get_points() / figure.dpi
    taken = [np.array([place - _MARKER / 2, place + _MARKER / 2]) for place in places]
    offers = [(distance, np.array(direction)) for distance in _DISTANCES for direction in _DIRECTIONS]
    for (method, point), place in zip(series.items(), places, strict=True):
        label = literal(keys[method].label, 24)
        half = np.array([LETTER * len(label), _LABEL_HEIGHT]) / 2
        centres = np.array([place + way * (half + distance / np.hypot(*way)) for distance, way in offers])
        boxes = np.stack([centres - half, centres + half], axis=1)
        outside = 4 * half.prod() - _overlaps(boxes, frame[None])
        best = int((_overlaps(boxes, np.array(taken)) + outside).round(6).argmin())
        taken.append(boxes[best])
        is_far = offers[best][0] > _DISTANCES[0]
        axes.annotate(
            label,
            tuple(point),
            tuple(72 * (centres[best] - place)),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_TYPE,
            fontweight="bold" if keys[method].look.is_highlighted else "normal",
            arrowprops={"arrowstyle": "-", "lw": 0.4, "color": "0.5", "shrinkA": 0} if is_far else None,
        )


def _overlaps(boxes: Array, others: Array) -> Array:
    """The area that each box shares with all the others. A box is its lower left and its upper right corner."""
    sides = np.minimum(boxes[:, None, 1], others[:, 1]) - np.maximum(boxes[:, None, 0], others[:, 0])
    return sides.clip(min=0).prod(axis=2).sum(axis=1)
