"""Scoring folders of maps."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.images import encode, read_image, rgb_photo
from visgauge._files.outputs import Job, check_apart, read_journal
from visgauge._files.paths import PathLike, absolute, folder_name
from visgauge._runtime import compiling
from visgauge._runtime.cluster import spread
from visgauge._runtime.workers import Workers, processes, threads
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, some_of
from visgauge.results import Dataset, Entry, Result
from visgauge.saliency.data.folders import DatasetFolder, find
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.photos import find_photos, has_twins
from visgauge.saliency.data.values import as_map, fitted
from visgauge.saliency.measures.segmentation import cut_of
from visgauge.saliency.measures.tallies import Prediction, Scene
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.scoring import kernels
from visgauge.saliency.scoring.records import MASK_RECORD, count_maps, map_record, mask_record
from visgauge.saliency.scoring.summary import make_dataset, make_entry, make_result

_MASKS_PER_TASK, _TASKS_PER_WORKER, _FILES_FOR_A_PROCESS = 16, 16, 32
_MAP_BYTES_AT_ONCE = 2**25


class _Counted(NamedTuple):
    masks: Array
    maps: Array  # by method, then image
    sixteen_bit_peaks: Array  # for each method, the highest value in its 16-bit maps
    cuts: list[list[bytes]]  # by method, then image
    resized_photos: list[str]


def evaluate(
    masks: PathLike | Iterable[PathLike],
    predictions: PathLike | Iterable[PathLike],
    *,
    protocol: str = "modern",
    measures: str | Iterable[str] | None = None,
    images: PathLike | None = None,
    save_cuts: PathLike | None = None,
    allow_missing: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Result:
    """Score any number of methods on any number of datasets.

    `masks` is a folder of masks, or a folder of such folders. Each of `predictions` is a folder of maps, a folder with
    a subfolder per dataset, or a folder of `<name>_<MODEL>.png` for many models. A missing map is an error, unless
    `allow_missing` is set: then all methods are scored on the images that all of them have.

    `images` holds the photos, for the measures that need them. With `save_cuts`, the masks behind `salcut_f` are
    written to `save_cuts/<method>/<dataset>/<name>.png`. `scheduler` is the address of a Dask cluster.
    """
    chosen = choose_protocol(protocol, measures)
    notes: list[str] = []
    folders = find(masks, predictions, allow_missing, notes)
    photos: list[list[str] | None] = [None] * len(folders)
    has_photos = images is not None or all(map(has_twins, folders))
    if chosen.require_photos(has_photos, "Pass their folder as --images."):
        photos = [find_photos(folder, images, len(folders) > 1) for folder in folders]
    jobs = [_cut_jobs(save_cuts, folder, chosen) for folder in folders]
    # The workers use every core already.
    limits = threadpool_limits(1, "blas") if chosen.tallies else nullcontext()
    # Decoding holds the GIL, and is half the work unless the measures have tallies.
    files = 0 if chosen.tallies else sum(len(each.images) * (1 + len(each.methods)) for each in folders)
    if scheduler is None:
        compiling.load(kernels)
    with (
        threads(workers, progress=progress) as pool,
        limits,
        spread(scheduler, pool) as chosen_workers,
        processes(chosen_workers, files // _FILES_FOR_A_PROCESS) as readers,
    ):
        scored = [
            _score_dataset(*each, chosen, readers, pool, notes) for each in zip(folders, photos, jobs, strict=True)
        ]
    return make_result(chosen, [each for each, _ in scored], [each for _, entries in scored for each in entries], notes)


def _cut_jobs(out: PathLike | None, source: DatasetFolder, protocol: Protocol) -> list[Job]:
    if out is None:
        return []
    if "salcut_f" not in protocol.measures:
        raise InputError("There are masks to save only if salcut_f is among the measures.")
    jobs = [
        Job(Path(out, folder_name(method.name), folder_name(source.name)), "SaliencyCut's masks")
        for method in source.methods
    ]
    for job in jobs:
        check_apart(job.folder, [source.folder, *(method.folder for method in source.methods)])
        job.check(f"{image}.png" for image in source.images)
    return jobs


def _score_dataset(
    source: DatasetFolder,
    photos: list[str] | None,
    jobs: list[Job],
    protocol: Protocol,
    readers: Workers,
    workers: Workers,
    notes: list[str],
) -> tuple[Dataset, list[Entry]]:
    folders = [(readers.located(method.folder), method.maps) for method in source.methods]
    folders.insert(0, (readers.located(source.folder), source.masks))
    paths = [
        [photo and readers.located(photo), *(os.path.join(folder, files[image]) for folder, files in folders)]
        for image, photo in zip(source.images, photos or [""] * len(source.images), strict=True)
    ]
    step = 1 if photos else min(len(paths) // (_TASKS_PER_WORKER * workers.count) + 1, _MASKS_PER_TASK)
    parts = [slice(start, start + step) for start in range(0, len(paths), step)]
    masks = np.empty(len(paths), MASK_RECORD)
    maps = np.empty((len(source.methods), len(paths)), map_record(protocol.tallies))
    peaks, resized = np.zeros(len(source.methods)), []
    cuts: list[list[bytes]] = [[] for _ in source.methods]
    counted = readers.map(partial(_count_files, protocol, bool(jobs)), [paths[part] for part in parts])
    for part, each in zip(parts, workers.track(counted, len(parts), source.name), strict=True):
        masks[part] = each.masks
        maps[:, part] = each.maps
        peaks = np.maximum(peaks, each.sixteen_bit_peaks)
        resized += each.resized_photos
        for kept, more in zip(cuts, each.cuts, strict=True):
            kept += more

    if resized:
        notes.append(
            f"{source.name}: {len(resized):,} of the photos ({some_of(resized, 3)}) were resized to their masks."
        )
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
        entries[-1].per_item["file"] = np.array([method.maps[image] for image in source.images])
        timed = {line.name: line.seconds for line in read_journal(method.folder)}
        if all(method.maps[image] in timed for image in source.images):
            entries[-1].per_item["seconds"] = np.array([timed[method.maps[image]] for image in source.images])
    for job, contents in zip(jobs, cuts, strict=False):
        job.write({f"{image}.png": content for image, content in zip(source.images, contents, strict=True)})
    return make_dataset(source.name, str(absolute(source.folder)), source.images, masks), entries


def _count_files(protocol: Protocol, keeps_cuts: bool, images: list[list[str]]) -> _Counted:
    """Count some images, each given as the paths of its photo (or ""), of its mask and of its maps."""
    methods = len(images[0]) - 2
    records = np.zeros((methods, len(images)), map_record(protocol.tallies))
    counted = _Counted(np.empty(len(images), MASK_RECORD), records, np.zeros(methods), [[] for _ in range(methods)], [])

    def keep_cut(first: int, offset: int, prediction: Prediction) -> None:
        counted.cuts[first + offset].append(encode(prediction.shared(cut_of) * np.uint8(255)))

    for index, (photo_path, mask_path, *map_paths) in enumerate(images):
        mask = read_mask(mask_path)
        counted.masks[index : index + 1], scene = mask_record(mask), Scene(mask)
        if photo_path:
            photo = rgb_photo(photo_path)
            with blaming(photo_path):
                scene.photo = fitted(photo, mask.foreground.shape)
            if photo.shape != scene.photo.shape:
                counted.resized_photos.append(os.path.basename(photo_path))
        step = max(_MAP_BYTES_AT_ONCE // mask.foreground.size, 1)
        for start in range(0, methods, step):
            part = slice(start, start + step)
            maps, resized, peaks = _read_maps(map_paths[part], mask.foreground.shape)
            counted.maps[part, index] = count_maps(
                scene, maps, protocol, partial(keep_cut, start) if keeps_cuts else None
            )
            counted.maps["resized"][part, index] = resized
            counted.sixteen_bit_peaks[part] = np.maximum(counted.sixteen_bit_peaks[part], peaks)
    return counted


def _read_maps(paths: list[str], shape: tuple[int, ...]) -> tuple[Array, list[bool], list[int]]:
    """The maps at the mask's size; which of them were resized; and the highest value of each that is 16-bit."""
    maps, resized, peaks = np.empty((len(paths), *shape), np.uint8), [], []
    for index, path in enumerate(paths):
        with blaming(path):
            pixels = read_image(path).pixels
            levels = as_map(pixels)
            maps[index] = fitted(levels, shape)
        resized.append(levels.shape != shape)
        peaks.append(int(pixels.max()) if pixels.dtype == np.uint16 else 0)
    return maps, resized, peaks
