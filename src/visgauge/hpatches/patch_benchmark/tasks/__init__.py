"""The three patch tasks.

A task measures one jitter level at a time, and keeps arrays with a row per sequence. All its scores are averages of
those rows, so the same code scores a run, a subset of its sequences and each draw of a bootstrap.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import Layout, groups
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.patch_benchmark.protocols import Protocol

Kept: TypeAlias = Mapping[str, Array]
Level = TypeVar("Level")


class Pools(NamedTuple):
    """How many of retrieval's pool sizes the distractors fill, and how many its mean of pools covers."""

    filled: int
    averaged: int


class Scope(NamedTuple):
    """All that averaging needs to know beside the kept arrays."""

    sequences: Sequence[str]
    protocol: Protocol
    pools: Pools

    def members(self) -> dict[str, Array]:
        """For all the sequences, and for each kind of change: a weight of 1 or 0 for every sequence."""
        places = np.arange(len(self.sequences))
        return {group: np.isin(places, own).astype(np.float64) for group, own in groups(self.sequences).items()}


class Cell(NamedTuple):
    """A measure on one subset: its value at each jitter level, and how many things each value covers."""

    measure: str
    subset: str
    by_level: Array
    items: int


class Measured(NamedTuple):
    """`tie_gap` is how far the protocol's order of ties can move the AP. `cells` are given if `kept` is coarser."""

    kept: dict[str, Array]
    tie_gap: float
    cells: list[Cell] | None = None


class Task(ABC, Generic[Level]):
    """An instance holds what follows from the lists and the numbers of patches, and serves any number of methods."""

    # The headline comes first.
    measures: ClassVar[tuple[str, ...]]

    def __init__(self, lists: TaskLists, layout: Layout, scope: Scope, workers: Workers) -> None:
        self._layout = layout
        self._scope = scope

    @abstractmethod
    def measure(self, space: Space, workers: Workers) -> Level:
        """What `finish` needs of one method at one level."""

    @abstractmethod
    def finish(self, levels: list[Level], last: Space, workers: Workers) -> Measured:
        """From one method's levels. `last` holds the rows of the last one."""

    @staticmethod
    @abstractmethod
    def averages(kept: Kept, weights: Array, scope: Scope) -> dict[str, Array]:
        """Each measure as (draw, level), where sequence j counts `weights[i, j]` times in draw i."""

    @staticmethod
    @abstractmethod
    def cells(kept: Kept, scope: Scope) -> Iterator[Cell]:
        """The scores of all the sequences, and of the subsets."""

    @staticmethod
    def curves(kept: Kept, scope: Scope) -> dict[str, Array]:
        return {}
