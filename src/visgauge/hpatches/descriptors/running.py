"""Describing patches: an array at once, or a folder of sequences, one stack after another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visgauge._files.outputs import locked
from visgauge._files.paths import PathLike, folder_name
from visgauge._runtime.cluster import Shipped
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import blaming, choose
from visgauge.hpatches.data.descriptor_files import ENCODERS
from visgauge.hpatches.data.layouts import STACKS
from visgauge.hpatches.data.patches import as_patches
from visgauge.hpatches.data.sources import Source, find_patches
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS, Split
from visgauge.hpatches.descriptors import (
    Descriptor,
    GivenDescriptor,
    GivenDescriptors,
    load_descriptor,
    load_descriptors,
)
from visgauge.hpatches.descriptors.contract import BATCH_SIZE
from visgauge.hpatches.descriptors.writing import Writer
from visgauge.hpatches.distances.choices import GivenDistances, choose_distances

# Fewer patches are described sooner than threads start.
_PATCHES_PER_TASK = 4 * BATCH_SIZE


class Described(NamedTuple):
    """One descriptor's folder, with how many sequences were written now, and how many were there already."""

    folder: Path
    written: int
    reused: int


def describe(
    patches: ArrayLike | Path,
    descriptor: GivenDescriptor,
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
) -> Array:
    """Give a row of numbers for each patch.

    Args:
        patches: An array of shape (n, 65, 65), or the path of one stack's image. Floats may run to 1 or to 255.
        descriptor: A built-in's name, "module:function", a function or a PyTorch module.
        weights: A file for one of the learned built-ins.
        device: Where a network runs.
        batch_size: The most patches in one call of a network or of your function.
        workers: How many cores a built-in may use. Default: all.

    Returns:
        An array of shape (n, width). Binary built-ins give packed bytes.

    Examples:
        >>> describe(np.zeros((3, 65, 65), np.uint8), "sift").shape
        (3, 128)
    """
    loaded = load_descriptor(descriptor, weights=weights, device=device, batch_size=batch_size)
    with blaming(patches if isinstance(patches, str | Path) else "patches"):
        pixels = as_patches(patches)
    if not loaded.is_concurrent or len(pixels) <= _PATCHES_PER_TASK:
        return loaded.rows(pixels)
    with parallel(workers) as pool:
        parts = np.split(pixels, range(_PATCHES_PER_TASK, len(pixels), _PATCHES_PER_TASK))
        return np.concatenate(list(pool.map(loaded.rows, parts)))


def describe_folder(
    patches: PathLike,
    descriptors: GivenDescriptors,
    out: PathLike,
    *,
    format: str = "npy",
    split: str | Split | None = None,
    distance: GivenDistances = None,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Described]:
    """Write `out/<descriptor>/<sequence>/<stack>.npy` or `.csv`. An interrupted run resumes.

    Sequences that are there already are kept if their patches are the same, and the descriptor still gives the stored
    rows for a sample of their stacks.

    Args:
        patches: A folder of `<sequence>/<stack>.png`, or one such sequence.
        descriptors: One or a list of whatever `describe` takes, or `{name: descriptor}`.
        out: The folder that gets a folder for each descriptor.
        format: "npy", or "csv" for the official tools.
        split: Describe only its test sequences. Default: every sequence.
        distance: The distance to record for descriptors that do not know theirs, or `{name: distance}`.
        weights: A file for one of the learned built-ins.
        device: Where a network runs.
        batch_size: The most patches in one call of a network or of your function.
        workers: How many cores to use. Default: all.
        scheduler: The address of a Dask cluster.
        progress: Whether to show a progress bar.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> _ = hpatches.make_sequence(demo.photo("coffee")).save("sequences/v_coffee")
        >>> _ = hpatches.build("sequences", "patches", regions=20)
        >>> [(each.folder.name, each.written) for each in describe_folder("patches", "sift,orb", "descriptors")]
        [('sift', 1), ('orb', 1)]
    """
    choose("format", format, ENCODERS)
    with parallel(workers, progress=progress, scheduler=scheduler) as pool:
        source = find_patches(pool.located(patches))
        if not isinstance(split, Split):
            split = source.everything() if split in (None, "all") else choose("split", split, OFFICIAL_SPLITS)
        source.check_split(split, OFFICIAL_SPLITS)
        loaded = Shipped(partial(load_descriptors, descriptors, weights, device, batch_size))
        distances = choose_distances(distance, {each.name: each.distance for each in loaded.value})
        folders = [Path(out, folder_name(each.name)) for each in loaded.value]
        with locked(*folders):
            writers = [
                Writer(replace(each, distance=distances[each.name]), folder, format, source, split.test)
                for each, folder in zip(loaded.value, folders, strict=True)
            ]
            _write(writers, loaded, source, split.test, pool)
    return [Described(writer.folder, writer.written, len(split.test) - writer.written) for writer in writers]


