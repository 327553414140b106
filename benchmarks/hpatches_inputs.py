"""Inputs of the size of split `a`: its real patch counts and retrieval lists, with generated pairs and descriptors."""

import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from benchmarks.timing import DATA, require
from visgauge.hpatches import OFFICIAL_SPLITS
from visgauge.hpatches.layouts import STACKS
from visgauge.hpatches.task_lists import LISTS, generate_lists

SPLIT = OFFICIAL_SPLITS["a"]
TASKS = DATA / "hpatches" / "tasks"
# Chosen so that the scores come out near SIFT's.
NOISE = {"r": 0.0, "e": 0.55, "h": 0.8, "t": 1.05}


def patch_counts():
    with require(TASKS / "patch-counts.csv").open() as file:
        counts = {record["sequence"]: int(record["patches_at_least"]) for record in csv.DictReader(file)}
    return {sequence: counts[sequence] for sequence in sorted(SPLIT.test)}


def descriptors(kind):
    """Yield each sequence as (16, patches, width): SIFT-like `bytes`, `real` unit vectors, or 256 packed `bits`."""
    random = np.random.default_rng(0)
    # Real descriptors vary along far fewer directions than they have columns.
    directions = random.standard_normal((24, 256 if kind == "bits" else 128), np.float32) / 5
    noise = np.array([NOISE[stack[0]] for stack in STACKS], np.float32)[:, None, None]
    for sequence, patches in patch_counts().items():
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


def write(root):
    counts = patch_counts()
    names = np.array(list(counts))
    generated = generate_lists(SPLIT, np.array(list(counts.values())))
    for name in LISTS["verification"]:
        columns = [names[column] if index % 3 == 0 else column for index, column in enumerate(generated.lists[name].T)]
        write_csv(root / "tasks" / f"{name}_split-a.csv", columns, "s1,t1,idx1,s2,t2,idx2\n")
    for name in LISTS["retrieval"]:
        shutil.copyfile(TASKS / f"{name}_split-a.csv", root / "tasks" / f"{name}_split-a.csv")
    for kind in ("bytes", "real", "bits"):
        for sequence, stacks in descriptors(kind):
            for stack, values in zip(STACKS, stacks, strict=True):
                write_csv(root / kind / sequence / f"{stack}.csv", values.T.copy())


if __name__ == "__main__":
    write(Path(sys.argv[1]))
