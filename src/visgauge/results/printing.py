"""The five printed forms of a result. Whatever a user's names contain, they stay text in each."""

import csv
import html
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial

from rich.cells import cell_len

from visgauge.errors import choose, printable
from visgauge.results import DEVIATION, Result, Score
from visgauge.results.summaries import Table, tables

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
        "`": r"\textasciigrave{}",
        '"': r'\texttt{"}',
    }
)
# Signs that are usual in the names of methods, and that every LaTeX has.
_LATEX_SYMBOLS = {
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "{--}",
    "\N{EM DASH}": "{---}",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
    "→": r"$\rightarrow$",
    "✓": r"$\surd$",
    **{
        unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in ("alpha", "beta", "gamma", "delta", "epsilon", "theta", "lambda", "mu", "sigma", "tau")
    },
}
_LATIN = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœłćčńňřśšźžÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝŒŁĆČŚŠŹŽ"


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


def csv_text(records: Sequence[Mapping[str, object]]) -> str:
    keys = list(dict.fromkeys(key for record in records for key in record))
    return csv_rows([keys, *([record.get(key) for key in keys] for record in records)])


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_csv_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().removesuffix("\n")


@lru_cache(4096)
def _csv_text(text: str) -> str:
    # A spreadsheet would run such a cell as a formula.
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(text)}" if is_formula else printable(text)


def _grid(table: Table, escape: Callable[[str], str], arrows: tuple[str, str] = ("", "")) -> list[list[str]]:
    """The header and the rows, as text. `arrows` mark lower and higher as better."""
    grid = [
        [
            *map(escape, table.keys),
            *(escape(heading.label) + arrows[heading.higher_is_better] for heading in table.headings),
        ]
    ]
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


def plain_table(headings: list[str], rows: Iterable[Iterable[object]], keys: int = 1) -> str:
    """Any rows, in the style of the scores. The first `keys` columns are text."""
    return "\n".join(_ruled(_padded([headings, *([printable(str(cell)) for cell in row] for row in rows)], keys)))


def _plain(table: Table) -> list[str]:
    return [printable(table.caption), *_ruled(_padded(_grid(table, printable), len(table.keys)))]


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))


def markdown_table(caption: str, grid: list[list[str]], keys: int) -> list[str]:
    """The cells are Markdown already, and the first `keys` columns are text."""
    header, *rows = _padded(grid, keys)
    rule = ["-" * max(len(cell) - 1, 1) + ("-" if column < keys else ":") for column, cell in enumerate(header)]
    return [
        f"**{escape_markdown(caption).lstrip()}**",
        "",
        *(f"| {' | '.join(row)} |" for row in (header, rule, *rows)),
    ]


def _markdown(table: Table) -> list[str]:
    return markdown_table(table.caption, _grid(table, escape_markdown), len(table.keys))


def escape_latex(text: str) -> str:
    """pdfLaTeX stops at most letters beyond Latin, so for it alone they are spelt by number."""

    def guarded(found: re.Match[str]) -> str:
        if found[0] in _LATIN:
            return found[0]
        if found[0] in _LATEX_SYMBOLS:
            return _LATEX_SYMBOLS[found[0]]
        return rf"\ifdefined\Umathcode {found[0]}\else(U+{ord(found[0]):04X})\fi{{}}"

    escaped = unicodedata.normalize("NFC", printable(text)).translate(_LATEX_ESCAPES)
    return re.sub(r"[^ -~]", guarded, re.sub(r"([-'])(?=\1)", r"\1{}", escaped))


def _latex(table: Table) -> list[str]:
    grid = _grid(table, escape_latex, (r" $\downarrow$", r" $\uparrow$"))
    header, *rows = (" & ".join(row) + r" \\" for row in _padded(grid, len(table.keys)))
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
    header, *rows = _grid(table, lambda text: html.escape(printable(text)).replace("$", "<span>$</span>"), (" ↓", " ↑"))
    lines = [
        "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
        for tag, part in (("th", [header]), ("td", rows))
        for row in part
    ]
    return [
        f"<table><caption>{html.escape(printable(table.caption))}</caption>",
        *(f"<tr>{line}</tr>" for line in lines),
        "</table>",
    ]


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
