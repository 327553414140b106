"""Curves and histograms, in panels that share one legend."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from visgauge.arrays import Array
from visgauge.report.figures.style import Key, Layout, line_style, literal, panels, styled
from visgauge.report.looks import fitted_range
from visgauge.results.charts import Chart

# A curve with more points has a marker on only some of them.
_FEW_POINTS = 20
_MARKERS_ON_A_CURVE = 4
# A share this near to 0 or 1 has its axis end there.
_NEAR_THE_END = 0.1
_GOLDEN_SECTION = 0.382


@styled()
def curves_figure(chart: Chart, keys: Mapping[str, Key], layout: Layout, shares_y: bool) -> Figure:
    is_histogram = chart.form == "histograms"
    has_titles = len(chart.panels) > 1 and not is_histogram
    figure, axes = panels(len(chart.panels), list(keys.values()), layout, has_titles)
    everything = [line for panel in chart.panels for line in panel.series.values()]
    for own, panel in zip(axes, chart.panels, strict=True):
        lines = list(panel.series.values())
        if chart.is_logarithmic:
            own.set_xscale("log")
            own.xaxis.set_major_formatter("{x:,.0f}")
            own.xaxis.set_minor_locator(NullLocator())
        else:
            is_short = all(line.shape[1] <= _FEW_POINTS for line in lines)
            is_whole = all((line[0] % 1 == 0).all() and line[0].max() > 1 for line in lines)
            own.xaxis.set_major_locator(
                MaxNLocator(10 if is_whole and is_short else 6, steps=[1, 2, 5, 10], integer=is_whole)
            )
        own.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        x_range = layout.x_range or _extent(lines)
        y_range = layout.y_range or chart.y_range or fitted_range(everything if shares_y else lines)
        own.set(xlim=x_range, ylim=y_range, xlabel=panel.title if is_histogram else chart.x_label)
        if has_titles:
            own.set_title(literal(panel.title, 40))
        if own.get_position().x0 == axes[0].get_position().x0:
            own.set_ylabel(chart.y_label)
        for index, (method, key) in enumerate(keys.items()):
            if method in panel.series:
                _draw(own, panel.series[method], key, index)
    return figure


def _extent(lines: Sequence[Array]) -> tuple[float, float]:
    low, high = min(line[0].min() for line in lines), max(line[0].max() for line in lines)
    if low == high:
        return 0.9 * low, (1.1 * high) or 1
    if high > 1:
        return low, high
    if 0 <= low < _NEAR_THE_END:
        low = 0
    if high > 1 - _NEAR_THE_END:
        high = 1
    return low, high


def _draw(axes: Axes, line: Array, key: Key, index: int) -> None:
    x, y = line
    marked = None
    if len(x) > _FEW_POINTS:
        # Each method's markers start elsewhere, so that those of close curves do not cover each other.
        shares = (np.arange(_MARKERS_ON_A_CURVE) + (0.5 + index * _GOLDEN_SECTION) % 1) / _MARKERS_ON_A_CURVE
        marked = np.unique(np.abs(x - (x.min() + np.ptp(x) * shares)[:, None]).argmin(axis=1)).tolist()
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    is_inside = left <= x.min() and x.max() <= right and bottom <= y.min() and y.max() <= top
    axes.plot(x, y, markevery=marked, clip_on=not is_inside, scalex=False, scaley=False, **line_style(key.look))
