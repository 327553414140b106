"""Running saliency models: on one photo, or on folders of them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.images import encode, rgb_photo
from visgauge._files.outputs import Journal, check_apart, file_digest
from visgauge._files.paths import PathLike, absolute, folder_name, given_folders, listing, natural_order
from visgauge._runtime.cluster import Shipped, spread
from visgauge._runtime.plugins import check_names, named_methods, one_at_a_time
from visgauge._runtime.workers import Workers, processes, threads
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, some_of
from visgauge.saliency.blocks.annotations import average_annotation, thumbnail
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.data.folders import find_datasets
from visgauge.saliency.data.layouts import keywords, read_mask
from visgauge.saliency.data.pairing import stem
from visgauge.saliency.data.photos import photo_files, photo_folder
from visgauge.saliency.data.values import as_mask
from visgauge.saliency.models import MODELS
from visgauge.saliency.prediction.loading import Predictor, load_predictor

# Writing mostly waits for the disk.
_WRITERS = 4


class Predicted(NamedTuple):
    """One folder of maps: how many were written now, how many were there already, and the mean time that one took."""

    folder: Path
    written: int
    reused: int
    seconds_per_image: float


class _Map(NamedTuple):
    model: int
    content: bytes
    seconds: float


def predict(image: Any, model: Any, *, masks: Any = None, assets: PathLike | None = None) -> Array:
    """An 8-bit map of the size of a photo, which is an RGB or grey array, or a path.

    `model` is a built-in's name, "module:function", an ONNX file, a function or a PyTorch module. AAM needs `masks`:
    a folder, or a list of arrays. `assets` is a folder that `train` wrote, in place of the arrays that are included.
    """
    picture = Picture(rgb_photo(image, "image"))
    return load_predictor(model, assets, partial(_average, masks, None)).predict(picture)[0]


def predict_folder(
    images: PathLike,
    models: Any,
    out: PathLike,
    *,
    masks: PathLike | None = None,
    assets: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Predicted]:
    """Write `out/<model>/<name>.png` for a folder of photos, or `out/<model>/<dataset>/` for a folder of those.

    `models` is one, a list, `{name: model}`, or names with commas between them. "all" is every built-in, with AAM only
    if there are `masks`. Maps that were made before, from the same photo by the same model, are kept.
    `scheduler` is the address of a Dask cluster.
    """
    everything = [name for name in MODELS if masks is not None or name != "AAM"]
    named = [
        (name, each) for name, model in named_methods(models) for each in (everything if model == "all" else [model])
    ]
    if not named:
        raise InputError("No model was named. `visgauge saliency models` lists them.")
    done = []
    with threads(workers, progress=progress) as pool, threadpool_limits(1, "blas"), spread(scheduler, pool) as runners:
        for dataset, folder in _photo_folders(images).items():
            predictors = Shipped(partial(_load, named, assets, masks, dataset))
            targets = [Path(out, folder_name(each.name), dataset or "") for each in predictors.value]
            for target in targets:
                check_apart(target, [folder, *([] if masks is None else given_folders(masks, []))])
            done += _predict_all(folder, predictors, targets, runners, pool)
    return done


def _load(
    named: Sequence[tuple[str, Any]], assets: PathLike | None, masks: Any, dataset: str | None
) -> list[Predictor]:
    average = cache(partial(_average, masks, dataset))
    loaded = [(name, load_predictor(each, assets, average)) for name, each in named]
    check_names([name or each.name for name, each in loaded])
    return [replace(each, name=name or each.name) for name, each in loaded]


def _photo_folders(images: PathLike) -> dict[str | None, Path]:
    [root] = given_folders(images, [])
    if _photos(folder := photo_folder(root)):
        return {None: folder}
    inner: dict[str | None, Path] = {name: photo_folder(root / name) for name in listing(root).folders}
    if found := {name: folder for name, folder in inner.items() if _photos(folder)}:
        return found
    raise InputError(f"{root}: holds no photos, and no folders of photos")


def _photos(folder: Path) -> dict[str, Path]:
    """Each photo, by the name of its map."""
    files, folded = photo_files(folder, keywords(folder)), dict[str, str]()
    for name in files:
        if (first := folded.setdefault(stem(name).casefold(), name)) != name:
            raise InputError(f"{folder}: {first} and {name} would have one map; rename one of them")
    return {f"{os.path.splitext(name)[0]}.png": files[name] for name in sorted(files, key=natural_order)}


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
    for path in fitting[0].mask_paths():
        yield read_mask(path).levels


def _predict_all(
    folder: Path, predictors: Shipped[list[Predictor]], targets: Sequence[Path], runners: Workers, workers: Workers
) -> list[Predicted]:
    photos, source = _photos(folder), str(absolute(folder))
    digests = dict(zip(photos, workers.map(file_digest, list(photos.values())), strict=True))
    journals = [Journal(target, each.recipe(), source) for each, target in zip(predictors.value, targets, strict=True)]
    missing = list(workers.map(lambda journal: journal.missing(digests), journals))
    names = [name for name in photos if any(name in own for own in missing)]
    # On this machine, users' models run in the calling thread.
    is_sent = [each.is_built_in or runners.is_remote for each in predictors.value]

    def task(name: str, sent: bool) -> tuple[str, list[int]]:
        chosen = [index for index, own in enumerate(missing) if name in own and is_sent[index] == sent]
        return runners.located(photos[name]), chosen

    def write(name: str, made: _Map) -> None:
        journals[made.model].write(name, digests[name], made.content, made.seconds)

    with processes(runners, len(names) * all(is_sent)) as forked, threads(_WRITERS) as writers:
        streamed = forked.stream(partial(_run, predictors), (task(name, True) for name in names))
        for name, maps in workers.track(zip(names, streamed, strict=True), len(names), "Predicting"):
            list(writers.map(partial(write, name), maps))
            list(writers.map(partial(write, name), _run(predictors, task(name, False))))
    return [
        Predicted(journal.folder, len(own), len(photos) - len(own), journal.mean_seconds(photos))
        for journal, own in zip(journals, missing, strict=True)
    ]


def _run(predictors: Shipped[list[Predictor]], task: tuple[str, list[int]]) -> list[_Map]:
    path, chosen = task
    if not chosen:
        return []
    picture, loaded, maps = Picture(rgb_photo(path)), predictors.value, []
    for index in chosen:
        with blaming(path), one_at_a_time(loaded[index].is_built_in):
            levels, seconds = loaded[index].predict(picture)
        maps.append(_Map(index, encode(levels), seconds))
    return maps
