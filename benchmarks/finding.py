"""Finding 100,000 files in several layouts, beside merely listing them. No pixel is read, so the files are empty."""

import os
from contextlib import chdir
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import header, median_seconds, row, start

DATASETS = ["DUTS-TE", "DUT-OMRON", "ECSSD", "HKU-IS", "PASCAL-S"]
METHODS = [f"Net{letter}" for letter in "ABCDEFGHIJKLMNOPQRS"]


def datasets():
    for dataset, image in product(DATASETS, range(1000)):
        yield f"gt/{dataset}/{image:04}.png"
        yield from (f"maps/{method}/{dataset}/{image:04}.png" for method in METHODS)


def one_method():
    for image in range(50_000):
        yield from (f"{folder}/ILSVRC_test_{image}.png" for folder in ("gt", "maps"))


def one_folder():
    for image in range(5000):
        yield from (f"gt/{image}{suffix}" for suffix in (".png", ".jpg"))
        yield from (f"maps/{image}_{method}.png" for method in METHODS[1:])


def videos():
    for video, frame in product(range(250), range(80)):
        yield f"gt/DAVSOD/video{video}/GT/{frame:05}.png"
        yield from (f"maps/{method}/DAVSOD/video{video}/{frame:05}.png" for method in METHODS[:4])


def clips():
    for video, frame in product(range(2500), range(20)):
        yield from (f"gt/VOS/clip{video}/GT/{frame}.png", f"maps/Net/VOS/clip{video}/{frame}.png")


IN_GROUPS = ("gt/{dataset}/{group}/GT/{image}.png", "maps/{method}/{dataset}/{group}/{image}.png", "videos")
# Each layout, the masks' and maps' patterns, and the average.
CASES = {
    "19 methods on 5 datasets": (datasets, "gt/{dataset}/{image}.png", "maps/{method}/{dataset}/{image}.png", None),
    "One method, 50,000 images": (one_method, "gt/{image}.png", "maps/{image}.png", None),
    "18 methods in one folder": (one_folder, "gt/{image}.png", "maps/{image}_{method}.png", None),
    "4 methods on 250 videos": (videos, *IN_GROUPS),
    "One method on 2,500 videos": (clips, *IN_GROUPS),
}


def write(paths):
    for folder in {os.path.dirname(path) for path in paths}:
        Path(folder).mkdir(parents=True, exist_ok=True)
    for path in paths:
        os.close(os.open(path, os.O_CREAT))


def timings(masks, maps, average):
    from visgauge import saliency

    return [
        median_seconds(lambda: list(os.walk("."))),
        median_seconds(lambda: saliency.find("gt", "maps", average=average)),
        median_seconds(lambda: saliency.find(masks, maps, average=average)),
    ]


def main():
    header("Layout", "Files", "Listing alone", "From folders", "From patterns")
    for label, (layout, *arguments) in CASES.items():
        with TemporaryDirectory() as folder, chdir(folder):
            write(paths := list(layout()))
            row(label, f"{len(paths):,}", *(f"{seconds:.2f} s" for seconds in timings(*arguments)))


if __name__ == "__main__":
    start(globals())
