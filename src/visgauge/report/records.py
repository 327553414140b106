"""A report's records: all tables in one file of each format, and every score and comparison unrounded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from visgauge.report.paper_file import Paper, TableOptions
from visgauge.report.study import Study
from visgauge.report.tables import latex, plain
from visgauge.report.tables.arranging import table_of
from visgauge.report.tables.grid import Grid
from visgauge.report.tables.scores import Column, Scores
from visgauge.results import ALL
from visgauge.results.markup import csv_text

_Listings = Mapping[tuple[str, str], Sequence[Mapping[str, Any]]]


def tasks(paper: Paper, grids: Sequence[Grid], boards: Sequence[Scores]) -> list[Callable[[], dict[str, bytes]]]:
    """The calls that make the files. They hold only plain data, so any worker can make them."""
    long_forms = []
    for number, board in enumerate(boards, 1):
        if any(board.statistics.values()):
            options = TableOptions(datasets=board.datasets, subsets=[ALL], intervals=True, significance=True)
            long_forms.append(table_of(f"intervals-{number}", board.study, options))
    listings = {}
    for study in dict.fromkeys(board.study for board in boards):
        own = [board for board in boards if board.study is study]
        listings[study.result.benchmark, "scores"] = _score_records(study, own)
        if comparisons := list(_comparison_records(study, own)):
            listings[study.result.benchmark, "comparisons"] = comparisons
    inches = paper.column_width, paper.page_width
    return [partial(_workbook, grids, listings), partial(_texts, [*grids, *long_forms], listings, inches)]


def _workbook(grids: Sequence[Grid], listings: _Listings) -> dict[str, bytes]:
    # Imported here, since most paper files ask for no records.
    from visgauge.report.tables.workbook import workbook

    return {"tables.xlsx": workbook(grids, {f"{kind} {name}": each for (name, kind), each in listings.items()})}


def _texts(grids: Sequence[Grid], listings: _Listings, inches: tuple[float, float]) -> dict[str, bytes]:
    files = {
        "tables.tex": latex.document([latex.latex(grid, *inches) for grid in grids], *inches).encode(),
        "tables.md": "\n".join(map(plain.markdown, grids)).encode(),
    }
    for (name, kind), listing in listings.items():
        files[f"{name}-{kind}.csv"] = (csv_text(listing) + "\n").encode("utf-8-sig")
    return files


def _score_records(study: Study, boards: Sequence[Scores]) -> list[dict[str, Any]]:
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


def _comparison_records(study: Study, boards: Sequence[Scores]) -> Iterator[dict[str, Any]]:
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
