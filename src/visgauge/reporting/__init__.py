"""From saved runs to a paper's material. This joins the benchmarks' arithmetic to the views in `report`."""

from visgauge.reporting.intervals import bootstrap
from visgauge.reporting.writing import write_report

__all__ = ["bootstrap", "write_report"]
