"""The analyses of methods in three short tables, for a terminal."""

import numpy as np

from visgauge.errors import printable, some_of
from visgauge.results import Result
from visgauge.results.benchmark import benchmark_of
from visgauge.results.printing import plain_table
from visgauge.saliency.analysis.methods import hardest_first
from visgauge.saliency.scoring.summary import GRADE

_USUAL_MEASURE = "max_f"
_COLUMNS = {
    "all": "All",
    "centred": "Centred",
    "off-centre": "Off-centre",
    "smallest third": "Smallest",
    "largest third": "Largest",
    "simplest third": "Simplest",
    "most complex third": "Most complex",
}
_IMAGES_SHOWN = 3


def overview(ranks: Result | None, parts: Result, extremes: Result) -> str:
    """What `rank`, `breakdown` and `extremes` gave, with one row for each method or dataset."""
    tables = [_parts(parts), _extremes(extremes)]
    return "\n\n".join(tables if ranks is None else [_ranks(ranks), *tables])


def _marked(result: Result, method: str) -> str:
    """A method's name, and its grade if it is not the authors' own model."""
    for entry in result.entries:
        if entry.method == method and benchmark_of(result).caveat(entry):
            return f"{method} ({entry.details[GRADE]})"
    return method


def _ranks(ranks: Result) -> str:
    rows = [
        [_marked(ranks, method), *(ranks.scores(method).get(measure, "-") for measure in ranks.measures)]
        for method in ranks.methods()
    ]
    table = plain_table(["Method", *(heading.label for heading in ranks.measures.values())], rows)
    return f"{printable(ranks.dataset().label)}; 1 is best\n{table}"


def _parts(parts: Result) -> str:
    """One measure, averaged over the datasets. A cell is empty unless every dataset gives it a value."""
    measure = _USUAL_MEASURE if _USUAL_MEASURE in parts.measures else next(iter(parts.measures))
    heading = parts.measures[measure]
    methods = parts.methods()
    scores = {
        (entry.method, entry.dataset, score.subset): score.value
        for entry in parts.entries
        for score in entry.scores
        if score.measure == measure
    }
    columns = {}
    for subset, label in _COLUMNS.items():
        values = [[scores.get((method, name, subset), np.nan) for name in parts.datasets] for method in methods]
        means = np.mean(values, axis=1)
        if not np.isnan(means).all():
            columns[label] = ["-" if np.isnan(mean) else f"{mean:.{heading.decimals}f}" for mean in means]
    where = f"on {some_of(parts.datasets)}" if len(parts.datasets) == 1 else f"mean of {len(parts.datasets)} datasets"
    marked = [_marked(parts, method) for method in methods]
    table = plain_table(["Method", *columns], zip(marked, *columns.values(), strict=True))
    return printable(f"{heading.label} by the object's place, and by thirds of the images; {where}") + f"\n{table}"


def _extremes(extremes: Result) -> str:
    rows = []
    for name, dataset in extremes.datasets.items():
        order = hardest_first(np.mean([entry.per_item["image_f"] for entry in extremes.entries_of(name)], axis=0))
        ends = (order[:_IMAGES_SHOWN], order[::-1][:_IMAGES_SHOWN])
        rows.append([name, *(", ".join(dataset.items[index] for index in end) for end in ends)])
    return f"Images by their mean F over all methods\n{plain_table(['Dataset', 'Hardest', 'Easiest'], rows, keys=3)}"
