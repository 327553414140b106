"""A grid as Markdown and as CSV."""

from visgauge.report.tables.grid import Cell, Grid, Text
from visgauge.results.markup import csv_rows, escape_markdown, markdown_table

# Markdown has no colours, so those places are marked as in black and white.
_BY_PLACE = ("bold", "underline", "italic")
_MARKDOWN = {"bold": "**{}**", "underline": "<ins>{}</ins>", "italic": "*{}*"}


def markdown(grid: Grid) -> str:
    header = [*map(_markdown_text, grid.keys), *map(escape_markdown, grid.flat_headings())]
    lines = [header]
    title = None
    for row in grid.rows:
        if row.title != title:
            # An empty row ends a group, so that the next method does not seem to be in it.
            words = f"*{escape_markdown(row.title.plain.strip())}*" if row.title else ""
            lines.append([words, *[""] * (len(header) - 1)])
        title = row.title
        lines.append([*map(_markdown_text, row.keys), *map(_markdown_cell, row.cells)])
    table = markdown_table(grid.caption.plain, lines, len(grid.keys))
    notes = " ".join(escape_markdown(note.signs + note.plain) for note in grid.notes)
    return "\n".join([*table, "", notes, ""] if notes else [*table, ""])


def _markdown_text(text: Text) -> str:
    words = escape_markdown(str(text))
    return f"**{words.strip()}**" if text.is_bold else words


def _markdown_cell(cell: Cell | Text | None) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, Text):
        return _markdown_text(cell)
    text = cell.printed()
    if cell.mark:
        text = _MARKDOWN[cell.mark if cell.mark in _MARKDOWN else _BY_PLACE[min(cell.place, 3) - 1]].format(text)
    if cell.deviation is not None:
        text += f" ± {cell.printed(cell.deviation)}"
    text += escape_markdown(cell.signs)
    if cell.interval:
        text += f" [{', '.join(map(cell.printed, cell.interval))}]"
    return text


class _Number:
    """Printed digits, which CSV does not guard as it guards text."""

    def __init__(self, digits: str) -> None:
        self._digits = digits

    def __str__(self) -> str:
        return self._digits


def csv(grid: Grid) -> str:
    """Each number has a cell of its own. Signs are spelt out in a last column, so that names and numbers stay plain."""
    columns: list[tuple[str, list[object]]] = [
        (key.plain, [row.keys[place].plain for row in grid.rows]) for place, key in enumerate(grid.keys)
    ]
    if any(row.title for row in grid.rows):
        columns.append(("Group", [row.title and row.title.plain for row in grid.rows]))
    for place, heading in enumerate(grid.flat_headings()):
        parts = [_parts(row.cells[place]) for row in grid.rows]
        for part in dict.fromkeys(["", *(name for each in parts for name in each)]):
            columns.append((f"{heading} {part}".strip(), [each.get(part) for each in parts]))

    if any(remarks := _remarks(grid)):
        columns.append(("Notes", remarks))
    return csv_rows(zip(*([heading, *cells] for heading, cells in columns), strict=True)) + "\n"


def _remarks(grid: Grid) -> list[object]:
    """What each row's signs mean. Those of the headings are explained in the first row."""
    headings = grid.flat_headings()
    remarks: list[object] = []
    for row in grid.rows:
        signed = [("", row.keys[0])]
        if not remarks:
            signed += [(f"{heading}: ", path[-1]) for heading, path in zip(headings, grid.columns, strict=True)]
        signed_cells = [(f"{heading}: ", cell) for heading, cell in zip(headings, row.cells, strict=True) if cell]
        sentences = []
        for place, bearer in (*signed, *signed_cells):
            sentences += [place + note.plain for note in grid.notes if note.signs and note.signs in bearer.signs]
        remarks.append(" ".join(sentences))
    return remarks


def _parts(cell: Cell | Text | None) -> dict[str, object]:
    if not isinstance(cell, Cell):
        return {"": cell and cell.plain}
    numbers = {"": cell.value}
    if cell.deviation is not None:
        numbers["deviation"] = cell.deviation
    if cell.interval:
        numbers["low"], numbers["high"] = cell.interval
    return {name: _Number(cell.printed(number)) for name, number in numbers.items()}
