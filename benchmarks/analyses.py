"""Analysing a dataset, beside a plain loop over scikit-image's labelling and segmentation on one core."""

import json
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import DATA, VISGAUGE, header, median_run, median_seconds, require, row, start, step

ROOT = DATA / "saliency"
CASES = {"30 photos": ("PASCAL-S-30", True), "200 photos": ("ECSSD-200", True), "1,000 masks": ("DUTS-TR-1000", False)}


def baseline(name, *photos):
    from skimage.measure import label, regionprops
    from skimage.segmentation import felzenszwalb

    began, total, found = time.perf_counter(), 0, []
    for path in Path(ROOT, name, "masks").iterdir():
        mask = cv2.imread(str(path), 0)
        total = total + cv2.resize(mask, (100, 100)).astype(np.float32)
        found += [(each.area, each.centroid) for each in regionprops(label(mask > 128, connectivity=1))]
        if photos:
            labels = felzenszwalb(cv2.imread(str(path.parents[1] / f"images/{path.stem}.jpg")), 200, 0.5, 50).ravel()
            found.append(np.bincount(labels, mask.ravel() > 128) / np.bincount(labels))
    print(time.perf_counter() - began)


def library(name, *photos):
    from visgauge import saliency

    print(json.dumps(median_seconds(lambda: saliency.analyze(ROOT / name, images=ROOT / name if photos else None))))


def main():
    header("Dataset", "Baseline", "Library", "Ratio", "Command", "Peak memory")
    for label, (name, has_photos) in CASES.items():
        photos = ["--images", require(ROOT / name)] * has_photos
        slow, fast = (step("analyses", side, name, *photos).parsed() for side in ("baseline", "library"))
        whole = median_run([*VISGAUGE, "saliency", "analyze", ROOT / name, *photos])
        row(label, f"{slow:.1f} s", f"{fast:.2f} s", f"{slow / fast:.0f}x", *whole.cells())


if __name__ == "__main__":
    start(globals())
