"""The curves that a result holds, as both the figures and the page draw them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.results import Entry, Result

LARGEST_ERROR = 10


class Plot(NamedTuple):
    """`lines` has each method's x and y. Values of y run from 0 to about 1."""

    name: str
    title: str
    x_label: str
    y_label: str
    lines: dict[str, tuple[Array, Array]]
    is_logarithmic: bool = False


def plots(result: Result, dataset: str | None = None) -> list[Plot]:
    return [plot for plot in _plots(result.entries_of(dataset)) if plot.lines]


def _plots(entries: list[Entry]) -> Iterator[Plot]:
    def lines(key: str, points: Callable[[Entry], tuple[Array, Array]]) -> dict[str, tuple[Array, Array]]:
        return {entry.method: points(entry) for entry in entries if key in entry.curves}

    def against(x: str | Array, y: str) -> dict[str, tuple[Array, Array]]:
        return lines(
            y,
            lambda entry: (entry.curves[x], entry.curves[y]) if isinstance(x, str) else (x, entry.curves[y][: len(x)]),
        )

    yield Plot("pr", "Precision and recall", "Recall", "Precision", against("recall", "precision"))
    yield Plot(
        "roc", "ROC", "False positive rate", "True positive rate", against("false_positive_rate", "true_positive_rate")
    )
    for letter in "fe":
        yield Plot(
            letter,
            f"{letter.upper()}-measure",
            "Threshold",
            f"{letter.upper()}-measure",
            against(np.arange(256), letter),
        )
    by_pool = lines(
        "retrieval_map", lambda entry: (entry.curves["retrieval_pool_size"], entry.curves["retrieval_map"].mean(axis=0))
    )
    yield Plot("retrieval", "Retrieval", "Pool size", "Retrieval mAP", by_pool, is_logarithmic=True)
    for key, title in {"mma": "Overall", "mma_illumination": "Illumination", "mma_viewpoint": "Viewpoint"}.items():
        yield Plot(key, title, "Threshold (px)", "MMA", against(np.arange(1, LARGEST_ERROR + 1), key))
    pixels = np.linspace(0, LARGEST_ERROR, 201)
    shares = {
        entry.method: (pixels, (entry.per_item["corner_error"] <= pixels[:, None]).mean(axis=1))
        for entry in entries
        if "estimator" in entry.details
    }
    yield Plot(
        "corner-error", entries[0].details.get("estimator", ""), "Mean corner error (px)", "Share of pairs", shares
    )
