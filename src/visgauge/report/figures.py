"""Every figure. Each function gives Matplotlib figures, which `save_figures` writes."""

from visgauge.report.dataset_plots import dataset_figures
from visgauge.report.method_plots import curve_figures, grid_figure, runtime_figure, tasks_figure
from visgauge.report.plotting import save_figures
from visgauge.report.sequence_plots import matches_figure

__all__ = [
    "curve_figures",
    "dataset_figures",
    "grid_figure",
    "matches_figure",
    "runtime_figure",
    "save_figures",
    "tasks_figure",
]
