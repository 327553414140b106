"""Inputs of the size of an official split: its real patch counts and any real lists, and all else generated."""

import csv
import sys
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from benchmarks.timing import DATA, require
from visgauge.hpatches import OFFICIAL_SPLITS
from visgauge.hpatches.data.generation import generate_lists
from visgauge.hpatches.data.layouts import STACKS
from visgauge.hpatches.data.task_lists import LISTS

TASKS = DATA / "hpatches" / "tasks"
# Chosen so that the scores come out near SIFT's.
NOISE = {"r": 0.0, "e": 0.55, "h": 0.8, "t": 1.05}


def patch_counts(split):
    with require(TASKS / "patch-counts.csv").open() as file:
        counts = {record["sequence"]: int(record["patches_at_least"]) for record in csv.DictReader(file)}
    return {sequence: counts[sequence] for sequence in sorted(OFFICIAL_SPLITS[split].test)}


def descriptors(kind, width=128, split="a"):
    """Yield each sequence as (16, patches, width): SIFT-like `bytes`, `real` unit vectors, or packed `bits`."""
    random = np.random.default_rng(0)
    # Real descriptors vary along far fewer directions than they have columns.
    directions = random.standard_normal((24, width), np.float32) / 5
    noise = np.array([NOISE[stack[0]] for stack in STACKS], np.float32)[:, None, None]
    for sequence, patches in patch_counts(split).items():
        jitter = random.standard_normal((len(STACKS), patches, 24), np.float32) * noise
        jitter *= random.uniform(0.7, 2.3, (len(STACKS), patches, 1)).astype(np.float32)
        values = (random.standard_normal((patches, 24), np.float32) + jitter) @ directions
        if kind == "bits":
            yield sequence, np.packbits(values > 0, axis=-1)
            continue
        values = np.square(values) * np.where(values > 0, 1, np.float32(0.2)) if kind == "bytes" else values
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
        yield sequence, np.floor(np.minimum(512 * values, 255)) if kind == "bytes" else values


def write_csv(path, columns, header=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(header.encode())
        table = pyarrow.table(list(columns), names=list(map(str, range(len(columns)))))
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))


def write_lists(folder, split):
    counts = patch_counts(split)
    names = np.array(list(counts))
    for name, rows in generate_lists(OFFICIAL_SPLITS[split], np.array(list(counts.values()))).lists.items():
        header, stride = ("s1,t1,idx1,s2,t2,idx2\n", 3) if name in LISTS["verification"] else ("s,idx\n", 2)
        columns = [column if index % stride else names[column] for index, column in enumerate(rows.T)]
        write_csv(folder / f"{name}_split-{split}.csv", columns, header)
        if (real := TASKS / f"{name}_split-{split}.csv").exists():
            (folder / real.name).write_bytes(real.read_bytes())


def write(root, kind, width, split, form):
    write_lists(Path(root, "tasks"), split)
    for sequence, stacks in descriptors(kind, int(width), split):
        Path(root, "ours", sequence).mkdir(parents=True)
        for stack, values in zip(STACKS, stacks, strict=True):
            if form == "CSV":
                write_csv(Path(root, "ours", sequence, f"{stack}.csv"), values.T.copy())
            else:
                np.save(Path(root, "ours", sequence, stack), values)


if __name__ == "__main__":
    write(*sys.argv[1:])
