"""Describing patches: an array at once, or a folder of sequences, one stack after another."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visgauge._files.outputs import Job, check_apart, mark, whole_file
from visgauge._files.paths import PathLike, folder_name
from visgauge._runtime.cluster import Shipped, spread
from visgauge._runtime.workers import Workers, processes, threads
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.data.descriptor_files import ENCODERS, RECORD, Record, read_record
from visgauge.hpatches.data.layouts import STACKS
from visgauge.hpatches.data.patches import as_patches
from visgauge.hpatches.data.sources import Source, find_patches
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.descriptors import Descriptor, load_descriptor, load_descriptors
from visgauge.hpatches.descriptors.contract import BATCH_SIZE
from visgauge.hpatches.distances.spaces import DISTANCES

_KIND = "descriptors"
# Fewer patches are described sooner than threads start.
_PATCHES_PER_TASK = 4 * BATCH_SIZE


class Described(NamedTuple):
    """One descriptor's folder, with how many sequences were written now, and how many were there already."""

    folder: Path
    written: int
    reused: int


def describe(
    patches: Any,
    descriptor: Any,
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
) -> Array:
    """Give a row for each of the patches: an array of shape (n, 65, 65), or the path of one stack's image.

    `descriptor` is whatever `load_descriptor` takes. Binary built-ins give packed bytes.
    """
    loaded = load_descriptor(descriptor, weights=weights, device=device, batch_size=batch_size)
    with blaming(patches if isinstance(patches, str | Path) else "patches"):
        patches = as_patches(patches)
    if not loaded.is_concurrent or len(patches) <= _PATCHES_PER_TASK:
        return loaded.rows(patches)
    with threads(workers) as pool:
        parts = np.split(patches, range(_PATCHES_PER_TASK, len(patches), _PATCHES_PER_TASK))
        return np.concatenate(list(pool.map(loaded.rows, parts)))


def describe_folder(
    patches: PathLike,
    descriptors: Any,
    out: PathLike,
    *,
    format: str = "npy",
    split: str | None = None,
    distance: str | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Described]:
    """Write `out/<descriptor>/<sequence>/<stack>.npy` or `.csv` for every sequence, or for a split's test sequences.

    A sequence that is already there is kept if its patches, and the descriptor's code, weights and settings, are the
    same. `distance` is recorded for your own descriptors; the built-in ones know theirs.
    `scheduler` is the address of a Dask cluster.
    """
    choose("format", format, ENCODERS)
    if distance is not None:
        choose("distance", distance, DISTANCES)
    with threads(workers, progress=progress) as pool, spread(scheduler, pool) as describers:
        source = find_patches(describers.located(patches))
        chosen = source.everything() if split in (None, "all") else choose("split", split, OFFICIAL_SPLITS)
        source.check_split(chosen, OFFICIAL_SPLITS)
        loaded = Shipped(partial(load_descriptors, descriptors, weights, device, batch_size))
        writers = [
            _Writer(replace(each, distance=each.distance or distance), Path(out), format, source, chosen.test)
            for each in loaded.value
        ]

        def waiting_for(sequence: str) -> dict[int, Job]:
            inputs = f"{format} of {source.digest(sequence)}"
            jobs = [Job(writer.folder / sequence, _KIND, writer.recipe, inputs) for writer in writers]
            return {index: job for index, job in enumerate(jobs) if not job.is_finished()}

        waiting = zip(chosen.test, pool.map(waiting_for, chosen.test), strict=True)
        plan = {sequence: jobs for sequence, jobs in waiting if jobs}
        tasks = [(sequence, stack, list(jobs)) for sequence, jobs in plan.items() for stack in STACKS]
        with processes(describers, len(tasks) * all(each.is_concurrent for each in loaded.value)) as forked:
            described = describe_stacks(source, loaded, tasks, forked)
            for sequence, jobs in pool.track(plan.items(), len(plan), "Describing"):
                by_writer = list(zip(*islice(described, len(STACKS)), strict=True))
                source.check_lengths(sequence, by_writer[0])
                for (index, job), stacks in zip(jobs.items(), by_writer, strict=True):
                    writers[index].write(job, stacks, pool)
    for writer in writers:
        writer.write_record()
        mark(writer.folder, finished=True)
    return [Described(writer.folder, writer.written, len(chosen.test) - writer.written) for writer in writers]


def describe_stacks(
    source: Source,
    descriptors: Shipped[list[Descriptor]],
    tasks: Sequence[tuple[str, str, Sequence[int]]],
    workers: Workers,
) -> Iterator[list[Array]]:
    """Decode each (sequence, stack) once, and give the rows of each of the descriptors that are chosen for it.

    On this machine, users' functions run in the calling thread, one call at a time, while the workers decode ahead.
    """
    is_sent = [each.is_concurrent or workers.is_remote for each in descriptors.value]
    stacks = [(source.where(name, stack), source.stacks[name][stack], chosen) for name, stack, chosen in tasks]
    streamed = workers.stream(partial(_start, descriptors, is_sent), stacks)
    for (where, _, chosen), started in zip(stacks, streamed, strict=True):
        with blaming(where):
            rows = [
                part if is_sent[index] else descriptors.value[index].rows(part)
                for index, part in zip(chosen, started, strict=True)
            ]
        yield rows


def _start(
    descriptors: Shipped[list[Descriptor]], is_sent: list[bool], task: tuple[str, Any, Sequence[int]]
) -> list[Array]:
    """The rows of each descriptor that runs here, and the patches for each of the others."""
    (where, stored, chosen), loaded = task, descriptors.value
    with blaming(where):
        patches = as_patches(stored)
        return [loaded[index].rows(patches) if is_sent[index] else patches for index in chosen]


class _Writer:
    """One descriptor's folder. Whatever could be destroyed in it is found before any work is done."""

    def __init__(
        self, descriptor: Descriptor, out: Path, format: str, source: Source, sequences: Sequence[str]
    ) -> None:
        self.descriptor = descriptor
        self.folder = out / folder_name(descriptor.name)
        self._format = format
        self.recipe, self.written = descriptor.recipe(), 0
        self._widths: set[int] = set()
        if os.path.lexists(self.folder / RECORD) and not read_record(self.folder).recipe:
            raise InputError(f"{self.folder / RECORD}: was not written by Visgauge; choose another output folder")
        for sequence in sequences:
            check_apart(self.folder / sequence, [source.stacks[sequence][STACKS[0]].parent])
            Job(self.folder / sequence, _KIND).check(f"{stack}.{each}" for stack in STACKS for each in ENCODERS)

    def write(self, job: Job, stacks: Sequence[Array], workers: Workers) -> None:
        self._widths |= {rows.shape[1] for rows in stacks}
        if len(self._widths) > 1:
            raise InputError(
                f"{self.descriptor.name}: returned rows of {min(self._widths)} and {max(self._widths)} columns"
            )
        if self._format == "csv" and self.descriptor.is_packed:
            # The official tool has no Hamming distance, but its L2 ranks the same on a bit per column.
            stacks = [np.unpackbits(rows, axis=1) for rows in stacks]
        contents = list(workers.map(ENCODERS[self._format], stacks))
        if not self.written:
            mark(self.folder, finished=False)
            self.write_record()
        job.write({f"{name}.{self._format}": content for name, content in zip(STACKS, contents, strict=True)})
        self.written += 1

    def write_record(self) -> None:
        """From here on, `evaluate` refuses the sequences of any other recipe."""
        with whole_file(self.folder / RECORD) as file:
            file.write(json.dumps(Record(self.descriptor.distance, self.recipe)._asdict(), indent=1).encode())
