"""The three patch tasks.

Each task takes one jitter level at a time and keeps arrays with a row per sequence. Its module's `cells` scores any
selection of those rows, so a saved result can be rescored on a subset of its sequences.
"""

from typing import NamedTuple

from visgauge.arrays import Array


class Cell(NamedTuple):
    """A measure on one subset: its value at each jitter level, and how many things each value covers."""

    measure: str
    subset: str
    by_level: Array
    items: int


class Measured(NamedTuple):
    """`tie_gap` is how far the order of ties can move the AP. `cells` are given if the kept arrays are coarser."""

    per_sequence: dict[str, Array]
    tie_gap: float
    cells: list[Cell] | None = None
