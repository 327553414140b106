"""Tables for a paper: the best three marked, with intervals and significance."""

import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from visgauge.errors import printable
from visgauge.results import Heading, Result
from visgauge.results.printing import escape_latex, escape_markdown, latex_table, markdown_table
from visgauge.results.statistics import LEVEL, Comparison, Statistics
from visgauge.results.summaries import caption_of

_OVERVIEW_MEASURES = ("max_f", "s_measure", "mae", "max_e", "auc")
_PREAMBLE = "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{booktabs,graphicx}\n"


class Cell(NamedTuple):
    """`place` is 1 for the best. `differs` says whether the score differs significantly from the reference's."""

    value: float
    place: int
    interval: tuple[float, float] | None
    differs: bool


class Column(NamedTuple):
    dataset: str
    measure: str
    heading: Heading
    cells: dict[str, Cell]


@dataclass(frozen=True)
class PaperTable:
    """`legend` explains the marks. With `shows_intervals`, each score is followed by its own."""

    caption: str
    legend: str
    methods: list[str]
    columns: list[Column]
    highlighted: Collection[str]
    shows_intervals: bool = False

    @property
    def is_grouped(self) -> bool:
        return len({column.dataset for column in self.columns}) > 1


def paper_table(result: Result, dataset: str, statistics: Statistics | None, highlighted: Sequence[str]) -> PaperTable:
    """Scores are compared with those of the first highlighted method, or else with the best in each column."""
    scores = {entry.method: result.scores(entry.method, dataset) for entry in result.entries_of(dataset)}
    own, columns = next((method for method in highlighted if method in scores), None), []
    for measure, heading in result.measures.items():
        if values := {method: found[measure] for method, found in scores.items() if measure in found}:
            comparison = statistics.measures.get(measure) if statistics else None
            columns.append(Column(dataset, measure, heading, _cells(values, heading, comparison, own)))
    legend = "Best three in bold, underlined and italic."
    if statistics and len(scores) > 1:
        legend += f" A dagger marks a significant difference from {own or 'the best'}"
        legend += f" (paired bootstrap over {statistics.unit_name}s, Holm-corrected p < {LEVEL})."
    details = [
        f"{key} {value}"
        for key, value in result.entry(next(iter(scores)), dataset).details.items()
        if key == "estimator"
    ]
    return PaperTable(", ".join([caption_of(result, dataset), *details]), legend, list(scores), columns, highlighted)


def _cells(
    values: Mapping[str, float], heading: Heading, comparison: Comparison | None, own: str | None
) -> dict[str, Cell]:
    """Scores that print alike share a place."""
    sign = 1 if heading.higher_is_better else -1
    shown = {method: sign * float(f"{value:.{heading.decimals}f}") for method, value in values.items()}
    reference, cells = own or max(values, key=lambda method: sign * values[method]), {}
    for method, value in values.items():
        cells[method] = Cell(value, 1 + sum(other > shown[method] for other in shown.values()), None, False)
        if comparison:
            index = comparison.methods.index(method)
            differs = reference in values and comparison.p_values[index, comparison.methods.index(reference)] < LEVEL
            cells[method] = cells[method]._replace(
                interval=tuple(comparison.intervals[index].tolist()), differs=bool(differs)
            )
    return cells


def with_intervals(table: PaperTable) -> PaperTable:
    return replace(table, caption=f"{table.caption}, with 95% bootstrap intervals", shows_intervals=True)


def overview(tables: Sequence[PaperTable]) -> PaperTable:
    """Several datasets side by side, with three measures each."""
    measures = list(dict.fromkeys(column.measure for table in tables for column in table.columns))
    chosen = list(dict.fromkeys([*(each for each in _OVERVIEW_MEASURES if each in measures), *measures]))[:3]
    return replace(
        tables[0],
        caption="; ".join(table.caption for table in tables),
        methods=list(dict.fromkeys(method for table in tables for method in table.methods)),
        columns=[column for table in tables for column in table.columns if column.measure in chosen],
    )


def _rows(table: PaperTable, escape: Any, places: Sequence[str], dagger: str, own: str) -> Iterator[list[str]]:
    for method in table.methods:
        row = [(own if method in table.highlighted else "{}").format(escape(method))]
        for column in table.columns:
            if (cell := column.cells.get(method)) is None:
                row.append("-")
                continue
            digits = column.heading.decimals
            text = (places[cell.place - 1] if cell.place <= len(places) else "{}").format(f"{cell.value:.{digits}f}")
            low, high = cell.interval or (0, 0)
            row.append(
                text
                + dagger * cell.differs
                + f" [{low:.{digits}f}, {high:.{digits}f}]" * bool(table.shows_intervals and cell.interval)
            )
        yield row


