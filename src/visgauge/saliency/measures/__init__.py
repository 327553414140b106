"""The measures, a file per family.

A *term* maps `Counts` to one row per image: a single value, or one for each threshold. NaN marks an image for which
the term is undefined. A measure averages its terms over the images, then reduces those averages to a score.
If histograms are not enough for its terms, its `tally` counts what they need in the pixels.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures.tallies import Tally

Term: TypeAlias = Callable[[Counts], Array]


def mean_of_row(values: Array) -> Array:
    return values.sum(axis=-1) / values.shape[-1]


def best_of_row(values: Array) -> Array:
    return values.max(axis=-1)


@dataclass(frozen=True)
class Measure:
    """One score: how it is computed, named and cited.

    Attributes:
        label: Its heading in plain text.
        citation: The paper that defines it.
        terms: What is computed for each image, and then averaged over the images.
        reduce: Makes one score of the averaged terms, along their last axis.
        higher_is_better: The direction in which methods are ranked.
        tally: What must be counted in the pixels, if histograms are not enough.
        decimals: How many to print.
        field: A field of the map's record that the kernels fill only on request.
        latex: Its heading in a paper's table, for math mode and with no package. By default, the label.
        allows_rounding: False if it is computed from sums of raw levels, to which a rounded stretch cannot be applied.
    """

    label: str
    citation: str
    terms: tuple[Term, ...]
    reduce: Callable[..., Array] = mean_of_row
    higher_is_better: bool = True
    tally: Tally | None = None
    decimals: int = 4
    field: str | None = None
    latex: str = ""
    allows_rounding: bool = True

    def __post_init__(self) -> None:
        if not self.latex:
            words = re.findall(r"[A-Za-z0-9.]+", self.label)
            object.__setattr__(self, "latex", r"\mathrm{" + r"\ ".join(words) + "}")

    @property
    def needs(self) -> str | None:
        """What must be counted in the pixels for this measure, beyond the histogram and the moments."""
        return self.tally.name if self.tally else self.field


@dataclass(frozen=True)
class Curve:
    """Like a measure, but `reduce` keeps one value for each threshold."""

    terms: tuple[Term, ...]
    reduce: Callable[..., Array] = np.asarray
