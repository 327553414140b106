"""Reading large tables of delimited text, whichever separator they were saved with."""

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
# A block must hold a whole row. Larger ones fall out of the cache.
_BLOCK_SIZE = 2**20
_ROWS_IN_BLOCK = 16
_LARGEST_BLOCK = 2**31 - 1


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
    unpadded = re.sub(r"\s+,\s*|,\s+", ",", line.strip())
    separator = next((each for each in ";\t," if each in unpadded), None)
    if separator is None:
        return Text(b"\n".join(b"\t".join(row.split()) for row in content.splitlines()), "\t", line.split())
    trimmed = line.rstrip(_BLANK.decode())
    if separator in line[len(trimmed) :]:
        content = _trimmed(content)
    return Text(content, separator, _cells(trimmed, separator))


def parse(text: Text, types: Mapping[int, pyarrow.DataType], *, has_header: bool) -> pyarrow.Table:
    """Read the columns at the given positions. Blank rows are skipped; a ragged row or an empty cell is an error."""
    try:
        table = _read(text, types, has_header)
    except pyarrow.ArrowInvalid as error:
        # Arrow skips only rows that are quite empty, and looking for the others first would slow every file.
        if (trimmed := _trimmed(text.content)) != text.content:
            return parse(text._replace(content=trimmed), types, has_header=has_header)
        raise InputError(_first_fault(text, types, has_header) or f"cannot be read ({str(error)[:200]})") from None
    if not len(table):
        raise InputError("has no rows")
    return table


def _read(text: Text, types: Mapping[int, pyarrow.DataType], has_header: bool) -> pyarrow.Table:
    names = list(map(str, range(len(text.first_row))))
    wanted = {names[position]: kind for position, kind in types.items()}
    block_size = min(max(_BLOCK_SIZE, _ROWS_IN_BLOCK * sum(map(len, text.first_row))), _LARGEST_BLOCK)
    return csv.read_csv(
        pyarrow.py_buffer(text.content),
        csv.ReadOptions(use_threads=False, block_size=block_size, column_names=names, skip_rows=has_header),
        # Arrow is a tenth faster when it need not look for quotes.
        csv.ParseOptions(delimiter=text.separator, quote_char='"' if b'"' in text.content else False),
        csv.ConvertOptions(column_types=wanted, include_columns=list(wanted), null_values=[]),
    )


def _trimmed(content: bytes) -> bytes:
    """Without the blanks and separators at the end of each row."""
    return b"".join(line.rstrip(_BLANK) + b"\n" for line in content.splitlines())


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip(' \t"') for cell in line.split(separator)]


def _first_fault(text: Text, types: Mapping[int, pyarrow.DataType], has_header: bool) -> str | None:
    """Look for what Arrow refused. This is slow, but it can say where the fault is, and what."""
    for row, line in enumerate(text.content.splitlines(), 1):
        if (has_header and row == 1) or not line:
            continue
        cells = _cells(line.decode(errors="replace"), text.separator)
        if len(cells) != len(text.first_row):
            return f"row {row} has {len(cells)} columns, but the first has {len(text.first_row)}"
        for column, kind in types.items():
            cell = cells[column]
            if not cell:
                return f"row {row}, column {column + 1} is empty"
            if cause := _cell_fault(cell, kind):
                return f"row {row}, column {column + 1}: {cell[:40]!r} {cause}"
    return None


def _cell_fault(cell: str, kind: pyarrow.DataType) -> str | None:
    if pyarrow.types.is_integer(kind):
        limits = np.iinfo(kind.to_pandas_dtype())
        if not re.fullmatch(r"-?[0-9]{1,30}", cell):
            return "is not a whole number"
        return None if limits.min <= int(cell) <= limits.max else "is too large"
    if pyarrow.types.is_floating(kind):
        try:
            float(cell)
        except ValueError:
            return "has a decimal comma" if re.fullmatch(r"[-+]?\d*,\d\S*", cell) else "is not a number"
    return None
