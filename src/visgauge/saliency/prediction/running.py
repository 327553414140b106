"""Running saliency models: on one photo, or on folders of them."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from visgauge._files.images import ImageLike, rgb_photo
from visgauge._files.outputs import check_apart, file_digest, locked, mark
from visgauge._files.paths import PathLike, folder_name
from visgauge._runtime.cluster import Shipped
from visgauge._runtime.plugins import named_methods
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.data.finding import Places, find_photo_sets
from visgauge.saliency.data.inventory import PhotoSet
from visgauge.saliency.models import MODELS
from visgauge.saliency.prediction.loading import BuiltIn, GivenImages, GivenModel, Surroundings, load_models
from visgauge.saliency.prediction.making import Models, fill_built_in, fill_own, tried_batch_size
from visgauge.saliency.prediction.map_folders import MapFolder, Predicted, begin, recheck
from visgauge.saliency.prediction.own_models import NetworkOptions, OwnModel
from visgauge.saliency.prediction.provenance import EVIDENCE, WEIGHTS
from visgauge.saliency.prediction.recipes import Choices


def predict(
    image: ImageLike,
    model: GivenModel,
    *,
    masks: GivenImages | None = None,
    corpus: GivenImages | None = None,
    assets: PathLike | None = None,
    recipe: str | None = None,
    size: int | None = None,
    normalise: str | None = None,
    output: int | str | None = None,
    activation: str | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
) -> Array:
    """Make the saliency map of one photo.

    Args:
        image: An RGB array of shape (height, width, 3), a grey one, or a file.
        model: A built-in's name, a function of a photo, a PyTorch module, "module:function", or the file of a network
            (ONNX, TorchScript or an exported program).
        masks: For AAM, which averages them: a folder, or a list of arrays.
        corpus: For LBI, which compares the photo with others: a folder, or a list of photos.
        assets: A folder that `train` wrote, in place of the learned arrays that are included.
        recipe: How a network is fed and read: "plain", "u2net", "isnet" or "birefnet". The next four replace its steps.
        size: The side of the square that the photo is resized to.
        normalise: "none", "imagenet", or "MEAN/STD" for colours in 0..1.
        output: The index or the name of the output that is the map.
        activation: "none" or "sigmoid".
        weights: A state dictionary. `model` is then a module, or a class or function that builds one.
        device: Where a network runs, such as "cuda". By default, on the processor, or where a module already is.

    Returns:
        Levels from 0 to 255, as uint8 of shape (height, width).

    Examples:
        >>> import numpy as np
        >>> from visgauge import saliency
        >>> photo = np.zeros((80, 100, 3), np.uint8)
        >>> photo[30:50, 40:60] = (255, 0, 0)
        >>> levels = saliency.predict(photo, "FT")
        >>> levels.shape, int(levels[40, 50]), int(levels[0, 0]) < 20
        ((80, 100), 255, True)
    """
    photo = rgb_photo(image, "image")
    options = NetworkOptions(Choices(recipe, size, normalise, output, activation), weights, device)
    [loaded] = load_models([("", model)], assets, options)
    if isinstance(loaded, OwnModel):
        return loaded.predict([photo])[0]
    return loaded.predict(Picture(photo), Surroundings(masks, corpus))[0]


def predict_folder(
    images: Places,
    models: GivenModel | Iterable[GivenModel] | Mapping[str, GivenModel],
    out: PathLike,
    *,
    masks: PathLike | None = None,
    corpus: PathLike | None = None,
    assets: PathLike | None = None,
    recipe: str | None = None,
    size: int | None = None,
    normalise: str | None = None,
    output: int | str | None = None,
    activation: str | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Predicted]:
    """Write `out/<model>/<image>.png`, or `out/<model>/<dataset>/<image>.png` for several datasets.

    Maps that the same model made of the same photos are kept. Your own model is first run again on some of those
    photos, to see that it is the same. The arguments that are not listed here are those of `predict`.

    Args:
        images: A folder of photos, a folder of such folders, or a pattern.
        models: One model, a list, `{name: model}`, or names with commas between them. "all" is every built-in: AAM
            only if there are `masks`, and LBI only if there is more than one photo.
        out: The folder to write into.
        corpus: The photos that LBI compares each photo with. By default, those of its own dataset.
        batch_size: How many photos a network gets at once. By default, up to 8 if they are resized, and else 1.
        workers: How many cores to use. By default, all.
        scheduler: The address of a Dask cluster.
        progress: Whether to show a progress bar.

    Returns:
        For each dataset and model: the folder, how many maps were written and kept, and the seconds for one.

    Examples:
        >>> import cv2, numpy as np, os
        >>> from visgauge import saliency
        >>> os.mkdir("photos")
        >>> cv2.imwrite("photos/1.jpg", np.eye(80, dtype=np.uint8) * 255)
        True
        >>> [(each.folder.name, each.written) for each in saliency.predict_folder("photos", "FT,LC", "maps")]
        [('FT', 1), ('LC', 1)]
    """
    notes: list[str] = []
    datasets = find_photo_sets(images, notes)
    for note in notes:
        logging.getLogger("visgauge").warning("%s", note)
    has_corpus = corpus is not None or all(len(each.photos) > 1 for each in datasets)
    named = _named(models, has_masks=masks is not None, has_corpus=has_corpus)
    options = NetworkOptions(Choices(recipe, size, normalise, output, activation), weights, device, batch_size)
    with parallel(workers, progress=progress, scheduler=scheduler) as pool, threadpool_limits(1, "blas"):
        loaded = Shipped(partial(load_models, named, assets, options))
        homes = [Path(out, folder_name(model.name)) for model in loaded.value]
        inputs = [each.folder for each in datasets]
        inputs += [Path(folder) for folder in (masks, corpus) if folder is not None and os.path.isdir(folder)]
        for target in (_target(home, dataset) for home in homes for dataset in datasets):
            check_apart(target, inputs)
        surroundings = [
            Shipped(partial(Surroundings, masks and pool.located(masks), _corpus(corpus, each, pool), each.name))
            for each in datasets
        ]
        with locked(*homes):
            return _run(loaded, homes, datasets, surroundings, pool)


def _named(models: object, *, has_masks: bool, has_corpus: bool) -> list[tuple[str, GivenModel]]:
    can_run = {None: True, "arrays": True, "masks": has_masks, "corpus": has_corpus}
    named: list[tuple[str, GivenModel]] = []
    for name, given in named_methods(models):
        if given == "all":
            named += [(name, model.name) for model in MODELS.values() if can_run[model.needs]]
        else:
            named.append((name, given))
    if not named:
        raise InputError("No model was named. `visgauge saliency models` lists them.")
    return named


def _target(home: Path, dataset: PhotoSet) -> Path:
    return home if dataset.name is None else home / folder_name(dataset.name)


def _corpus(given: PathLike | None, dataset: PhotoSet, pool: Workers) -> GivenImages:
    if given is not None:
        return pool.located(given)
    return [pool.located(path) for path in dataset.photos.values()]


def _run(
    models: Models,
    homes: Sequence[Path],
    datasets: Sequence[PhotoSet],
    surroundings: Sequence[Shipped[Surroundings]],
    pool: Workers,
) -> list[Predicted]:
    """All that can be refused is looked at first, in every dataset. Only then is anything removed or written."""
    by_dataset = [
        _map_folders(models.value, homes, dataset, around.value, pool.local)
        for dataset, around in zip(datasets, surroundings, strict=True)
    ]
    by_model = list(zip(*by_dataset, strict=True))
    batch_sizes = {}
    for index, (model, folders) in enumerate(zip(models.value, by_model, strict=True)):
        if isinstance(model, OwnModel):
            recheck(model, folders)
            if waiting := [str(folder.photos[image]) for folder in folders for image in folder.missing()]:
                batch_sizes[index] = tried_batch_size(model, waiting)
    for home, folders in zip(homes, by_model, strict=True):
        if any(folder.missing() for folder in folders):
            begin(folders, home)

    for dataset, around, row in zip(datasets, surroundings, by_dataset, strict=True):
        label = dataset.name or "Predicting"
        if built_in := {index: row[index] for index, each in enumerate(models.value) if isinstance(each, BuiltIn)}:
            fill_built_in(models, built_in, around, pool, label)
        for index, batch_size in batch_sizes.items():
            fill_own(models, index, batch_size, row[index], pool, f"{label}: {models.value[index].name}")
    everything = [folder for row in by_dataset for folder in row]
    for folder in everything:
        mark(folder.job.folder, finished=True)
    return [folder.summary() for folder in everything]


def _map_folders(
    models: Sequence[BuiltIn | OwnModel],
    homes: Sequence[Path],
    dataset: PhotoSet,
    surroundings: Surroundings,
    workers: Workers,
) -> list[MapFolder]:
    digests = dict(zip(dataset.photos, workers.map(file_digest, list(dataset.photos.values())), strict=True))
    planned = []
    for model, home in zip(models, homes, strict=True):
        if isinstance(model, BuiltIn):
            recipe = model.recipe(surroundings)
            details = {EVIDENCE: str(model.model.verification)}
        else:
            recipe = model.recipe
            details = {WEIGHTS: model.weights} if model.weights else {}
        planned.append((_target(home, dataset), recipe, details))
    return list(workers.map(lambda plan: MapFolder(*plan, dataset, digests), planned))
