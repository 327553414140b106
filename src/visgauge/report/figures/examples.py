"""The qualitative grid: which images it shows, and their photos, masks and maps."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, choose, some_of
from visgauge.report.figures.pictures import in_cell
from visgauge.report.paper_file import FigureOptions
from visgauge.report.study import Study
from visgauge.results.charts import MapCases

EXAMPLES = "examples"


class Example(NamedTuple):
    dataset: str
    item: int


def chosen_examples(
    study: Study, options: FigureOptions, methods: Sequence[str], datasets: Sequence[str]
) -> list[Example]:
    """The user's images; or those evenly spaced in the mean score; or those where the user's method gains or loses."""
    everything = [Example(name, item) for name in datasets for item in range(len(study.result.datasets[name].items))]
    if isinstance(options.images, list):
        return [_named(study, name, everything) for name in options.images]

    merits = {method: np.concatenate(parts) for method, parts in _merits(study, methods, datasets).items()}
    if options.images == "spread":
        keys = -np.mean(list(merits.values()), axis=0)
    else:
        own = next((method for method in methods if study.options(method).highlight), None)
        rivals = [values for method, values in merits.items() if method != own]
        if own is None or not rivals:
            raise InputError(f'images = "{options.images}" needs a method with highlight = true, and another beside it')
        gains = merits[own] - np.max(rivals, axis=0)
        keys = -gains if options.images == "gains" else gains
    order = np.argsort(keys, kind="stable")[: np.count_nonzero(~np.isnan(keys))]
    if options.images == "spread":
        order = np.array([part[len(part) // 2] for part in np.array_split(order, options.count) if len(part)], int)
    return [everything[index] for index in order[: options.count]]


def _merits(study: Study, methods: Sequence[str], datasets: Sequence[str]) -> dict[str, list[Array]]:
    """Each method's most telling score on each image, the higher the better."""
    merits: dict[str, list[Array]] = {method: [] for method in methods}
    for name in datasets:
        absent = np.full(len(study.result.datasets[name].items), np.nan)
        heading, by_method = next(iter(study.item_scores(name).items()), (None, {}))
        for method in methods:
            values = by_method.get(method, absent)
            merits[method].append(values if heading and heading.higher_is_better else -values)
    return merits


def full_name(study: Study, example: Example) -> str:
    return f"{example.dataset}/{study.result.datasets[example.dataset].items[example.item]}"


def _named(study: Study, name: str, everything: Sequence[Example]) -> Example:
    """An image goes by its name, with or without an extension, and with "DATASET/" before it if need be."""
    meanings: dict[str, list[Example]] = {}
    for each in everything:
        for spelling in (study.result.datasets[each.dataset].items[each.item], full_name(study, each)):
            meanings.setdefault(spelling, []).append(each)
    bare = name.removesuffix(PurePath(name).suffix)
    found = choose("image", bare if name not in meanings and bare in meanings else name, meanings)
    if len(found) > 1:
        raise InputError(
            f"several datasets have an image {name}. Name one of {some_of([full_name(study, each) for each in found])}"
        )
    return found[0]


def example_pictures(
    study: Study, examples: Sequence[Example], methods: Sequence[str]
) -> Mapping[str | int, list[Array | None]]:
    """A column of pictures for "Image", for "GT" and for each method's position, if it has any picture."""
    columns: dict[str | int, list[Array | None]] = {key: [] for key in ("Image", "GT", *range(len(methods)))}
    for dataset, item in examples:
        cases = study.cases(dataset)
        assert isinstance(cases, MapCases)
        members = [study.members(method, dataset) for method in methods]
        row = [cases.photo(item), cases.mask(item), *(cases.map(each[0], item) if each else None for each in members)]
        first = next((in_cell(picture) for picture in row if picture is not None), None)
        for column, picture in zip(columns.values(), row, strict=True):
            column.append(in_cell(picture, first))
    return {key: column for key, column in columns.items() if any(each is not None for each in column)}
