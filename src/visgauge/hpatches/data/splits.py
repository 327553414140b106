"""The six official splits, and those that a folder of task lists defines."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from visgauge.errors import InputError, blaming, choose


@dataclass(frozen=True)
class Split:
    """`checksums` holds the git blob id of each official task list, and is empty for any other split."""

    name: str
    test: tuple[str, ...]
    train: tuple[str, ...] = ()
    checksums: Mapping[str, str] = field(default_factory=dict, repr=False)


OFFICIAL_SPLITS = {
    name: Split(name, tuple(split["test"].split()), tuple(split["train"].split()), split["checksums"])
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
        if name not in splits or set(split.test) != set(splits[name].test):
            splits[name] = split
    return splits


def choose_split(name: str, splits: Mapping[str, Split]) -> Split:
    try:
        return choose("split", name, splits)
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
        for name, split in defined.items():
            if not (split.get("test") and _are_names(split["test"]) and _are_names(split.get("train", []))):
                raise InputError(f'split {name} needs a "test" list of sequence names, with no name twice')
    return {name: Split(name, tuple(split["test"]), tuple(split.get("train", ()))) for name, split in defined.items()}


def _are_names(names: object) -> bool:
    return isinstance(names, list) and all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
