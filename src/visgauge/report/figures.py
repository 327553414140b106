"""Every figure. Each function gives Matplotlib figures, which `save_figures` writes."""

from visgauge.report.dataset_plots import average_annotation_figure, dataset_figures, statistics_figure
from visgauge.report.plotting import save_figures
from visgauge.report.sequence_plots import corner_error_figure, matches_figure, mma_figure, sequence_figures

__all__ = [
    "average_annotation_figure",
    "corner_error_figure",
    "dataset_figures",
    "matches_figure",
    "mma_figure",
    "save_figures",
    "sequence_figures",
    "statistics_figure",
]
