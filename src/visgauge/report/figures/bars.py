"""Ranked bars in percent, with markers for the parts of each score."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from visgauge.report.figures.style import (
    LINE,
    SMALL_TYPE,
    Key,
    Layout,
    axes_at,
    literal,
    new_figure,
    styled,
    text_width,
)
from visgauge.results.charts import Chart, Panel

# In inches: the room for one marker's lane, for a value, beside a name, under the axes and above them.
_LANE, _VALUE, _NAME_GAP, _BELOW, _ABOVE = 0.062, 0.42, 0.08, 0.38, 0.04
# Where the names would leave the bars less room than this, the panels of a row share one order and one list of names.
_SHORTEST_AXIS = 1.0
_LONGEST_NAME = 32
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
    rows = math.ceil(len(chart.panels) / columns)
    width = layout.width or (layout.column_width if columns == 1 else layout.page_width)
    names = _NAME_GAP + max(
        text_width(literal(key.label, _LONGEST_NAME), key.look.is_highlighted) for key in keys.values()
    )
    has_own_names = width / columns - names - _VALUE >= _SHORTEST_AXIS
    named = names if has_own_names else names / columns
    across = max(width / columns - named - _VALUE, _VALUE)
    pitch = across + _VALUE + (names if has_own_names else 0)
    # Markers of one level never meet, since each kind has a lane of its own.
    lanes = max(max(len({marker.kind for marker in panel.markers}) for panel in chart.panels), 2)
    bars = max(len(panel.series) for panel in chart.panels) if has_own_names else len(keys)
    height = bars * _LANE * (lanes + 1)
    titles = [f"{panel.title} (%)" for panel in chart.panels]
    below = _BELOW
    if max(map(text_width, titles)) > across + _VALUE:
        titles = [title.replace(", ", ",\n", 1) for title in titles]
        below += LINE
    legend = LINE * (1.4 if columns > 1 else 2.6) if markers else 0
    figure, floor = new_figure(width, legend + rows * (height + below + _ABOVE), layout)

    for place, (panel, title) in enumerate(zip(chart.panels, titles, strict=True)):
        row, column = divmod(place, columns)
        bottom = floor + legend + below + (rows - 1 - row) * (height + below + _ABOVE)
        axes = axes_at(figure, names + column * pitch, bottom, across, height)
        order = _rising(panel, panel.series) if has_own_names else _rising(chart.panels[0], keys)
        _bars(axes, panel, {method: keys[method] for method in order}, levels, kinds)
        axes.set(xlim=layout.x_range or (0, 100), xlabel=title)
        axes.tick_params(axis="y", length=0, labelleft=has_own_names or column == 0)
    if markers:
        _legend(figure, levels, kinds, floor, is_wide=columns > 1)
    return figure


def _rising(panel: Panel, methods: Iterable[str]) -> list[str]:
    return sorted(methods, key=lambda method: panel.series[method][0] if method in panel.series else -np.inf)


def _legend(figure: Figure, levels: list[str], kinds: list[str], floor: float, is_wide: bool) -> None:
    samples = {level: _marker("s", _FILLS[index % len(_FILLS)]) for index, level in enumerate(levels)}
    samples |= {kind: _marker(_SHAPES[index % len(_SHAPES)], "white") for index, kind in enumerate(kinds) if kind}
    figure.legend(
        handles=[Line2D([], [], label=label, **each) for label, each in samples.items()],
        loc="lower center",
        bbox_to_anchor=(0.5, floor / figure.get_figheight()),
        ncols=len(samples) if is_wide else 4,
        frameon=False,
        fontsize=SMALL_TYPE,
        columnspacing=1,
        handletextpad=0,
        borderaxespad=0,
    )


def _bars(axes: Axes, panel: Panel, keys: Mapping[str, Key], levels: list[str], kinds: list[str]) -> None:
    """A row for each of the keys, from the bottom up."""
    order = list(keys)
    gap = np.full(1 + len(panel.markers), np.nan)
    values = 100 * np.array([panel.series.get(method, gap) for method in order])
    rows = np.arange(len(order))
    looks = [keys[method].look for method in order]
    axes.barh(
        rows, values[:, 0], _BAR, color=[to_rgba(each.colour, 0.9 if each.is_highlighted else 0.6) for each in looks]
    )
    axes.set_yticks(rows, [literal(keys[method].label, _LONGEST_NAME) for method in order])
    for row, (label, look) in enumerate(zip(axes.get_yticklabels(), looks, strict=True)):
        label.set_fontweight("bold" if look.is_highlighted else "normal")
        axes.annotate(
            "\N{EN DASH}" if np.isnan(values[row, 0]) else f"{values[row, 0]:.2f}",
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


def _marker(shape: str, fill: str) -> dict[str, Any]:
    size = 2.7 if shape == "D" else 3.3
    return {"linestyle": "", "marker": shape, "markersize": size, "mfc": fill, "mec": "black", "mew": 0.5}
