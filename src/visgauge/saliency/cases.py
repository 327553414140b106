"""The photos, masks and maps behind a result, for as long as they are still where they were scored."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from visgauge._files.images import rgb_photo
from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.results import Dataset, Entry, Result
from visgauge.results.charts import MapCases
from visgauge.saliency.data.finding import find_again
from visgauge.saliency.data.inventory import FoundDataset
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.sizes import resized
from visgauge.saliency.data.values import given_map
from visgauge.saliency.scoring.records import mask_record


class Cases(MapCases):
    """Each file is checked against what the result kept of it."""

    def __init__(self, dataset: Dataset, images: PathLike | None, among_several: bool) -> None:
        self._dataset = dataset
        self._images = images
        self._among_several = among_several
        # Photos that the user names must be there, so they are looked for at once.
        if images is not None:
            _ = self.files

    @cached_property
    def files(self) -> FoundDataset:
        dataset = self._dataset
        if dataset.path is None:
            return FoundDataset(dataset.name, Path(), {}, [])
        masks = dataset.per_item["file"].tolist() if "file" in dataset.per_item else None
        if masks and "photo" in dataset.per_item and self._images is None:
            photos = dict(zip(dataset.items, dataset.per_item["photo"].tolist(), strict=True))
            by_image = dict(zip(dataset.items, masks, strict=True))
            return FoundDataset(dataset.name, Path(dataset.path), by_image, dataset.items, photos=photos)
        return find_again(
            dataset.name, dataset.path, dataset.items, masks, images=self._images, among_several=self._among_several
        )

    def photo(self, item: int) -> Array | None:
        with suppress(InputError, KeyError):
            return rgb_photo(self.files.photos[self._dataset.items[item]])
        return None

    def mask(self, item: int) -> Array | None:
        with suppress(InputError, KeyError, OSError):
            mask = read_mask(os.path.join(self.files.folder, self.files.masks[self._dataset.items[item]]))
            if np.array_equal(mask_record(mask)["digest"][0], self._dataset.per_item["digest"][item]):
                return mask.foreground * np.uint8(255)
        return None

    def map(self, entry: Entry, item: int) -> Array | None:
        if entry.path is None:
            return None
        name = entry.per_item["file"][item] if "file" in entry.per_item else f"{self._dataset.items[item]}.png"
        try:
            levels = given_map(Path(entry.path, name)).levels
        except (InputError, OSError):
            return None
        if entry.per_item["resized"][item]:
            if (mask := self.mask(item)) is None:
                return None
            levels = resized(levels, mask.shape)
        moments = levels.size, levels.sum(dtype=np.int64), np.einsum("ij,ij", levels, levels, dtype=np.int64)
        return levels if np.array_equal(moments, entry.per_item["moments"][item].sum(axis=(0, 1))) else None


def analysis(result: Result, images: PathLike | None, is_thorough: bool, workers: Workers) -> Result | None:
    """Of those datasets whose masks are still as they were scored. Only a thorough one counts superpixels."""
    found = []
    for dataset in result.datasets.values():
        files = Cases(dataset, images, len(result.datasets) > 1).files
        if dataset.items and files.masks.keys() >= set(dataset.items):
            files = replace(files, images=dataset.items, photos=files.photos if is_thorough else {})
            found.append((files, dataset.per_item["digest"]))
    # Segmenting photos suits threads. Reading masks alone does not, so each worker then takes whole datasets.
    if is_thorough:
        analysed = [_analysed(workers.count, each) for each in found]
    else:
        analysed = list(workers.map(partial(_analysed, 1), found, holds_gil=True))
    parts = [part for part in analysed if part]
    if not parts:
        return None
    return replace(
        max(parts, key=lambda part: len(part.measures)),
        datasets={name: dataset for part in parts for name, dataset in part.datasets.items()},
        entries=[part.entry() for part in parts],
    )


def _analysed(workers: int, dataset: tuple[FoundDataset, Array]) -> Result | None:
    from visgauge.saliency.analysis.datasets import analyze_found

    files, digests = dataset
    try:
        found = analyze_found([files], [], workers=workers)
    except InputError:
        return None
    return found if np.array_equal(found.dataset().per_item["digest"], digests) else None
