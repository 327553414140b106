"""A batch of maps' counts, seen through a protocol's stretch. Every array has one row per image."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array

Stretch: TypeAlias = Literal["truncate", "round", "none"]
# The stored counts of each map, by field.
Records: TypeAlias = Array | Mapping[str, Array]
EPSILON = 2.0**-52
_LEVELS = np.arange(256.0)
# Stands in for a denominator of 0. It must not itself become 0 in single precision, which the bootstrap uses.
_TINY = float(np.finfo(np.float32).tiny)


class Confusion(NamedTuple):
    """Pixel counts of binary maps. Each array has one column per threshold, or one that serves them all."""

    true_positives: Array
    false_positives: Array
    foreground: Array
    background: Array


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, giving 0 for 0/0. In every use here, the numerator is 0 wherever the denominator is."""
    return numerator / np.maximum(denominator, _TINY)


def first_selected(levels: Array) -> Array:
    """The lowest level that a threshold selects, as a column, given whether it selects each. 256 if there is none."""
    return np.count_nonzero(~levels, axis=1, keepdims=True)


def _stretched_range(histogram: Array, stretch: Stretch) -> tuple[Array, Array]:
    """The levels that become 0 and 1, as columns."""
    if stretch == "none":
        return np.zeros((len(histogram), 1), np.intp), np.full((len(histogram), 1), 255)
    is_present = histogram[:, 0] + histogram[:, 1] > 0
    low = is_present.argmax(axis=1, keepdims=True)
    high = 255 - is_present[:, ::-1].argmax(axis=1, keepdims=True)
    if stretch == "truncate":
        is_constant = low == high
        low[is_constant] = 0
        high[is_constant] = 255
    return low, high


@kernel((reads("float64", 3), reads("intp", 2), writes("float64", 3)))
def _count_from_each_level(histogram: Array, eight_bit: Array, from_level: Array) -> None:
    """The stretch keeps the levels in order, so one walk down them passes each threshold in turn."""
    for image in range(len(histogram)):
        background = 0.0
        foreground = 0.0
        threshold = 255
        for level in range(255, -1, -1):
            while threshold > eight_bit[image, level]:
                from_level[0, image, threshold] = background
                from_level[1, image, threshold] = foreground
                threshold -= 1
            background += histogram[image, 0, level]
            foreground += histogram[image, 1, level]
        from_level[0, image, : threshold + 1] = background
        from_level[1, image, : threshold + 1] = foreground


class Counts:
    """The stretched value of level l is `steps[:, l] / span`, a ratio of whole numbers, which keeps sums exact.

    "truncate" stretches the map's range to 0..1, leaves a constant map alone, and truncates for the curves.
    "round" first rounds the stretched map to 8 bits, and makes a constant map 0. "none" takes level / 255.
    """

    def __init__(self, records: Records, stretch: Stretch, like: "Counts | None" = None) -> None:
        """With `like`, the records are parts of its one map, and are stretched as the whole is."""
        self.records = records
        self.stretch = stretch
        self.histogram: Array = records["histogram"].astype(np.float64, order="C")
        areas = self.histogram.sum(axis=2)
        self.background: Array = areas[:, :1]
        self.foreground: Array = areas[:, 1:]
        self.area: Array = self.background + self.foreground
        wholes = self.histogram if like is None else np.broadcast_to(like.histogram, self.histogram.shape)
        self.low, self._high = _stretched_range(wholes, stretch)
        self.span: Array = np.full_like(self.low, 255) if stretch == "round" else self._high - self.low

    @property
    def is_empty_or_full(self) -> Array:
        return (self.foreground == 0) | (self.background == 0)

    @cached_property
    def steps(self) -> Array:
        own_span = self._high - self.low
        steps = np.minimum(np.maximum(_LEVELS - self.low, 0), own_span)
        return np.rint(ratio(steps * 255, own_span)) if self.stretch == "round" else steps

    @cached_property
    def values(self) -> Array:
        """The stretched value of each level, from 0 to 1."""
        if self.stretch == "round":
            return self.steps / 255
        # These operations in this order: their rounding errors decide some levels in the field's numbers.
        low = self.low / 255
        return ((self.steps + self.low) / 255 - low) / (self._high / 255 - low)

    @cached_property
    def eight_bit(self) -> Array:
        """The stretched level of each level."""
        return (self.steps if self.stretch == "round" else self.values * 255).astype(np.intp)

    @cached_property
    def step_sums(self) -> Array:
        """The sum of the steps over the background and over the foreground."""
        return np.vecdot(self.histogram, self.steps[:, None])

    @cached_property
    def sweep(self) -> Confusion:
        """The binary maps `stretched level >= t` for t = 0..255."""
        from_level = np.empty((2, len(self.histogram), 256))
        _count_from_each_level(self.histogram, self.eight_bit, from_level)
        return Confusion(from_level[1], from_level[0], self.foreground, self.background)

    @cached_property
    def stretched_histogram(self) -> Array:
        """Background and foreground pixels at each 8-bit level of the stretched map."""
        at_level = np.stack([self.sweep.false_positives, self.sweep.true_positives], axis=1)
        at_level[:, :, :-1] -= at_level[:, :, 1:]
        return at_level

    @property
    def adaptive_levels(self) -> Array:
        """Which levels have `value >= min(2 * mean, 1)`."""
        return self._reaches_twice_the_mean() | (self.steps == self.span)

    @property
    def binary_levels(self) -> Array:
        return self.values > 0.5

    @cached_property
    def adaptive(self) -> Confusion:
        return self._selected(self.adaptive_levels)

    @cached_property
    def binary(self) -> Confusion:
        return self._selected(self.binary_levels)

    @cached_property
    def uncapped_adaptive(self) -> Confusion:
        """The binary map `value >= 2 * mean`, which is empty when the mean is above 0.5."""
        return self._selected(self._reaches_twice_the_mean())

    def _reaches_twice_the_mean(self) -> Array:
        return self.steps * self.area >= 2 * self.step_sums.sum(axis=1, keepdims=True)

    def _selected(self, levels: Array) -> Confusion:
        selected = np.vecdot(self.histogram, levels[:, None].astype(np.float64))
        return Confusion(selected[:, 1:], selected[:, :1], self.foreground, self.background)