def latex(table: PaperTable) -> str:
    """It needs the packages booktabs and graphicx, and shrinks if it is wider than the line."""
    labels = [
        escape_latex(each.heading.label) + (r" $\uparrow$" if each.heading.higher_is_better else r" $\downarrow$")
        for each in table.columns
    ]
    dagger = r"$^\dagger$" if table.shows_intervals else r"\rlap{$^\dagger$}"
    rows = _rows(
        table, escape_latex, (r"\textbf{{{}}}", r"\underline{{{}}}", r"\textit{{{}}}"), dagger, r"\textbf{{{}}}"
    )
    above = []
    if table.is_grouped:
        names = [column.dataset for column in table.columns]
        spans = [(name, names.index(name) + 2, names.count(name)) for name in dict.fromkeys(names)]
        above.append(
            "".join(rf" & \multicolumn{{{count}}}{{c}}{{{escape_latex(name)}}}" for name, _, count in spans) + r" \\"
        )
        above.append("".join(rf"\cmidrule(lr){{{first}-{first + count - 1}}}" for _, first, count in spans))
    return (
        "\n".join(latex_table(f"{table.caption}. {table.legend}", [["Method", *labels], *rows], 1, above, fitted=True))
        + "\n"
    )


def latex_document(tables: Sequence[PaperTable]) -> str:
    return _PREAMBLE + "\\begin{document}\n" + "\\clearpage\n".join(map(latex, tables)) + "\\end{document}\n"


def _label(table: PaperTable, column: Column) -> str:
    return (
        f"{column.dataset} " * table.is_grouped
        + f"{column.heading.label} {'↑' if column.heading.higher_is_better else '↓'}"
    )


def markdown(table: PaperTable) -> str:
    header = ["Method", *(escape_markdown(_label(table, column)) for column in table.columns)]
    rows = _rows(table, escape_markdown, ("**{}**", "<ins>{}</ins>", "*{}*"), "†", "**{}**")
    return "\n".join([*markdown_table(table.caption, [header, *rows], 1), "", escape_markdown(table.legend), ""])


def score_records(result: Result, tables: Sequence[PaperTable]) -> list[dict[str, Any]]:
    """The result's records, with each headline's interval and place."""
    cells = {
        (column.dataset, column.measure, "all", method): cell
        for table in tables
        for column in table.columns
        for method, cell in column.cells.items()
    }
    records = result.records()
    for record in records:
        if cell := cells.get((record["dataset"], record["measure"], record["subset"], record["method"])):
            record |= {"place": cell.place} | dict(zip(("low", "high"), cell.interval or (), strict=False))
    return records


def comparison_records(result: Result, statistics: Mapping[str, Statistics | None]) -> list[dict[str, Any]]:
    return [
        {
            "dataset": dataset,
            "protocol": result.protocol,
            f"{own.unit_name}s": own.units,
            "measure": measure,
            "first": found.methods[one],
            "second": found.methods[two],
            "difference": float(found.values[one] - found.values[two]),
            **dict(
                zip(
                    ("low", "high", "corrected_p"),
                    [*found.differences[one, two].tolist(), float(found.p_values[one, two])],
                    strict=True,
                )
            ),
        }
        for dataset, own in statistics.items()
        if own
        for measure, found in own.measures.items()
        for one in range(len(found.methods))
        for two in range(one + 1, len(found.methods))
    ]


def workbook(tables: Mapping[str, PaperTable], records: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
    """A sheet for each table, with unrounded numbers, and one for each list of records."""
    import xlsxwriter

    content, names = io.BytesIO(), set[str]()
    # Text stays text, whatever it looks like.
    with xlsxwriter.Workbook(
        content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:

        def sheet(name: str) -> Any:
            name = re.sub(r"[^\w.-]", " ", name)[:27]
            name += f" {len(names)}" * (name.casefold() in names)
            names.add(name.casefold())
            return book.add_worksheet(name)

        for name, table in tables.items():
            page = sheet(name)
            page.write_string(0, 0, printable(f"{table.caption}. {table.legend}"))
            page.set_column(0, len(table.columns), 16)
            for place, label in enumerate(["Method", *(_label(table, each) for each in table.columns)]):
                page.write_string(1, place, printable(label), book.add_format({"bold": True, "bottom": 1}))
            for row, method in enumerate(table.methods, 2):
                page.write_string(row, 0, printable(method), book.add_format({"bold": method in table.highlighted}))
                for place, column in enumerate(table.columns, 1):
                    if cell := column.cells.get(method):
                        digits = f"{0:.{column.heading.decimals}f}" + '"†"' * cell.differs
                        marks = {"bold": cell.place == 1, "underline": int(cell.place == 2), "italic": cell.place == 3}
                        page.write_number(row, place, cell.value, book.add_format({"num_format": digits, **marks}))
        for name, listed in records.items():
            page = sheet(name)
            keys = list(dict.fromkeys(key for record in listed for key in record))
            rows: list[list[Any]] = [keys, *([record.get(key) for key in keys] for record in listed)]
            for row, values in enumerate(rows):
                for place, value in enumerate(values):
                    page.write_string(row, place, printable(value)) if isinstance(value, str) else page.write(
                        row, place, value
                    )
    return content.getvalue()
