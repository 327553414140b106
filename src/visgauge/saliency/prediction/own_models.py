"""Users' own models, ready to run: functions, and networks with their recipes."""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from visgauge._files.outputs import file_digest
from visgauge._files.paths import PathLike
from visgauge._runtime.networks import is_module, load_state, read_state, weights_digest
from visgauge._runtime.plugins import one_at_a_time, plugin, users_code
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming
from visgauge.results import fingerprint
from visgauge.saliency.data.sizes import Shape, resized
from visgauge.saliency.data.values import given_map
from visgauge.saliency.prediction.graphs import Graph, module_graph, read_graph
from visgauge.saliency.prediction.recipes import NONE, RECIPE_ADVICE, Choices, Recipe, described

# By default a batch holds at most eight photos, and about as many pixels as one of 1024 x 1024.
_BATCH_SIZE = 8
_BATCH_PIXELS = 1024 * 1024


@dataclass(frozen=True)
class NetworkOptions:
    choices: Choices = field(default_factory=Choices)
    weights: PathLike | None = None
    device: str | None = None
    batch_size: int | None = None


@dataclass(frozen=True)
class OwnModel:
    """A user's model.

    Attributes:
        prepare: Turns an RGB photo into the model's input. It may be called from any thread.
        function: Takes inputs and the shapes of their photos, and gives an 8-bit map of each shape.
        recipe: A digest of its code, weights and settings, as far as they can be seen.
        weights: A digest of its weights, if it is a network.
        batch_size: How many photos it is best given at once.
    """

    name: str
    prepare: Callable[[Array], Array] = field(repr=False)
    function: Callable[[Sequence[Array], Sequence[Shape]], list[Array]] = field(repr=False)
    recipe: str
    weights: str | None = None
    batch_size: int = 1

    def run(self, inputs: Sequence[Array], shapes: Sequence[Shape]) -> list[Array]:
        with blaming(self.name), users_code(), one_at_a_time(is_concurrent=False):
            return self.function(inputs, shapes)

    def predict(self, photos: Sequence[Array]) -> list[Array]:
        return self.run([self.prepare(photo) for photo in photos], [photo.shape[:2] for photo in photos])


def from_file(path: Path, options: NetworkOptions) -> OwnModel:
    digest = file_digest(path)
    with blaming(path), users_code():
        graph = read_graph(path, options.device)
        _require_recipe(graph, options)
        return _network(path.stem, graph, options, digest, [])


def from_plugin(given: str | Callable[..., Any], options: NetworkOptions) -> OwnModel:
    """A function of a photo, a module, or a factory: what builds a module when it is called with no arguments."""
    name, function, code = plugin(given, may_be_class=True)
    is_factory = not is_module(function) and _is_factory(function, options)
    if inspect.isclass(function) and options.weights is None:
        raise InputError(f"{name}: is a class; pass its weights as --weights FILE, or pass an instance of it")
    if not (is_factory or is_module(function)):
        # A function may work in place.
        return OwnModel(name, np.ndarray.copy, partial(_each_photo, function), fingerprint(code))
    with blaming(name), users_code():
        module = function() if is_factory else function
        if not is_module(module):
            raise InputError(f"is called to build a network, but returned a {type(module).__name__}")
        if options.weights is not None:
            # The caller's own module keeps its weights.
            module = module if is_factory else copy.deepcopy(module)
            with blaming(options.weights):
                load_state(module, read_state(Path(options.weights)))
        graph = module_graph(module, options.device)
        if is_factory or options.weights is not None:
            _require_recipe(graph, options)
        return _network(name, graph, options, weights_digest(module), code)


def _is_factory(function: Callable[..., Any], options: NetworkOptions) -> bool:
    """One whose arguments all have defaults could take a photo too. A recipe shows that it does not."""
    if options.weights is not None:
        return True
    try:
        signature = inspect.signature(function)
        signature.bind()
    except (TypeError, ValueError):  # compiled functions may have no signature
        return False
    return not signature.parameters or options.choices.recipe is not None


