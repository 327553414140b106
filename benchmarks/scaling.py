"""How commands scale: from one core to two, and from a usual size to ten times that."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.timing import DATA, VISGAUGE, fresh, header, median_run, require, row, run, start, step

SOD, REAL = DATA / "saliency/SOD", DATA / "hpatches"


def copies(source, target, count):
    """`count` links to a folder's entries, taken in turn."""
    entries = sorted(require(source).iterdir())
    target.mkdir(parents=True)
    for index in range(count):
        entry = entries[index % len(entries)]
        (target / f"{entry.stem}-{index}{entry.suffix}").symlink_to(entry)
    return target


def maps(root, count):
    folders = [copies(each, root / each.name, count) for each in (SOD / "masks", *(SOD / "predictions").iterdir())]
    return ["saliency", "evaluate", *folders]


def write_pixels(root, megapixels):
    for folder in (SOD / "masks", SOD / "predictions/PiCANet"):
        Path(root, folder.name).mkdir(parents=True)
        levels = cv2.resize(cv2.imread(str(min(folder.iterdir())), 0), [round(1000 * int(megapixels) ** 0.5)] * 2)
        cv2.imwrite(f"{root}/{folder.name}/1.png", levels)


def pixels(root, megapixels):
    step("scaling", "write_pixels", root, megapixels)
    return ["saliency", "evaluate", root / "masks", root / "PiCANet"]


def rows(root, sequences, width):
    random = np.random.default_rng(0)
    (root / "one/v").mkdir(parents=True)
    scene = random.standard_normal((1300, width), np.float32)
    for stack in ("ref", *(f"{level}{image}" for level in "eht" for image in range(1, 6))):
        np.save(root / f"one/v/{stack}.npy", scene + random.standard_normal(scene.shape, np.float32))
    return ["hpatches", "evaluate", copies(root / "one", root / "all", sequences), "--split", "all"]


def photos(root, count):
    return ["saliency", "predict", copies(DATA / "saliency/ECSSD-200/images", root, count), "--models", "RBD,RC"]


def patches(root, count):
    return ["hpatches", "describe", copies(REAL / "patches", root, count), "--descriptors", "sift"]


def sequences(root, count):
    return ["hpatches", "build", copies(REAL / "sequences", root, count)]


# Each writes an input of some size, and gives the command.
CASES = {
    "saliency evaluate, 3 methods x {} images": (maps, 1000),
    "saliency evaluate, a mask of {} megapixels": (pixels, 10),
    "saliency predict RBD,RC, {} photos": (photos, 50),
    "hpatches evaluate, {} sequences": (lambda root, size: rows(root, size, 128), 40),
    "hpatches evaluate, {} columns": (lambda root, size: rows(root, 8, size), 256),
    "hpatches describe sift, {} sequences": (patches, 2),
    "hpatches build, {} sequences": (sequences, 2),
}


def main():
    print(f"\n`visgauge --help` takes {median_run([*VISGAUGE, '--help']).seconds:.2f} s.")
    header("Command", "Time", "Peak memory", "At ten times the size", "Peak memory", "That on one core", "Ratio")
    cores = os.sched_getaffinity(0)
    for label, (write, size) in CASES.items():
        with TemporaryDirectory() as root:
            small, large = (write(Path(root, str(each)), each) for each in (size, 10 * size))
            # The first large run also pays for filling the caches, which would favour the later run on one core.
            run([*VISGAUGE, *large, "--out", Path(root, "warm")])
            usual, tenfold = fresh(*small, repeats=1), fresh(*large, repeats=1)
            os.sched_setaffinity(0, {min(cores)})
            alone = fresh(*large, repeats=1).seconds
            os.sched_setaffinity(0, cores)
        row(
            label.format(f"{size:,}"),
            *usual.cells(),
            *tenfold.cells(),
            f"{alone:.1f} s",
            f"{alone / tenfold.seconds:.2f}x",
        )


if __name__ == "__main__":
    start(globals())
