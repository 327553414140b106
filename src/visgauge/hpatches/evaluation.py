"""Scoring descriptors from folders or from memory."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from visgauge.arrays import Array
from visgauge.errors import InputError, choose, choose_several, some_of
from visgauge.hpatches.distances import DISTANCES
from visgauge.hpatches.layouts import LEVELS, REFERENCE
from visgauge.hpatches.loading import Loader
from visgauge.hpatches.protocols import PROTOCOLS, Protocol
from visgauge.hpatches.sources import Source, find_sources
from visgauge.hpatches.splits import Split, choose_split, known_splits
from visgauge.hpatches.summary import MEASURES, summarise
from visgauge.hpatches.task_lists import LISTS, TaskLists, generate_lists, read_lists
from visgauge.hpatches.tasks.matching import Matching
from visgauge.hpatches.tasks.retrieval import Retrieval
from visgauge.hpatches.tasks.verification import Verification
from visgauge.parallel import Workers, threads
from visgauge.paths import PathLike, absolute
from visgauge.results import Dataset, Entry, Result, fingerprint, versions

_NOTABLE_TIE_GAP = 0.005
_TASKS: dict[str, type[Verification | Matching | Retrieval]] = {
    "verification": Verification,
    "matching": Matching,
    "retrieval": Retrieval,
}


def evaluate(
    descriptors: Any,
    *,
    split: str | None = None,
    protocol: str = "paper",
    task_lists: PathLike | TaskLists | None = None,
    tasks: str | Iterable[str] | None = None,
    distance: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Score descriptors on verification, matching and retrieval.

    `descriptors` is a folder of `<sequence>/<stack>.csv` or `.npy`, a list of such folders, one method's arrays as
    `{sequence: {stack: array}}`, or `{method: folder or arrays}`. `split` is "a" unless given, or unless `task_lists`
    were read for another. "all" takes every sequence there is, with generated lists that are not official.
    """
    chosen = choose("protocol", protocol, PROTOCOLS)
    asked = LISTS if tasks is None else choose_several("task", tasks, LISTS)
    wanted = [task for task in LISTS if task in asked]
    if distance is not None:
        choose("distance", distance, DISTANCES)
    notes: list[str] = []
    sources = find_sources(descriptors, notes)
    # Each worker multiplies its own matrices, so BLAS must not start threads of its own.
    with threads(workers, progress=progress) as pool, threadpool_limits(1, "blas"):
        lists = _lists(split, task_lists, wanted, sources, pool)
        loader = Loader(sources[0], lists.sequences, distance, pool)
        patches = loader.layout.patches
        if lists.is_generated:
            lists = generate_lists(lists.split, patches)
        wanted = _possible_tasks(lists, wanted, tasks is not None, notes)
        lists = lists.only(wanted)
        lists.check_patches(patches, sources[0], pool)
        entries = []
        for source in sources:
            if source is not sources[0]:
                loader = Loader(source, lists.sequences, distance, pool)
                _check_same_patches(lists.sequences, source, loader.layout.patches, sources[0], patches)
            entries.append(_score(source, loader, lists, wanted, chosen, pool, notes))
        dataset = _dataset(lists, patches, pool, notes)
    return Result(
        benchmark="hpatches",
        protocol=chosen.name,
        settings={key: value for key, value in asdict(chosen).items() if key != "name"} | {"tasks": wanted},
        item_name="sequence",
        measures={name: heading for name, heading in MEASURES.items() if name.startswith(tuple(wanted))},
        datasets={dataset.name: dataset},
        entries=entries,
        notes=notes,
        versions=versions(),
    )


