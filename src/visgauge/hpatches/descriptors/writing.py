"""One descriptor's output folder: what can be kept in it, and writing the rest."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from visgauge._files.outputs import Job, check_apart, mark, whole_file
from visgauge._runtime.resuming import is_unchanged
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.descriptor_files import ENCODERS, RECORD, Record, read_record, read_stack
from visgauge.hpatches.data.layouts import REFERENCE, STACKS
from visgauge.hpatches.data.patches import as_patches
from visgauge.hpatches.data.sources import Source
from visgauge.hpatches.descriptors import Descriptor
from visgauge.results import fingerprint

_KIND = "descriptors"


class Writer:
    """Whatever could be destroyed in the folder is found before any work is done. The caller holds its lock."""

    def __init__(
        self, descriptor: Descriptor, folder: Path, format: str, source: Source, sequences: Sequence[str]
    ) -> None:
        self.folder = folder
        self.written = 0
        self._descriptor = descriptor
        self._format = format
        self._source = source
        self._widths: set[int] = set()
        self._first_recipe = descriptor.recipe()
        record = read_record(folder)
        if os.path.lexists(folder / RECORD) and not record.recipe:
            raise InputError(f"{folder / RECORD}: was not written by Visgauge; choose another output folder")
        self._revision = record.revision
        for sequence in sequences:
            check_apart(folder / sequence, [source.stacks[sequence][REFERENCE].parent])
            Job(folder / sequence, _KIND).check(f"{stack}.{each}" for stack in STACKS for each in ENCODERS)

    def earlier_sequences(self) -> list[str]:
        """Those that have both a folder here and all their patches."""
        complete = (name for name, stacks in self._source.stacks.items() if len(stacks) == len(STACKS))
        return [name for name in complete if (self.folder / name).is_dir()]

    def current(self, digests: Mapping[str, str], workers: Workers) -> set[str]:
        """Which of some sequences, given with their patches' digests, need not be described again."""
        are_finished = workers.map(Job.is_finished, [self._job(name, digest) for name, digest in digests.items()])
        finished = [name for name, is_finished in zip(digests, are_finished, strict=True) if is_finished]
        stacks = [(name, stack) for name in finished for stack in STACKS]
        places = list(np.ndindex(len(finished), len(STACKS)))
        if is_unchanged(stacks, self._stored, self._fresh, places):
            return set(finished)
        # Under a new recipe, no old sequence can pass for a new one, even after a kill.
        self._revision += 1
        return set()

    def write(self, sequence: str, digest: str, stacks: Sequence[Array], workers: Workers) -> None:
        self._widths |= {rows.shape[1] for rows in stacks}
        if len(self._widths) > 1:
            raise InputError(
                f"{self._descriptor.name}: returned rows of {min(self._widths)} and {max(self._widths)} columns"
            )
        contents = list(workers.map(ENCODERS[self._format], list(map(self._as_stored, stacks))))
        if not self.written:
            mark(self.folder, finished=False)
            self._write_record()
        files = {f"{name}.{self._format}": content for name, content in zip(STACKS, contents, strict=True)}
        self._job(sequence, digest).write(files)
        self.written += 1

    def finish(self) -> None:
        self._write_record()
        mark(self.folder, finished=True)

    def _recipe(self) -> str:
        return fingerprint([self._first_recipe, str(self._revision)]) if self._revision else self._first_recipe

    def _job(self, sequence: str, digest: str) -> Job:
        return Job(self.folder / sequence, _KIND, self._recipe(), f"{self._format} of {digest}")

    def _as_stored(self, rows: Array) -> Array:
        # The official tool has no Hamming distance, but its L2 ranks the same on a bit per column.
        return np.unpackbits(rows, axis=1) if self._format == "csv" and self._descriptor.is_packed else rows

    def _stored(self, key: tuple[str, str]) -> Array:
        sequence, stack = key
        path = self.folder / sequence / f"{stack}.{self._format}"
        with blaming(path):
            return read_stack(path)

    def _fresh(self, key: tuple[str, str]) -> Array:
        sequence, stack = key
        with blaming(self._source.where(sequence, stack)):
            rows = self._descriptor.rows(as_patches(self._source.stacks[sequence][stack]))
        # As floats, since whole numbers would be allowed to differ by one, and these may be bits.
        return self._as_stored(rows).astype(np.float64)

    def _write_record(self) -> None:
        """From here on, `evaluate` refuses the sequences of any other recipe."""
        record = Record(self._descriptor.distance, self._recipe(), self._revision)
        with whole_file(self.folder / RECORD) as file:
            file.write(json.dumps(record._asdict(), indent=1).encode())
