"""The six official splits, and those that a folder of task lists defines."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

from visgauge.errors import InputError, blaming, choose


@dataclass(frozen=True)
class Split:
    """The sequences to score on, and those to learn from.

    Attributes:
        name: What results and the files of task lists call it.
        test: The sequences that are scored.
        train: The sequences for fitting a normalisation, and for `Pairs` and `Triplets`.
        checksums: The git blob id of each official task list. It is empty for any other split.

    Examples:
        >>> Split("mine", test=["i_one", "v_two"], train=["v_three"])
        Split(name='mine', test=('i_one', 'v_two'), train=('v_three',))
    """

    name: str
    test: Sequence[str]
    train: Sequence[str] = ()
    checksums: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for role in ("test", "train"):
            names = getattr(self, role)
            are_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
            if not are_names or len(set(names)) < len(names):
                raise InputError(f'split {self.name} needs a "{role}" list of sequence names, with no name twice')
            object.__setattr__(self, role, tuple(names))

    @property
    def is_official(self) -> bool:
        """A copy of an official split keeps its checksums, even with other test sequences."""
        official = OFFICIAL_SPLITS.get(self.name)
        return official is not None and (self.checksums, set(self.test)) == (official.checksums, set(official.test))


OFFICIAL_SPLITS = {
    name: Split(name, split["test"].split(), split["train"].split(), split["checksums"])
    for name, split in json.loads(files(__package__).joinpath("official_splits.json").read_bytes())["splits"].items()
}


def known_splits(task_lists: Path | None) -> dict[str, Split]:
    """The official splits, together with those in the folder's `splits/splits.json`."""
    splits = dict(OFFICIAL_SPLITS)
    if task_lists is None:
        return splits
    if not task_lists.is_dir():
        raise InputError(f"{task_lists}: no such folder of task lists")
    path = task_lists / "splits" / "splits.json"
    for name, split in _read(path).items() if path.exists() else ():
        official = OFFICIAL_SPLITS.get(name)
        if official and set(split.test) == set(official.test):
            splits[name] = replace(official, train=split.train or official.train)
        else:
            splits[name] = split
    return splits


def choose_split(given: str | Split, splits: Mapping[str, Split]) -> Split:
    if isinstance(given, Split):
        if not given.test:
            raise InputError(f"Split {given.name} has no test sequences.")
        return given
    try:
        return choose("split", given, splits)
    except InputError as error:
        raise InputError(
            f"{error} Or pass all, or --task-lists DIR with the split in DIR/splits/splits.json."
        ) from None


def _read(path: Path) -> dict[str, Split]:
    with blaming(path):
        try:
            defined = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"is not JSON ({error})") from None
        if not isinstance(defined, dict) or not all(isinstance(split, dict) for split in defined.values()):
            raise InputError('must have the form {"split": {"test": ["sequence", ...]}}')
        if empty := [name for name, split in defined.items() if not split.get("test")]:
            raise InputError(f'split {empty[0]} needs a "test" list of sequence names')
        return {name: Split(name, split["test"], split.get("train", ())) for name, split in defined.items()}