def _write(
    writers: list[Writer], loaded: Shipped[list[Descriptor]], source: Source, sequences: Sequence[str], pool: Workers
) -> None:
    # Sequences that were described before are evidence, even if they are not asked for now.
    earlier = [name for writer in writers for name in writer.earlier_sequences()]
    involved = list(dict.fromkeys([*sequences, *earlier]))
    digests = dict(zip(involved, pool.local.map(source.digest, involved), strict=True))
    kept = [writer.current(digests, pool.local) for writer in writers]
    waiting = {name: [index for index, own in enumerate(kept) if name not in own] for name in sequences}
    plan = {name: indices for name, indices in waiting.items() if indices}

    tasks = [(name, stack, indices) for name, indices in plan.items() for stack in STACKS]
    # Decoding holds the GIL. Other processes are worth it unless the patches have to come back from them.
    in_processes = bool(tasks) and all(each.is_concurrent for each in loaded.value)
    described = _describe_stacks(source, loaded, tasks, pool, in_processes=in_processes)
    for name, indices in pool.track(plan.items(), len(plan), "Describing"):
        by_writer = list(zip(*islice(described, len(STACKS)), strict=True))
        source.check_lengths(name, by_writer[0])
        for index, stacks in zip(indices, by_writer, strict=True):
            writers[index].write(name, digests[name], stacks, pool.local)
    for writer in writers:
        writer.finish()


def _describe_stacks(
    source: Source,
    descriptors: Shipped[list[Descriptor]],
    tasks: Sequence[tuple[str, str, Sequence[int]]],
    workers: Workers,
    *,
    in_processes: bool,
) -> Iterator[list[Array]]:
    """Decode each (sequence, stack) once, and give the rows of each of the descriptors that are chosen for it.

    On this machine, users' functions run in the calling thread, one call at a time, while the workers decode ahead.
    """
    is_sent = [each.is_concurrent or workers.is_remote for each in descriptors.value]
    stacks = [(source.where(name, stack), source.stacks[name][stack], chosen) for name, stack, chosen in tasks]
    streamed = workers.stream(partial(_start, descriptors, is_sent), stacks, holds_gil=in_processes)
    return map(partial(_complete, descriptors.value, is_sent), stacks, streamed)


def describe_here(
    source: Source, descriptors: list[Descriptor], stacks: Sequence[tuple[str, str]], workers: Workers
) -> Iterator[list[Array]]:
    """Every descriptor's rows for each (sequence, stack), on this machine."""
    tasks = [(*key, range(len(descriptors))) for key in stacks]
    return _describe_stacks(source, Shipped(descriptors.copy), tasks, workers, in_processes=False)


def _start(
    descriptors: Shipped[list[Descriptor]], is_sent: list[bool], task: tuple[str, Any, Sequence[int]]
) -> list[Array]:
    """The rows of each descriptor that runs here, and the patches for each of the others."""
    where, stored, chosen = task
    loaded = descriptors.value
    with blaming(where):
        patches = as_patches(stored)
        return [loaded[index].rows(patches) if is_sent[index] else patches for index in chosen]


def _complete(
    descriptors: list[Descriptor], is_sent: list[bool], task: tuple[str, Any, Sequence[int]], started: list[Array]
) -> list[Array]:
    where, _, chosen = task
    with blaming(where):
        return [
            part if is_sent[index] else descriptors[index].rows(part)
            for index, part in zip(chosen, started, strict=True)
        ]
