"""How a network is fed a photo, and how its outputs become a map."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, choose, some_of

Activation: TypeAlias = Literal["none", "sigmoid"]
LARGEST_SIZE = 8192
# Interpolating probabilities, or holding them in 16 bits, can overshoot a little.
_OVERSHOOT = 0.01


class Normalisation(NamedTuple):
    """For each of red, green and blue in 0..1: the mean to take away, and the deviation to divide by."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]


NONE = Normalisation((0.0,) * 3, (1.0,) * 3)
IMAGENET = Normalisation((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


@dataclass(frozen=True)
class Recipe:
    """The steps around a network.

    Attributes:
        size: The side of the square that each photo is resized to. None leaves it as it is.
        normalisation: What is done to its colours.
        output: Which output is the map: a name, or an index among the outputs with all lists spread out.
            None is for a network that has only one.
        activation: What turns that output into 0..1.
        is_stretched: Whether each map is then stretched to fill 0..1.
    """

    size: int | None = None
    normalisation: Normalisation = NONE
    output: int | str | None = None
    activation: Activation = "none"
    is_stretched: bool = False


RECIPES = {
    "plain": Recipe(),
    "u2net": Recipe(320, IMAGENET, 0, is_stretched=True),
    "isnet": Recipe(1024, Normalisation((0.5,) * 3, (1.0,) * 3), 0, is_stretched=True),
    "birefnet": Recipe(1024, IMAGENET, -1, "sigmoid"),
}
RECIPE_ADVICE = f"--recipe {'|'.join(RECIPES)}"


@dataclass(frozen=True)
class Choices:
    """What a user asked for: a recipe, and some of its steps replaced. None is what they left open."""

    recipe: str | None = None
    size: int | None = None
    normalise: str | None = None
    output: int | str | None = None
    activation: str | None = None

    def resolved(self) -> Recipe:
        recipe = choose("recipe", "plain" if self.recipe is None else self.recipe, RECIPES)
        if self.size is not None:
            if not 1 <= self.size <= LARGEST_SIZE:
                raise InputError(f"The size must be from 1 to {LARGEST_SIZE:,} pixels, not {self.size:,}.")
            recipe = replace(recipe, size=self.size)
        if self.normalise is not None:
            recipe = replace(recipe, normalisation=_normalisation(self.normalise))
        if self.output is not None:
            recipe = replace(recipe, output=self.output)
        if self.activation is not None:
            activations: dict[str, Activation] = {"none": "none", "sigmoid": "sigmoid"}
            recipe = replace(recipe, activation=choose("activation", self.activation, activations))
        return recipe

    def chosen(self, outputs: Mapping[str, Array]) -> Array:
        """The output that is the map."""
        names = list(outputs)
        wanted = self.resolved().output
        listing = described({name: output.shape for name, output in outputs.items()})
        if wanted is None:
            if len(names) > 1:
                raise InputError(f"has {listing}. Choose the map with --output INDEX_OR_NAME, or {RECIPE_ADVICE}.")
            return outputs[names[0]]
        meant = _meant(wanted, names)
        if not meant:
            raise InputError(f"has no output {wanted!r}. It has {listing}.")
        if len(meant) > 1:
            raise InputError(
                f"has {listing}. {wanted} is the name of one and the index of another; count from the end."
            )
        output = outputs[meant.pop()]
        if self.output is None and _area(output) < max(map(_area, outputs.values())):
            raise InputError(
                f"has {listing}. The recipe {self.recipe} takes one that is coarser than another, so it is not the "
                f"recipe of this network. Choose with --output INDEX_OR_NAME, or {RECIPE_ADVICE}."
            )
        return output

    def finished(self, values: Array) -> Array:
        """One photo's part of the chosen output, activated and stretched."""
        recipe = self.resolved()
        if recipe.activation == "sigmoid":
            # This form of the sigmoid cannot overflow.
            values = 0.5 + 0.5 * np.tanh(0.5 * values)
        if not recipe.is_stretched:
            return values
        lowest = float(values.min())
        highest = float(values.max())
        if self.activation is None and values.dtype.kind == "f" and max(-lowest, highest - 1) > _OVERSHOOT:
            raise InputError(
                f"runs from {lowest:.3g} to {highest:.3g}, but the recipe {self.recipe} is for outputs in 0..1. "
                "For logits, pass --activation sigmoid. To stretch these values as they are, pass --activation none."
            )
        if highest > lowest:
            return (values - lowest) / (highest - lowest)
        return values


def described(shapes: Mapping[str, tuple[int | str, ...]]) -> str:
    """Outputs in words, by the index and the name that `--output` takes."""
    parts = []
    for index, (name, shape) in enumerate(shapes.items()):
        label = str(index) if name in ("", str(index)) else f"{index} {name!r}"
        parts.append(f"{label}: ({', '.join(map(str, shape))})")
    return f"{'the output' if len(parts) == 1 else 'the outputs'} {some_of(parts, 24)}"


def _meant(wanted: int | str, names: list[str]) -> set[str]:
    """Exporters often name outputs by numbers, so a text may be a name or an index."""
    meant = {name for name in names if name == wanted}
    if str(wanted).removeprefix("-").isdecimal() and -len(names) <= int(wanted) < len(names):
        meant.add(names[int(wanted)])
    return meant


def _area(output: Array) -> int:
    return math.prod(output.shape[-2:])


def _normalisation(text: str) -> Normalisation:
    named = {"none": NONE, "imagenet": IMAGENET}
    if text.lower() in named:
        return named[text.lower()]
    try:
        mean, deviation = (np.broadcast_to(np.array(part.split(","), float), 3) for part in text.split("/"))
    except ValueError:
        raise InputError(
            f"The normalisation must be none, imagenet or MEAN/STD, with one number or three on each side, "
            f"as in 0.5/1 or 0.485,0.456,0.406/0.229,0.224,0.225. It was {text!r}."
        ) from None
    if not (np.isfinite([mean, deviation]).all() and (deviation > 0).all()):
        raise InputError(f"The normalisation {text} needs finite numbers, and a STD above 0.")
    if (np.abs(mean) > 1).any():
        raise InputError(f"The normalisation {text} is applied to colours in 0..1, so divide its numbers by 255.")
    return Normalisation(tuple(mean.tolist()), tuple(deviation.tolist()))
