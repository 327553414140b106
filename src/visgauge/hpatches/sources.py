"""Where a method's descriptors come from: a folder, or arrays in memory."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.hpatches.descriptor_files import SUFFIXES, read_stack
from visgauge.hpatches.layouts import STACKS
from visgauge.hpatches.splits import Split
from visgauge.paths import PathLike, absolute, distinct_names, given_folders, listing

RECORD = "descriptor.json"


@dataclass(frozen=True)
class Source:
    """One method. Each stack is a path or an array; `stacks` is keyed by sequence, then by stack."""

    name: str
    folder: Path | None
    stacks: Mapping[str, Mapping[str, Any]]
    recorded_distance: str | None = None

    def __str__(self) -> str:
        return str(self.folder or self.name)

    def where(self, sequence: str, stack: str) -> str:
        stored = self.stacks[sequence][stack]
        return str(stored) if isinstance(stored, Path) else f"{self.name}/{sequence}/{stack}"

    def read(self, sequence: str, stack: str) -> Array:
        stored = self.stacks[sequence][stack]
        return read_stack(stored) if isinstance(stored, Path) else as_array(stored)

    def is_text(self, sequence: str) -> bool:
        return any(isinstance(each, Path) and each.suffix.lower() == ".csv" for each in self.stacks[sequence].values())

    def check_split(self, split: Split, others: Mapping[str, Split]) -> None:
        """Fail unless every stack of the split is there. If sequences are missing, say which splits would fit."""
        if missing := [sequence for sequence in split.test if sequence not in self.stacks]:
            fitting = [name for name, other in others.items() if self.stacks.keys() >= set(other.test)]
            raise InputError(
                f"{self}: lacks {len(missing)} of the {counted(len(split.test), 'sequence')} of split {split.name}: "
                f"{some_of(missing, 40)}. Splits that would fit it alone: {', '.join([*fitting, 'all'])}."
            )
        for sequence in split.test:
            stored = self.stacks[sequence]
            suffix = next((each.suffix for each in stored.values() if isinstance(each, Path)), "")
            if missing := [stack + suffix for stack in STACKS if stack not in stored]:
                raise InputError(
                    f"{Path(str(self), sequence)}: has {len(STACKS) - len(missing)} of the {len(STACKS)} stacks; "
                    f"missing: {some_of(missing)}"
                )


def find_sources(descriptors: Any, notes: list[str]) -> list[Source]:
    """Accept folders, one method's `{sequence: stacks}`, or `{method: folder or {sequence: stacks}}`."""
    if not isinstance(descriptors, Mapping):
        if not isinstance(descriptors, str | os.PathLike | Iterable) or hasattr(descriptors, "shape"):
            raise InputError("Descriptors must be folders, or a dictionary of {sequence: {stack: array}}.")
        return _in_folders(descriptors, notes)
    if not descriptors:
        raise InputError("No descriptors were given.")
    methods = descriptors if all(map(_is_method, descriptors.values())) else {"descriptor": descriptors}
    return [
        _in_memory(str(name), each) if isinstance(each, Mapping) else _in_folder(str(name), Path(each))
        for name, each in methods.items()
    ]


def _is_method(value: Any) -> bool:
    if isinstance(value, Mapping):
        return not any(key in STACKS for key in value)
    return isinstance(value, str | os.PathLike)


def _in_memory(name: str, sequences: Mapping[str, Any]) -> Source:
    stacks = {}
    for sequence, given in sequences.items():
        if not isinstance(given, Mapping):
            if not hasattr(given, "__len__") or len(given) != len(STACKS) or getattr(given, "ndim", 3) != 3:
                raise InputError(
                    f"{name}/{sequence}: must be a dictionary of stacks, or an array of shape (16, patches, width) "
                    f"in the order {', '.join(STACKS)}"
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
    if not (stacks := _sequences(folder)):
        raise InputError(f"{folder}: holds no descriptors; they belong in <sequence>/ref.csv, e1.csv ... (or .npy)")
    return Source(name, folder, stacks, _recorded_distance(folder / RECORD))


def _sequences(folder: Path) -> dict[str, dict[str, Path]]:
    sequences: dict[str, dict[str, Path]] = {}
    for sequence in listing(folder).folders:
        for name in listing(folder / sequence).files:
            stack, suffix = os.path.splitext(name.lower())
            if stack in STACKS and suffix in SUFFIXES:
                path = folder / sequence / name
                if (first := sequences.setdefault(sequence, {}).setdefault(stack, path)) is not path:
                    raise InputError(f"{path}: clashes with {first.name} beside it; keep the one that is current")
    return sequences


def _recorded_distance(path: Path) -> str | None:
    if not path.exists():
        return None
    with blaming(path):
        try:
            distance = json.loads(path.read_bytes()).get("distance")
        except (ValueError, AttributeError):
            raise InputError('must be a JSON object, such as {"distance": "hamming"}') from None
    return None if distance is None else str(distance)
