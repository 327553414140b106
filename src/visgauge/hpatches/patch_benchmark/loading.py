"""Loading and checking methods' descriptors. One jitter level is in memory at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.descriptor_files import check_numbering
from visgauge.hpatches.data.layouts import IMAGES, LEVELS, REFERENCE, TARGET_STACKS, Layout
from visgauge.hpatches.data.sources import Source
from visgauge.hpatches.descriptors import Descriptor
from visgauge.hpatches.descriptors.normalisation import Normaliser
from visgauge.hpatches.descriptors.running import describe_here
from visgauge.hpatches.distances.rows import Rows, checked_rows
from visgauge.hpatches.distances.spaces import Space

Output = TypeVar("Output")
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Method:
    """`source` holds its rows, or else the patches that its `descriptor` turns into rows.

    The distance `is_assumed` unless the method knows it, or it was given for this method alone.
    """

    source: Source
    distance: str | None
    descriptor: Descriptor | None = None
    is_assumed: bool = False


class Table:
    """One method's reference rows, and those of one level. The references settle the counts, width and distance."""

    def __init__(self, method: Method, sequences: Sequence[str], references: Sequence[Rows]) -> None:
        self.method = method
        self.layout = Layout(np.array([len(each.values) for each in references]))
        self._sequences = sequences
        widths = [each.values.shape[1] for each in references]
        self.width = max(widths, key=widths.count)
        self._usual = method.source.where(sequences[widths.index(self.width)], REFERENCE)
        kind = np.result_type(*{each.values.dtype for each in references})
        self._values = np.empty((IMAGES, self.layout.total, self.width), kind)
        self._extremes: list[float] = []
        self._too_wide: list[tuple[int, int, Array]] = []
        for sequence, rows in enumerate(references):
            self.put(sequence, 0, REFERENCE, rows)
        with blaming(method.source):
            self.distance = method.distance or self._rows(self._values[0]).default_distance()

    def put(self, sequence: int, image: int, stack: str, rows: Rows) -> None:
        """Store one stack. Several threads may do so at once, until `complete` is called."""
        count, columns = rows.values.shape
        patches = self.layout.patches[sequence]
        where = partial(self.method.source.where, self._sequences[sequence])
        if columns != self.width:
            raise InputError(f"{where(stack)}: has {columns} columns, but {self._usual} has {self.width}")
        if count != patches:
            raise InputError(f"{where(stack)}: has {count} rows, but {where(REFERENCE)} has {patches}")
        self._extremes.extend([rows.lowest, rows.highest])
        if np.can_cast(rows.values.dtype, self._values.dtype):
            self._values[image, self.layout.span(sequence)] = rows.values
        else:
            self._too_wide.append((sequence, image, rows.values))

    def complete(self) -> None:
        """Widen the table for the stacks that its type could not hold, and check the level as a whole."""
        if self._too_wide:
            kind = np.result_type(self._values.dtype, *{values.dtype for _, _, values in self._too_wide})
            # Rows that are yet to be filled may hold any bits.
            with np.errstate(invalid="ignore"):
                self._values = self._values.astype(kind)
        while self._too_wide:
            sequence, image, values = self._too_wide.pop()
            self._values[image, self.layout.span(sequence)] = values
        source = self.method.source
        for sequence, name in enumerate(self._sequences):
            if source.is_text(name):
                with blaming(f"{source.where(name, REFERENCE)} and the stacks beside it"):
                    check_numbering(self._values[:, self.layout.span(sequence)])

    def may_be_packed(self) -> bool:
        return self._rows(self._values[0]).packed("hamming") is not None

    def of_sequence(self, sequence: int) -> Rows:
        """One sequence's rows, image after image."""
        return self._rows(self._values[:, self.layout.span(sequence)])

    def space(self) -> Space:
        with blaming(self.method.source):
            return self._rows(self._values).space(self.distance)

    def normalised(self, normaliser: Normaliser, workers: Workers) -> Space:
        rows, unpack = self._packed()
        if (width := unpack(rows[:1]).shape[1]) != normaliser.width:
            raise InputError(f"{self._usual}: has {width} columns, but the training sequences have {normaliser.width}")
        # Unit vectors lose nothing of note in float32. Without that step, any size can occur.
        table = np.empty((len(rows), width), np.float32 if normaliser.settings.l2 else np.float64)

        def normalise(start: int) -> None:
            part = slice(start, start + _ROWS_AT_ONCE)
            table[part] = normaliser(unpack(rows[part]))

        list(workers.map(normalise, range(0, len(rows), _ROWS_AT_ONCE)))
        return Space(table, normalised_distance(self.distance))

    def columns(self) -> Array:
        """A copy as (image, patch, column), with a column for each packed bit."""
        rows, unpack = self._packed()
        return unpack(rows).reshape(IMAGES, self.layout.total, -1).copy()

    def _packed(self) -> tuple[Array, Callable[[Array], Array]]:
        """The rows, and what gives any of them a column for each packed bit."""
        rows = self._rows(self._values)
        packed = rows.packed(self.distance)
        return (rows.values, np.asarray) if packed is None else (packed, partial(np.unpackbits, axis=1))

    def _rows(self, values: Array) -> Rows:
        return Rows(values.reshape(-1, self.width), min(self._extremes), max(self._extremes))


class Loader:
    """Fills the tables of one stored method, or of several that describe the same patches, which are decoded once."""

    def __init__(self, methods: Sequence[Method], sequences: Sequence[str], workers: Workers) -> None:
        self._methods = methods
        self._sequences = sequences
        self._workers = workers
        references = zip(*self._read([REFERENCE], lambda sequence, stack, rows: rows), strict=True)
        self.tables = [Table(method, sequences, own) for method, own in zip(methods, references, strict=True)]

    def load(self, level: str) -> None:
        """Put a level's target stacks in place of the last one's."""
        stacks = TARGET_STACKS[level]

        def put(sequence: int, stack: str, by_method: list[Rows]) -> None:
            for table, rows in zip(self.tables, by_method, strict=True):
                table.put(sequence, 1 + stacks.index(stack), stack, rows)

        self._read(stacks, put)
        for table in self.tables:
            table.complete()

    def _read(self, stacks: Sequence[str], use: Callable[[int, str, list[Rows]], Output]) -> list[Output]:
        """Call `use` with each of these stacks of each sequence, as soon as every method's rows of it are there."""
        source = self._methods[0].source
        keys = [(sequence, name, stack) for sequence, name in enumerate(self._sequences) for stack in stacks]

        def take(key: tuple[int, str, str], described: list[Array] | None = None) -> Output:
            sequence, name, stack = key
            with blaming(source.where(name, stack)):
                by_method = list(map(checked_rows, described or [source.read(name, stack)]))
            return use(sequence, stack, by_method)

        if descriptors := [method.descriptor for method in self._methods if method.descriptor]:
            named = [(name, stack) for _, name, stack in keys]
            return list(map(take, keys, describe_here(source, descriptors, named, self._workers)))
        return list(self._workers.map(take, keys))


def all_stacks(method: Method, sequence: str, workers: Workers) -> Array:
    """One sequence's 16 stacks at once, with a column for each packed bit."""
    loader = Loader([method], [sequence], workers)
    levels = []
    for level in LEVELS:
        loader.load(level)
        levels.append(loader.tables[0].columns())
    return np.concatenate([levels[0][:1], *(images[1:] for images in levels)])


def normalised_distance(distance: str) -> str:
    """Normalised bits are real numbers."""
    return "l2" if distance == "hamming" else distance
