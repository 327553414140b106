"""Scoring descriptors from folders, from memory, or straight from patches."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from visgauge._files.paths import PathLike, absolute
from visgauge._runtime.cluster import Shipped, spread
from visgauge._runtime.workers import SERIAL, Workers, threads
from visgauge.arrays import Array
from visgauge.errors import InputError, choose, choose_several, some_of
from visgauge.hpatches.data.descriptor_files import Record
from visgauge.hpatches.data.layouts import REFERENCE
from visgauge.hpatches.data.sources import Source, find_patches, find_sources
from visgauge.hpatches.data.splits import Split, choose_split, known_splits
from visgauge.hpatches.data.task_lists import LISTS, TaskLists, generate_lists, read_lists
from visgauge.hpatches.descriptors import load_descriptors
from visgauge.hpatches.descriptors.contract import BATCH_SIZE
from visgauge.hpatches.descriptors.normalisation import Normalisation
from visgauge.hpatches.distances.spaces import DISTANCES
from visgauge.hpatches.patch_benchmark.fitting import fit
from visgauge.hpatches.patch_benchmark.loading import Loader
from visgauge.hpatches.patch_benchmark.protocols import PROTOCOLS, Protocol
from visgauge.hpatches.patch_benchmark.scoring import possible_tasks, score
from visgauge.hpatches.patch_benchmark.summary import BENCHMARK, MEASURES
from visgauge.results import Dataset, Result, fingerprint, versions


class _Request(NamedTuple):
    protocol: Protocol
    tasks: list[str]
    are_tasks_named: bool
    distance: str | None
    normalisation: Normalisation | None
    workers: int | None
    progress: bool
    first_patches: Array | None = None


def evaluate(
    descriptors: Any,
    *,
    patches: Any = None,
    split: str | None = None,
    protocol: str = "paper",
    task_lists: PathLike | TaskLists | None = None,
    tasks: str | Iterable[str] | None = None,
    distance: str | None = None,
    normalise: str | Normalisation | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Result:
    """Score descriptors on verification, matching and retrieval.

    `descriptors` is a folder of `<sequence>/<stack>.csv` or `.npy`, a list of such folders, one method's arrays as
    `{sequence: {stack: array}}`, or `{method: folder or arrays}`. `split` is "a" unless given, or unless `task_lists`
    were read for another. "all" takes every sequence there is, with generated lists that are not official.

    With `patches`, a folder or `{sequence: stacks}`, `descriptors` are run on them: one or a list of whatever
    `load_descriptor` takes, or `{method: descriptor}`. `normalise` is "zca", "pca", "none" or a `Normalisation`,
    and is fitted to the split's training sequences. With `scheduler`, a Dask cluster's address, each method is a task.
    """
    asked = LISTS if tasks is None else choose_several("task", tasks, LISTS)
    if distance is not None:
        choose("distance", distance, DISTANCES)
    request = _Request(
        choose("protocol", protocol, PROTOCOLS),
        [task for task in LISTS if task in asked],
        tasks is not None,
        distance,
        Normalisation(normalise) if isinstance(normalise, str) else normalise,
        workers,
        progress and scheduler is None,
    )
    notes: list[str] = []
    find = partial(_sources, descriptors, patches, weights, device, batch_size, scheduler is not None)
    sources = Shipped(partial(find, []), find(notes))
    with threads(workers, progress=progress) as pool:
        lists = _lists(split, task_lists, request.tasks, sources.value, pool)
        for source in sources.value if request.normalisation else ():
            source.training_sequences(lists.split, "normalisation")
        if len(sources.value) > 1 and patches is None:
            first = Loader(sources.value[0], lists.sequences, distance, pool).layout.patches
            request = request._replace(first_patches=first)
    if lists.folder and lists is not task_lists:
        shipped = Shipped(partial(read_lists, absolute(lists.folder), lists.split, request.tasks, SERIAL), lists)
    else:
        shipped = Shipped(lambda: lists)
    with spread(scheduler, SERIAL) as scorers:
        results = list(scorers.stream(partial(_evaluate, request, sources, shipped), range(len(sources.value))))
    notes += [note for result in results for note in result.notes]
    return replace(results[0], entries=[each.entry() for each in results], notes=list(dict.fromkeys(notes)))


def _sources(
    descriptors: Any,
    patches: Any,
    weights: PathLike | None,
    device: str | None,
    batch_size: int,
    is_remote: bool,
    notes: list[str],
) -> list[Source]:
    if patches is not None:
        found = find_patches(patches)
        loaded = load_descriptors(descriptors, weights, device, batch_size)
        sources = [replace(found, name=each.name, record=Record(each.distance), descriptor=each) for each in loaded]
    elif weights is None and device is None:
        sources = find_sources(descriptors, notes)
    else:
        raise InputError("Weights and a device are for running a descriptor, which needs --patches.")
    return [each.anchored() for each in sources] if is_remote else sources


def _evaluate(request: _Request, sources: Shipped[list[Source]], shipped: Shipped[TaskLists], index: int) -> Result:
    """Score one method, with the threads of the machine that this runs on."""
    source = sources.value[index]
    lists = shipped.value
    protocol = request.protocol
    notes = list[str]()
    # Each worker multiplies its own matrices, so BLAS must not start threads of its own.
    with threads(request.workers, progress=request.progress) as pool, threadpool_limits(1, "blas"):
        loader = Loader(source, lists.sequences, request.distance, pool)
        counts = loader.layout.patches
        if request.first_patches is not None:
            _check_same_patches(lists.sequences, source, counts, sources.value[0], request.first_patches)
        if lists.is_generated:
            lists = generate_lists(lists.split, counts)
        tasks = possible_tasks(lists, request.tasks, request.are_tasks_named, notes)
        lists = lists.only(tasks)
        lists.check_patches(counts, source, pool)
        normaliser = None
        if request.normalisation:
            normaliser = fit(source, lists.split, request.normalisation, loader.distance, protocol, pool, notes)
        entry = score(source, loader, normaliser, lists, tasks, protocol, pool, notes)
        dataset = _dataset(lists, counts, pool, notes)
    return Result(
        benchmark=BENCHMARK,
        protocol=protocol.name,
        settings={key: value for key, value in asdict(protocol).items() if key != "name"} | {"tasks": tasks},
        item_name="sequence",
        measures={name: heading for name, heading in MEASURES.items() if name.startswith(tuple(tasks))},
        datasets={dataset.name: dataset},
        entries=[entry],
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
