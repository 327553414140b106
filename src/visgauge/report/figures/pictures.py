"""Grids of pictures, with a label under each column."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from visgauge.arrays import Array
from visgauge.report.figures.style import LETTER, LINE, SMALL_TYPE, Layout, axes_at, literal, new_figure, styled

# The width of one picture: in pixels, and at most in inches.
CELL, _WIDEST_CELL = 240, 1.1
_GAP = 6
_MOST_COLUMNS = 11
_TALLEST_FIGURE = 8.0
_ABSENT_GREY = 225


def in_cell(picture: Array | None, like: Array | None = None) -> Array | None:
    """As wide as a cell. Each row of a grid is as tall as its own pictures, so no picture has a margin."""
    if picture is None:
        return None
    height = len(like) if like is not None else max(round(CELL * picture.shape[0] / picture.shape[1]), 1)
    return cv2.resize(picture, (CELL, height), interpolation=cv2.INTER_AREA)


@styled()
def pictures_figure(
    labels: Sequence[str], rows: Sequence[Sequence[Array | None]], bold: Sequence[bool], layout: Layout
) -> Figure:
    """Each row has a picture from `in_cell` for every label, or None. Many columns wrap into bands."""
    bands = -(-len(labels) // (layout.columns or _MOST_COLUMNS))
    across = -(-len(labels) // bands)
    heights = [max((len(each) for each in row if each is not None), default=CELL) for row in rows]
    pixels_across = across * (CELL + _GAP) - _GAP
    band_pixels = sum(heights) + _GAP * (len(rows) - 1)
    width = layout.width or min(layout.page_width, across * _WIDEST_CELL)
    if layout.width is None:
        width = min(width, max(_TALLEST_FIGURE / bands - LINE, 1) * pixels_across / band_pixels)
    band = width * band_pixels / pixels_across + 1.3 * LINE
    figure, floor = new_figure(width, bands * band, layout)

    for number in range(bands):
        canvas = np.full((band_pixels, pixels_across, 3), 255, np.uint8)
        axes = axes_at(figure, 0, floor + (bands - 1 - number) * band + 1.3 * LINE, width, band - 1.3 * LINE)
        for column, place in enumerate(range(number * across, min((number + 1) * across, len(labels)))):
            left, top = column * (CELL + _GAP), 0
            for row, height in zip(rows, heights, strict=True):
                picture = row[place]
                canvas[top : top + height, left : left + CELL] = (
                    _ABSENT_GREY if picture is None else np.atleast_3d(picture)
                )
                top += height + _GAP
            _label(axes, labels[place], left + CELL / 2, width / across, bold[place])
        axes.imshow(canvas, interpolation="none", aspect="auto")
        axes.set_axis_off()
    return figure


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
    row = [in_cell(picture, first) for picture in pictures.values()]
    return pictures_figure(list(pictures), [row], [False] * len(row), layout)
