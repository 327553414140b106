"""Ranked bars in percent, with markers for the parts of each score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from visgauge.report.figures.style import LETTER, LINE, SMALL_TYPE, Key, Layout, axes_at, literal, new_figure, styled
from visgauge.results.charts import Chart, Panel

# In inches: the room for one marker's lane, for a value, and under the axes.
_LANE, _VALUE, _BELOW = 0.062, 0.42, 0.38
_LONGEST_NAME = 20
_BAR = 0.86
# The first is for a marker of no kind.
_SHAPES = "sDo^vP"
# The levels differ in fill, since colour tells the methods apart.
_FILLS = ("white", "0.6", "black")


@styled()
def bars_figure(chart: Chart, keys: Mapping[str, Key], layout: Layout) -> Figure:
    markers = [marker for panel in chart.panels for marker in panel.markers]
    levels = list(dict.fromkeys(marker.level for marker in markers))
    kinds = list(dict.fromkeys(["", *(marker.kind for marker in markers)]))
    columns = min(layout.columns or 3, len(chart.panels))
    rows = -(-len(chart.panels) // columns)
    width = layout.width or (layout.column_width if columns == 1 else layout.page_width)
    names = LETTER * min(max(len(key.label) for key in keys.values()), _LONGEST_NAME) + 0.08
    # Markers of one level never meet, since each kind has a lane of its own.
    lanes = max(max(len({marker.kind for marker in panel.markers}) for panel in chart.panels), 2)
    height = max(len(panel.series) for panel in chart.panels) * _LANE * (lanes + 1)
    legend = LINE * (1.4 if columns > 1 else 2.6) if markers else 0
    figure, floor = new_figure(width, legend + rows * (height + _BELOW + 0.04), layout)

    for place, panel in enumerate(chart.panels):
        row, column = divmod(place, columns)
        bottom = floor + legend + _BELOW + (rows - 1 - row) * (height + _BELOW + 0.04)
        across = max(width / columns - names - _VALUE, 0.3)
        axes = axes_at(figure, column * width / columns + names, bottom, across, height)
        _bars(axes, panel, keys, levels, kinds)
        axes.set(xlim=layout.x_range or (0, 100), xlabel=f"{panel.title} (%)")

    samples = {level: _marker("s", _FILLS[index % len(_FILLS)]) for index, level in enumerate(levels)}
    samples |= {kind: _marker(_SHAPES[index % len(_SHAPES)], "white") for index, kind in enumerate(kinds) if kind}
    if markers:
        figure.legend(
            handles=[Line2D([], [], label=label, **each) for label, each in samples.items()],
            loc="lower center",
            bbox_to_anchor=(0.5, floor / figure.get_figheight()),
            ncols=len(samples) if columns > 1 else 4,
            frameon=False,
            fontsize=SMALL_TYPE,
            columnspacing=1,
            handletextpad=0,
            borderaxespad=0,
        )
    return figure


def _bars(axes: Axes, panel: Panel, keys: Mapping[str, Key], levels: list[str], kinds: list[str]) -> None:
    order = sorted(panel.series, key=lambda method: panel.series[method][0])
    values = 100 * np.array([panel.series[method] for method in order])
    rows = np.arange(len(order))
    looks = [keys[method].look for method in order]
    axes.barh(
        rows, values[:, 0], _BAR, color=[to_rgba(each.colour, 0.9 if each.is_highlighted else 0.6) for each in looks]
    )
    axes.set_yticks(rows, [literal(keys[method].label, _LONGEST_NAME) for method in order])
    for row, (label, look) in enumerate(zip(axes.get_yticklabels(), looks, strict=True)):
        label.set_fontweight("bold" if look.is_highlighted else "normal")
        axes.annotate(
            f"{values[row, 0]:.2f}",
            (1, row),
            (25, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            ha="right",
            va="center_baseline",
            fontsize=SMALL_TYPE,
        )

    # A method that has no kinds, as a quoted one may, has its markers in the middle.
    lanes = list(dict.fromkeys(marker.kind for marker in panel.markers if marker.kind))
    for marker, places in zip(panel.markers, values.T[1:], strict=True):
        offset = _BAR * (0.5 - (lanes.index(marker.kind) + 0.5) / len(lanes)) if marker.kind else 0
        drawn = _marker(
            _SHAPES[kinds.index(marker.kind) % len(_SHAPES)], _FILLS[levels.index(marker.level) % len(_FILLS)]
        )
        axes.plot(places, rows + offset, clip_on=False, **drawn)
    axes.set_ylim(-0.55, len(order) - 0.45)
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0)


def _marker(shape: str, fill: str) -> dict[str, Any]:
    size = 2.7 if shape == "D" else 3.3
    return {"linestyle": "", "marker": shape, "markersize": size, "mfc": fill, "mec": "black", "mew": 0.5}
