"""Making the maps that some folders lack, and writing each as it comes."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias, cast

import cv2

from visgauge._files.images import encode, rgb_photo
from visgauge._runtime.cluster import Shipped
from visgauge._runtime.resuming import agree
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, some_of
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.prediction.loading import BuiltIn, Surroundings
from visgauge.saliency.prediction.map_folders import MadeMap, MapFolder
from visgauge.saliency.prediction.own_models import OwnModel

Models: TypeAlias = Shipped[list[BuiltIn | OwnModel]]
_Delivery: TypeAlias = tuple[MapFolder, str, MadeMap]
# Writing mostly waits for the disk.
_WRITERS = 4


def fill_built_in(
    models: Models, folders: Mapping[int, MapFolder], surroundings: Shipped[Surroundings], pool: Workers, label: str
) -> None:
    """Fill one dataset's folders, given by their models' indices. A task is a photo, on which all models share work."""
    photos = next(iter(folders.values())).photos
    wanted = {image: [index for index, each in folders.items() if image not in each.lines] for image in photos}
    tasks = {image: (pool.located(photos[image]), indices) for image, indices in wanted.items() if indices}
    # A process that has run a user's code, which may have started threads, is not safe to copy.
    may_copy = len(tasks) > 1 and len(folders) == len(models.value)
    made = pool.stream(partial(_run_built_in, models, surroundings), tasks.values(), holds_gil=may_copy)
    _write(
        (folders[index], image, each)
        for image, maps in pool.track(zip(tasks, made, strict=True), len(tasks), label)
        for index, each in zip(wanted[image], maps, strict=True)
    )


def _run_built_in(models: Models, surroundings: Shipped[Surroundings], task: tuple[str, list[int]]) -> list[MadeMap]:
    path, indices = task
    picture = Picture(rgb_photo(path))
    maps = []
    for index in indices:
        with blaming(path):
            levels, seconds = cast(BuiltIn, models.value[index]).predict(picture, surroundings.value)
        maps.append(MadeMap(encode(levels), seconds))
    return maps


def tried_batch_size(model: OwnModel, paths: Sequence[str]) -> int:
    """Try a model on its first photos, before any old map is removed or any time is taken.

    Some networks were written or traced for one photo at a time, and fail or mix photos in a batch. They get one.
    """
    photos = [rgb_photo(path) for path in paths[: min(model.batch_size, 2)]]
    with blaming(paths[0]):
        alone = [model.predict([photo])[0] for photo in photos]
    try:
        if len(photos) == 1 or all(map(agree, alone, model.predict(photos))):
            return model.batch_size
    except InputError:
        pass
    logging.getLogger("visgauge").warning("%r runs on one photo at a time, since a batch changes its maps.", model.name)
    return 1


def fill_own(models: Models, index: int, batch_size: int, folder: MapFolder, pool: Workers, label: str) -> None:
    """On this machine, a user's model runs in the calling thread, while the workers read photos ahead."""
    images = folder.missing()
    paths = [pool.located(folder.photos[image]) for image in images]
    batches = [paths[start : start + batch_size] for start in range(0, len(paths), batch_size)]
    if pool.is_remote:
        made = pool.stream(partial(_read_and_run, models, index), batches)
    else:
        made = map(partial(_run_own, models, index), pool.stream(_read, batches))
    maps = pool.track((each for batch in made for each in batch), len(images), label)
    _write((folder, image, each) for image, each in zip(images, maps, strict=True))


def _read(paths: Sequence[str]) -> dict[str, Array]:
    return {path: rgb_photo(path) for path in paths}


def _read_and_run(models: Models, index: int, paths: Sequence[str]) -> list[MadeMap]:
    return _run_own(models, index, _read(paths))


def _run_own(models: Models, index: int, photos: Mapping[str, Array]) -> list[MadeMap]:
    model = cast(OwnModel, models.value[index])
    start = time.perf_counter()
    with blaming(some_of(photos, 1)):
        maps = model.predict(list(photos.values()))
    seconds = (time.perf_counter() - start) / len(photos)
    return [
        MadeMap(encode(levels), seconds, _traits(photo, levels))
        for photo, levels in zip(photos.values(), maps, strict=True)
    ]


def _traits(photo: Array, levels: Array) -> list[float]:
    """What a change to a model may hinge on: a photo's size, shape and colours, and how much of it is salient."""
    height, width = levels.shape
    traits = [math.log(height * width), math.log(width / height), *cv2.mean(photo)[:3], cv2.mean(levels)[0]]
    return [round(trait, 2) for trait in traits]


def _write(deliveries: Iterable[_Delivery]) -> None:
    """If a model fails, the maps that it has made are still written."""
    failures: list[BaseException] = []

    def until_failure() -> Iterator[_Delivery]:
        try:
            yield from deliveries
        except (InputError, KeyboardInterrupt) as error:
            failures.append(error)

    with parallel(_WRITERS) as writers:
        for _ in writers.stream(lambda delivery: MapFolder.add(*delivery), until_failure()):
            pass
    if failures:
        raise failures[0]
