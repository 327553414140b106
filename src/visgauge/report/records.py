"""Every score and every comparison as flat, unrounded records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from visgauge.report.study import Study
from visgauge.report.tables.scores import Column, Scores
from visgauge.results import ALL


def score_records(study: Study, boards: Sequence[Scores]) -> list[dict[str, Any]]:
    """The result's records, with each headline's place and interval."""
    added: dict[tuple[str, Column], dict[str, Any]] = {}
    for board in boards:
        for column, cells in board.cells.items():
            for method, cell in cells.items():
                added[method, column] = {"place": cell.place}
        for dataset, statistics in board.statistics.items():
            for measure, comparison in statistics.measures.items() if statistics else ():
                for method, (low, high) in zip(comparison.methods, comparison.intervals.tolist(), strict=True):
                    added[method, Column(dataset, ALL, measure)] |= {"low": low, "high": high}

    places = {method: place for place, method in enumerate(study.methods)}
    entries = sorted(study.result.entries, key=lambda entry: places.get(entry.method, len(places)))
    return [
        record
        | added.get((record["method"], Column(record["dataset"], record["subset"], record["measure"])), {})
        | {"method": study.label(record["method"])}
        for record in replace(study.result, entries=entries).records()
    ]


def comparison_records(study: Study, boards: Sequence[Scores]) -> Iterator[dict[str, Any]]:
    by_dataset = {name: each for board in boards for name, each in board.statistics.items() if each}
    for dataset, statistics in by_dataset.items():
        for measure, found in statistics.measures.items():
            labels = list(map(study.label, found.methods))
            values, differences, p_values = found.values.tolist(), found.differences.tolist(), found.p_values.tolist()
            for one, two in combinations(range(len(labels)), 2):
                yield {
                    "dataset": dataset,
                    "protocol": study.result.protocol,
                    f"{statistics.unit_name}s": statistics.units,
                    "measure": measure,
                    "first": labels[one],
                    "second": labels[two],
                    "difference": values[one] - values[two],
                    "low": differences[one][two][0],
                    "high": differences[one][two][1],
                    "corrected_p": p_values[one][two],
                }
