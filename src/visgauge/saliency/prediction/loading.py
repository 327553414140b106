"""Models by name, ready to run. The built-in ones are here, and users' own in `own_models`."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np

from visgauge import __version__
from visgauge._files.images import ImageLike
from visgauge._files.paths import PathLike
from visgauge._runtime.plugins import check_names, is_plugin, users_code
from visgauge.arrays import Array, read_npz
from visgauge.errors import InputError, blaming, choose
from visgauge.results import fingerprint
from visgauge.saliency.blocks.annotations import average_annotation, thumbnail
from visgauge.saliency.blocks.corpus import Corpus
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.data.finding import find_named, find_photo_sets
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.values import given_mask
from visgauge.saliency.models import MODELS, Model
from visgauge.saliency.prediction.graphs import SUFFIXES
from visgauge.saliency.prediction.own_models import NetworkOptions, OwnModel, from_file, from_plugin

LEARNED_FILE = "learned.npz"
# The benchmark's own photos are all within these limits, and so run at their own size.
_LARGEST_AREA = 1024 * 768
_SHORTEST_SIDE = 64
_LONGEST_ASPECT = 6

# A built-in's name, "module:function", a network's file, a function or a PyTorch module.
GivenModel: TypeAlias = PathLike | Callable[..., Any]
# A folder or a pattern, or the images themselves.
GivenImages: TypeAlias = PathLike | Sequence[ImageLike]


@dataclass(frozen=True)
class Surroundings:
    """The rest of a dataset, which two models look at: AAM at the masks, and LBI at other photos."""

    masks: GivenImages | None = None
    photos: GivenImages | None = None
    dataset: str | None = None

    @cached_property
    def average(self) -> Array:
        if self.masks is None:
            raise InputError("is the average of the dataset's masks, so it needs them: pass --masks.")
        total = np.zeros(1, np.float32)
        for levels in self._mask_levels(self.masks):
            total = total + thumbnail(levels)
        return average_annotation(total)

    def _mask_levels(self, masks: GivenImages) -> Iterator[Array]:
        if isinstance(masks, str | os.PathLike):
            return (read_mask(path).levels for path in find_named(masks, self.dataset).mask_paths())
        return (given_mask(each, "masks").levels for each in masks)

    @cached_property
    def corpus(self) -> Corpus:
        if self.photos is None:
            raise InputError("compares a photo with other photos: pass a folder of them as --corpus.")
        photos: Any = self.photos
        if isinstance(photos, str | os.PathLike):
            photos = [os.path.abspath(path) for each in find_photo_sets(photos, []) for path in each.photos.values()]
        return Corpus(photos)


@dataclass(frozen=True)
class BuiltIn:
    """A built-in model with its learned arrays. It may be called from any thread."""

    name: str
    model: Model
    learned: dict[str, Array] | None = None

    def predict(self, whole: Picture, surroundings: Surroundings) -> tuple[Array, float]:
        """An 8-bit map of the photo's size, and the seconds that it would have taken with nothing shared."""
        with blaming(self.name), users_code():
            run = partial(import_module(self.model.module).saliency, **self._arguments(surroundings))
            if self.model.needs == "masks":
                picture = whole
            else:
                picture = whole.shared(_working)
                if _is_one_colour(picture.pixels):
                    return np.zeros(whole.shape, np.uint8), 0.0
            values = picture.shared(run)
            if not np.isfinite(values).all():
                raise InputError("its map is not finite, which is a fault in Visgauge")
            if values.dtype != np.uint8:
                values = np.rint(255 * values.clip(0, 1)).astype(np.uint8)
            return cv2.resize(values, whole.shape[::-1]), picture.seconds(run)

    def recipe(self, surroundings: Surroundings) -> str:
        """A digest of the release, of all that the model takes besides the photo, and of its map of a made-up photo.

        That map tells two states of one release apart. Making it also compiles the model before any photo is timed.
        """
        coarse = np.random.RandomState(0).randint(0, 256, (6, 8, 3), np.uint8)
        arrays = [self.predict(Picture(cv2.resize(coarse, (128, 96))), surroundings)[0]]
        arguments = self._arguments(surroundings)
        arrays += arguments.get("learned", {}).values()
        if "corpus" in arguments:
            arrays.append(surroundings.corpus.thumbnails)
        return fingerprint([__version__, self.model.name], *arrays)

    def _arguments(self, surroundings: Surroundings) -> dict[str, Any]:
        match self.model.needs:
            case "arrays":
                return {"learned": self.learned}
            case "masks":
                return {"learned": {"average": surroundings.average}}
            case "corpus":
                return {"corpus": surroundings.corpus}
        return {}


def _is_one_colour(pixels: Array) -> bool:
    """Nothing stands out in one colour. One row rules that out for most photos."""
    return all((part == pixels[0, 0]).all() for part in (pixels[-1], pixels))


def working_picture(photo: Array) -> Picture:
    """At most 1024 x 768 pixels in all, at least 64 on a side, and at most six times as long as it is wide."""
    short = max(min(photo.shape[:2]), _SHORTEST_SIDE)
    sides = [min(max(side, short), _LONGEST_ASPECT * short) for side in photo.shape[:2]]
    factor = min(math.sqrt(_LARGEST_AREA / math.prod(sides)), 1)
    height, width = (int(side * factor) for side in sides)
    if (height, width) == photo.shape[:2]:
        return Picture(photo)
    return Picture(cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA))


def _working(whole: Picture) -> Picture:
    return working_picture(whole.pixels)


def load_models(
    named: Iterable[tuple[str, GivenModel]], assets: PathLike | None, options: NetworkOptions
) -> list[BuiltIn | OwnModel]:
    """Load (name, model) pairs. An empty name leaves a model its own. `assets` is a folder that `train` wrote."""
    named = list(named)
    options.choices.resolved()
    if options.batch_size is not None and options.batch_size < 1:
        raise InputError(f"The batch size must be at least 1, not {options.batch_size}.")
    if options.weights is not None and sum(is_plugin(model) for _, model in named) != 1:
        raise InputError("With a file of weights, name exactly one module:factory that builds their network.")
    arrays = _packaged if assets is None else cache(partial(_learned, Path(assets)))
    loaded = []
    for name, given in named:
        model = _load(given, arrays, options)
        loaded.append(replace(model, name=name or model.name))
    check_names([model.name for model in loaded])
    if options != NetworkOptions() and not any(isinstance(model, OwnModel) and model.weights for model in loaded):
        raise InputError(
            "A recipe, its options, a device and a batch size are for networks, and no model here is one. "
            "A function that takes a photo prepares it itself."
        )
    return loaded


def _load(given: Any, arrays: Callable[[str], dict[str, Array]], options: NetworkOptions) -> BuiltIn | OwnModel:
    if is_plugin(given):
        return from_plugin(given, options)
    text = os.fspath(given)
    name = {name.casefold(): name for name in MODELS}.get(text.casefold(), text)
    if name not in MODELS and (text.lower().endswith(SUFFIXES) or os.path.isfile(text)):
        return from_file(Path(text), options)
    model = choose("model", name, MODELS)
    return BuiltIn(model.name, model, arrays(model.arrays) if model.arrays else None)


def _learned(assets: Path, name: str) -> dict[str, Array]:
    return read_npz(assets / name / LEARNED_FILE)


@cache
def _packaged(name: str) -> dict[str, Array]:
    return _learned(Path(str(files("visgauge.saliency.models").joinpath("assets"))), name)
