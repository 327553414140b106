"""The charts of the full-sequence benchmark, and the matches behind its scores."""

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import CHANGES
from visgauge.hpatches.sequence_benchmark.measures import corner_errors
from visgauge.results import ALL, Dataset, Entry, Result
from visgauge.results.charts import Chart, MatchCases, Panel

# In pixels.
_MMA_THRESHOLDS = np.arange(1, 11)
_CORNER_ERRORS = np.linspace(0, 10, 201)
# Larger errors, infinite ones too, are kept as this.
_LARGEST_ERROR = 9999


def charts(result: Result, dataset: Dataset) -> dict[str, Chart]:
    entries = result.entries_of(dataset.name)
    found = {}
    panels = []
    for subset in (ALL, *CHANGES):
        series = {entry.method: line for entry in entries if (line := _mma(entry, subset)) is not None}
        if series:
            panels.append(Panel("Overall" if subset == ALL else subset.capitalize(), series))
    if panels:
        found["mma"] = Chart("curves", "MMA", panels, "Threshold (px)", "MMA")
    shares = {entry.method: _shares_within(entry) for entry in entries if "estimator" in entry.details}
    if shares:
        labels = "Mean corner error (px)", "Share of pairs"
        found["corner-error"] = Chart("curves", "Corner error", [Panel("", shares)], *labels, y_range=(0, 1))
    return found


def _shares_within(entry: Entry) -> Array:
    """The share of the pairs within each error. Like the scores, it is the mean over any repeats."""
    errors = corner_errors(entry.per_item, _CORNER_ERRORS[-1]).ravel()
    return np.array([_CORNER_ERRORS, (errors <= _CORNER_ERRORS[:, None]).mean(axis=1)])


def _mma(entry: Entry, subset: str) -> Array | None:
    """A quoted method's curve joins the thresholds that it has scores for."""
    curve = entry.curves.get("mma" if subset == ALL else f"mma_{subset}")
    if curve is not None:
        return np.array([_MMA_THRESHOLDS, curve[: len(_MMA_THRESHOLDS)]])
    points = [(each, entry.values[key]) for each in _MMA_THRESHOLDS if (key := (f"mma@{each}", subset)) in entry.values]
    return np.array(points).T if points else None


class Cases(MatchCases):
    """A result keeps a sample of each pair's matches. One of format version 2 has none."""

    def __init__(self, dataset: Dataset) -> None:
        self._files = dataset.per_item.get("files")

    def files(self, item: int) -> tuple[str, str] | None:
        return None if self._files is None else tuple(self._files[item].tolist())

    def matches(self, entry: Entry, item: int) -> Array | None:
        if "sample_points" not in entry.per_item:
            return None
        points, errors = entry.per_item["sample_points"][item], entry.per_item["sample_errors"][item]
        errors = np.nan_to_num(errors, nan=_LARGEST_ERROR).clip(max=_LARGEST_ERROR)
        return np.column_stack([points, errors])[np.isfinite(points).all(axis=1)]
