"""Scoring descriptors from folders, from memory, or straight from patches."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.paths import PathLike, absolute
from visgauge._runtime.cluster import Shipped
from visgauge._runtime.workers import SERIAL, Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError, choose_several, some_of
from visgauge.hpatches.data.layouts import REFERENCE
from visgauge.hpatches.data.sources import GivenPatches, GivenRows, Source
from visgauge.hpatches.data.splits import Split
from visgauge.hpatches.data.task_lists import TaskLists, read_lists
from visgauge.hpatches.descriptors import GivenDescriptors
from visgauge.hpatches.descriptors.contract import BATCH_SIZE
from visgauge.hpatches.descriptors.normalisation import Normalisation
from visgauge.hpatches.distances.choices import GivenDistances, parse_distances
from visgauge.hpatches.patch_benchmark.fitting import fit
from visgauge.hpatches.patch_benchmark.loading import Loader, Method
from visgauge.hpatches.patch_benchmark.methods import find_lists, find_methods
from visgauge.hpatches.patch_benchmark.protocols import Protocol, choose_protocol
from visgauge.hpatches.patch_benchmark.ranking import count_sorted
from visgauge.hpatches.patch_benchmark.scoring import Scorer, possible_tasks
from visgauge.hpatches.patch_benchmark.summary import BENCHMARK, POOL_COUNTS, TASKS, headings
from visgauge.hpatches.patch_benchmark.tasks.retrieval import ALL_POOLS
from visgauge.results import AS_IS, Dataset, Result, fingerprint, versions


def evaluate(
    descriptors: GivenRows | GivenDescriptors,
    *,
    patches: GivenPatches | None = None,
    split: str | Split | None = None,
    protocol: str | Protocol = "paper",
    task_lists: PathLike | TaskLists | None = None,
    tasks: str | Iterable[str] | None = None,
    distance: GivenDistances = None,
    normalise: str | Normalisation | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    as_is: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Result:
    """Score descriptors on verification, matching and retrieval.

    Args:
        descriptors: A folder of `<sequence>/<stack>.csv` or `.npy`, a list of such folders, one method's arrays as
            `{sequence: stacks}`, or `{method: folder or arrays}`. Stacks are `{"ref": rows, "e1": rows, ...}` or one
            array of shape (16, patches, width). With `patches`, these are descriptors to run: one or a list of
            whatever `describe` takes, or `{method: descriptor}`.
        patches: A folder of patches, or `{sequence: stacks}` with stacks of shape (16, patches, 65, 65).
        split: A split's name or a `Split`. Default: "a", or the one that `task_lists` were read for. "all" takes every
            sequence there is. That, and a split of your own without lists, get generated lists.
        protocol: "paper", "official-python" or a `Protocol`.
        task_lists: A folder laid out like the official `tasks` folder, or what `read_task_lists` gave.
        tasks: Some of "verification", "matching" and "retrieval". Default: all.
        distance: "l2", "l1" or "hamming" for the methods that do not know theirs, or `{method: distance}`.
        normalise: "zca", "pca", "none" or a `Normalisation`, which is fitted to the split's training sequences.
        weights: A file for one of the learned built-ins.
        device: Where a network runs.
        batch_size: The most patches in one call of a network or of your function.
        as_is: Score input that would be refused as implausible. The result records it.
        workers: How many cores to use. Default: all.
        scheduler: The address of a Dask cluster, on which each method is one task.
        progress: Whether to show a progress bar.

    Examples:
        >>> random = np.random.default_rng(0)
        >>> rows = {name: random.normal(size=(99, 8)) + np.zeros((16, 1, 1)) for name in ("i_one", "v_two")}
        >>> evaluate({"perfect": rows}, split="all").scores()["matching_map"]
        1.0
    """
    chosen_protocol = choose_protocol(protocol)
    asked = TASKS if tasks is None else choose_several("task", tasks, TASKS)
    names = [task for task in TASKS if task in asked]
    normalisation = Normalisation(normalise) if isinstance(normalise, str) else normalise
    notes: list[str] = []
    find = partial(find_methods, descriptors, patches, *parse_distances(distance), weights, device, batch_size)
    methods = find(notes)
    sources = [method.source for method in methods]
    with parallel(workers, progress=progress, scheduler=scheduler) as pool:
        # Numba takes a while to load its first kernel, and the lists can be parsed meanwhile.
        pool.local.map(_load_a_kernel, [np.empty(0)])
        lists = find_lists(split, task_lists, names, sources, pool.local)
        if normalisation:
            for source in sources:
                source.training_sequences(lists.split, "normalisation")
        names = possible_tasks(lists, names, tasks is not None, notes)
        request = _Request(chosen_protocol, names, normalisation, as_is)
        each_alone = [[index] for index in range(len(methods))]
        if pool.is_remote:
            if in_memory := [source for source in sources if source.folder is None]:
                raise InputError(f"{in_memory[0]}: is in memory, but a cluster's workers read folders")
            run = _shipped(request, find, methods, lists, are_lists_read=lists is not task_lists)
            results = list(pool.map(partial(_score_there, run, workers), each_alone))
        else:
            batches = each_alone if patches is None else [list(range(len(methods)))]
            results = list(map(partial(_Run(request, methods, lists).score, pool), batches))
    counts = [result.dataset().per_item["patches"] for result in results]
    for source, own in zip(sources, counts, strict=False):
        _check_same_patches(lists.sequences, source, own, sources[0], counts[0])
    entries = [entry for result in results for entry in result.entries]
    notes += [note for result in results for note in result.notes] + _notes_on(lists, names)
    return replace(results[0], entries=entries, notes=list(dict.fromkeys(notes)))


class _Request(NamedTuple):
    protocol: Protocol
    tasks: list[str]
    normalisation: Normalisation | None
    as_is: bool


class _Shared(NamedTuple):
    """What the first method settles for all."""

    source: Source
    scorer: Scorer
    dataset: Dataset


@dataclass
class _Run:
    request: _Request
    methods: list[Method]
    lists: TaskLists
    shared: _Shared | None = None

    def score(self, workers: Workers, batch: Sequence[int]) -> Result:
        """Score one stored method, or several that describe the same patches."""
        protocol, tasks, normalisation, as_is = self.request
        notes: list[str] = []
        loader = Loader([self.methods[index] for index in batch], self.lists.sequences, workers)
        first = loader.tables[0]
        if self.shared is None:
            scorer = Scorer(self.lists, tasks, protocol, first, workers)
            self.shared = _Shared(first.method.source, scorer, _dataset(scorer, tasks, workers))
        source, scorer, dataset = self.shared
        _check_same_patches(self.lists.sequences, first.method.source, first.layout.patches, source, scorer.patches)
        # Each worker normalises its own rows, so BLAS must not start threads of its own.
        with threadpool_limits(1, "blas") if normalisation else nullcontext():
            normalisers = [
                fit(table, self.lists.split, normalisation, protocol, workers, notes) if normalisation else None
                for table in loader.tables
            ]
            entries = scorer.score(loader, normalisers, workers, notes, as_is)
        settings = protocol.settings | {"tasks": tasks}
        if as_is:
            settings[AS_IS] = True
        return Result(
            benchmark=BENCHMARK,
            protocol=protocol.name,
            settings=settings,
            item_name="sequence",
            measures=headings(tasks, scorer.scope.pools),
            datasets={dataset.name: dataset},
            entries=entries,
            notes=notes,
            versions=versions(),
        )


def _load_a_kernel(nothing: Array) -> None:
    count_sorted(nothing, nothing)


def _shipped(
    request: _Request,
    find: Callable[[list[str]], list[Method]],
    methods: list[Method],
    lists: TaskLists,
    *,
    are_lists_read: bool,
) -> Shipped[_Run]:
    """The run as a cluster's worker makes it again. Lists that were read from files travel as their folder."""
    get_lists: Callable[[], TaskLists] = partial(replace, lists)
    if lists.folder and are_lists_read:
        get_lists = partial(read_lists, absolute(lists.folder), lists.split, request.tasks, SERIAL)

    def make() -> _Run:
        return _Run(request, [replace(each, source=each.source.anchored()) for each in find([])], get_lists())

    return Shipped(make, _Run(request, methods, lists))


