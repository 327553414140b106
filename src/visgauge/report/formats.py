"""The five printed forms of a result. Whatever a user's names contain, they stay text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rich.cells import cell_len

from visgauge.errors import choose, printable
from visgauge.report.tables import Table, tables
from visgauge.results import Result

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, [ and * would be read as its options.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def render(result: Result | Sequence[Result], format: str = "table") -> str:
    """Give a result, or several, as `table`, `json`, `csv`, `markdown` or `latex`. Only JSON and CSV are unrounded."""
    return choose("format", format, FORMATS)([result] if isinstance(result, Result) else result)


def _json(results: Sequence[Result]) -> str:
    return "[\n" + ",\n".join(json.dumps(record) for result in results for record in result.records()) + "\n]"


def _csv(results: Sequence[Result]) -> str:
    records = [
        {key: _csv_cell(value) for key, value in record.items()} for result in results for record in result.records()
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(key for record in records for key in record), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().removesuffix("\n")


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such a cell as a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)


def _aligned(table: Table, escape: Callable[[str], str], arrows: tuple[str, str] = ("", "")) -> list[list[str]]:
    """The header and the rows, as cells of equal width in each column. `arrows` mark lower and higher as better."""
    grid = [[*table.keys, *(heading.label + arrows[heading.higher_is_better] for heading in table.headings)]]
    for keys, values in table.rows:
        grid.append(
            [
                *map(escape, keys),
                *(
                    "-" if value is None else f"{value:.{heading.decimals}f}"
                    for value, heading in zip(values, table.headings, strict=True)
                ),
            ]
        )
    return _padded(grid, len(table.keys))


def _padded(grid: list[list[str]], keys: int) -> list[list[str]]:
    """The first `keys` columns are flush left, and the others flush right."""
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    for row in grid:
        for column, cell in enumerate(row):
            padding = " " * (widths[column] - cell_len(cell))
            row[column] = cell + padding if column < keys else padding + cell
    return grid


def _ruled(grid: list[list[str]]) -> list[str]:
    header, *rows = grid
    return ["  ".join(row) for row in (header, ["-" * len(cell) for cell in header], *rows)]


def plain_table(headings: list[str], rows: Iterable[Iterable[object]]) -> str:
    """Any rows, each starting with a name, in the style of the scores."""
    return "\n".join(_ruled(_padded([headings, *([printable(str(cell)) for cell in row] for row in rows)], 1)))


def _plain(table: Table) -> list[str]:
    return [printable(table.caption), *_ruled(_aligned(table, printable))]


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))


def _markdown(table: Table) -> list[str]:
    header, *rows = _aligned(table, _escape_markdown)
    rule = ["-" * (len(cell) - 1) + "-:"[column >= len(table.keys)] for column, cell in enumerate(header)]
    caption = f"**{_escape_markdown(table.caption).lstrip()}**"
    return [caption, "", *(f"| {' | '.join(row)} |" for row in (header, rule, *rows))]


def _escape_latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)


def _latex(table: Table) -> list[str]:
    grid = _aligned(table, _escape_latex, (r" $\downarrow$", r" $\uparrow$"))
    header, *rows = (" & ".join(row) + r" \\" for row in grid)
    return [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape_latex(table.caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(table.keys)}{'r' * len(table.headings)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]


def _each_table(lines: Callable[[Table], list[str]], results: Sequence[Result]) -> str:
    return "\n\n".join("\n".join(lines(table)) for result in results for table in tables(result))


FORMATS: dict[str, Callable[[Sequence[Result]], str]] = {
    "table": partial(_each_table, _plain),
    "json": _json,
    "csv": _csv,
    "markdown": partial(_each_table, _markdown),
    "latex": partial(_each_table, _latex),
}
