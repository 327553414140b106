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
from visgauge.hpatches.distances.choices import check_distance
from visgauge.hpatches.distances.rows import check_width

RECORD = "descriptor.json"
SUFFIXES = (".csv", ".npy")
_DIGITS_OF_BYTE = 3
_LARGEST_EXACT = 2**53


class Record(NamedTuple):
    """`recipe` is a digest of the code, weights and settings, where Visgauge ran the descriptor.

    `revision` counts the times that its rows changed although none of those did.
    """

    distance: str | None = None
    recipe: str | None = None
    revision: int = 0


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).exists():
        return Record()
    with blaming(folder / RECORD):
        content = (folder / RECORD).read_bytes()
        try:
            stored = json.loads(content)
            record = Record(stored.get("distance"), stored.get("recipe"), int(stored.get("revision", 0)))
        except (ValueError, TypeError, AttributeError):
            raise InputError('must be a JSON object, such as {"distance": "hamming"}') from None
        if record.distance is not None:
            check_distance(str(record.distance))
    return record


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
    cells = text.first_row
    check_width(len(cells))
    _check_first_row(cells)
    if "".join(cells).isdecimal() and max(map(len, cells)) <= _DIGITS_OF_BYTE:
        # Bytes, as SIFT and binary descriptors are, parse a quarter faster than doubles.
        with suppress(InputError):
            return _numbers(text, pyarrow.uint8())
    numbers = _numbers(text, pyarrow.float64())
    if all(cell.lstrip("-").isdecimal() for cell in cells) and np.abs(numbers).max() > _LARGEST_EXACT:
        # Doubles would lose the last bits of 64-bit words.
        with suppress(InputError):
            return _numbers(text, pyarrow.int64() if numbers.min() < 0 else pyarrow.uint64())
    return numbers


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
    if _has_decimal_commas(cells):
        raise InputError("row 1 seems to have decimal commas; save the file with decimal points")


def _has_decimal_commas(cells: list[str]) -> bool:
    """Whether the commas that the row was cut at lie inside its numbers."""
    # Spaces between the numbers leave cells such as "25 0".
    if len(cells) > 2 and re.fullmatch(r"\d+ +[-+]?\d+", cells[1]):
        return True
    # Commas between them leave whole parts and fractions in turn, and only fractions start with a 0 that pads.
    wholes = cells[::2]
    fractions = cells[1::2]
    return (
        _any_padded(fractions)
        and not _any_padded(wholes)
        and all(map(str.isdigit, fractions))
        and min(map(len, fractions)) > min(map(len, wholes))
    )


def _any_padded(cells: list[str]) -> bool:
    return bool(re.search(r",0\d", ",".join(["", *cells])))


def _numbers(text: delimited.Text, kind: pyarrow.DataType) -> Array:
    types = dict.fromkeys(range(len(text.first_row)), kind)
    [columns] = delimited.parse(text, types, has_header=False).combine_chunks().to_batches()
    return np.asarray(columns.to_tensor(row_major=False))
