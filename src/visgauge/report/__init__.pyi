from .figures.dataset_plots import dataset_figures as dataset_figures
from .figures.method_plots import curve_figures as curve_figures
from .figures.method_plots import grid_figure as grid_figure
from .figures.method_plots import runtime_figure as runtime_figure
from .figures.method_plots import tasks_figure as tasks_figure
from .figures.plotting import save_figures as save_figures
from .figures.sequence_plots import matches_figure as matches_figure
from .tables import render as render
