"""The measures, a file per family.

A *term* maps `Counts` to one row per image: a single value, or one for each threshold. NaN marks an image for which
the term is undefined. A measure averages its terms over the images, then reduces those averages to a score.
If histograms are not enough for its terms, its `tally` counts what they need in the pixels.
"""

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
    label: str
    citation: str
    terms: tuple[Term, ...]
    reduce: Callable[..., Array] = mean_of_row
    higher_is_better: bool = True
    tally: Tally | None = None
    decimals: int = 4
    # A field of the map's record that the kernels fill only on request.
    field: str | None = None

    @property
    def needs(self) -> str | None:
        """What must be counted in the pixels for this measure, beyond the histogram and the moments."""
        return self.tally.name if self.tally else self.field


@dataclass(frozen=True)
class Curve:
    """Like a measure, but `reduce` keeps one value for each threshold."""

    terms: tuple[Term, ...]
    reduce: Callable[..., Array] = np.asarray
