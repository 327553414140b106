"""Small seeded descriptors and task lists, and folders of them."""

import json
from functools import cache

import cv2
import numpy as np

from visgauge import hpatches
from visgauge.demo import photo
from visgauge.hpatches import Split, TaskLists
from visgauge.hpatches.data.generation import generate_lists
from visgauge.hpatches.data.layouts import STACKS

PATCHES = {"i_one": 70, "v_three": 55, "v_two": 90}


def descriptors(seed=0, width=12, patches=PATCHES):
    random = np.random.default_rng(seed)
    noise = np.repeat([0, 0.4, 0.8, 1.3], [1, 5, 5, 5])[:, None, None]
    return {
        name: random.normal(size=(count, width)) + noise * random.normal(size=(16, count, width))
        for name, count in patches.items()
    }


def changed(stacks, change):
    return {name: change(values) for name, values in stacks.items()}


def task_lists(pairs=150, queries=20):
    split = Split("small", tuple(PATCHES))
    lists = generate_lists(split, np.array(list(PATCHES.values()))).lists
    lists = {name: rows[:pairs] if name.startswith("verif") else rows for name, rows in lists.items()}
    lists["retr_distractors"] = np.concatenate([lists["retr_distractors"], lists["retr_queries"][queries:]])
    lists["retr_queries"] = lists["retr_queries"][:queries]
    return TaskLists(split, lists)


def write_descriptors(
    folder, stacks, write=lambda path, values: np.savetxt(path, values, delimiter=","), suffix=".csv"
):
    for name, values in stacks.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for stack, rows in zip(STACKS, values, strict=True):
            write(folder / name / f"{stack}{suffix}", rows)
    return folder


def write_task_lists(folder, lists):
    (folder / "splits").mkdir(parents=True)
    (folder / "splits/splits.json").write_text(json.dumps({"small": {"name": "small", "test": lists.split.test}}))
    for name, rows in lists.lists.items():
        header = ["s1", "t1", "idx1", "s2", "t2", "idx2"] if name.startswith("verif") else ["s", "idx"]
        lines = [
            [lists.sequences[cell] if column[0] == "s" else str(cell) for column, cell in zip(header, row, strict=True)]
            for row in rows
        ]
        (folder / f"{name}_split-small.csv").write_text("".join(",".join(line) + "\n" for line in [header, *lines]))
    return folder


@cache
def sequence(name="astronaut", change="viewpoint"):
    return hpatches.make_sequence(photo(name), change)


def patches(seed=0, counts=PATCHES):
    """Smooth textures, with more noise at each level."""
    random = np.random.default_rng(seed)
    noise = np.repeat([0, 15, 30, 45], [1, 5, 5, 5])[:, None, None, None]
    coarse = {
        name: random.normal(128, 40, (count, 5, 5)) + noise * random.normal(size=(16, count, 5, 5))
        for name, count in counts.items()
    }
    return changed(coarse, lambda values: values.clip(0, 255).astype(np.uint8).repeat(13, 2).repeat(13, 3))


def write_patches(folder, stacks):
    return write_descriptors(folder, stacks, lambda path, each: cv2.imwrite(str(path), each.reshape(-1, 65)), ".png")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
