"""Views of results. They know no benchmark's arithmetic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from visgauge.report.formats import FORMATS, plain_table, render

if TYPE_CHECKING:
    from visgauge.report.plotting import save_figures
    from visgauge.report.sequence_plots import corner_error_figure, matches_figure, mma_figure, sequence_figures

__all__ = [
    "FORMATS",
    "corner_error_figure",
    "matches_figure",
    "mma_figure",
    "plain_table",
    "render",
    "save_figures",
    "sequence_figures",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that printing a table does not wait for Matplotlib.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{'plotting' if name == 'save_figures' else 'sequence_plots'}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
