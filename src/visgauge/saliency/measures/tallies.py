"""What the measures that need more than a histogram are given, and how their numbers are kept for each image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes
from visgauge.saliency.blocks.sharing import Sharing
from visgauge.saliency.counts import Counts, first_selected
from visgauge.saliency.data.values import Mask

# The evaluation code of DIS and BiRefNet selects the levels above this one, with no stretch.
RAW_CUT = 128
_UNCHANGED = bytes(range(256))
_OFF_AND_ON = np.array([[0], [1]])

Box: TypeAlias = tuple[slice, slice]


@dataclass(eq=False)
class Scene(Sharing):
    """A mask, and its RGB photo if any measure needs it. All methods share it."""

    mask: Mask
    photo: Any = None


@dataclass(eq=False)
class Prediction(Sharing):
    """One 8-bit map of the mask's size, and its counts under the protocol."""

    scene: Scene
    levels: Array
    counts: Counts

    def values(self, box: Box) -> Array:
        """The stretched map within a box, in single precision."""
        return cv2.LUT(self.levels[box], self.counts.values[0].astype(np.float32))

    def eight_bit(self) -> Array:
        """The stretched map in 8 bits, which the curves cut."""
        table = self.counts.eight_bit[0].astype(np.uint8)
        return self.levels if table.tobytes() == _UNCHANGED else cv2.LUT(self.levels, table)

    def binary(self) -> Array:
        """Where the stretched map is above 0.5."""
        return self._selected(self.counts.binary_levels)

    def adaptive(self) -> Array:
        """Where the stretched map reaches twice its mean, or 1."""
        return self._selected(self.counts.adaptive_levels)

    def total_error(self, box: Box, where: Array | None = None) -> float:
        """The sum of |p - G| within a box, or over its pixels at which the bytes `where` are not 0."""
        errors = np.abs(self.counts.values - _OFF_AND_ON)
        return float((self._histogram(box, where) * errors).sum())

    def within(self, boxes: list[Box]) -> Counts:
        """A row for each box, as an image of the full size in which the stretched map and the mask are 0 outside it."""
        histograms = np.array([self._histogram(box, None) for box in boxes])
        histograms[:, 0, self.counts.low[0, 0]] += self.levels.size - histograms.sum(axis=(1, 2))
        return Counts({"histogram": histograms}, self.counts.stretch, like=self.counts)

    def _selected(self, levels: Array) -> Array:
        # A Python integer lets the comparison stay in 8 bits.
        return self.levels >= int(first_selected(levels)[0, 0])

    def _histogram(self, box: Box, where: Array | None) -> Array:
        return level_histogram(self.levels[box], self.scene.mask.foreground[box], where)


def level_histogram(levels: Array, foreground: Array, where: Array | None = None) -> Array:
    """The background and the foreground pixels at each 8-bit level."""
    return cv2.calcHist([as_bytes(foreground), levels], [0, 1], where, [2, 256], [0, 2, 0, 256]).astype(np.int64)


@dataclass(frozen=True)
class Tally:
    """`size` numbers that `count` finds in the pixels. They are stored under `name`, and can serve as a term."""

    name: str
    size: int
    count: Callable[[Prediction], ArrayLike]
    needs_photo: bool = False

    def __call__(self, counts: Counts) -> Array:
        return counts.records[self.name]


@dataclass(frozen=True)
class Column:
    """A term that is one of a tally's numbers."""

    tally: Tally
    index: int

    def __call__(self, counts: Counts) -> Array:
        return self.tally(counts)[:, self.index, None]