def _lists(
    name: str | None, given: PathLike | TaskLists | None, tasks: Sequence[str], sources: list[Source], workers: Workers
) -> TaskLists:
    """Settle the split, check that every method has its stacks, and read its lists. Generated ones come later."""
    if isinstance(given, TaskLists):
        if name not in (None, given.split.name):
            raise InputError(f"The task lists were read for split {given.split.name}, not {name}.")
        _check_sources(sources, given.split, known_splits(given.folder))
        return given
    folder = None if given is None else Path(given)
    splits = known_splits(folder)
    if name == "all" and name not in splits:
        split = Split("all", tuple(sorted({sequence for source in sources for sequence in source.stacks})))
        _check_sources(sources, split, splits)
        return TaskLists(split, {}, is_generated=True)
    split = choose_split(name or "a", splits)
    _check_sources(sources, split, splits)
    return read_lists(folder, split, tasks, workers)


def _check_sources(sources: list[Source], split: Split, splits: dict[str, Split]) -> None:
    for source in sources:
        source.check_split(split, splits)


def _check_same_patches(sequences: list[str], source: Source, patches: Array, first: Source, expected: Array) -> None:
    for sequence, found, wanted in zip(sequences, patches, expected, strict=True):
        if found != wanted:
            raise InputError(
                f"{source.where(sequence, REFERENCE)}: has {found} rows, but {first.where(sequence, REFERENCE)} has "
                f"{wanted}, so they describe different patches"
            )


def _possible_tasks(lists: TaskLists, tasks: list[str], were_named: bool, notes: list[str]) -> list[str]:
    """With a single sequence, retrieval would be perfect for want of distractors."""
    if len(lists.sequences) > 1:
        return tasks
    if "verification" in tasks and lists.is_generated:
        notes.append("With one sequence there are no inter negatives, so verification has only the intra ones.")
    if "retrieval" in tasks:
        cause = "Retrieval needs distractors from other sequences, and there is only one sequence"
        if were_named:
            raise InputError(f"{cause}.")
        notes.append(f"{cause}, so it was left out.")
    return [task for task in tasks if task != "retrieval"]


def _score(
    source: Source,
    loader: Loader,
    lists: TaskLists,
    names: Sequence[str],
    protocol: Protocol,
    workers: Workers,
    notes: list[str],
) -> Entry:
    tasks = {name: _TASKS[name](lists, loader.layout, protocol, workers) for name in names}
    for level_name in workers.track(LEVELS, len(LEVELS), source.name):
        level = loader.load(level_name)
        for task in tasks.values():
            task.add(level)
    measured = {name: task.finish() for name, task in tasks.items()}
    for name, each in measured.items():
        if each.tie_gap > _NOTABLE_TIE_GAP and getattr(protocol, f"{name}_ties") != "grouped":
            notes.append(
                f"{source.name}: ties decide its {name} score: their order can move the mAP by {each.tie_gap:.3f}. "
                "The paper protocol does not depend on that order."
            )
    kept = {name: values for each in measured.values() for name, values in each.per_sequence.items()}
    scores, curves = summarise(kept, lists.sequences, protocol, {name: each.cells for name, each in measured.items()})
    path = str(absolute(source.folder)) if source.folder else None
    counts, details = {"columns": loader.width}, {"distance": loader.distance}
    return Entry(source.name, lists.split.name, path, scores, counts, details, curves, kept)


def _dataset(lists: TaskLists, patches: Array, workers: Workers, notes: list[str]) -> Dataset:
    name = lists.split.name
    is_official = bool(lists.split.checksums) and not lists.altered
    if lists.is_generated:
        notes.append(
            "Split all is not official: its task lists are generated, so do not compare it with published scores."
        )
    if lists.altered:
        notes.append(
            f"These are not the official lists of split {name}: {some_of(list(map(lists.where, lists.altered)))}."
        )
    digests = workers.map(lambda rows: fingerprint([], rows.T), list(lists.lists.values()))
    return Dataset(
        name=name,
        label=f"HPatches split {name}" + ("" if is_official else " (not official)"),
        path=str(absolute(lists.folder)) if lists.folder else None,
        fingerprint=fingerprint([*lists.sequences, *digests], patches),
        items=lists.sequences,
        counts={"sequences": len(patches), "patches": int(patches.sum())}
        | {key: len(rows) for key, rows in lists.lists.items()},
        details={"official": is_official},
        per_item={"patches": patches},
    )
