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

_Columns = Mapping[str, Sequence[Array | None]]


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
        # A method that lacks a dataset does not rule out its images.
        keys = -np.ma.masked_invalid(list(merits.values())).mean(axis=0).filled(np.nan)
    else:
        own = next((method for method in methods if study.options(method).highlight), None)
        rivals = [values for method, values in merits.items() if method != own]
        if own is None or not rivals:
            raise InputError(f'images = "{options.images}" needs a method with highlight = true, and another beside it')
        gains = merits[own] - np.fmax.reduce(rivals)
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


def example_pictures(study: Study, examples: Sequence[Example], methods: Sequence[str]) -> tuple[_Columns, _Columns]:
    """The photos and the masks under their labels, and the maps by method. A column without a picture is left out."""

    def row(example: Example) -> list[Array | None]:
        cases = study.cases(example.dataset)
        assert isinstance(cases, MapCases)
        pictures = [cases.photo(example.item), cases.mask(example.item)]
        for method in methods:
            members = study.members(method, example.dataset)
            pictures.append(cases.map(members[0], example.item) if members else None)
        first = next((in_cell(picture) for picture in pictures if picture is not None), None)
        return [in_cell(picture, first) for picture in pictures]

    if not examples:
        return {}, {}
    photos, masks, *maps = zip(*study.workers.map(row, examples), strict=True)
    return _filled({"Image": photos, "GT": masks}), _filled(dict(zip(methods, maps, strict=True)))


def _filled(columns: _Columns) -> _Columns:
    return {key: column for key, column in columns.items() if any(each is not None for each in column)}
