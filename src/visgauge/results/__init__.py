"""What an evaluation of any benchmark returns."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from visgauge import __version__
from visgauge._files.paths import PathLike
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.results import storage

# The setting that is True in a result whose input was not checked for being implausible.
AS_IS = "as_is"
# The subset of a headline score.
ALL = "all"
# In `Score.details`: the standard deviation of a score that is a mean over repeats or seeds.
DEVIATION = "deviation"
# In `Entry.details`: the source of scores that were quoted, and not measured.
QUOTED = "quoted"
# In `Entry.details`, after a merge of runs of which only some have `AS_IS`: which kind this entry's run was.
INPUT = "input"
UNCHECKED, CHECKED = "as it is", "checked"

Stored = TypeVar("Stored", "Heading", "Dataset", "Entry")


@dataclass(frozen=True)
class Score:
    """One figure, as a fraction. `subset` is "all" for a headline, and `count` is the number of things it covers.

    `details` holds what is reported beside it, such as a mean number of matches.
    """

    measure: str
    subset: str
    value: float
    count: int
    details: dict[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Heading:
    """How tables show a measure."""

    label: str
    higher_is_better: bool = True
    decimals: int = 4

    @property
    def direction(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return 1 if self.higher_is_better else -1


@dataclass(frozen=True)
class Dataset:
    """What was scored against. `items` names the images or sequences, in the order of every per-item array."""

    name: str
    label: str
    path: str | None
    fingerprint: str
    items: list[str] = field(repr=False)
    counts: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    per_item: dict[str, Array] = field(default_factory=dict, repr=False)

    def positions(self, items: Iterable[str]) -> Array:
        """Where the named items are in the per-item arrays. An item may be named more than once."""
        wanted = [items] if isinstance(items, str) else list(map(str, items))
        position = {item: index for index, item in enumerate(self.items)}
        if unknown := [item for item in wanted if item not in position]:
            raise InputError(f"{self.name} has no item named {some_of(unknown)}. It has {some_of(self.items)}.")
        if not wanted:
            raise InputError("A subset needs at least one item.")
        return np.array([position[item] for item in wanted])


class Groups(NamedTuple):
    """A dataset's items in groups, such as videos: what one is called, their names, and each item's group."""

    noun: str
    names: list[str]
    numbers: Array

    @classmethod
    def of(cls, noun: str, name_by_item: Array) -> "Groups":
        names, numbers = np.unique(name_by_item, return_inverse=True)
        return cls(noun, names.tolist(), numbers)


@dataclass(frozen=True)
class Entry:
    """One method on one dataset. Without `per_item` arrays it holds only scores, as quoted numbers do."""

    method: str
    dataset: str
    path: str | None
    scores: list[Score]
    counts: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, Array] = field(default_factory=dict, repr=False)
    per_item: dict[str, Array] = field(default_factory=dict, repr=False)

    @cached_property
    def values(self) -> dict[tuple[str, str], float]:
        """Each score's value, by measure and subset."""
        return {(score.measure, score.subset): score.value for score in self.scores}


def count_names(entries: Iterable[Entry]) -> list[str]:
    """What is counted beside some entries' scores, such as matches."""
    names = dict.fromkeys(name for entry in entries for score in entry.scores for name in score.details)
    return [name for name in names if name != DEVIATION]


@dataclass(frozen=True)
class MatchedPair:
    """One method's matches between two images: their points in each, and their errors in pixels."""

    method: str
    name: str
    images: Sequence[Array] = field(repr=False)
    points: Sequence[Array] = field(repr=False)
    errors: Array = field(repr=False)


def versions() -> dict[str, str]:
    # Imported here, since a report needs no kernel.
    import numba

    libraries = {library.__name__: library.__version__ for library in (np, numba)}
    return {"visgauge": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True, eq=False)
