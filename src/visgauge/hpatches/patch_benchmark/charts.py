"""The charts of the patch benchmark."""

import numpy as np

from visgauge.hpatches.data.layouts import CHANGES, LEVELS
from visgauge.hpatches.data.task_lists import NEGATIVES
from visgauge.results import ALL, Dataset, Entry, Result
from visgauge.results.charts import Chart, Marker, Panel


def headline_measures(result: Result) -> dict[str, str]:
    """The measure of each task, as its published charts have it, with a title that says which retrieval mAP it is."""
    titles = {"verification_map": "Verification mAP", "matching_map": "Matching mAP"}
    if result.protocol == "official-python" and "retrieval_map_mean_of_pools" in result.measures:
        titles["retrieval_map_mean_of_pools"] = "Retrieval mAP, mean over pools"
    else:
        titles["retrieval_map"] = "Retrieval mAP, all distractors"
    return {measure: title for measure, title in titles.items() if measure in result.measures}


def charts(result: Result, dataset: Dataset) -> dict[str, Chart]:
    entries = result.entries_of(dataset.name)
    found = {}
    panels = [_bars(entries, measure, title) for measure, title in headline_measures(result).items()]
    if panels := [panel for panel in panels if panel.series]:
        found["tasks"] = Chart("bars", "Tasks", panels)
    by_pool = {
        entry.method: np.array([entry.curves["retrieval_pool_size"], entry.curves["retrieval_map"].mean(axis=0)])
        for entry in entries
        if "retrieval_map" in entry.curves
    }
    if by_pool:
        panel = Panel("", by_pool)
        found["retrieval"] = Chart("curves", "Retrieval", [panel], "Pool size", "Retrieval mAP", is_logarithmic=True)
    return found


def _bars(entries: list[Entry], measure: str, title: str) -> Panel:
    """A marker for each jitter level and kind of pair. A method with no kinds has one for each level."""
    kinds = tuple(NEGATIVES if measure == "verification_map" else CHANGES)
    parts = [(level, kind) for kind in (*kinds, "") for level in LEVELS]
    series = {}
    for entry in entries:
        if (measure, ALL) in entry.values:
            by_kind = [entry.values.get((measure, f"{level}/{kind}"), np.nan) for kind in kinds for level in LEVELS]
            by_level = [entry.values.get((measure, level), np.nan) for level in LEVELS]
            if not np.isnan(by_kind).all():
                by_level = [np.nan] * len(LEVELS)
            series[entry.method] = np.array([entry.values[measure, ALL], *by_kind, *by_level])
    return Panel(title, series, [Marker(level.capitalize(), kind.capitalize()) for level, kind in parts])
