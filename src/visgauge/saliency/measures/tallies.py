"""What the measures that need more than a histogram are given, and how their numbers are kept for each image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from visgauge.arrays import Array
from visgauge.saliency.blocks.sharing import Sharing
from visgauge.saliency.counts import Counts, first_selected
from visgauge.saliency.data.values import Mask

# The evaluation code of DIS and BiRefNet selects the levels above this one, with no stretch.
RAW_CUT = 128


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

    def binary(self) -> Array:
        """Where the stretched map is above 0.5."""
        # A Python integer lets the comparison stay in 8 bits.
        return self.levels >= int(first_selected(self.counts.binary_levels)[0, 0])


@dataclass(frozen=True)
class Tally:
    """`size` numbers that `count` finds in the pixels. They are stored under `name`, and can serve as a term."""

    name: str
    size: int
    count: Callable[[Prediction], Any]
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
