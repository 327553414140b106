"""One dataset's tab: its scores, comparisons, curves and what is said of them. All numbers are rounded here."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from visgauge.errors import InputError, counted, printable
from visgauge.report.looks import Look, fitted_range
from visgauge.report.page.packing import packed, spelt
from visgauge.report.paper_file import TableOptions
from visgauge.report.remarks import Note, Remarks
from visgauge.report.study import Study
from visgauge.report.tables.arranging import measure_text, subset_text
from visgauge.report.tables.grid import Cell, Text
from visgauge.report.tables.latex import note_latex
from visgauge.report.tables.scores import Column, Scores, scores_of
from visgauge.results import ALL, count_names
from visgauge.results.statistics import LEVEL, Comparison, Statistics, least_p_value
from visgauge.results.summaries import caption_of

# As the commands print them.
_DECIMALS = 4
_FEW_UNITS = 10
_SMALLEST_P = 0.001
# What the script is told of a pair of methods.
_NOT_SHOWN, _SIGNIFICANT, _ONLY_THE_INTERVAL = 0, 1, 2


def board_scores(study: Study, dataset: str, resamples: bool) -> Scores:
    """Every measure, count and subset that there is."""
    methods = [method for method in study.methods if study.entry(method, dataset)]
    entries = [entry for entry in study.result.entries_of(dataset) if entry.method in methods]
    scores = [score for entry in entries for score in entry.scores]
    if not scores:
        raise InputError(f"{dataset}: has no score to report.")
    present = {score.measure for score in scores}
    subsets = dict.fromkeys(score.subset for score in scores)
    coarse = [ALL, *study.benchmark.subsets(study.result, study.result.datasets[dataset])]
    first = [name for name in coarse if name in subsets]
    options = TableOptions(
        measures=[*(name for name in study.result.measures if name in present), *count_names(entries)],
        subsets=list(dict.fromkeys([*first, *subsets])),
        percent=False,
        decimals=_DECIMALS,
        marks=["bold", "underline", "italic"],
        intervals=resamples,
        significance=resamples,
    )
    board = scores_of(study, options, methods, [dataset])
    statistics = board.statistics.get(dataset)
    if statistics and statistics.units < _FEW_UNITS:
        study.notes.append(
            f"{dataset}: with only {counted(statistics.units, statistics.unit_name)}, the intervals are rough."
        )
    return board


def board_data(board: Scores, looks: Mapping[str, Look]) -> dict[str, Any]:
    study, [name] = board.study, board.datasets
    result, benchmark, dataset = study.result, study.benchmark, study.result.datasets[name]
    remarks = Remarks(study, board.methods, [name])
    statistics = board.statistics.get(name)
    measures = list(dict.fromkeys(column.measure for column in board.cells))
    subsets = list(dict.fromkeys(column.subset for column in board.cells))
    conditions = [*remarks.differing, *remarks.shared]
    citations = (benchmark.notation(result, each).citation for each in measures if each in result.measures)
    return {
        "title": printable(f"{benchmark.title or result.benchmark}: {study.dataset_label(name)}"),
        "caption": spelt(caption_of(result, name)),
        "protocol": printable(benchmark.explain(result)),
        "references": list(dict.fromkeys(filter(None, [*benchmark.references(result), *citations]))),
        "legend": [spelt(_signed(note)) for note in remarks.notes()],
        "statistics": _about(board, statistics),
        "conditions": list(map(spelt, conditions)),
        "methods": [_method(method, remarks, conditions, looks[method]) for method in board.methods],
        "subsets": [spelt(subset_text(study, subset, is_short=False)) for subset in subsets],
        "measures": [_measure(board, measure, subsets, statistics) for measure in measures],
        "plots": list(_plots(board)),
        "notes": list(map(printable, result.notes)),
        "facts": {"ground truth": dataset.fingerprint, **result.versions} if dataset.items else {},
    }


def _method(method: str, remarks: Remarks, conditions: list[str], look: Look) -> dict[str, Any]:
    options = remarks.study.options(method)
    signs = remarks.cell_sign(method, None) + remarks.method_signs(method)
    return {
        "name": spelt(Text.of(method, options)._replace(signs=signs)),
        "picturedSeed": printable(options.seeds[0]) if options.seeds else None,
        "victory": spelt(f"{remarks.study.label(method)} is better"),
        "conditions": [spelt(remarks.condition(method, key)) for key in conditions],
        "colour": look.colour,
        "dashes": look.dashes,
        "marker": look.marker,
        "isHighlighted": look.is_highlighted,
    }


def _signed(note: Note) -> Text:
    return Text(f"{note.sign} {note.words}", note_latex(Text.of(note.words)._replace(signs=note.sign)))


def _about(board: Scores, statistics: Statistics | None) -> dict[str, str] | None:
    if not statistics or not statistics.measures:
        return None
    units = counted(statistics.units, statistics.unit_name)
    count = max(len(each.methods) for each in statistics.measures.values())
    pairs = count * (count - 1) // 2
    about = {
        "intervals": f"Small figures are {1 - LEVEL:.0%} intervals, from {statistics.draws:,} draws of the {units}."
    }
    if not pairs:
        return about
    about["level"] = f"{1 - LEVEL:.0%}"
    if pairs * least_p_value(statistics.units) >= LEVEL:
        among = f" when {pairs:,} pairs of methods are tested" if pairs > 1 else ""
        about["tooFew"] = f"With only {units}, no test can reach p < {LEVEL}{among}, however large the difference."
        cause = f"the test allows for one method winning on all {units} by chance, and the interval does not"
    else:
        about["dagger"] = printable(f"† marks a significant difference from {board.rival()} (corrected p < {LEVEL}).")
        cause = f"the test is corrected for comparing {pairs:,} pairs of methods, and the interval is not"
        if pairs == 1:
            cause = "the test uses the spread of the draws, and the interval their two tails"
    about["disagreement"] = f"An interval can exclude zero although the test fails: {cause}."
    return about


def _measure(board: Scores, measure: str, subsets: list[str], statistics: Statistics | None) -> dict[str, Any]:
    text = measure_text(board.study, measure)
    by_subset = [board.cells.get(Column(board.datasets[0], subset, measure)) for subset in subsets]
    headline = board.cells.get(Column(board.datasets[0], ALL, measure), {})
    return {
        "name": spelt(text),
        "direction": text.arrow,
        "cells": [[_cell(cells.get(method)) for method in board.methods] if cells else None for cells in by_subset],
        "pairs": _pairs(board.methods, headline, statistics.measures.get(measure) if statistics else None),
    }


def _cell(cell: Cell | None) -> list[Any] | None:
    """The score, its mark, its signs, and the small figures under it."""
    if cell is None:
        return None
    small = []
    if cell.deviation is not None:
        small.append(f"± {cell.printed(cell.deviation)}")
    if cell.interval:
        small.append("\N{EN DASH}".join(map(cell.printed, cell.interval)))
    return [cell.printed(), cell.mark, cell.signs, *small]


def _pairs(methods: list[str], cells: Mapping[str, Cell], comparison: Comparison | None) -> list[str]:
    """For each method and each later one: their difference and, if it was tested, its interval, p and verdict."""
    tested = {method: index for index, method in enumerate(comparison.methods)} if comparison else {}
    intervals, p_values = (comparison.differences.tolist(), comparison.p_values.tolist()) if comparison else ([], [])
    pairs = []
    for one, two in combinations(methods, 2):
        parts = []
        if one in cells and two in cells:
            parts.append(cells[one].printed(cells[one].value - cells[two].value))
        if one in tested and two in tested:
            low, high = intervals[tested[one]][tested[two]]
            p_value = p_values[tested[one]][tested[two]]
            verdict = _ONLY_THE_INTERVAL if low > 0 or high < 0 else _NOT_SHOWN
            if p_value < LEVEL:
                verdict = _SIGNIFICANT if cells[one].value > cells[two].value else -_SIGNIFICANT
            shown = f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else f"{p_value:.3f}"
            parts += [cells[one].printed(low), cells[one].printed(high), shown, str(verdict)]
        pairs.append(" ".join(parts))
    return pairs


def _plots(board: Scores) -> Iterator[dict[str, Any]]:
    for chart in board.study.charts(board.datasets[0]).values():
        for panel in chart.panels if chart.form == "curves" else ():
            lines = [panel.series.get(method) for method in board.methods]
            drawn = [line for line in lines if line is not None]
            if all(len(x) < 2 for x, _ in drawn):
                continue
            is_shared = all(np.array_equal(line[0], drawn[0][0]) for line in drawn)
            yield {
                "title": printable(": ".join(filter(None, [chart.title, panel.title]))),
                "xLabel": chart.x_label,
                "yLabel": chart.y_label,
                "isLogarithmic": chart.is_logarithmic,
                "xRange": [float(min(line[0].min() for line in drawn)), float(max(line[0].max() for line in drawn))],
                "yRange": chart.y_range or fitted_range(drawn),
                "x": drawn[0][0].tolist() if is_shared else None,
                "lines": [
                    None if line is None else {"x": None if is_shared else packed(line[0]), "y": packed(line[1])}
                    for line in lines
                ],
            }
