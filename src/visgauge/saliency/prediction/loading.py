"""Models that are ready to run: the built-in ones, users' functions and ONNX files."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from visgauge._files.outputs import file_digest
from visgauge._files.paths import PathLike
from visgauge._files.pixels import narrowed
from visgauge._runtime.extras import optional
from visgauge._runtime.networks import evaluating, is_module, weights_digest
from visgauge._runtime.plugins import is_plugin, plugin, users_code
from visgauge.arrays import Array, as_array, read_npz
from visgauge.errors import InputError, blaming, choose
from visgauge.results import fingerprint
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.data.values import as_map, fitted
from visgauge.saliency.models import MODELS, NOT_INCLUDED, RETRAINED

LEARNED_FILE = "learned.npz"
# The benchmark's own photos are all within these limits, and so run at their own size.
_LARGEST_AREA, _SHORTEST_SIDE, _LONGEST_ASPECT = 1024 * 768, 64, 6


@dataclass(frozen=True)
class Predictor:
    """`run` takes a picture. A built-in model gets it at the working size, and may be called from any thread.

    `made_of` lists digests of its code and weights.
    """

    name: str
    run: Callable[[Picture], Any] = field(repr=False)
    is_built_in: bool = False
    sees_photo: bool = True
    made_of: Callable[[], Sequence[str]] = field(default=tuple, repr=False)

    def predict(self, whole: Picture) -> tuple[Array, float]:
        """An 8-bit map of the photo's size, and the seconds that it would have taken with nothing shared."""
        with blaming(self.name), users_code():
            if not (self.is_built_in and self.sees_photo):
                output, seconds = whole.shared(self.run), whole.seconds(self.run)
                with blaming("its output"):
                    return fitted(as_map(narrowed(as_array(output))), whole.shape).copy(), seconds
            picture = whole.shared(_working)
            # Nothing stands out in one colour. One row rules that out for most photos.
            if all((part == picture.pixels[0, 0]).all() for part in (picture.pixels[-1], picture.pixels)):
                return np.zeros(whole.shape, np.uint8), 0.0
            values = picture.shared(self.run)
            if not np.isfinite(values).all():
                raise InputError("its map is not finite, which is a fault in Visgauge")
            levels = np.rint(255 * values.clip(0, 1)).astype(np.uint8)
            return cv2.resize(levels, whole.shape[::-1]), picture.seconds(self.run)

    def recipe(self) -> str:
        """A digest that changes with the code, the weights or the settings, wherever it takes those from."""
        coarse = np.random.RandomState(0).randint(0, 256, (6, 8, 3), np.uint8)
        with blaming("a test image of 128 x 96"):
            return fingerprint(self.made_of(), self.predict(Picture(cv2.resize(coarse, (128, 96))))[0])


def working_picture(photo: Array) -> Picture:
    """At most 1024 x 768 pixels in all, at least 64 on a side, and at most six times as long as it is wide."""
    short = max(min(photo.shape[:2]), _SHORTEST_SIDE)
    sides = [min(max(side, short), _LONGEST_ASPECT * short) for side in photo.shape[:2]]
    factor = min(math.sqrt(_LARGEST_AREA / math.prod(sides)), 1)
    height, width = (int(side * factor) for side in sides)
    return Picture(
        photo
        if (height, width) == photo.shape[:2]
        else cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    )


def _working(whole: Picture) -> Picture:
    return working_picture(whole.pixels)


def load_predictor(model: Any, assets: PathLike | None, average: Callable[[], Array]) -> Predictor:
    """`assets` is a folder that `train` wrote. `average` gives the masks' average map, if AAM is asked for."""
    if isinstance(model, str | Path) and str(model).lower().endswith(".onnx"):
        return _onnx(Path(model))
    if is_plugin(model):
        name, function, code = plugin(model)
        if not is_module(function):
            return Predictor(name, lambda picture: function(picture.pixels.copy()), made_of=lambda: code)
        run = evaluating(function, None)
        return Predictor(
            name, lambda picture: run(_planes(picture.pixels)), made_of=lambda: [*code, weights_digest(function)]
        )
    if str(model).upper() in NOT_INCLUDED:
        raise InputError(f"{model} is not included, for want of an exact description. Score its authors' maps instead.")
    found = choose("model", {name.upper(): name for name in MODELS}.get(str(model).upper(), str(model)), MODELS)
    function = import_module(found.module).saliency
    if found.name == "AAM":
        learned: Mapping[str, Array] = {"average": average()}
    elif found.verification == RETRAINED:
        learned = read_npz(Path(assets, found.name, LEARNED_FILE)) if assets else _packaged(found.name)
    else:
        return Predictor(found.name, function, is_built_in=True)
    return Predictor(
        found.name,
        partial(function, learned=learned),
        True,
        found.name != "AAM",
        lambda: [fingerprint(learned, *learned.values())],
    )


@cache
def _packaged(name: str) -> dict[str, Array]:
    return read_npz(Path(str(files("visgauge.saliency.models").joinpath("assets", name, LEARNED_FILE))))


def _planes(pixels: Array) -> Array:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1))[None] / np.float32(255)


def _onnx(path: Path) -> Predictor:
    """Its input is RGB in 0..1 as (1, 3, height, width), resized if it names a size. Its first output is the map."""
    runtime = optional("onnxruntime", "onnx")
    digest = file_digest(path)
    with blaming(path), users_code():
        session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])
        given, *others = session.get_inputs()
        if others or len(given.shape) != 4 or (isinstance(given.shape[1], int) and given.shape[1] != 3):
            raise InputError(f"must have one input of shape (1, 3, height, width), but the first has {given.shape}")

    def run(picture: Picture) -> Array:
        height, width = (
            fixed if isinstance(fixed, int) else own for fixed, own in zip(given.shape[2:], picture.shape, strict=True)
        )
        levels = as_map(session.run(None, {given.name: _planes(cv2.resize(picture.pixels, (width, height)))})[0])
        return cv2.resize(levels, picture.shape[::-1])

    return Predictor(path.stem, run, made_of=lambda: [digest])
