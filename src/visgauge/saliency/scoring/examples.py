"""The photos, masks and maps behind a result, for as long as they are still where they were scored."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from visgauge._files.images import read_image, rgb_photo
from visgauge._files.paths import PathLike
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.results import Dataset, Entry
from visgauge.saliency.data.folders import find_datasets
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.photos import find_photos, has_twins
from visgauge.saliency.data.values import as_map, fitted
from visgauge.saliency.scoring.records import mask_record


class Examples:
    """Images are given by their position in the dataset. Whatever has moved, or has changed since, is None."""

    def __init__(self, dataset: Dataset, images: PathLike | None, among_several: bool) -> None:
        self._dataset, self._masks, self._photos = dataset, dict[str, str](), dict[str, str]()
        with suppress(InputError):
            [folder] = find_datasets(dataset.path or [], [])
            folder.name, folder.images = dataset.name, [item for item in dataset.items if item in folder.masks]
            self._masks = dict(zip(folder.images, folder.mask_paths(), strict=True))
        if self._masks:
            # Photos that were asked for must be there. Others are looked for beside the masks, and their folder.
            with suppress(*(() if images else (InputError,))):
                root = images or (None if has_twins(folder) else folder.folder.parent)
                self._photos = dict(
                    zip(folder.images, find_photos(folder, root, among_several and bool(images)), strict=True)
                )

    def photo(self, index: int) -> Array | None:
        with suppress(InputError, KeyError):
            return rgb_photo(self._photos[self._dataset.items[index]])
        return None

    def mask(self, index: int) -> Array | None:
        with suppress(InputError, KeyError, OSError):
            mask = read_mask(self._masks[self._dataset.items[index]])
            if np.array_equal(mask_record(mask)["digest"][0], self._dataset.per_item["digest"][index]):
                return mask.foreground * np.uint8(255)
        return None

    def map(self, entry: Entry, index: int) -> Array | None:
        name = entry.per_item["file"][index] if "file" in entry.per_item else f"{self._dataset.items[index]}.png"
        with suppress(InputError, OSError):
            levels = as_map(read_image(str(Path(entry.path, name))).pixels) if entry.path else None
            if levels is not None and entry.per_item["resized"][index]:
                levels = None if (mask := self.mask(index)) is None else fitted(levels, mask.shape)
            stored = entry.per_item["histogram"][index].sum(axis=0)
            # OpenCV's counts are rounded to float32.
            if (
                levels is not None
                and (cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel() == stored.astype(np.float32)).all()
            ):
                return levels
        return None
