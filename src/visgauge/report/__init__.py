"""Views of results. They know no benchmark's arithmetic."""

from visgauge.report.formats import FORMATS, render

__all__ = ["FORMATS", "render"]
