"""Running saliency models: on one photo, or on folders of them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, some_of
from visgauge.images import encode, given_photo, read_image
from visgauge.outputs import Journal, check_apart, file_digest
from visgauge.parallel import Workers, threads
from visgauge.paths import PathLike, absolute, folder_name, given_folders, listing, natural_order
from visgauge.pixels import coloured
from visgauge.plugins import check_names, named_methods
from visgauge.saliency.blocks.annotations import average_annotation, thumbnail
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.folders import find_datasets
from visgauge.saliency.inputs import as_mask
from visgauge.saliency.models import MODELS
from visgauge.saliency.pairing import stem
from visgauge.saliency.photos import photo_files, photo_folder
from visgauge.saliency.predictors import Predictor, load_predictor


class Predicted(NamedTuple):
    """One folder of maps: how many were written now, how many were there already, and the mean time that one took."""

    folder: Path
    written: int
    reused: int
    seconds_per_image: float


def predict(image: Any, model: Any, *, masks: Any = None, assets: PathLike | None = None) -> Array:
    """An 8-bit map of the size of a photo, which is an RGB or grey array, or a path.

    `model` is a built-in's name, "module:function", an ONNX file, a function or a PyTorch module. AAM needs `masks`:
    a folder, or a list of arrays. `assets` is a folder that `train` wrote, in place of the arrays that are included.
    """
    picture = Picture(coloured(given_photo(image, "image")))
    return load_predictor(model, None if assets is None else Path(assets), partial(_average, masks, None)).predict(
        picture
    )[0]


def predict_folder(
    images: PathLike,
    models: Any,
    out: PathLike,
    *,
    masks: PathLike | None = None,
    assets: PathLike | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> list[Predicted]:
    """Write `out/<model>/<name>.png` for a folder of photos, or `out/<model>/<dataset>/` for a folder of those.

    `models` is one, a list, `{name: model}`, or names with commas between them. "all" is every built-in, with AAM only
    if there are `masks`. Maps that were made before, from the same photo by the same model, are kept.
    """
    everything = [name for name in MODELS if masks is not None or name != "AAM"]
    named = [
        (name, each) for name, model in named_methods(models) for each in (everything if model == "all" else [model])
    ]
    if not named:
        raise InputError("No model was named. `visgauge saliency models` lists them.")
    done = []
    with threads(workers, progress=progress) as pool, threadpool_limits(1, "blas"):
        for dataset, folder in _photo_folders(images).items():
            average = cache(partial(_average, masks, dataset))
            loaded = [
                (name, load_predictor(each, None if assets is None else Path(assets), average)) for name, each in named
            ]
            predictors = [replace(each, name=name or each.name) for name, each in loaded]
            check_names([each.name for each in predictors])
            targets = [Path(out, folder_name(each.name), dataset or "") for each in predictors]
            for target in targets:
                check_apart(target, [folder, *([] if masks is None else given_folders(masks, []))])
            done += _predict_all(folder, predictors, targets, pool)
    return done


def _photo_folders(images: PathLike) -> dict[str | None, Path]:
    [root] = given_folders(images, [])
    if photo_files(folder := photo_folder(root)):
        return {None: folder}
    inner: dict[str | None, Path] = {name: photo_folder(root / name) for name in listing(root).folders}
    if found := {name: folder for name, folder in inner.items() if photo_files(folder)}:
        return found
    raise InputError(f"{root}: holds no photos, and no folders of photos")


def _average(masks: Any, dataset: str | None) -> Array:
    if masks is None:
        raise InputError("AAM is the average of the dataset's masks, so it needs them: pass --masks.")
    total = np.zeros(1, np.float32)
    for levels in _mask_levels(masks, dataset):
        total = total + thumbnail(levels)
    return average_annotation(total)


def _mask_levels(masks: Any, dataset: str | None) -> Iterator[Array]:
    if not isinstance(masks, str | os.PathLike):
        with blaming("masks"):
            yield from (as_mask(as_array(each)).levels for each in masks)
        return
    found = find_datasets(masks, [])
    if len(fitting := [each for each in found if dataset is None or each.is_named(dataset)]) != 1:
        raise InputError(
            f"{masks}: AAM needs masks of {dataset or 'one dataset'}, not {some_of([each.name for each in found])}"
        )
    for image in fitting[0].images:
        with blaming(path := fitting[0].folder / fitting[0].masks[image]):
            yield as_mask(*read_image(str(path))).levels


def _predict_all(
    folder: Path, predictors: Sequence[Predictor], targets: Sequence[Path], workers: Workers
) -> list[Predicted]:
    photos: dict[str, Path] = {}
    folded: dict[str, str] = {}
    for name in sorted(photo_files(folder), key=natural_order):
        if (first := folded.setdefault(stem(name).casefold(), name)) != name:
            raise InputError(f"{folder}: {first} and {name} would have one map; rename one of them")
        photos[f"{os.path.splitext(name)[0]}.png"] = folder / name
    digests = dict(zip(photos, workers.map(file_digest, list(photos.values())), strict=True))
    journals = [
        Journal(target, each.recipe(), str(absolute(folder))) for each, target in zip(predictors, targets, strict=True)
    ]
    missing = list(workers.map(lambda journal: journal.missing(digests), journals))
    tasks = [
        (name, chosen) for name in photos if (chosen := [index for index, own in enumerate(missing) if name in own])
    ]

    def run(name: str, picture: Picture, chosen: list[int], built_in: bool) -> None:
        for index in (index for index in chosen if predictors[index].is_built_in == built_in):
            with blaming(photos[name]):
                levels, seconds = predictors[index].predict(picture)
            journals[index].write(name, digests[name], encode(levels), seconds)

    def start(task: tuple[str, list[int]]) -> Array:
        picture = Picture(coloured(given_photo(photos[task[0]], "photo")))
        run(task[0], picture, task[1], built_in=True)
        return picture.pixels

    # Users' models run in the calling thread, one call at a time.
    for (name, chosen), pixels in workers.track(
        zip(tasks, workers.stream(start, tasks), strict=True), len(tasks), "Predicting"
    ):
        run(name, Picture(pixels), chosen, built_in=False)
    return [
        Predicted(journal.folder, len(own), len(photos) - len(own), journal.mean_seconds(photos))
        for journal, own in zip(journals, missing, strict=True)
    ]
