"""What all figures share: the style, panels above one legend, and their files."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge.errors import InputError, printable
from visgauge.report.looks import Look

SMALL_TYPE = 8
# In inches. Margins are set here, since Matplotlib's layout engines would draw each figure once more.
LETTER = 0.066
LINE = 0.145
_FOOTNOTE_LETTER = 0.048
_LEFT, _RIGHT, _BELOW, _ABOVE, _BETWEEN = 0.47, 0.09, 0.37, 0.06, 0.36
_SAMPLE, _SAMPLE_GAP = 0.26, 0.05
_PANEL_SHAPE, _TALLEST_PANEL = 0.85, 2.0
_PANELS_IN_A_ROW = 4
_LONGEST_LABEL = 44
_POINTS_IN_AN_INCH = 72
# Letters that are fitted to a PNG's pixels come out up to this much wider.
_HINTING = 1.06
_STYLE = {
    # It looks like the Times of most papers, and comes with Matplotlib. The second has more letters.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlepad": 3,
    "axes.titley": 1.0,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.formatter.min_exponent": 6,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 2.8,
    **{f"{axis}tick.labelsize": SMALL_TYPE for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    # Names are text: two dollar signs make no formula.
    "text.parse_math": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
}
# Matplotlib has one style for all threads.
_one_at_a_time = threading.RLock()


class Key(NamedTuple):
    """One method as a figure shows it."""

    label: str
    look: Look


class Layout(NamedTuple):
    """What the user may choose of a figure. `width` is in inches; by default it suits the number of panels."""

    column_width: float
    page_width: float
    width: float | None = None
    columns: int | None = None
    title: str | None = None
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    # What the signs beside some names mean.
    footnote: str = ""


@contextmanager
def styled() -> Iterator[None]:
    with _one_at_a_time, style.context(["default", _STYLE]), warnings.catch_warnings():
        # A letter that the font lacks shows as a box, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph")
        yield


def literal(text: str, longest: int = 90) -> str:
    """A long name loses its middle."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - (longest + 1) // 2 :]}"
    return printable(text)


@lru_cache(1024)
def text_width(text: str, is_bold: bool = False) -> float:
    """In inches, in small type. It is called while `styled`."""
    font = FontProperties(size=SMALL_TYPE, weight="bold" if is_bold else "normal")
    points, *_ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return _HINTING * points / _POINTS_IN_AN_INCH


def line_style(look: Look) -> dict[str, Any]:
    """The user's own line is a little heavier, and on top."""
    drawn = {"color": look.colour, "linestyle": (0, look.dashes) if look.dashes else "-", "marker": look.marker}
    return drawn | {"linewidth": 1.5, "zorder": 3} if look.is_highlighted else drawn


def panels(count: int, keys: Sequence[Key], layout: Layout, has_titles: bool) -> tuple[Figure, list[Axes]]:
    """Axes in rows, with one legend: below them, or where the last row has room for it."""
    even_columns = math.ceil(count / math.ceil(count / _PANELS_IN_A_ROW))
    columns = min(layout.columns or even_columns, count)
    rows = math.ceil(count / columns)
    width = layout.width or (layout.column_width if columns == 1 else layout.page_width)
    across = (width - _LEFT - _RIGHT - _BETWEEN * (columns - 1)) / columns
    if across < _BETWEEN:
        raise InputError(f"{columns} panels do not fit in {width:g} inches. Give fewer `columns`, or a larger `width`")
    down = min(_PANEL_SHAPE * across, _TALLEST_PANEL)
    pitch = _BELOW + down + (_ABOVE + LINE if has_titles else _ABOVE)

    legend = _Legend(keys)
    spare = (rows * columns - count) * (across + _BETWEEN)
    is_beside = legend.entry <= spare and legend.height(spare) <= pitch
    below = 0 if is_beside else legend.height(width)
    figure, floor = new_figure(width, below + rows * pitch, layout)
    bottom = floor + below
    if is_beside:
        legend.draw(figure, width - spare, floor + (pitch - legend.height(spare)) / 2, spare)
    else:
        legend.draw(figure, 0, floor, width)

    axes = []
    for place in range(count):
        row, column = divmod(place, columns)
        left = _LEFT + column * (across + _BETWEEN)
        axes.append(axes_at(figure, left, bottom + (rows - 1 - row) * pitch + _BELOW, across, down))
    return figure, axes


def new_figure(width: float, height: float, layout: Layout) -> tuple[Figure, float]:
    """A figure with that much room between its footnote and its title, and the height at which the room begins."""
    footnote = textwrap.wrap(printable(layout.footnote), int(width / _FOOTNOTE_LETTER))
    floor = LINE * len(footnote)
    figure = Figure((width, floor + height + (1.5 * LINE if layout.title else 0)))
    if layout.title:
        figure.suptitle(literal(layout.title), y=(floor + height) / figure.get_figheight(), va="bottom", fontsize=10)
    if footnote:
        figure.supxlabel("\n".join(footnote), y=0.02 / figure.get_figheight(), va="bottom", fontsize=SMALL_TYPE - 1)
    return figure, floor


def axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """All in inches."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


class _Legend:
    """Drawn directly: Matplotlib's own legend of 40 methods takes longer than all their curves. All is in inches."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._keys = [key._replace(label=literal(key.label, _LONGEST_LABEL)) for key in keys]
        widest = max((text_width(key.label, key.look.is_highlighted) for key in self._keys), default=0)
        self.entry = _SAMPLE + 3 * _SAMPLE_GAP + widest

    def _rows(self, room: float) -> int:
        return math.ceil(len(self._keys) / max(int(room / self.entry), 1))

    def height(self, room: float) -> float:
        return LINE * self._rows(room) + _ABOVE / 2

    def draw(self, figure: Figure, left: float, bottom: float, room: float) -> None:
        width, height = figure.get_size_inches()
        rows = self._rows(room)
        columns = math.ceil(len(self._keys) / max(rows, 1))
        for place, key in enumerate(self._keys):
            row, column = divmod(place, columns)
            x = left + max(room - columns * self.entry, 0) / 2 + column * self.entry + _SAMPLE_GAP
            y = (bottom + _ABOVE / 3 + LINE * (rows - row - 0.5)) / height
            ends = [(x + share * _SAMPLE) / width for share in (0, 0.5, 1)]
            figure.add_artist(Line2D(ends, [y] * 3, markevery=[1], **line_style(key.look)))
            weight = "bold" if key.look.is_highlighted else "normal"
            start = (x + _SAMPLE + _SAMPLE_GAP) / width
            figure.text(start, y, key.label, va="center_baseline", fontsize=SMALL_TYPE, fontweight=weight)


def figure_files(name: str, figure: Figure) -> dict[str, bytes]:
    pdf, png = io.BytesIO(), io.BytesIO()
    with styled():
        figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
        figure.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 2})
    return {f"{name}.pdf": pdf.getvalue(), f"{name}.png": png.getvalue()}


def save_figures(figures: Mapping[str, Figure], folder: PathLike) -> None:
    """Write each figure as PDF and PNG, in place of the figures that Visgauge saved there before.

    Args:
        figures: Matplotlib figures, by the names of their files without an extension.
        folder: Where to write them.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> from visgauge import report
        >>> report.save_figures({"empty": Figure()}, "figures")
    """
    files = {file: content for name, each in figures.items() for file, content in figure_files(name, each).items()}
    Job(Path(folder), "figures").write(files)
