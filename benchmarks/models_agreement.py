"""Each model's maps beside stored ones: the median correlation, and the difference in max F under borji2015."""

import sys

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import DATA, header, require, row
from visgauge import saliency
from visgauge._runtime.workers import threads

ROOT = DATA / "saliency"
OF_2015 = ("FT", "GC", "HC", "RC", "GMR", "GU", "MSS", "PCA", "SWD")
OF_UNKNOWN_RUNS = ("AC", "AIM", "CA", "CB", "GB", "IT", "LC", "SEG", "SIM", "SR", "SUN", "SeR")
OF_PASCAL = {"RBD": "wCtr_Optimized", "GS": "GS", "SF": "SF", "GMR": "MR_stage2"}


def cases():
    """For each model and source, the paths of each photo, mask and stored map."""
    first, second = (sorted(require(ROOT / f"borji2015/DataSet{number}/Imgs").glob("*.jpg")) for number in (1, 2))
    for model in OF_2015:
        photos = second if model == "RC" else first + second
        yield (
            model,
            "2015 code",
            [
                (each, each.with_suffix(".png"), each.parents[1] / f"Saliency/{each.stem}_{model}.png")
                for each in photos
            ],
        )
    pascal = ROOT / "PASCAL-S-30"
    for model, tail in OF_PASCAL.items():
        photos = sorted((pascal / "images").iterdir())
        yield (
            model,
            "RBD's package",
            [
                (each, pascal / f"masks/{each.stem}.png", pascal / f"predictions/{model}/{each.stem}_{tail}.png")
                for each in photos
            ],
        )
    for model in OF_UNKNOWN_RUNS:
        yield (
            model,
            "Unknown",
            [
                (each, each.with_suffix(".png"), ROOT / f"borji2015/DataSet2-more-maps/{each.stem}_{model}.png")
                for each in second
            ],
        )


def compare(model, paths):
    """The median correlation, and the max F of our maps and of the stored ones."""
    meters, correlations = [saliency.Meter(protocol="borji2015", measures="max_f") for _ in range(2)], []
    with threads(None) as pool, threadpool_limits(1, "blas"):
        for (_, mask, stored), own in zip(
            paths, pool.map(lambda each: saliency.predict(each[0], model), paths), strict=True
        ):
            maps = own, cv2.resize(cv2.imread(str(stored), 0), own.shape[::-1])
            correlations.append(np.corrcoef(np.reshape(maps, (2, -1)))[0, 1] if min(map(np.ptp, maps)) else 0)
            for meter, levels in zip(meters, maps, strict=True):
                meter.update(levels, cv2.imread(str(mask), 0))
    return np.median(correlations), *(meter.compute()["max_f"] for meter in meters)


if __name__ == "__main__":
    header("Model", "Stored maps from", "Images", "Median correlation", "Max F", "Stored", "Difference")
    for model, source, paths in cases():
        if model in sys.argv or not sys.argv[1:]:
            correlation, own, stored = compare(model, paths)
            row(model, source, len(paths), f"{correlation:.3f}", f"{own:.3f}", f"{stored:.3f}", f"{own - stored:+.3f}")
