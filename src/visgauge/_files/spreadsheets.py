"""Small CSV files with a header, as people type them and spreadsheets save them."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from visgauge._files.paths import PathLike
from visgauge.errors import InputError, blaming

MAX_BYTES = 2**27
_SEPARATORS = ",;\t|"
# Titles and remarks may stand above the header.
_LINES_ABOVE_HEADER = 20
# How alike two headings must be for one to count as a misspelling of the other.
_MISSPELT = 0.8


class Row(NamedTuple):
    """`line` counts from 1. `cells` has every column that was asked for, with "" for an optional one that is absent."""

    line: int
    cells: dict[str, str]


def read_rows(path: PathLike, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the header, without blank ones. Columns may have any order and letter case; others are ignored."""
    with blaming(path):
        if (size := Path(path).stat().st_size) > MAX_BYTES:
            raise InputError(f"has {size:,} bytes; the limit is {MAX_BYTES:,}")
        try:
            text = Path(path).read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError('is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"') from None
        header, lines = _below_header(unicodedata.normalize("NFC", text), required)
        columns = _columns(header, [*required, *optional])

        rows = []
        for line, cells in lines:
            if not any(cells) or _headings(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"line {line} has more cells than the header's {len(header)} (a comma within a name or a number?)"
                )
            cells += [""] * (len(header) - len(cells))
            found = {name: cells[place] for name, place in columns.items()}
            rows.append(Row(line, dict.fromkeys(optional, "") | found))
        if not rows:
            raise InputError("has no rows below its header")
        return rows


def _below_header(text: str, required: Sequence[str]) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first line that names every required column, and it settles the separator."""
    for number, line in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER], 1):
        for separator in _SEPARATORS:
            header = _headings(next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), []))
            if set(required) <= set(header):
                return header, _lines("".join(text.split("\n", number)[number:]), separator, number)
    raise InputError(f"needs a header line that names the columns {', '.join(required)}")


def _lines(text: str, separator: str, lines_above: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield lines_above + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {lines_above + reader.line_num} has a quotation mark out of place ({error})") from None


def _headings(cells: Sequence[str]) -> list[str]:
    headings = [cell.strip(' "\t\xa0').casefold() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _columns(header: list[str], wanted: Sequence[str]) -> dict[str, int]:
    others = [heading for heading in header if heading not in wanted]
    for name in wanted:
        if header.count(name) > 1:
            raise InputError(f"has two columns named {name}")
        if name not in header and (nearest := get_close_matches(name, others, 1, _MISSPELT)):
            raise InputError(f"has a column named {nearest[0]!r}. Did you mean {name!r}?")
    return {name: header.index(name) for name in wanted if name in header}
