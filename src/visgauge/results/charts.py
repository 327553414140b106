"""What a benchmark gives a report to show, as plain numbers and pictures. The figures and the page both draw these."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from visgauge.arrays import Array
from visgauge.results import Entry


class Marker(NamedTuple):
    """One figure beside a bar. `level` decides its colour and `kind` its shape."""

    level: str
    kind: str


class Panel(NamedTuple):
    """One pair of axes. `series` has an array for each method, whose meaning depends on the chart's form."""

    title: str
    series: Mapping[str, Array]
    markers: Sequence[Marker] = ()


class Chart(NamedTuple):
    """A figure of one dataset.

    | `form` | Each series is |
    |---|---|
    | curves | (2, n): x and y |
    | points | (2,): x and y |
    | bars | (1 + markers,): the bar's length as a fraction, and then each marker's place, or NaN |
    | histograms | (2, n): the bins' centres and their shares. The panel's title names the x axis |
    | pictures | (height, width): 8-bit grey |
    """

    form: Literal["curves", "points", "bars", "histograms", "pictures"]
    title: str
    panels: Sequence[Panel]
    x_label: str = ""
    y_label: str = ""
    is_logarithmic: bool = False
    # For curves whose every part matters. Otherwise the y axis is fitted to where most of them lie.
    y_range: tuple[float, float] | None = None
    # Whether a report draws it without being asked.
    is_usual: bool = True


class MapCases(ABC):
    """Items on which a method gives an 8-bit map that should equal a mask. What has moved or changed is None."""

    @abstractmethod
    def photo(self, item: int) -> Array | None: ...

    @abstractmethod
    def mask(self, item: int) -> Array | None: ...

    @abstractmethod
    def map(self, entry: Entry, item: int) -> Array | None: ...


class MatchCases(ABC):
    """Items that are two images, between which a method gives matches. What has moved or was not kept is None."""

    @abstractmethod
    def files(self, item: int) -> tuple[str, str] | None: ...

    @abstractmethod
    def matches(self, entry: Entry, item: int) -> Array | None:
        """(n, 5): x and y in the first image, x and y in the second, and the error, all in pixels."""
