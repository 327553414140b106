"""Putting the results of several runs into one, but only where their numbers can be compared."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from visgauge._files.paths import PathLike
from visgauge.errors import InputError, some_of
from visgauge.results import AS_IS, Dataset, Entry, Result
from visgauge.results.benchmark import benchmark_of

Run = tuple[str, Result]


def opened(runs: Result | PathLike | Iterable[Result | PathLike]) -> list[Run]:
    """Each run, with what messages call it."""
    listed = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    if not listed:
        raise InputError("No run was given.")
    return [
        (f"result {number}", run) if isinstance(run, Result) else _loaded(run) for number, run in enumerate(listed, 1)
    ]


def _loaded(path: PathLike) -> Run:
    label, _, folder = str(path).partition("=")
    if os.path.exists(path) or not folder:
        return str(path), Result.load(path)
    result = Result.load(folder)
    return folder, replace(
        result, entries=[replace(entry, method=f"{entry.method} ({label})") for entry in result.entries]
    )


def merge(runs: Result | PathLike | Iterable[Result | PathLike]) -> Result:
    """One result with the methods and datasets of all, from results or the folders that they were saved in.

    Runs of another benchmark, protocol or settings are an error; so are other ground truth or other items under one
    dataset's name, and other scores under one method's name. Only the measures that all runs have are kept.
    """
    return merged(opened(runs))


def merged(runs: Sequence[Run]) -> Result:
    name, first = runs[0]
    datasets = dict[str, tuple[str, Dataset]]()
    entries = dict[tuple[str, str], tuple[str, Entry]]()
    measures = {key: heading for key, heading in first.measures.items() if all(key in run.measures for _, run in runs)}
    if not measures and len({run.protocol for _, run in runs}) == 1:
        raise InputError(f"{some_of([origin for origin, _ in runs])} have no measure in common.")
    for origin, run in runs:
        _refuse(name, origin, _unlike_protocols(first, run))
        for dataset in run.datasets.values():
            holder, known = datasets.setdefault(dataset.name, (origin, dataset))
            _refuse(holder, origin, _unlike_datasets(known, dataset))
        for entry in run.entries:
            entry = _aligned(entry, run.datasets[entry.dataset], datasets[entry.dataset][1], list(measures))
            holder, earlier = entries.setdefault((entry.dataset, entry.method), (origin, entry))
            if earlier.scores != entry.scores:
                raise InputError(
                    f"{holder} and {origin} have different scores for {entry.method} on {entry.dataset}. "
                    "Leave one out, or label it, as in LABEL=RUN."
                )
    notes = [note for _, run in runs for note in run.notes]
    if dropped := list(dict.fromkeys(key for _, run in runs for key in run.measures if key not in measures)):
        notes.append(f"Left out, since not every run has them: {some_of(dropped, 20)}.")
    settings = benchmark_of(first).merged_settings([run for _, run in runs])
    if any(run.settings.get(AS_IS) for _, run in runs):
        settings = settings | {AS_IS: True}
    return replace(
        first,
        settings=settings,
        measures=measures,
        datasets={key: dataset for key, (_, dataset) in datasets.items()},
        entries=[entry for _, entry in entries.values()],
        notes=list(dict.fromkeys(notes)),
    )


def _refuse(one: str, other: str, differences: Iterable[str]) -> None:
    if found := list(differences):
        raise InputError(f"{one} and {other} cannot share a table: {'; '.join(found)}.")


def _unlike_protocols(one: Result, other: Result) -> Iterator[str]:
    for key in ("benchmark", "protocol"):
        if getattr(one, key) != getattr(other, key):
            yield f"the {key} is {getattr(one, key)} in the first and {getattr(other, key)} in the second"
            return
    for key in one.settings | other.settings:
        if key not in (AS_IS, *benchmark_of(one).requests) and one.settings.get(key) != other.settings.get(key):
            yield f"{key} is {one.settings.get(key)} in the first and {other.settings.get(key)} in the second"


def _unlike_datasets(one: Dataset, other: Dataset) -> Iterator[str]:
    if sorted(one.items) != sorted(other.items):
        odd = sorted(set(one.items) ^ set(other.items))
        counts = f"{len(one.items):,} and {len(other.items):,}"
        yield f"on {one.name} they cover different items, {counts} (only one has {some_of(odd)})"
    elif "digest" in one.per_item:
        is_changed = (one.per_item["digest"] != other.per_item["digest"][other.positions(one.items)]).any(axis=1)
        if changed := [item for item, differs in zip(one.items, is_changed, strict=True) if differs]:
            yield f"the ground truth of {one.name} differs in {len(changed):,} of its masks ({some_of(changed)})"
    elif one.fingerprint != other.fingerprint:
        yield f"the ground truth of {one.name} differs: other patch counts, tasks, task lists or homographies"


def _aligned(entry: Entry, own: Dataset, common: Dataset, measures: list[str]) -> Entry:
    """With only the common measures, and its items in the common order."""
    entry = replace(entry, scores=[score for score in entry.scores if score.measure in measures])
    if own.items == common.items:
        return entry
    order = own.positions(common.items)
    return replace(entry, per_item={name: values[order] for name, values in entry.per_item.items()})
