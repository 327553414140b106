"""Loading and checking a method's descriptors. One jitter level is in memory at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from visgauge._runtime.cluster import Shipped
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.data.descriptor_files import check_numbering
from visgauge.hpatches.data.layouts import IMAGES, LEVELS, REFERENCE, TARGET_STACKS, Layout
from visgauge.hpatches.data.sources import Source
from visgauge.hpatches.descriptors.normalisation import Normaliser
from visgauge.hpatches.descriptors.running import describe_stacks
from visgauge.hpatches.distances.rows import Rows, checked_rows
from visgauge.hpatches.distances.spaces import DISTANCES, Space

_ROWS_AT_ONCE = 512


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
        with blaming(source):
            self.distance = distance or source.record.distance or self._rows().default_distance()
            choose("distance", self.distance, DISTANCES)

    def load(self, level: str, normaliser: Normaliser | None = None) -> Space:
        """Put a level's target stacks in place of the last one's."""
        self._fill(level)
        if normaliser:
            return self._normalised(normaliser)
        with blaming(self._source):
            return self._rows().space(self.distance)

    def columns(self) -> Array:
        """All 16 stacks at once, with a column for each bit of packed bytes."""
        stacks = [self._table[:1].copy()]
        for level in LEVELS:
            self._fill(level)
            stacks.append(self._table[1:].copy())
        return self._unpacked(np.concatenate(stacks))

    def _read(self, stacks: Sequence[str]) -> Iterator[Rows]:
        source, keys = self._source, [(name, stack) for name in self._sequences for stack in stacks]
        if source.descriptor is None:
            return self._workers.map(partial(_checked, source), keys)
        loaded = [source.descriptor]
        described = describe_stacks(source, Shipped(loaded.copy), [(*key, [0]) for key in keys], self._workers)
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

    def _rows(self) -> Rows:
        return Rows(self._table.reshape(-1, self.width), self._lowest, self._highest)

    def _unpacked(self, values: Array) -> Array:
        packed = self._rows()._replace(values=values).packed(self.distance)
        return values if packed is None else np.unpackbits(packed, axis=-1)

    def _normalised(self, normaliser: Normaliser) -> Space:
        rows = self._rows().values
        if (width := self._unpacked(rows[:_ROWS_AT_ONCE]).shape[1]) != normaliser.width:
            raise InputError(f"{self._usual}: has {width} columns, but the training sequences have {normaliser.width}")
        # Unit vectors lose nothing of note in float32. Without that step, any size can occur.
        table = np.empty((len(rows), width), np.float32 if normaliser.settings.l2 else np.float64)

        def normalise(start: int) -> None:
            part = slice(start, start + _ROWS_AT_ONCE)
            table[part] = normaliser(self._unpacked(rows[part]))

        list(self._workers.map(normalise, range(0, len(rows), _ROWS_AT_ONCE)))
        return Space(table, normalised_distance(self.distance))

    def _store(self, index: int, image: int, name: str, stack: Rows) -> None:
        (rows, columns), patches = stack.values.shape, self.layout.patches[index]
        where = partial(self._source.where, self._sequences[index])
        if columns != self.width:
            raise InputError(f"{where(name)}: has {columns} columns, but {self._usual} has {self.width}")
        if rows != patches:
            raise InputError(f"{where(name)}: has {rows} rows, but {where(REFERENCE)} has {patches}")
        if not np.can_cast(stack.values.dtype, self._table.dtype):
            # Rows that are yet to be filled may hold any bits.
            with np.errstate(invalid="ignore"):
                self._table = self._table.astype(np.result_type(self._table, stack.values))
        self._table[image, self.layout.span(index)] = stack.values
        self._lowest, self._highest = min(self._lowest, stack.lowest), max(self._highest, stack.highest)


def normalised_distance(distance: str) -> str:
    """Normalised bits are real numbers."""
    return "l2" if distance == "hamming" else distance


def _checked(source: Source, key: tuple[str, str], described: Array | None = None) -> Rows:
    with blaming(source.where(*key)):
        return checked_rows(source.read(*key) if described is None else described)
