"""Grids of pictures, with a label under each column."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from visgauge._files.pixels import coloured, fitted_into
from visgauge.arrays import Array
from visgauge.report.figures.style import LETTER, LINE, SMALL_TYPE, Layout, axes_at, literal, new_figure, styled

# The width of one picture: in pixels, and at most in inches.
CELL, _WIDEST_CELL = 240, 1.1
_GAP = 6
_MOST_COLUMNS = 11
_TALLEST_FIGURE = 8.0
_ABSENT_GREY = 225
_LABEL_ROOM = 1.3 * LINE
# What publishers ask of photographs.
_FINEST_DPI = 300


class Strip(NamedTuple):
    """One column of a grid. Each picture is from `in_cell`, or None."""

    label: str
    pictures: Sequence[Array | None]
    is_bold: bool = False


def in_cell(picture: Array | None, like: Array | None = None) -> Array | None:
    """As wide as a cell. Each row of a grid is as tall as its own pictures, so no picture has a margin."""
    if picture is None:
        return None
    height = len(like) if like is not None else max(round(CELL * picture.shape[0] / picture.shape[1]), 1)
    return cv2.resize(picture, (CELL, height), interpolation=cv2.INTER_AREA)


@styled()
def pictures_figure(columns: Sequence[Strip], layout: Layout) -> Figure:
    """Many columns wrap into bands."""
    bands = math.ceil(len(columns) / (layout.columns or _MOST_COLUMNS))
    across = math.ceil(len(columns) / bands)
    rows = zip(*(column.pictures for column in columns), strict=True)
    heights = [max((len(each) for each in row if each is not None), default=CELL) for row in rows]
    shape = sum(heights) + _GAP * (len(heights) - 1), across * (CELL + _GAP) - _GAP
    width = layout.width or min(layout.page_width, across * _WIDEST_CELL)
    if layout.width is None:
        width = min(width, max(_TALLEST_FIGURE / bands - LINE, 1) * shape[1] / shape[0])
    height = width * shape[0] / shape[1]
    figure, floor = new_figure(width, bands * (height + _LABEL_ROOM), layout)

    for band in range(bands):
        own = columns[band * across : (band + 1) * across]
        bottom = floor + (bands - 1 - band) * (height + _LABEL_ROOM) + _LABEL_ROOM
        axes = axes_at(figure, 0, bottom, width, height)
        canvas = _canvas(own, heights, shape)
        if shape[1] > _FINEST_DPI * width:
            canvas = fitted_into(canvas, (shape[0], round(_FINEST_DPI * width)))
        # Matplotlib is slow to add the fourth channel itself.
        opaque = cv2.cvtColor(canvas, cv2.COLOR_RGB2RGBA)
        axes.imshow(opaque, interpolation="none", aspect="auto", extent=(0, shape[1], shape[0], 0))
        axes.set_axis_off()
        for place, column in enumerate(own):
            _label(axes, column.label, place * (CELL + _GAP) + CELL / 2, width / across, column.is_bold)
    return figure


def _canvas(columns: Sequence[Strip], heights: Sequence[int], shape: tuple[int, int]) -> Array:
    canvas = np.full((*shape, 3), 255, np.uint8)
    for place, column in enumerate(columns):
        left = place * (CELL + _GAP)
        top = 0
        for picture, height in zip(column.pictures, heights, strict=True):
            canvas[top : top + height, left : left + CELL] = _ABSENT_GREY if picture is None else coloured(picture)
            top += height + _GAP
    return canvas


def _label(axes: Axes, label: str, x: float, room: float, is_bold: bool) -> None:
    """A long label gets smaller before it is shortened."""
    smallest = 6.5
    size = max(min(SMALL_TYPE, SMALL_TYPE * room / (LETTER * len(label))), smallest)
    axes.annotate(
        literal(label, max(round(room / LETTER * SMALL_TYPE / size), 5)),
        (x, 0),
        (0, -8.5),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="center",
        fontsize=size,
        fontweight="bold" if is_bold else "normal",
        annotation_clip=False,
    )


def gallery_figure(pictures: Mapping[str, Array], layout: Layout) -> Figure:
    first = in_cell(next(iter(pictures.values())))
    return pictures_figure([Strip(label, [in_cell(each, first)]) for label, each in pictures.items()], layout)
