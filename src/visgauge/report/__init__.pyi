from .figures.direct import curve_figures as curve_figures
from .figures.direct import dataset_figures as dataset_figures
from .figures.direct import runtime_figure as runtime_figure
from .figures.direct import tasks_figure as tasks_figure
from .figures.matches import matches_figure as matches_figure
from .figures.style import save_figures as save_figures
from .tables import render as render
