"""Views of results. They know no benchmark's arithmetic."""

from visgauge.report.formats import FORMATS, plain_table, render

__all__ = ["FORMATS", "plain_table", "render"]
