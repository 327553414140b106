"""The report as one HTML file that needs nothing else. Its script builds the page from embedded JSON."""

import base64
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import printable
from visgauge.report.figures.curves import plots
from visgauge.report.tables.paper import PaperTable
from visgauge.results import Heading, Result
from visgauge.results.statistics import Statistics

# With the pictures' share, this keeps the page under 15 MB.
_VALUE_BYTES = 4_000_000


class ItemScores(NamedTuple):
    """A row for each method, and a column for each image, sequence or pair. NaN marks an item without the score."""

    heading: Heading
    values: Array


class Board(NamedTuple):
    """One dataset. `tiles` are WebP files, by item and then by "photo", "mask" or the method's position."""

    title: str
    result: Result
    table: PaperTable
    statistics: Statistics | None
    item_scores: Sequence[ItemScores]
    tiles: Mapping[tuple[int, str | int], bytes]


def page(boards: Sequence[Board]) -> bytes:
    # Large runs keep fewer of their per-item measures, and then fewer digits.
    room = _VALUE_BYTES / max(sum(board.item_scores[0].values.size for board in boards if board.item_scores), 1)
    data = json.dumps(
        [_board(board, max(int(room / 2), 1), 2 if room >= 1.6 else 1) for board in boards],
        separators=(",", ":"),
        allow_nan=False,
    )
    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    # With no "<" in it, no name can end the element that holds the data.
    return (
        template.replace("/* style */", style)
        .replace("/* script */", script)
        .replace("[/* data */]", data.replace("<", "\\u003c"))
        .encode()
    )


def _board(board: Board, measures: int, width: int) -> dict[str, Any]:
    result = board.result
    table = board.table
    dataset = board.result.dataset(board.table.columns[0].dataset)
    everyone = result.methods()
    compared = board.statistics.measures if board.statistics else {}
    return {
        "title": printable(board.title),
        "caption": printable(table.caption),
        "legend": printable(table.legend),
        "itemName": result.item_name,
        "items": list(map(printable, dataset.items)),
        "methods": [
            {
                "name": printable(name),
                "look": everyone.index(name),
                "own": name in table.highlighted,
                "details": result.entry(name, dataset.name).details,
            }
            for name in table.methods
        ],
        "columns": [
            vars(column.heading)
            | {
                "cells": [column.cells.get(name) for name in table.methods],
                "pairs": _pairs(compared.get(column.measure), table.methods),
            }
            for column in table.columns
        ],
        "plots": [
            plot._asdict()
            | {
                "lines": [
                    [_packed(each, 2) for each in plot.lines[name]] if name in plot.lines else None
                    for name in table.methods
                ]
            }
            for plot in plots(result, dataset.name)
        ],
        "itemScores": [vars(each.heading) | _packed(each.values, width) for each in board.item_scores[:measures]],
        "tiles": {
            f"{item}/{column}": base64.b64encode(content).decode() for (item, column), content in board.tiles.items()
        },
        "notes": list(map(printable, result.notes)),
        "facts": {
            "protocol": result.protocol,
            **result.settings,
            "ground truth": dataset.fingerprint,
            **result.versions,
        }
        | ({"bootstrap": f"{board.statistics.draws} draws, seed {board.statistics.seed}"} if board.statistics else {}),
    }


def _pairs(comparison: Any, methods: list[str]) -> list[list[float]] | None:
    """The interval and p-value of each method less each later one."""
    if comparison is None or comparison.methods != methods:
        return None
    upper = np.triu_indices(len(methods), 1)
    rows = np.column_stack([comparison.differences[upper], comparison.p_values[upper]])
    return rows.round(5).tolist()


def _packed(values: Array, width: int) -> dict[str, Any]:
    """As whole steps from the lowest value, in `width` bytes each. The highest code stands for NaN."""
    known, last = values[~np.isnan(values)], 256**width - 1
    low, span = (float(known.min()), float(np.ptp(known))) if len(known) else (0.0, 0.0)
    codes = np.nan_to_num(np.rint((values - low) / (span or 1) * (last - 1)), nan=last).astype(f"<u{width}")
    return {"low": low, "step": span / (last - 1), "width": width, "codes": base64.b64encode(codes.tobytes()).decode()}
