"""Loading and checking a method's descriptors. One jitter level is in memory at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.describing import describe_stacks
from visgauge.hpatches.descriptor_files import check_numbering, check_width
from visgauge.hpatches.distances import DISTANCES, Space, pack_bits
from visgauge.hpatches.layouts import IMAGES, LEVELS, REFERENCE, TARGET_STACKS, Layout
from visgauge.hpatches.normalisation import Normaliser
from visgauge.hpatches.sources import Source
from visgauge.parallel import Workers

# Squares of larger values, summed over a row, could overflow a double.
_LARGEST_VALUE = 1e100
_WIDEST_PACKED = 64
_ROWS_AT_ONCE = 512


class _Stack(NamedTuple):
    """Descriptors as uint8, float32 or float64, with no value changed, and their range."""

    values: Array
    lowest: float
    highest: float


class Loader:
    """Reads the reference stacks at once, since they settle the patch counts, the width and the distance."""

    def __init__(self, source: Source, sequences: Sequence[str], distance: str | None, workers: Workers) -> None:
        self._source, self._sequences, self._workers = source, sequences, workers
        references = list(self._read([REFERENCE]))
        self.layout = Layout(np.array([len(each.values) for each in references]))
        widths = [each.values.shape[1] for each in references]
        self.width = max(widths, key=widths.count)
        self._usual = source.where(sequences[widths.index(self.width)], REFERENCE)
        kind = np.result_type(*{each.values.dtype for each in references})
        self._table = np.empty((IMAGES, self.layout.total, self.width), kind)
        self._lowest, self._highest = np.inf, -np.inf
        for index, stack in enumerate(references):
            self._store(index, 0, REFERENCE, stack)
        self.distance = distance or source.record.distance or self._default_distance()
        with blaming(source):
            choose("distance", self.distance, DISTANCES)

    def load(self, level: str, normaliser: Normaliser | None = None) -> Space:
        """Put a level's target stacks in place of the last one's."""
        self._fill(level)
        return self._space() if normaliser is None else self._normalised(normaliser)

    def columns(self) -> Array:
        """All 16 stacks at once, with a column for each bit of packed bytes."""
        stacks = [self._table[:1].copy()]
        for level in LEVELS:
            self._fill(level)
            stacks.append(self._table[1:].copy())
        return self._unpacked(np.concatenate(stacks))

    def _read(self, stacks: Sequence[str]) -> Iterator[_Stack]:
        source, keys = self._source, [(name, stack) for name in self._sequences for stack in stacks]
        if source.descriptor is None:
            return self._workers.map(partial(_checked, source), keys)
        described = describe_stacks(source, [(*key, [source.descriptor]) for key in keys], self._workers)
        return (_checked(source, key, rows) for key, [rows] in zip(keys, described, strict=True))

    def _fill(self, level: str) -> None:
        stacks = TARGET_STACKS[level]
        read = self._read(stacks)
        for index, sequence in enumerate(self._sequences):
            for image, stack in enumerate(stacks, 1):
                self._store(index, image, stack, next(read))
            if self._source.is_text(sequence):
                with blaming(f"{self._source.where(sequence, REFERENCE)} and the stacks beside it"):
                    check_numbering(self._table[:, self.layout.span(index)])

    def _is_packed(self) -> bool:
        return self.distance == "hamming" and self._table.dtype == np.uint8 and self._highest > 1

    def _unpacked(self, values: Array) -> Array:
        return np.unpackbits(values, axis=-1) if self._is_packed() else values

    def _normalised(self, normaliser: Normaliser) -> Space:
        rows = self._table.reshape(-1, self.width)
        if (width := self._unpacked(rows[0]).size) != normaliser.width:
            raise InputError(f"{self._usual}: has {width} columns, but the training sequences have {normaliser.width}")
        # Unit vectors lose nothing of note in float32. Without that step, any size can occur.
        table = np.empty((len(rows), width), np.float32 if normaliser.settings.l2 else np.float64)

        def normalise(start: int) -> None:
            part = slice(start, start + _ROWS_AT_ONCE)
            table[part] = normaliser(self._unpacked(rows[part]))

        list(self._workers.map(normalise, range(0, len(rows), _ROWS_AT_ONCE)))
        magnitude = 1.0 if normaliser.settings.l2 else max(table.max(), -table.min())
        return Space(table, normalised_distance(self.distance), magnitude)

    def _space(self) -> Space:
        rows, lowest, highest = self._table.reshape(-1, self.width), self._lowest, self._highest
        if self._is_packed():
            return Space(pack_bits(rows, one_per_column=False), "hamming")
        # With only two values, every distance ranks as Hamming does, and counting bits keeps its many ties exact.
        if all(((part == lowest) | (part == highest)).all() for part in (rows[0], rows)):
            step = {"hamming": 1, "l1": highest - lowest, "l2": (highest - lowest) ** 2}[self.distance]
            return Space(pack_bits(rows > lowest, one_per_column=True), "hamming", worth=step or 1)
        if self.distance != "hamming":
            return Space(rows, self.distance, max(highest, -lowest))
        raise InputError(
            f"{self._source}: the Hamming distance needs bits (two values, such as 0 and 1) or packed bytes (whole "
            f"numbers from 0 to 255), but it holds other values, from {lowest:g} to {highest:g}"
        )

    def _store(self, index: int, image: int, name: str, stack: _Stack) -> None:
        (rows, columns), patches = stack.values.shape, self.layout.patches[index]
        where = partial(self._source.where, self._sequences[index])
        if columns != self.width:
            raise InputError(f"{where(name)}: has {columns} columns, but {self._usual} has {self.width}")
        if rows != patches:
            raise InputError(f"{where(name)}: has {rows} rows, but {where(REFERENCE)} has {patches}")
        if not np.can_cast(stack.values.dtype, self._table.dtype):
            # Rows that are yet to be filled may hold any bits.
            with np.errstate(invalid="ignore"):
                self._table = self._table.astype(stack.values.dtype)
        self._table[image, self.layout.span(index)] = stack.values
        self._lowest, self._highest = min(self._lowest, stack.lowest), max(self._highest, stack.highest)

    def _default_distance(self) -> str:
        if self._table.dtype == np.uint8 and self.width <= _WIDEST_PACKED and self._highest > max(self._lowest, 1):
            raise InputError(
                f"{self._source}: has {self.width} columns of bytes, which may be packed bits, and L2 would lose most "
                "of their matches. Pass --distance hamming if they are, or --distance l2 if they are not."
            )
        return "l2"


def normalised_distance(distance: str) -> str:
    """Normalised bits are real numbers."""
    return "l2" if distance == "hamming" else distance


def _checked(source: Source, key: tuple[str, str], described: Array | None = None) -> _Stack:
    with blaming(source.where(*key)):
        values = source.read(*key) if described is None else described
        if values.ndim not in (1, 2):
            raise InputError(f"has shape {values.shape}, but descriptors have shape (patches, width)")
        values = values.reshape(len(values), -1)
        check_width(values.shape[1])
        lowest, highest = float(values.min()), float(values.max())
        if not -_LARGEST_VALUE <= lowest <= highest <= _LARGEST_VALUE:
            row, column = np.argwhere(~(np.abs(values.astype(np.float64)) <= _LARGEST_VALUE))[0]
            value = "NaN" if np.isnan(values[row, column]) else f"{values[row, column]:g}, which is too large"
            raise InputError(f"row {row + 1}, column {column + 1} is {value}")
    return _Stack(_narrowest(values, lowest, highest), lowest, highest)


def _narrowest(values: Array, lowest: float, highest: float) -> Array:
    """Narrow types take less memory and move faster. The first row rules most of them out at little cost."""
    fits = {np.uint8: lowest >= 0 and highest <= 255, np.float32: max(highest, -lowest) < 1e38}
    for kind in filter(fits.get, fits):
        if values.dtype == kind:
            return values
        if (values[0].astype(kind) == values[0]).all() and ((narrow := values.astype(kind)) == values).all():
            return narrow
    return values.astype(np.float64, copy=False)
