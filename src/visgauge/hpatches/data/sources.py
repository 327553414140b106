"""Where stacks of descriptors, or of patches, come from: a folder, or arrays in memory."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from visgauge._files import images
from visgauge._files.journal import read_lines
from visgauge._files.outputs import check_finished, file_digest
from visgauge._files.paths import PathLike, absolute, distinct_names, given_folders, listing
from visgauge._runtime.workers import SERIAL, Workers
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.hpatches.data.descriptor_files import SUFFIXES, Record, read_record, read_stack
from visgauge.hpatches.data.layouts import PATCH_SIDE, REFERENCE, STACKS
from visgauge.hpatches.data.patches import as_patches, resized
from visgauge.hpatches.data.splits import Split
from visgauge.results import fingerprint

# By sequence: an array for each stack's name, or all 16 in one array.
Sequences: TypeAlias = Mapping[str, Mapping[str, ArrayLike] | ArrayLike]
GivenPatches: TypeAlias = PathLike | Sequences
GivenRows: TypeAlias = PathLike | Iterable[PathLike] | Sequences | Mapping[str, PathLike | Sequences]
# A folder of descriptors must not pass for one of patches.
_PATCH_SUFFIXES = tuple(suffix for suffix in images.SUFFIXES if suffix not in SUFFIXES)


@dataclass(frozen=True)
class Source:
    """Each stack is a path or an array; `stacks` is keyed by sequence, then by stack.

    They are one method's rows, or else patches.
    """

    name: str
    folder: Path | None
    stacks: Mapping[str, Mapping[str, Any]]
    record: Record = field(default_factory=Record)

    def __str__(self) -> str:
        return str(self.folder or self.name)

    def where(self, sequence: str, stack: str) -> str:
        stored = self.stacks[sequence][stack]
        return str(stored) if isinstance(stored, Path) else f"{self.name}/{sequence}/{stack}"

    def anchored(self) -> "Source":
        """The same files, found from any working folder."""
        assert self.folder
        stacks = {name: {stack: absolute(path) for stack, path in own.items()} for name, own in self.stacks.items()}
        return replace(self, folder=absolute(self.folder), stacks=stacks)

    def read(self, sequence: str, stack: str) -> Array:
        stored = self.stacks[sequence][stack]
        return read_stack(stored) if isinstance(stored, Path) else as_array(stored)

    def patches(self, sequence: str, side: int = PATCH_SIDE, workers: Workers = SERIAL) -> Array:
        """One sequence's patches, of shape (16, n, side, side)."""

        def read(stack: str) -> Array:
            with blaming(self.where(sequence, stack)):
                return resized(as_patches(self.stacks[sequence][stack]), side)

        stacks = list(workers.map(read, STACKS))
        self.check_lengths(sequence, stacks)
        return np.stack(stacks)

    def digest(self, sequence: str) -> str:
        """Changes whenever one of the sequence's files does."""
        return fingerprint(file_digest(self.stacks[sequence][stack]) for stack in STACKS)

    def is_text(self, sequence: str) -> bool:
        return any(isinstance(each, Path) and each.suffix.lower() == ".csv" for each in self.stacks[sequence].values())

    def everything(self) -> Split:
        return Split("all", sorted(self.stacks))

    def check_split(self, split: Split, others: Mapping[str, Split]) -> None:
        """Fail unless every test stack of the split is there. If sequences are missing, say which splits would fit."""
        fitting = [name for name, other in others.items() if self.stacks.keys() >= set(other.test)]
        advice = f" Splits that would fit it alone: {', '.join([*fitting, 'all'])}."
        self.check_sequences(split.test, f"of split {split.name}", advice)

    def check_sequences(self, sequences: Sequence[str], role: str, advice: str = "") -> None:
        if missing := [sequence for sequence in sequences if sequence not in self.stacks]:
            raise InputError(
                f"{self}: lacks {len(missing)} of the {counted(len(sequences), 'sequence')} {role}: "
                f"{some_of(missing, 40)}.{advice}"
            )
        for sequence in sequences:
            stored = self.stacks[sequence]
            path = next((each for each in stored.values() if isinstance(each, Path)), None)
            folder = path.parent if path else Path(self.name, sequence)
            if missing := [stack + (path.suffix if path else "") for stack in STACKS if stack not in stored]:
                raise InputError(
                    f"{folder}: has {len(STACKS) - len(missing)} of the {len(STACKS)} stacks; "
                    f"missing: {some_of(missing)}"
                )
            if self.record.recipe and any(line.recipe != self.record.recipe for line in read_lines(folder).values()):
                raise InputError(
                    f"{folder}: was described with other code, weights or settings than the latest sequences beside "
                    "it. Describe it again."
                )

    def training_sequences(self, split: Split, purpose: str) -> list[str]:
        """Fail unless the split has training sequences, none is a test sequence, and all are there."""
        if not split.train:
            raise InputError(
                f"Split {split.name} has no training sequences, and {purpose} must not see its test sequences. "
                'Use split a, b or c, or a split of your own with a "train" list.'
            )
        if shared := sorted(set(split.train) & set(split.test)):
            raise InputError(f"Split {split.name} both trains and tests on {some_of(shared)}.")
        self.check_sequences(split.train, f"that split {split.name} trains on")
        return sorted(split.train)

    def check_lengths(self, sequence: str, stacks: Sequence[Sized]) -> None:
        """Fail unless a sequence's 16 stacks hold equally many patches."""
        for name, stack in zip(STACKS, stacks, strict=True):
            if len(stack) != len(stacks[0]):
                raise InputError(
                    f"{self.where(sequence, name)}: has {counted(len(stack), 'patch', 'patches')}, "
                    f"but {self.where(sequence, REFERENCE)} has {len(stacks[0]):,}"
                )


