"""The methods of one call, each with its distance, and the split that they are scored on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from visgauge._files.paths import PathLike
from visgauge._runtime.workers import SERIAL, Workers
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import STACKS
from visgauge.hpatches.data.sources import GivenPatches, Source, find_patches, find_sources
from visgauge.hpatches.data.splits import Split, choose_split, known_splits
from visgauge.hpatches.data.task_lists import TaskLists, read_lists
from visgauge.hpatches.descriptors import load_descriptors
from visgauge.hpatches.descriptors.running import describe_here
from visgauge.hpatches.distances.mixing import Samples, settle_distances
from visgauge.hpatches.distances.rows import checked_rows
from visgauge.hpatches.patch_benchmark.loading import Method


def find_methods(
    descriptors: Any,
    patches: GivenPatches | None,
    general: str | None,
    named: Mapping[str, str],
    weights: PathLike | None,
    device: str | None,
    batch_size: int,
    notes: list[str],
) -> list[Method]:
    """Stored rows, or with `patches` descriptors to run on them. `general` and `named` are the given distances."""
    if patches is not None:
        found = find_patches(patches)
        loaded = load_descriptors(descriptors, weights, device, batch_size)
        methods = [Method(replace(found, name=each.name), each.distance, each) for each in loaded]
    elif weights is None and device is None:
        methods = [Method(source, source.record.distance) for source in find_sources(descriptors, notes)]
    else:
        raise InputError("Weights and a device are for running a descriptor, which needs --patches.")
    by_name = {method.source.name: method for method in methods}
    known = {name: method.distance for name, method in by_name.items()}
    stored = [name for name, method in by_name.items() if method.descriptor is None]
    chosen = settle_distances(general, named, known, lambda name: _samples(by_name[name]), stored)
    unknown = {name for name, own in known.items() if own is None and name not in named}
    # With several methods, a distance without a name may have been meant for only some of them.
    assumed = set() if general and len(methods) == 1 else unknown
    return [
        replace(each, distance=chosen[each.source.name], is_assumed=each.source.name in assumed) for each in methods
    ]


def _samples(method: Method) -> Samples:
    """Each sequence's reference and its easiest target."""
    source = method.source
    for sequence in sorted(source.stacks):
        keys = [(sequence, stack) for stack in STACKS[:2] if stack in source.stacks[sequence]]
        # A fault is reported when the rows are loaded, and only if the split has this sequence.
        with suppress(InputError):
            if method.descriptor:
                stacks = [rows for [rows] in describe_here(source, [method.descriptor], keys, SERIAL)]
            else:
                stacks = [source.read(*key) for key in keys]
            yield from pairwise(map(checked_rows, stacks))


def find_lists(
    split: str | Split | None,
    given: PathLike | TaskLists | None,
    tasks: Sequence[str],
    sources: Sequence[Source],
    workers: Workers,
) -> TaskLists:
    """Settle the split, check that every method has its stacks, and read its lists. Generated ones come later."""
    if isinstance(given, TaskLists):
        if split not in (None, given.split, given.split.name):
            raise InputError(f"The task lists were read for split {given.split.name}, not {split}.")
        _check_sources(sources, given.split, known_splits(given.folder))
        return given
    folder = None if given is None else Path(given)
    splits = known_splits(folder)
    if split == "all" and "all" not in splits:
        everything = Split("all", sorted({sequence for source in sources for sequence in source.stacks}))
        _check_sources(sources, everything, splits)
        return TaskLists(everything, {}, is_generated=True)
    chosen = choose_split(split or "a", splits)
    _check_sources(sources, chosen, splits)
    return read_lists(folder, chosen, tasks, workers)


def _check_sources(sources: Sequence[Source], split: Split, splits: dict[str, Split]) -> None:
    for source in sources:
        source.check_split(split, splits)
