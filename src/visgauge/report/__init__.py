"""Views of results. They know no benchmark's arithmetic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from visgauge.report.formats import FORMATS, plain_table, render

if TYPE_CHECKING:
    from visgauge.report.figures import *  # noqa: F403

__all__ = ["FORMATS", "plain_table", "render"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that printing a table does not wait for Matplotlib.
    if name.endswith(("_figure", "_figures")):
        return getattr(import_module(f"{__name__}.figures"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
