"""Loading and checking a method's descriptors. One jitter level is in memory at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.descriptor_files import check_numbering, check_width
from visgauge.hpatches.distances import DISTANCES, Space, pack_bits
from visgauge.hpatches.layouts import REFERENCE, TARGET_STACKS
from visgauge.hpatches.sources import Source
from visgauge.parallel import Workers

# Squares of larger values, summed over a row, could overflow a double.
_LARGEST_VALUE = 1e100
_WIDEST_PACKED = 64


class _Checked(NamedTuple):
    """Descriptors as uint8, float32 or float64, with no value changed, and their range."""

    values: Array
    lowest: float
    highest: float

    @property
    def is_bytes(self) -> bool:
        return self.values.dtype == np.uint8


@dataclass(frozen=True)
class Level:
    """For each sequence, an array of (patch, image, column), where image 0 is the reference."""

    sequences: list[Array]
    space: Space


class Loader:
    """Reads the reference stacks at once, since they settle the patch counts, the width and the distance."""

    def __init__(self, source: Source, sequences: Sequence[str], distance: str | None, workers: Workers) -> None:
        self._source, self._sequences, self._workers = source, sequences, workers
        self._references = list(workers.map(partial(_read, source, stack=REFERENCE), sequences))
        self.patches = np.array([len(each.values) for each in self._references])
        widths = [each.values.shape[1] for each in self._references]
        self.width = max(widths, key=widths.count)
        usual = source.where(sequences[widths.index(self.width)], REFERENCE)
        for sequence, width in zip(sequences, widths, strict=True):
            if width != self.width:
                raise InputError(
                    f"{source.where(sequence, REFERENCE)}: has {width} columns, but {usual} has {self.width}"
                )
        self.distance = distance or source.recorded_distance or self._default_distance()
        with blaming(source):
            choose("distance", self.distance, DISTANCES)

    def check_same_patches(self, other: "Loader") -> None:
        for sequence, own, others in zip(self._sequences, self.patches, other.patches, strict=True):
            if own != others:
                raise InputError(
                    f"{self._source.where(sequence, REFERENCE)}: has {own} rows, but "
                    f"{other._source.where(sequence, REFERENCE)} has {others}, so they describe different patches"
                )

    def level(self, level: str) -> Level:
        read = partial(_read_sequence, self._source, TARGET_STACKS[level])
        loaded = list(self._workers.map(read, list(zip(self._sequences, self._references, strict=True))))
        highest = max(each.highest for each in loaded)
        is_bits = highest <= 1 and all(each.is_bytes for each in loaded)
        if self.distance == "hamming" or is_bits:
            # Between bits, the L1 distance and the squared L2 distance are the Hamming distance.
            packed = [self._packed(name, each, is_bits) for name, each in zip(self._sequences, loaded, strict=True)]
            return Level(packed, Space("hamming"))
        common = np.result_type(*{each.values.dtype for each in loaded})
        magnitude = max(highest, -min(each.lowest for each in loaded))
        return Level([each.values.astype(common, copy=False) for each in loaded], Space(self.distance, magnitude))

    def _packed(self, sequence: str, loaded: _Checked, is_bits: bool) -> Array:
        if loaded.is_bytes:
            return pack_bits(loaded.values, one_per_column=is_bits)
        if (np.abs(loaded.values) == 1).all():
            return pack_bits(loaded.values > 0, one_per_column=True)
        raise InputError(
            f"{self._source}/{sequence}: the Hamming distance needs bits (0/1 or -1/1) or packed bytes (whole numbers "
            f"from 0 to 255), but these values run from {loaded.lowest:g} to {loaded.highest:g}"
        )

    def _default_distance(self) -> str:
        lowest = min(each.lowest for each in self._references)
        highest = max(each.highest for each in self._references)
        if (
            self.width <= _WIDEST_PACKED
            and highest > max(lowest, 1)
            and all(each.is_bytes for each in self._references)
        ):
            raise InputError(
                f"{self._source}: has {self.width} columns of bytes, which may be packed bits, and L2 would lose most "
                "of their matches. Pass --distance hamming if they are, or --distance l2 if they are not."
            )
        return "l2"


def _read_sequence(source: Source, stacks: Sequence[str], job: tuple[str, _Checked]) -> _Checked:
    sequence, reference = job
    parts = [reference, *(_read(source, sequence, stack) for stack in stacks)]
    for stack, part in zip(stacks, parts[1:], strict=True):
        for noun, found, wanted in zip(("rows", "columns"), part.values.shape, reference.values.shape, strict=True):
            if found != wanted:
                raise InputError(
                    f"{source.where(sequence, stack)}: has {found} {noun}, "
                    f"but {source.where(sequence, REFERENCE)} has {wanted}"
                )
    patches, width = reference.values.shape
    values = np.empty((patches, len(parts), width), np.result_type(*(part.values for part in parts)))
    np.stack([part.values for part in parts], axis=1, out=values)
    if source.is_text(sequence):
        with blaming(source.where(sequence, REFERENCE) + " and the stacks beside it"):
            check_numbering(values)
    return _Checked(values, min(part.lowest for part in parts), max(part.highest for part in parts))


def _read(source: Source, sequence: str, stack: str) -> _Checked:
    with blaming(source.where(sequence, stack)):
        values = source.read(sequence, stack)
        if values.ndim not in (1, 2):
            raise InputError(f"has shape {values.shape}, but descriptors have shape (patches, width)")
        values = values.reshape(len(values), -1)
        check_width(values.shape[1])
        lowest, highest = float(values.min()), float(values.max())
        if not -_LARGEST_VALUE <= lowest <= highest <= _LARGEST_VALUE:
            row, column = np.argwhere(~(np.abs(values.astype(np.float64)) <= _LARGEST_VALUE))[0]
            value = "NaN" if np.isnan(values[row, column]) else f"{values[row, column]:g}, which is too large"
            raise InputError(f"row {row + 1}, column {column + 1} is {value}")
    return _Checked(_narrowest(values, lowest, highest), lowest, highest)


def _narrowest(values: Array, lowest: float, highest: float) -> Array:
    """Narrow types take less memory and move faster. The first row rules most of them out at little cost."""
    fitting = [np.uint8] * (lowest >= 0 and highest <= 255) + [np.float32] * (max(highest, -lowest) < 1e38)
    for kind in fitting:
        if values.dtype == kind:
            return values
        if (values[0].astype(kind) == values[0]).all() and ((narrow := values.astype(kind)) == values).all():
            return narrow
    return values.astype(np.float64, copy=False)
