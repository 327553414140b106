"""Scoring for two computer-vision benchmarks: `visgauge.hpatches` and `visgauge.saliency`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from visgauge.errors import InputError

if TYPE_CHECKING:
    from visgauge import hpatches, report, saliency
    from visgauge.datasets import download
    from visgauge.merging import merge
    from visgauge.reporting import bootstrap, write_report
    from visgauge.results import Result

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "bootstrap", "download", "hpatches", "merge", "report", "saliency", "write_report"]
_HOMES = {
    "Result": "results",
    "merge": "merging",
    "download": "datasets",
    "bootstrap": "reporting",
    "write_report": "reporting",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `visgauge --help` does not wait for NumPy.
    if module := _HOMES.get(name):
        return getattr(import_module(f"visgauge.{module}"), name)
    if name in __all__:
        return import_module(f"visgauge.{name}")
    raise AttributeError(f"module 'visgauge' has no attribute {name!r}")
