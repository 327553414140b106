"""Reading delimited text, whichever separator it was saved with."""

import codecs
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow
from pyarrow import csv

from visgauge.errors import InputError

_BLANK = b" \t\r\n,;"
_LINE = re.compile(rb"[^\r\n]+")
_LARGEST_BLOCK = 2**31 - 1
_SPAN_SIZE = 2**20


class Text(NamedTuple):
    """A file's content from its first line that is not blank, and the cells of that line."""

    content: bytes
    separator: str
    first_row: list[str]


def sniff(content: bytes) -> Text:
    """Find the separator: a semicolon, a tab, a comma, or else runs of spaces."""
    content = content.removeprefix(codecs.BOM_UTF8)
    first = next((line for line in _LINE.finditer(content) if line[0].strip(_BLANK)), None)
    if first is None:
        raise InputError("is empty")
    if b"\0" in content[: first.end() + 2]:
        raise InputError("is not UTF-8 text (is it UTF-16, or binary?)")
    line = first[0].decode(errors="replace")
    content = content[first.start() :]
    # Blanks beside a comma are padding, not separators.
    separator = next((each for each in ";\t," if each in re.sub(r"\s*,\s*", ",", line.strip())), None)
    if separator is None or (separator == "\t" and line.rstrip(" ").endswith("\t")):
        return Text(b"\n".join(b"\t".join(row.split()) for row in content.splitlines()), "\t", line.split())
    return Text(content, separator, [cell.strip(' \t"') for cell in line.split(separator)])


def spans(text: Text) -> list[slice]:
    """Divide the rows below the header into runs of about a megabyte."""
    starts = [_header_length(text)]
    while stop := text.content.find(b"\n", starts[-1] + _SPAN_SIZE, -1) + 1:
        starts.append(stop)
    return list(map(slice, starts, [*starts[1:], None]))


def excerpt(text: Text, span: slice) -> Text:
    """The header and one run of rows."""
    return text._replace(content=text.content[: _header_length(text)] + text.content[span])


def _header_length(text: Text) -> int:
    return next(_LINE.finditer(text.content)).end() + 1


def parse(text: Text, types: Mapping[int, pyarrow.DataType], *, has_header: bool) -> pyarrow.RecordBatch:
    """Read the columns at the given positions. Blank rows are skipped; a ragged row or an empty cell is an error.

    A column of the null type must be empty, and is dropped.
    """
    names = [str(position) for position in range(len(text.first_row))]
    wanted = {names[position]: kind for position, kind in types.items()}
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(text.content),
            csv.ReadOptions(use_threads=False, block_size=_LARGEST_BLOCK, column_names=names, skip_rows=has_header),
            csv.ParseOptions(delimiter=text.separator, invalid_row_handler=_skip_if_blank),
            csv.ConvertOptions(
                column_types=wanted, include_columns=list(wanted), null_values=["", " "], strings_can_be_null=True
            ),
        )
    except pyarrow.ArrowInvalid as error:
        raise InputError(_reworded(str(error))) from None
    table = table.drop_columns([name for name, kind in wanted.items() if kind == pyarrow.null()])
    if any(column.null_count for column in table.columns):
        empty = np.array([column.is_null() for column in table.columns])
        is_blank = empty.all(axis=0)
        if len(gaps := np.argwhere((empty & ~is_blank).T)):
            row, column = gaps[0]
            raise InputError(f"row {row + 1 + has_header}, column {list(types)[column] + 1} is empty")
        table = table.filter(~is_blank)
    if not len(table):
        raise InputError("has no rows")
    return table.combine_chunks().to_batches()[0]


def _skip_if_blank(row: csv.InvalidRow) -> str:
    return "error" if row.text.encode().strip(_BLANK) else "skip"


def _reworded(message: str) -> str:
    """Arrow counts columns from 0, quotes whole rows, and speaks of its own types."""
    if found := re.search(r"Row #(\d+): Expected (\d+) columns, got (\d+)", message):
        return "row {0} has {2} columns, but the first has {1}".format(*found.groups())
    if found := re.search(r"column #(\d+): Row #(\d+): .* to (\w+): invalid value ('.*')", message, re.DOTALL):
        column, row, kind, value = found.groups()
        if kind == "null":
            return f"row {row} has a value in column {int(column) + 1}, but the first row has none there"
        cause = "has a decimal comma" if re.fullmatch(r"'\s*[-+]?\d*,\d\S*'", value) else "is not a number"
        cause = cause if kind == "double" else "is not a whole number"
        return f"row {row}, column {int(column) + 1}: {value[:40]} {cause}"
    return message[:200]
