"""What all figures share: the style, a look for each method, and their files."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge.errors import printable

# In inches: one column of a two-column paper, and the whole page.
COLUMN, PAGE = 3.3, 6.9
# Okabe and Ito's palette, less its yellow. With the dashes and markers, 70 methods all differ.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<P>X*"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "axes.formatter.min_exponent": 6,
    "legend.fontsize": 7,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "figure.constrained_layout.use": True,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    with style.context(["default", _STYLE]):
        yield


def literal(text: str, longest: int = 90) -> str:
    """A name with two dollar signs is not a formula. A long one loses its middle."""
    text = text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - (longest + 1) // 2 :]}"
    return printable(text).replace("$", r"\$")


def look(index: int, is_highlighted: bool = False) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index // len(COLOURS) % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        **({"linewidth": 2.2, "zorder": 3} if is_highlighted else {}),
    }


def panels(count: int, looks: Mapping[str, dict[str, Any]], height: float = 2.2) -> tuple[Figure, list[Any]]:
    """Axes side by side, above a legend of the methods."""
    width = COLUMN if count == 1 else PAGE
    labels = [literal(name, 40) for name in looks]
    columns = max(1, min(len(labels), int(width / (0.55 + 0.06 * max(map(len, labels))))))
    figure = Figure((width, height + 0.15 * -(-len(labels) // columns)))
    axes = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    handles = [Line2D([], [], **each) for each in looks.values()]
    legend = figure.legend(
        handles, ["name"] * len(labels), loc="outside lower center", ncols=columns, frameon=False, columnspacing=1
    )
    # Passed directly, a name that starts with an underscore would be dropped.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return figure, axes


def figure_files(figures: Mapping[str, Figure]) -> dict[str, bytes]:
    files = {}
    for name, figure in figures.items():
        for format, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
            with styled(), warnings.catch_warnings():
                # A letter that the font lacks shows as a box, which is warning enough.
                warnings.filterwarnings("ignore", "Glyph")
                figure.savefig(content := io.BytesIO(), format=format, dpi=200, metadata=metadata)
            # Laying out takes as long as drawing, and once is enough.
            figure.set_layout_engine("none")
            files[f"{name}.{format}"] = content.getvalue()
    return files


def save_figures(figures: Mapping[str, Figure], folder: PathLike) -> None:
    """Write each as PDF and PNG, in place of the figures that Visgauge saved there before."""
    Job(Path(folder), "figures").write(figure_files(figures))
