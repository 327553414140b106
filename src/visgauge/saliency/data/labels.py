"""Reading a CSV file of labels, such as attributes or classes, and finding the images that it names."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from visgauge._files.images import SUFFIXES
from visgauge._files.paths import PathLike, natural_order
from visgauge._files.spreadsheets import Row, read_rows
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.saliency.data.inventory import FoundDataset


class Labels(NamedTuple):
    """`by_dataset` has a row of labels for each image to score, padded with "". `findings` are signs of a slip."""

    by_dataset: dict[str, Array]
    notes: list[str]
    findings: list[str]


class _Target(NamedTuple):
    """What a row can name: one image, or a whole group."""

    dataset: str
    name: str
    images: tuple[str, ...]


def read_labels(path: PathLike, datasets: Sequence[FoundDataset], reserved: Iterable[str]) -> Labels:
    """Read the columns `image`, `label` and optionally `dataset`. No label may be one of the `reserved` names."""
    rows = [row for row in read_rows(path, ["image", "label"], ["dataset"]) if row.cells["label"]]
    finder = _Finder(datasets)
    datasets_named = cache(finder.datasets)
    labels: dict[str, dict[str, set[str]]] = {dataset.name: {} for dataset in datasets}
    unknown = []
    other_datasets = []
    with blaming(path):
        _check_names(rows, [*reserved, *(group for dataset in datasets for group in dataset.groups.values())])
        for row in rows:
            if not (wanted := datasets_named(row.cells["dataset"])):
                other_datasets.append(row.cells["dataset"])
            elif target := finder.target(row, wanted):
                for image in target.images:
                    labels[target.dataset].setdefault(image, set()).add(_label_of(row))
            else:
                unknown.append(f"{row.cells['image']!r} on line {row.line}")
        by_dataset = {
            dataset.name: _padded([labels[dataset.name].get(image, ()) for image in dataset.images])
            for dataset in datasets
            if not labels[dataset.name].keys().isdisjoint(dataset.images)
        }
        if not by_dataset:
            named = some_of(unknown or list(dict.fromkeys(other_datasets)), 3) or "no label"
            examples = some_of([f"{dataset.images[0]} of {dataset.name}" for dataset in datasets], 3)
            raise InputError(f"labels none of the images, such as {examples}. It has {named}.")

    notes = [f"{path} has no label for {dataset.name}." for dataset in datasets if dataset.name not in by_dataset]
    if other_datasets:
        names = some_of(list(dict.fromkeys(other_datasets)))
        notes.append(f"{path}: left out {counted(len(other_datasets), 'row')} of other datasets ({names}).")
    findings = []
    if unknown:
        findings.append(
            f"{path}: no mask has the name in {counted(len(unknown), 'row')}: {some_of(unknown, 3)}. "
            "Correct those rows, or remove them."
        )
    return Labels(by_dataset, notes, findings)


def _label_of(row: Row) -> str:
    """Spaces of all kinds and lengths look alike in a spreadsheet."""
    return " ".join(row.cells["label"].split())


def _check_names(rows: Iterable[Row], taken: Iterable[str]) -> None:
    taken = set(taken)
    spellings = dict[str, str]()
    for row in rows:
        label = _label_of(row)
        if label in taken:
            raise InputError(f"line {row.line}: {label!r} is the name of another subset; rename the label")
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (first := spellings.setdefault(plain, label)) != label:
            raise InputError(f"line {row.line}: the label {first!r} is spelt {label!r} here; use one spelling")


def _padded(labels: Sequence[Iterable[str]]) -> Array:
    rows = [sorted(own, key=natural_order) for own in labels]
    width = max(map(len, rows))
    return np.array([row + [""] * (width - len(row)) for row in rows])


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _any_case_or_extension(name: str) -> str:
    folded = _as_typed(name).casefold()
    stem, suffix = os.path.splitext(folded)
    return stem if suffix in SUFFIXES else folded


def _any_zeros(name: str) -> str:
    """A spreadsheet turns 0042 into 42."""
    name = _any_case_or_extension(name)
    return (name.lstrip("0") or "0") if name.isdecimal() else name


class _Finder:
    """Looks a name up as it is typed, and then more and more loosely."""

    def __init__(self, datasets: Sequence[FoundDataset]) -> None:
        self._datasets = datasets
        self._indexes: dict[Callable[[str], str], dict[str, set[_Target]]] = {}

    def datasets(self, name: str) -> list[str]:
        """The datasets that a row can be about. A row with no dataset can be about any."""
        if not name:
            return [dataset.name for dataset in self._datasets]
        exact = [dataset.name for dataset in self._datasets if _as_typed(dataset.name) == name]
        return exact or [dataset.name for dataset in self._datasets if dataset.is_named(name)]

    def target(self, row: Row, datasets: list[str]) -> _Target | None:
        for spelling in (_as_typed, _any_case_or_extension, _any_zeros):
            found = self._index(spelling).get(spelling(row.cells["image"]), ())
            targets = sorted(each for each in found if each.dataset in datasets)
            if len(targets) == 1:
                return targets[0]
            if targets:
                meanings = some_of([f"{each.name} of {each.dataset}" for each in targets], 3)
                is_one_dataset = targets[0].dataset == targets[-1].dataset
                advice = "write its whole name" if is_one_dataset else "say which in a column named dataset"
                raise InputError(f"line {row.line}: {row.cells['image']!r} could be {meanings}; {advice}")
        return None

    def _index(self, spelling: Callable[[str], str]) -> dict[str, set[_Target]]:
        if spelling not in self._indexes:
            index: dict[str, set[_Target]] = {}
            for dataset in self._datasets:
                for name, target in _names_in(dataset):
                    index.setdefault(spelling(name), set()).add(target)
            self._indexes[spelling] = index
        return self._indexes[spelling]


def _names_in(dataset: FoundDataset) -> Iterable[tuple[str, _Target]]:
    """An image goes by its names and by its mask's file, with or without the folders. A group goes by its name."""
    members: dict[str, list[str]] = {}
    for image, file in dataset.masks.items():
        target = _Target(dataset.name, image, (image,))
        for name in {image, file, dataset.short_names.get(image, image)}:
            yield name, target
            yield name.rpartition("/")[2], target
        if image in dataset.groups:
            members.setdefault(dataset.groups[image], []).append(image)
    for group, images in members.items():
        yield group, _Target(dataset.name, group, tuple(images))
