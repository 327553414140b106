"""The files of a descriptor's folder: each stack's rows as CSV or `.npy`, and the record beside them."""

import io
import json
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow
from pyarrow import csv

from visgauge.arrays import Array, npy_bytes, read_npy
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data import delimited
from visgauge.hpatches.distances.rows import check_width

RECORD = "descriptor.json"
SUFFIXES = (".csv", ".npy")


class Record(NamedTuple):
    """`recipe` is a digest of the code, weights and settings, where Visgauge ran the descriptor."""

    distance: str | None = None
    recipe: str | None = None


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).exists():
        return Record()
    with blaming(folder / RECORD):
        try:
            stored = json.loads((folder / RECORD).read_bytes())
            return Record(*(None if stored.get(key) is None else str(stored[key]) for key in Record._fields))
        except (ValueError, AttributeError):
            raise InputError('must be a JSON object, such as {"distance": "hamming"}') from None


def _as_csv(rows: Array) -> bytes:
    content = io.BytesIO()
    columns = pyarrow.table({str(index): column for index, column in enumerate(np.ascontiguousarray(rows.T))})
    csv.write_csv(columns, content, csv.WriteOptions(include_header=False, batch_size=len(rows)))
    return content.getvalue()


ENCODERS = {"npy": npy_bytes, "csv": _as_csv}


def read_stack(path: Path) -> Array:
    if path.suffix.lower() == ".npy":
        return read_npy(str(path), lambda shape: check_width(math.prod(shape[1:])))
    text = delimited.sniff(path.read_bytes())
    # A separator at the end of each row adds no column.
    cells = text.first_row if text.first_row[-1] else text.first_row[:-1]
    check_width(len(cells))
    _check_first_row(cells)
    if all(cell.isdigit() for cell in cells):
        # Bytes, as SIFT and binary descriptors are, parse a quarter faster than doubles.
        with suppress(InputError):
            return _numbers(text, len(cells), pyarrow.uint8())
    return _numbers(text, len(cells), pyarrow.float64())


def check_numbering(stacks: Array) -> None:
    """Refuse a sequence's CSV files, as (stack, patch, column), if a data frame's numbering was saved in them."""
    _, patches, width = stacks.shape
    if width > 1 and patches > 2 and _counts_up(stacks[:, :, 0]):
        raise InputError("the first column numbers the rows; save the files without an index column")
    if width > 1 and _counts_up(stacks[:, 0]) and not _counts_up(stacks[:, 1:]):
        raise InputError("the first row numbers the columns; save the files without a header row")


def _counts_up(rows: Array) -> bool:
    return any((rows == np.arange(first, first + rows.shape[-1])).all() for first in (0, 1))


def _check_first_row(cells: list[str]) -> None:
    if not cells[0]:
        raise InputError("row 1, column 1 is empty; if that is a header row over an index column, save it without them")
    if not re.match(r"[-+]?(\.?\d|nan|inf)", cells[0], re.IGNORECASE):
        raise InputError(f"row 1 starts with {cells[0][:40]!r}, not a number; if it is a header row, remove it")
    wholes, fractions = cells[::2], cells[1::2]
    if (len(cells) > 2 and re.fullmatch(r"\d+ +[-+]?\d+", cells[1])) or (
        all(fraction.isdigit() for fraction in fractions)
        and any(re.match(r"0\d", fraction) for fraction in fractions)
        and not any(re.match(r"0\d", whole) for whole in wholes)
        and min(map(len, fractions)) > min(map(len, wholes))
    ):
        raise InputError("row 1 seems to have decimal commas; save the file with decimal points")


def _numbers(text: delimited.Text, width: int, kind: pyarrow.DataType) -> Array:
    types = {column: kind if column < width else pyarrow.null() for column in range(len(text.first_row))}
    columns = delimited.parse(text, types, has_header=False)
    return np.asarray(columns.to_tensor(row_major=False))
