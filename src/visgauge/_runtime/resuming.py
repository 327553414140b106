"""Deciding whether the stored outputs of a user's method are still what it gives.

A function can depend on anything, so an unchanged source proves nothing. Some real inputs are run again instead.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from visgauge.arrays import Array

Item = TypeVar("Item")
_FEWEST_CHECKS = 4
_MOST_CHECKS = 32
_ITEMS_PER_CHECK = 4
# A GPU, or another batch, adds numbers up in another order.
_FLOAT_ROUNDING = 1e-5
_SHARE_OF_ROUNDED_LEVELS = 0.01


def is_unchanged(
    items: Sequence[Item],
    stored: Callable[[Item], Array],
    fresh: Callable[[Item], Array],
    traits: Sequence[Sequence[float]] | None = None,
) -> bool:
    """Whether a method gives its stored outputs again, on a quarter of the items: at least 4, and at most 32.

    Args:
        items: Those that have a stored output.
        stored: Reads an item's output.
        fresh: Runs the method on an item's real input.
        traits: A row of numbers for each item, such as its size and brightness. A change may touch only one kind of
            input, so the items that are least alike are checked. Without traits, they are evenly spread.
    """
    if not items:
        return True
    count = min(max(len(items) // _ITEMS_PER_CHECK, _FEWEST_CHECKS), _MOST_CHECKS, len(items))
    points = np.arange(len(items), dtype=float)[:, None] if traits is None else np.array(traits, float)
    return all(agree(stored(items[index]), fresh(items[index])) for index in _least_alike(points, count))


def _least_alike(points: Array, count: int) -> list[int]:
    """Take the row that is farthest from the mean, and then always the one farthest from all that are taken."""
    spread = points.std(axis=0)
    points = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1)
    chosen = [int(np.linalg.norm(points, axis=1).argmax())]
    distances = np.full(len(points), np.inf)
    while len(chosen) < count:
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        distances[chosen[-1]] = -1
        chosen.append(int(distances.argmax()))
    return chosen


def agree(stored: Array, fresh: Array) -> bool:
    """Whether two outputs differ by no more than rounding."""
    if stored.shape != fresh.shape:
        return False
    gaps = np.abs(stored.astype(np.float64) - fresh)
    if fresh.dtype.kind == "f":
        return bool(gaps.max() <= _FLOAT_ROUNDING * np.abs(fresh).max())
    return bool(gaps.max() <= 1 and gaps.mean() <= _SHARE_OF_ROUNDED_LEVELS)