def _score_there(run: Shipped[_Run], workers: int | None, batch: Sequence[int]) -> Result:
    with parallel(workers) as pool:
        return run.value.score(pool, batch)


def _check_same_patches(sequences: list[str], source: Source, patches: Array, first: Source, expected: Array) -> None:
    for sequence, found, wanted in zip(sequences, patches, expected, strict=True):
        if found != wanted:
            raise InputError(
                f"{source.where(sequence, REFERENCE)}: has {found} rows, but {first.where(sequence, REFERENCE)} has "
                f"{wanted}, so they describe different patches"
            )


def _notes_on(lists: TaskLists, tasks: Sequence[str]) -> list[str]:
    name = lists.split.name
    if lists.is_generated:
        return [
            f"Split {name} is not official: its task lists are generated, so do not compare it with published scores."
        ]
    if altered := lists.unofficial(tasks):
        return [f"These are not the official lists of split {name}: {some_of(list(map(lists.where, altered)))}."]
    return []


def _dataset(scorer: Scorer, tasks: Sequence[str], workers: Workers) -> Dataset:
    lists = scorer.lists
    patches = scorer.patches
    pools = scorer.scope.pools
    is_official = lists.split.is_official and not lists.unofficial(tasks)
    label = f"HPatches split {lists.split.name}"
    counts = {"sequences": len(patches), "patches": int(patches.sum())}
    counts |= {name: len(rows) for name, rows in lists.lists.items()}
    if "retrieval" in tasks:
        counts |= dict(zip(POOL_COUNTS, pools, strict=True))
    parts = [*lists.sequences, *workers.map(lambda rows: fingerprint([], rows.T), list(lists.lists.values()))]
    # Release 0.1 averaged all seven pools on any lists, and such a result must not share a table with this one.
    if pools.averaged != ALL_POOLS.averaged:
        parts.append(f"{pools.averaged} pools")
    return Dataset(
        name=lists.split.name,
        label=label if is_official else f"{label} (not official)",
        path=str(absolute(lists.folder)) if lists.folder else None,
        fingerprint=fingerprint(parts, patches),
        items=lists.sequences,
        counts=counts,
        details={"official": is_official},
        per_item={"patches": patches},
    )
