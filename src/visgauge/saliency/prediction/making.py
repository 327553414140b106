"""Making the maps that some folders lack, and writing each as it comes."""

import logging
import math
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias, cast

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
# Writing mostly waits for the disk.
_WRITERS = 4


class _Underway(NamedTuple):
    """A photo on its way through a user's model. `values` are first its input, and then its map."""

    path: str
    values: Array
    shape: tuple[int, ...]
    colour: Sequence[float]
    seconds: float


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
        partial(folders[index].add, image, each)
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
    photos = []
    alone = []
    for path in paths[: min(model.batch_size, 2)]:
        photos.append(rgb_photo(path))
        with blaming(path):
            alone += model.predict(photos[-1:])
    try:
        if len(photos) == 1 or all(map(agree, alone, model.predict(photos))):
            return model.batch_size
    except InputError:
        pass
    logging.getLogger("visgauge").warning("%r runs on one photo at a time, since a batch changes its maps.", model.name)
    return 1


def fill_own(models: Models, index: int, batch_size: int, folder: MapFolder, pool: Workers, label: str) -> None:
    """On this machine, a user's model runs in the calling thread. Others prepare its photos and write its maps."""
    images = folder.missing()
    paths = [pool.located(folder.photos[image]) for image in images]
    batches = [paths[start : start + batch_size] for start in range(0, len(paths), batch_size)]
    if pool.is_remote:
        finished = pool.stream(partial(_prepare_and_run, models, index), batches)
    else:
        finished = map(partial(_run_own, models, index), pool.stream(partial(_prepare, models, index), batches))
    maps = pool.track((each for batch in finished for each in batch), len(images), label)
    _write(partial(_add_own, folder, image, each) for image, each in zip(images, maps, strict=True))


def _prepare(models: Models, index: int, paths: Sequence[str]) -> list[_Underway]:
    batch = []
    for path in paths:
        photo = rgb_photo(path)
        start = time.perf_counter()
        prepared = cast(OwnModel, models.value[index]).prepare(photo)
        seconds = time.perf_counter() - start
        batch.append(_Underway(path, prepared, photo.shape[:2], cv2.mean(photo)[:3], seconds))
    return batch


def _run_own(models: Models, index: int, batch: Sequence[_Underway]) -> list[_Underway]:
    model = cast(OwnModel, models.value[index])
    start = time.perf_counter()
    with blaming(some_of([each.path for each in batch], 1)):
        maps = model.run([each.values for each in batch], [each.shape for each in batch])
    share = (time.perf_counter() - start) / len(batch)
    return [
        each._replace(values=levels, seconds=each.seconds + share) for each, levels in zip(batch, maps, strict=True)
    ]


def _prepare_and_run(models: Models, index: int, paths: Sequence[str]) -> list[_Underway]:
    return _run_own(models, index, _prepare(models, index, paths))


def _add_own(folder: MapFolder, image: str, made: _Underway) -> None:
    height, width = made.shape
    # What a change to a model may hinge on: a photo's size, shape and colour, and how much of it is salient.
    traits = [math.log(height * width), math.log(width / height), *made.colour, cv2.mean(made.values)[0]]
    folder.add(image, MadeMap(encode(made.values), made.seconds, [round(trait, 2) for trait in traits]))


def _write(writes: Iterable[Callable[[], None]]) -> None:
    """Run each write as it comes. If a model fails, the maps that it has made are still written."""
    failures: list[BaseException] = []

    def until_failure() -> Iterator[Callable[[], None]]:
        try:
            yield from writes
        except (InputError, KeyboardInterrupt) as error:
            failures.append(error)

    with parallel(_WRITERS) as writers:
        for _ in writers.stream(operator.call, until_failure()):
            pass
    if failures:
        raise failures[0]
