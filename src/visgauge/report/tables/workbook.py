"""Grids and records as one spreadsheet, with unrounded numbers."""

import io
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import xlsxwriter

from visgauge.errors import printable
from visgauge.report.tables.grid import Cell, Grid
from visgauge.results.markup import record_rows

# Excel allows 31 letters, and a number may be added.
_SHEET_NAME_LENGTH = 27
_STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "bold": {"bold": True},
    "underline": {"underline": 1},
    "italic": {"italic": True},
    **{colour: {"font_color": colour} for colour in ("red", "green", "blue")},
}


def workbook(grids: Sequence[Grid], records: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
    content = io.BytesIO()
    # Text stays text, whatever it looks like.
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        for grid in grids:
            _write_grid(book, grid)
        for name, listed in records.items():
            sheet = _sheet(book, name)
            for row, values in enumerate(record_rows(listed)):
                for place, value in enumerate(values):
                    if isinstance(value, str):
                        sheet.write_string(row, place, printable(value))
                    else:
                        sheet.write(row, place, value)
    return content.getvalue()


def _sheet(book: Any, name: str) -> Any:
    name = re.sub(r"[^\w.-]", " ", name)[:_SHEET_NAME_LENGTH]
    if any(name.casefold() == sheet.name.casefold() for sheet in book.worksheets()):
        name += f" {len(book.worksheets())}"
    return book.add_worksheet(name)


def _write_grid(book: Any, grid: Grid) -> None:
    @cache
    def style(mark: str, digits: str = "General") -> Any:
        return book.add_format({"num_format": digits, **_STYLES[mark]})

    sheet = _sheet(book, grid.name)
    sheet.write_string(
        0, 0, printable(" ".join([grid.caption.plain, *(each.signs + each.plain for each in grid.notes)]))
    )
    sheet.set_column(0, len(grid.keys) + len(grid.columns), 16)
    for place, heading in enumerate([*map(str, grid.keys), *grid.flat_headings()]):
        sheet.write_string(1, place, printable(heading), style("bold"))
    for number, row in enumerate(grid.rows, 2):
        for place, cell in enumerate([*row.keys, *row.cells]):
            if isinstance(cell, Cell):
                beside = "" if cell.deviation is None else f" ± {cell.printed(cell.deviation)}"
                sheet.write_number(
                    number, place, cell.value, style(cell.mark, f'{cell.printed(0)}"{beside}{cell.signs}"')
                )
            elif cell:
                sheet.write_string(number, place, printable(str(cell)), style("bold" if cell.is_bold else ""))