class Result:
    """Unrounded scores, with all that is needed to say how they were made and to recompute them on a subset.

    Attributes:
        benchmark: The name of its `Benchmark`, such as "saliency".
        protocol: The name of the rules for scoring.
        settings: Those rules, and the options that change a score.
        item_name: What one item is called, such as "image".
        measures: Each measure's heading, by its name.
        datasets: What was scored against, by name.
        entries: One for each method on each dataset.
        notes: What a reader of the scores should know.
        versions: The versions of Visgauge, Python and the libraries that made it.

    Examples:
        >>> import numpy as np, visgauge
        >>> meter = visgauge.saliency.Meter(measures="mae")
        >>> meter.update([np.tri(8), np.eye(8)], [np.tri(8), np.tri(8)], ids=["right", "wrong"])
        >>> meter.result("ours", "validation").save("run")
        >>> visgauge.Result.load("run").scores("ours")
        {'mae': 0.21875}
    """

    benchmark: str
    protocol: str
    settings: dict[str, Any]
    item_name: str
    measures: dict[str, Heading]
    datasets: dict[str, Dataset]
    entries: list[Entry]
    notes: list[str]
    versions: dict[str, str]

    def dataset(self, name: str | None = None) -> Dataset:
        """Find a dataset. The name can be left out where there is only one."""
        return _only("dataset", name, self.datasets)

    def entry(self, method: str | None = None, dataset: str | None = None) -> Entry:
        """Find one method on one dataset. Either name can be left out where there is only one."""
        return _only("method", method, {entry.method: entry for entry in self.entries_of(dataset)})

    def entries_of(self, dataset: str | None = None) -> list[Entry]:
        """Every method on one dataset."""
        name = self.dataset(dataset).name
        return [entry for entry in self.entries if entry.dataset == name]

    def methods(self) -> list[str]:
        """The methods of all datasets, each once, in their order."""
        return list(dict.fromkeys(entry.method for entry in self.entries))

    def scores(self, method: str | None = None, dataset: str | None = None, subset: str = "all") -> dict[str, float]:
        """One method's scores, by measure."""
        subsets: dict[str, dict[str, float]] = {"all": {}}
        for score in self.entry(method, dataset).scores:
            subsets.setdefault(score.subset, {})[score.measure] = score.value
        return choose("subset", subset, subsets)

    def records(self) -> list[dict[str, Any]]:
        """Every score as a flat record, as `--format json` prints them."""
        return [
            {"method": entry.method, "dataset": entry.dataset, "protocol": self.protocol}
            | {key: value for key, value in vars(score).items() if key != "details"}
            | score.details
            | self.datasets[entry.dataset].details
            | entry.details
            for entry in self.entries
            for score in entry.scores
        ]

    def save(self, folder: PathLike) -> None:
        """Keep the whole result in a folder, in place of any result saved there before. Other files stay."""
        storage.save(self, Path(folder))

    @classmethod
    def load(cls, folder: PathLike, *, spare_memory: bool = False) -> "Result":
        """Open a result that `save` or `--out` wrote.

        Args:
            folder: Where it was saved.
            spare_memory: Leave large arrays in the file, and read each one whenever it is used.
        """
        from visgauge.results.benchmark import benchmark_of

        stored, version = storage.load(Path(folder), is_sparing=spare_memory)
        with blaming(Path(folder, storage.INDEX)):
            try:
                result = cls._from_stored(stored)
                return result if version == storage.FORMAT_VERSION else benchmark_of(result).upgraded(result, version)
            except (KeyError, TypeError, AttributeError) as error:
                raise InputError(f"is damaged ({error!r})") from None

    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> "Result":
        # Early results have no `decimals`.
        measures = {
            name: _complete(Heading, {"decimals": Heading.decimals} | heading)
            for name, heading in stored["measures"].items()
        }
        datasets = {name: _complete(Dataset, dataset) for name, dataset in stored["datasets"].items()}
        entries = []
        for entry in stored["entries"]:
            scores = [Score(**score) for score in entry["scores"]]
            entries.append(_complete(Entry, entry | {"scores": scores}))
            if unknown := ({entry["dataset"]} - datasets.keys()) | (
                {each.measure for each in scores} - measures.keys()
            ):
                raise KeyError(min(unknown))
        stored.update(measures=measures, datasets=datasets, entries=entries)
        return cls(**stored)

    def __str__(self) -> str:
        from visgauge.results.printing import render

        return render(self)

    def _repr_html_(self) -> str:
        """How Jupyter shows a result."""
        from visgauge.results.printing import html_tables

        return html_tables(self)

    def to_pandas(self) -> Any:
        """The records as a data frame. pandas must be installed."""
        try:
            pandas = import_module("pandas")
        except ImportError:
            raise InputError("A data frame needs pandas: pip install pandas") from None
        return pandas.DataFrame(self.records())

    def __repr__(self) -> str:
        return f"<Result of {self.benchmark} ({self.protocol}): {some_of(self.methods())} on {some_of(self.datasets)}>"


def fingerprint(names: Iterable[str], *arrays: Array) -> str:
    """A digest of parsed content, which is the same however the files were encoded."""
    digest = sha256(ascii([list(names), [array.shape for array in arrays]]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _complete(kind: type[Stored], stored: dict[str, Any]) -> Stored:
    """Every field was saved, so a default must not stand in for one that is missing."""
    if missing := [each.name for each in fields(kind) if each.name not in stored]:
        raise KeyError(missing[0])
    return kind(**stored)


def _only(kind: str, name: str | None, table: dict[str, Any]) -> Any:
    if name is not None:
        return choose(kind, name, table)
    if len(table) != 1:
        raise InputError(f"Name a {kind}: the result holds {', '.join(table)}.")
    return next(iter(table.values()))
