"""The forms in which commands and notebooks print a whole result. A paper's tables are the report's."""

import html
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from visgauge.errors import choose, printable
from visgauge.results import DEVIATION, Result, Score
from visgauge.results.markup import csv_text, escape_latex, escape_markdown, markdown_table, padded
from visgauge.results.summaries import Table, tables


def render(result: Result | Sequence[Result], format: str = "table") -> str:
    """Give the text that a command prints for a result.

    Args:
        result: One result, or several.
        format: "table", "json", "csv", "markdown" or "latex". Only JSON and CSV are unrounded.

    Examples:
        >>> import numpy as np, visgauge
        >>> meter = visgauge.saliency.Meter(measures="mae")
        >>> meter.update([np.tri(8), np.eye(8)], [np.tri(8), np.tri(8)], ids=["right", "wrong"])
        >>> "0.21875" in visgauge.report.render(meter.result(), "csv")
        True
    """
    return choose("format", format, FORMATS)([result] if isinstance(result, Result) else result)


def _json(results: Sequence[Result]) -> str:
    return "[\n" + ",\n".join(json.dumps(record) for result in results for record in result.records()) + "\n]"


def _csv(results: Sequence[Result]) -> str:
    return csv_text([record for result in results for record in result.records()])


def _grid(table: Table, escape: Callable[[str], str], arrows: tuple[str, str] = ("", "")) -> list[list[str]]:
    """The header and the rows, as text. `arrows` mark lower and higher as better."""
    down, up = arrows
    headings = [escape(each.label) + (up if each.higher_is_better else down) for each in table.headings]
    grid = [[*map(escape, table.keys), *headings]]
    for keys, scores in table.rows:
        printed = [_printed(score, heading.decimals) for score, heading in zip(scores, table.headings, strict=True)]
        grid.append([*map(escape, keys), *(text.replace("±", escape("±")) for text in printed)])
    return grid


def _printed(score: Score | None, decimals: int) -> str:
    if score is None:
        return "-"
    if DEVIATION in score.details:
        return f"{score.value:z.{decimals}f} ± {score.details[DEVIATION]:.{decimals}f}"
    return f"{score.value:z.{decimals}f}"


def _ruled(grid: list[list[str]]) -> list[str]:
    header, *rows = grid
    return ["  ".join(row) for row in (header, ["-" * len(cell) for cell in header], *rows)]


def plain_table(headings: list[str], rows: Iterable[Iterable[object]], keys: int = 1) -> str:
    """Any rows, in the style of the scores. The first `keys` columns are text."""
    return "\n".join(_ruled(padded([headings, *([printable(str(cell)) for cell in row] for row in rows)], keys)))


def _plain(table: Table) -> list[str]:
    return [printable(table.caption), *_ruled(padded(_grid(table, printable), len(table.keys)))]


def _markdown(table: Table) -> list[str]:
    return markdown_table(table.caption, _grid(table, escape_markdown), len(table.keys))


def _latex(table: Table) -> list[str]:
    grid = _grid(table, escape_latex, (r" $\downarrow$", r" $\uparrow$"))
    header, *rows = (" & ".join(row) + r" \\" for row in padded(grid, len(table.keys)))
    return [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape_latex(table.caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(table.keys)}{'r' * len(table.headings)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]


def _html(table: Table) -> list[str]:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    header, *rows = _grid(table, _escape_html, (" ↓", " ↑"))
    caption = f"<caption>{_escape_html(table.caption)}</caption>"
    return [f"<table>{caption}", line("th", header), *(line("td", row) for row in rows), "</table>"]


def _escape_html(text: str) -> str:
    # A notebook would set what lies between two dollar signs as a formula.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def html_tables(result: Result) -> str:
    return _each_table(_html, [result])


def _each_table(lines: Callable[[Table], list[str]], results: Sequence[Result]) -> str:
    return "\n\n".join("\n".join(lines(table)) for result in results for table in tables(result))


FORMATS: dict[str, Callable[[Sequence[Result]], str]] = {
    "table": partial(_each_table, _plain),
    "json": _json,
    "csv": _csv,
    "markdown": partial(_each_table, _markdown),
    "latex": partial(_each_table, _latex),
}