def find_sources(descriptors: Any, notes: list[str]) -> list[Source]:
    """Accept folders, one method's `{sequence: stacks}`, or `{method: folder or {sequence: stacks}}`."""
    if not isinstance(descriptors, Mapping):
        is_listed = isinstance(descriptors, Iterable) and not hasattr(descriptors, "shape")
        if not (is_listed or isinstance(descriptors, os.PathLike)) or callable(descriptors):
            raise InputError(
                "Descriptors must be folders, or a dictionary of {sequence: {stack: array}}. "
                "To run a descriptor, give it `patches`."
            )
        return _in_folders(descriptors, notes)
    if not descriptors:
        raise InputError("No descriptors were given.")
    methods = descriptors if all(map(_is_method, descriptors.values())) else {"descriptor": descriptors}
    return [
        _in_memory(str(name), each, ("width",)) if isinstance(each, Mapping) else _in_folder(str(name), Path(each))
        for name, each in methods.items()
    ]


def find_patches(patches: GivenPatches) -> Source:
    """Accept a folder of sequences, the folder of one sequence, or `{sequence: stacks}`."""
    if isinstance(patches, Mapping) and patches:
        return _in_memory("patches", patches, ("65", "65"))
    if not isinstance(patches, str | os.PathLike):
        raise InputError("Patches must be a folder, or a dictionary of {sequence: {stack: array}}.")
    [folder] = given_folders(patches, [])
    check_finished(folder)
    if stacks := _sequences(folder, _PATCH_SUFFIXES):
        return Source("patches", folder, stacks)
    if own := _stacks(folder, _PATCH_SUFFIXES):
        return Source("patches", folder, {absolute(folder).name: own})
    raise InputError(f"{folder}: holds no patches; they belong in <sequence>/ref.png, e1.png ...")


def _is_method(value: Any) -> bool:
    if isinstance(value, Mapping):
        return not any(key in STACKS for key in value)
    return isinstance(value, str | os.PathLike)


def _in_memory(name: str, sequences: Mapping[str, Any], axes: tuple[str, ...]) -> Source:
    stacks = {}
    for sequence, given in sequences.items():
        if not isinstance(given, Mapping):
            has_axes = not hasattr(given, "ndim") or given.ndim == 2 + len(axes)
            if not (has_axes and hasattr(given, "__len__") and len(given) == len(STACKS)):
                raise InputError(
                    f"{name}/{sequence}: must be a dictionary of stacks, or an array of shape "
                    f"(16, patches, {', '.join(axes)}) in the order {', '.join(STACKS)}"
                )
            given = dict(zip(STACKS, given, strict=True))
        stacks[str(sequence)] = given
    return Source(name, None, stacks)


def _in_folders(paths: PathLike | Iterable[PathLike], notes: list[str]) -> list[Source]:
    folders = []
    for folder in given_folders(paths, notes):
        inner = [] if _sequences(folder) else [folder / name for name in listing(folder).folders]
        folders += inner if any(map(_sequences, inner)) else [folder]
    unique = {absolute(folder): folder for folder in folders}
    return list(map(_in_folder, distinct_names(list(unique)), unique.values()))


def _in_folder(name: str, folder: Path) -> Source:
    check_finished(folder)
    if stacks := _sequences(folder):
        return Source(name, folder, stacks, read_record(folder))
    if _sequences(folder, _PATCH_SUFFIXES):
        raise InputError(f"{folder}: holds patches, not descriptors; pass it as --patches, and name descriptors to run")
    raise InputError(f"{folder}: holds no descriptors; they belong in <sequence>/ref.csv, e1.csv ... (or .npy)")


def _sequences(folder: Path, suffixes: Sequence[str] = SUFFIXES) -> dict[str, dict[str, Path]]:
    return {name: stacks for name in listing(folder).folders if (stacks := _stacks(folder / name, suffixes))}


def _stacks(folder: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    stacks: dict[str, Path] = {}
    for name in listing(folder).files:
        stack, suffix = os.path.splitext(name.lower())
        if stack in STACKS and suffix in suffixes and stacks.setdefault(stack, folder / name).name != name:
            raise InputError(
                f"{folder / name}: clashes with {stacks[stack].name} beside it; keep the one that is current"
            )
    return stacks
