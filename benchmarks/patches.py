"""From photos to descriptors: annotating, building, describing, normalising and sampling."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from skimage import data

from benchmarks.timing import (
    DATA,
    VISGAUGE,
    fresh,
    header,
    hold_to_one_core,
    median_seconds,
    require,
    row,
    run,
    start,
    step,
)
from visgauge import hpatches

REAL = DATA / "hpatches"
COMMAND = [*VISGAUGE, "hpatches"]


def mosaic(width, height):
    """A textured photo that the detectors' thresholds were not chosen on."""
    tiles = [getattr(data, name)() for name in ("gravel", "camera", "brick", "grass")]
    whole = np.block([tiles[:2], tiles[2:]])
    return np.tile(whole, (2, 2))[:height, :width]


def one_core():
    """The library's figures, in a process that is held to one core."""
    hold_to_one_core()
    rows = []
    for label, sequence in {
        "1000x1000": hpatches.make_sequence(mosaic(1000, 1000)),
        "v_bird": hpatches.read_sequence(REAL / "sequences/v_bird"),
        "2000x1500": hpatches.make_sequence(mosaic(2000, 1500)),
    }.items():
        extract = partial(hpatches.extract_patches, sequence, workers=1)
        rows.append(
            [f"extract_patches, {label}, {extract().frames.shape[1]} regions", f"{median_seconds(extract):.2f} s", ""]
        )
    patches = cv2.imread(str(REAL / "patches/i_contruction/h2.png"), 0).reshape(-1, 65, 65)
    peer, keypoint = cv2.SIFT.create(), [cv2.KeyPoint(32.5, 32.5, 65 / 5.303)]
    for name in hpatches.DESCRIPTORS[:7]:
        loop = median_seconds(lambda: [peer.compute(patch, keypoint) for patch in patches])
        own = median_seconds(partial(hpatches.describe, patches, name, workers=1))
        rows.append(
            [
                f"describe, {name}",
                f"{own / len(patches) * 1e6:.1f} us a patch",
                f"{loop / own:.1f}x of {loop / len(patches) * 1e6:.0f} us",
            ]
        )
    triplets = hpatches.Triplets(REAL / "patches", hpatches.Split("one", (), ("i_contruction",)), length=5000, side=32)
    rows.append(["Triplets, 32 px", f"{median_seconds(lambda: list(triplets)) / 5000 * 1e6:.0f} us a triplet", ""])
    print(json.dumps(rows))


def peer_script(patches, out):
    """What users run today: OpenCV's SIFT on each patch, and a CSV file for each stack."""
    sift, keypoint = cv2.SIFT.create(), [cv2.KeyPoint(32.5, 32.5, 65 / 5.303)]
    for path in Path(patches).glob("*/*.png"):
        rows = [sift.compute(patch, keypoint)[1][0] for patch in cv2.imread(str(path), 0).reshape(-1, 65, 65)]
        np.savetxt(Path(out, f"{path.parent.name}-{path.stem}.csv"), rows, "%d", ",")


def report(label, finished):
    row(label, *finished.cells())


def linked(folder, names):
    for name in names:
        (folder / name).mkdir(parents=True)
        for path in (REAL / "patches/i_contruction").iterdir():
            (folder / name / path.name).symlink_to(path)
    return folder


def large_photos(folder):
    hpatches.make_sequence(cv2.resize(mosaic(1024, 768), (4000, 3000), interpolation=cv2.INTER_CUBIC)).save(folder)


def measure(root):
    require(REAL)
    header("Library, one core", "Time", "Beside OpenCV's SIFT loop")
    for cells in step("patches", "one_core").parsed():
        row(*cells)
    step("patches", "large_photos", root / "large")
    header("Command", "Time", "Peak memory")
    report("annotate, v_bird", fresh("hpatches", "annotate", REAL / "sequences/v_bird"))
    report("annotate, 4000x3000", fresh("hpatches", "annotate", root / "large"))
    report("build, four real sequences", fresh("hpatches", "build", REAL / "sequences"))
    report("build, 4000x3000", fresh("hpatches", "build", root / "large"))
    linked(root / "patches-2", ["i_0", "i_1"])
    report(
        "describe sift as CSV, 2 sequences",
        fresh("hpatches", "describe", root / "patches-2", "--descriptors", "sift", "--format", "csv"),
    )
    report("OpenCV's SIFT loop as CSV, 2 sequences", step("patches", "peer_script", root / "patches-2", root))
    run([*COMMAND, "describe", REAL / "patches", "--descriptors", "sift", "--out", root])
    for name in hpatches.OFFICIAL_SPLITS["full"].test:
        if name != "i_contruction":
            (root / "sift" / name).symlink_to(root / "sift/i_contruction")
    evaluate = [*COMMAND, "evaluate", root / "sift", "--tasks", "matching"]
    for options in ([], ["--normalise", "zca", "--clip", "0.25"], ["--normalise", "zca"]):
        report(f"evaluate matching, split a {' '.join(options)}".strip(), run([*evaluate, *options]))


def main():
    with TemporaryDirectory() as folder:
        measure(Path(folder))


if __name__ == "__main__":
    start(globals())
