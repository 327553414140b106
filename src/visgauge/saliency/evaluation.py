"""Scoring folders of maps."""

import os
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.images import read_image
from visgauge.parallel import Workers, threads
from visgauge.paths import PathLike, absolute
from visgauge.results import Dataset, Entry, Result
from visgauge.saliency.counting import MAP_RECORD, MASK_RECORD, count_maps, mask_record
from visgauge.saliency.folders import DatasetFolder, find
from visgauge.saliency.inputs import as_map, as_mask, fitted
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.summary import make_dataset, make_entry, make_result

_MASKS_PER_TASK = 4
_MAP_BYTES_AT_ONCE = 2**25


class _Counted(NamedTuple):
    masks: Array
    maps: Array  # by method, then image
    sixteen_bit_peaks: Array  # for each method, the highest value in its 16-bit maps


def evaluate(
    masks: PathLike | Iterable[PathLike],
    predictions: PathLike | Iterable[PathLike],
    *,
    protocol: str = "modern",
    measures: str | Iterable[str] | None = None,
    allow_missing: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Score any number of methods on any number of datasets.

    `masks` is a folder of masks, or a folder of such folders. Each of `predictions` is a folder of maps, a folder with
    a subfolder per dataset, or a folder of `<name>_<MODEL>.png` for many models. A missing map is an error, unless
    `allow_missing` is set: then all methods are scored on the images that all of them have.
    """
    chosen = choose_protocol(protocol, measures)
    notes: list[str] = []
    folders = find(masks, predictions, allow_missing, notes)
    with threads(workers, progress=progress) as pool:
        scored = [_score_dataset(folder, chosen, pool) for folder in folders]
    return make_result(chosen, [each for each, _ in scored], [each for _, entries in scored for each in entries], notes)


def _score_dataset(source: DatasetFolder, protocol: Protocol, workers: Workers) -> tuple[Dataset, list[Entry]]:
    folders = [(str(source.folder), source.masks), *((str(method.folder), method.maps) for method in source.methods)]
    paths = [[os.path.join(folder, files[image]) for folder, files in folders] for image in source.images]
    parts = [slice(start, start + _MASKS_PER_TASK) for start in range(0, len(paths), _MASKS_PER_TASK)]
    masks = np.empty(len(paths), MASK_RECORD)
    maps = np.empty((len(source.methods), len(paths)), MAP_RECORD)
    peaks = np.zeros(len(source.methods))
    counted = workers.map(partial(_count_files, protocol, workers.count), [paths[part] for part in parts])
    for part, each in zip(parts, workers.track(counted, len(parts), source.name), strict=True):
        masks[part], maps[:, part], peaks = each.masks, each.maps, np.maximum(peaks, each.sixteen_bit_peaks)

    if masks["empty"].all() and masks["faint"].any():
        raise InputError(f"{source.folder}: no mask has a level above 128, so all would be empty; save them as 0/255")
    entries = []
    for method, records, peak in zip(source.methods, maps, peaks, strict=True):
        if 0 < peak <= 255 and not records["histogram"][:, :, 2:].any():
            raise InputError(
                f"{method.folder}: the maps of {method.name} are 16-bit but none exceeds {peak:g} of 65535, so all "
                "would be black; save them as 8-bit, or scale them to 0..65535"
            )
        entries.append(make_entry(method.name, source.name, str(absolute(method.folder)), records, protocol, workers))
    return make_dataset(source.name, str(absolute(source.folder)), source.images, masks), entries


def _count_files(protocol: Protocol, threads: int, images: list[list[str]]) -> _Counted:
    """Count some images, each given as the path of its mask followed by those of its maps."""
    methods = len(images[0]) - 1
    counted = _Counted(
        np.empty(len(images), MASK_RECORD), np.zeros((methods, len(images)), MAP_RECORD), np.zeros(methods)
    )
    for index, (mask_path, *map_paths) in enumerate(images):
        with blaming(mask_path):
            mask = as_mask(*read_image(mask_path, threads))
        counted.masks[index : index + 1] = mask_record(mask)
        step = max(_MAP_BYTES_AT_ONCE // mask.foreground.size, 1)
        for start in range(0, methods, step):
            part = slice(start, start + step)
            maps, resized, peaks = _read_maps(map_paths[part], mask.foreground.shape, threads)
            counted.maps[part, index] = count_maps(mask.foreground, maps, protocol)
            counted.maps["resized"][part, index] = resized
            counted.sixteen_bit_peaks[part] = np.maximum(counted.sixteen_bit_peaks[part], peaks)
    return counted


def _read_maps(paths: list[str], shape: tuple[int, ...], threads: int) -> tuple[Array, list[bool], list[int]]:
    """The maps at the mask's size; which of them were resized; and the highest value of each that is 16-bit."""
    maps, resized, peaks = np.empty((len(paths), *shape), np.uint8), [], []
    for index, path in enumerate(paths):
        with blaming(path):
            pixels = read_image(path, threads).pixels
            levels = as_map(pixels)
            maps[index] = fitted(levels, shape)
        resized.append(levels.shape != shape)
        peaks.append(int(pixels.max()) if pixels.dtype == np.uint16 else 0)
    return maps, resized, peaks