def _each_photo(function: Callable[[Array], Any], photos: Sequence[Array], shapes: Sequence[Shape]) -> list[Array]:
    # It may hand out the same buffer each time.
    return [_levels(function(photo), shape).copy() for photo, shape in zip(photos, shapes, strict=True)]


def _levels(output: Any, shape: Shape | None) -> Array:
    # Whether bytes of 0 and 1 are a binary map or a faint one is decided when the whole folder is scored.
    is_bytes = str(getattr(output, "dtype", "")).endswith("uint8")
    return given_map(output, "its output", shape, may_scale=not is_bytes).levels


def _require_recipe(graph: Graph, options: NetworkOptions) -> None:
    if options.choices.recipe is None:
        outputs = f" It has {described(graph.outputs)}." if graph.outputs else ""
        raise InputError(
            f"needs a recipe, which says how to prepare a photo and which output is the map: pass {RECIPE_ADVICE}. "
            f"With plain, it gets colours in 0..1 and nothing else is done.{outputs}"
        )


def _network(name: str, graph: Graph, options: NetworkOptions, weights: str, code: Sequence[str]) -> OwnModel:
    choices = options.choices
    recipe = choices.resolved()
    if recipe.size is not None and {graph.height, graph.width} - {recipe.size, None}:
        raise InputError(
            f"takes only photos of {graph.width or 'any'} x {graph.height or 'any'}, and not of {recipe.size} x "
            f"{recipe.size}. If the recipe is right, pass the network's size as --size. With plain, none is needed."
        )
    if graph.takes_levels and recipe.normalisation != NONE:
        raise InputError("takes 8-bit photos, which cannot be normalised; pass --normalise none")
    graph = replace(graph, height=graph.height or recipe.size, width=graph.width or recipe.size)
    batch_size = graph.batch or options.batch_size or _default_batch_size(graph)
    digest = fingerprint([weights, repr(recipe), *code])
    return OwnModel(
        name, partial(_planes, graph, recipe), partial(_through_network, graph, choices), digest, weights, batch_size
    )


def _default_batch_size(graph: Graph) -> int:
    if graph.height is None or graph.width is None:
        return 1
    return min(max(_BATCH_PIXELS // (graph.height * graph.width), 1), _BATCH_SIZE)


def _planes(graph: Graph, recipe: Recipe, photo: Array) -> Array:
    shape = (graph.height or photo.shape[0], graph.width or photo.shape[1])
    levels = np.stack(cv2.split(resized(photo, shape)))
    if graph.takes_levels:
        return levels
    mean, deviation = np.array(recipe.normalisation, np.float32)[:, :, None, None]
    planes = levels / np.float32(255)
    planes -= mean
    planes /= deviation
    return planes


def _through_network(graph: Graph, choices: Choices, inputs: Sequence[Array], shapes: Sequence[Shape]) -> list[Array]:
    # Photos at their own sizes share a batch only where those are equal.
    batches = [list(alike) for _, alike in groupby(inputs, np.shape)]
    outputs = [output for batch in batches for output in _outputs(graph, choices, batch)]
    maps = []
    for output, shape in zip(outputs, shapes, strict=True):
        with blaming("its output"):
            values = choices.finished(output)
        # The map of a resized photo has other proportions than the photo, so it cannot be told to lie on its side.
        is_resized = graph.height is not None or graph.width is not None
        maps.append(resized(_levels(values, None if is_resized else shape), shape))
    return maps


def _outputs(graph: Graph, choices: Choices, batch: list[Array]) -> Iterator[Array]:
    """A graph that takes a fixed number of photos gets the last one several times."""
    padded = batch + batch[-1:] * ((graph.batch or 0) - len(batch))
    output = as_array(choices.chosen(graph.run(np.stack(padded)))).copy()
    if len(padded) == 1:
        yield output
    elif len(output) == len(padded):
        yield from output[: len(batch)]
    else:
        raise InputError(f"returned shape {output.shape} for a batch of {len(padded)} photos")
