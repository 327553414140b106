"""The charts of saliency results, and of the analysis of their datasets."""

import numpy as np

from visgauge.results import ALL, Dataset, Entry, Result
from visgauge.results.charts import Chart, Panel

_THRESHOLDS = np.arange(256)
# For each kind: its title, and the curve and the label of each axis. No curve for x stands for the thresholds.
_CURVES = {
    "pr": ("Precision and recall", "recall", "Recall", "precision", "Precision"),
    "roc": ("ROC", "false_positive_rate", "False positive rate", "true_positive_rate", "True positive rate"),
    "f": ("F-measure", None, "Threshold", "f", "F-measure"),
    "e": ("E-measure", None, "Threshold", "e", "E-measure"),
    "dice": ("Dice", None, "Threshold", "dice", "Dice"),
    "iou": ("IoU", None, "Threshold", "iou", "IoU"),
}
# These curves are drawn unasked only beside their measures.
_ONLY_BESIDE = {"dice": {"max_dice", "mean_dice", "adaptive_dice"}, "iou": {"max_iou", "mean_iou", "adaptive_iou"}}
# A logarithmic axis has no zero.
_SHORTEST_SECONDS = 1e-5
DATASET_CHARTS = ("dataset-statistics", "average-annotations")


def method_charts(result: Result, dataset: Dataset) -> dict[str, Chart]:
    entries = result.entries_of(dataset.name)
    charts = {}
    for kind, (title, x, x_label, y, y_label) in _CURVES.items():
        series = {
            entry.method: np.array([entry.curves[x] if x else _THRESHOLDS, entry.curves[y]])
            for entry in entries
            if y in entry.curves and (x is None or x in entry.curves)
        }
        if series:
            is_usual = kind not in _ONLY_BESIDE or bool(_ONLY_BESIDE[kind] & result.measures.keys())
            charts[kind] = Chart("curves", title, [Panel("", series)], x_label, y_label, is_usual=is_usual)
    return charts | _runtime(result, entries)


def _runtime(result: Result, entries: list[Entry]) -> dict[str, Chart]:
    """Max F, or else the first measure, against the seconds that `predict` recorded."""
    measure = "max_f" if "max_f" in result.measures else next(iter(result.measures))
    series = {
        entry.method: np.array([max(entry.per_item["seconds"].mean(), _SHORTEST_SECONDS), entry.values[measure, ALL]])
        for entry in entries
        if "seconds" in entry.per_item and (measure, ALL) in entry.values
    }
    if not series:
        return {}
    label = result.measures[measure].label
    return {"runtime": Chart("points", "Runtime", [Panel("", series)], "Seconds per image", label, is_logarithmic=True)}


def dataset_charts(analysis: Result) -> dict[str, Chart]:
    """The 2015 paper's histograms, with a line for each dataset, and the average annotation maps."""
    histograms = []
    for name, heading in analysis.measures.items():
        if not (curves := {entry.dataset: entry.curves for entry in analysis.entries if name in entry.curves}):
            continue
        # Shares can be compared only in equal bins, so all take the widest.
        edges = min((each[f"{name}_edges"] for each in curves.values()), key=len)
        centres = (edges[:-1] + edges[1:]) / 2
        series = {
            key: np.array([centres, each[name].reshape(len(centres), -1).sum(axis=1)]) for key, each in curves.items()
        }
        is_logarithm = name in ("object_superpixels", "background_superpixels")
        histograms.append(Panel(f"{heading.label} (log10)" if is_logarithm else heading.label, series))

    averages = {entry.dataset: entry.curves["average_annotation"] for entry in analysis.entries}
    statistics, annotations = DATASET_CHARTS
    charts = {annotations: Chart("pictures", "Average annotations", [Panel("", averages)])}
    if histograms:
        charts[statistics] = Chart("histograms", "Dataset statistics", histograms, y_label="Share of images")
    return charts
