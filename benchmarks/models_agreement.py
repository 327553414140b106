"""Each model's maps beside stored ones: the median correlation, and the difference in max F under borji2015.

Name some models to compare only those.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import DATA, header, require, row
from visgauge import saliency
from visgauge._runtime.workers import parallel


class Source(NamedTuple):
    """Patterns under the folder of saliency data. In them, `{0}` is the path of a photo."""

    name: str
    photos: str
    mask: str
    maps: dict[str, str]
    part: slice = slice(None)


def alike(pattern, *models):
    return {model: pattern.replace("{model}", model) for model in models}


BESIDE = "{0.parent}/{0.stem}.png"
IN_MASKS = "{0.parent.parent}/masks/{0.stem}.png"
OF_2015 = "{0.parent.parent}/Saliency/{0.stem}_{model}.png"
OF_PASCAL = {"RBD": "wCtr_Optimized", "GS": "GS", "SF": "SF", "GMR": "MR_stage2"}
ECSSD = "ECSSD-200/images/*.jpg"
OF_HS = {"HS": "ECSSD-200-maps/HS/{0.stem}_HS.png"}
SOURCES = (
    Source(
        "2015 code",
        "borji2015/DataSet?/Imgs/*.jpg",
        BESIDE,
        alike(OF_2015, "FT", "GC", "HC", "GMR", "GU", "MSS", "PCA", "SWD"),
    ),
    # DataSet1's files of RC are damaged.
    Source("2015 code", "borji2015/DataSet2/Imgs/*.jpg", BESIDE, alike(OF_2015, "RC")),
    Source(
        "RBD's package",
        "PASCAL-S-30/images/*",
        IN_MASKS,
        {model: f"PASCAL-S-30/predictions/{model}/{{0.stem}}_{tail}.png" for model, tail in OF_PASCAL.items()},
    ),
    Source(
        "Unknown, MSRA10K",
        "borji2015/DataSet2/Imgs/*.jpg",
        BESIDE,
        alike(
            "borji2015/DataSet2-more-maps/{0.stem}_{model}.png",
            *("AC", "AIM", "CA", "CB", "GB", "IT", "LC", "SEG", "SIM", "SR", "SUN", "SeR"),
        ),
    ),
    Source("Unknown, ECSSD", ECSSD, IN_MASKS, {"RC": "ECSSD-200-maps/RC/{0.stem}_RC.png"}, slice(50)),
    Source("Unknown, ECSSD", ECSSD, IN_MASKS, {"DRFI": "ECSSD-200-maps/DRFI/{0.stem}.jpg"}, slice(100)),
    Source("Unknown, ECSSD, used for fitting", ECSSD, IN_MASKS, OF_HS, slice(100)),
    Source("Unknown, ECSSD, not used for fitting", ECSSD, IN_MASKS, OF_HS, slice(100, 200)),
)


class Agreement(NamedTuple):
    images: int
    correlation: float
    max_f: float
    stored_max_f: float


def correlation(one, other):
    """Zero if either map is flat."""
    if not (np.ptp(one) and np.ptp(other)):
        return 0.0
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


def grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def compare(root: Path, model: str, source: Source):
    photos = sorted(root.absolute().glob(source.photos))[source.part]
    meters = [saliency.Meter(protocol="borji2015", measures="max_f") for _ in range(2)]
    correlations = []
    with parallel(None) as pool, threadpool_limits(1, "blas"):
        for photo, own in zip(photos, pool.map(lambda each: saliency.predict(each, model), photos), strict=True):
            stored = cv2.resize(grey(root / source.maps[model].format(photo)), own.shape[::-1])
            correlations.append(correlation(own, stored))
            for meter, levels in zip(meters, (own, stored), strict=True):
                meter.update(levels, grey(source.mask.format(photo)))
    return Agreement(len(photos), np.median(correlations), *(meter.compute()["max_f"] for meter in meters))


def main(models):
    root = require(DATA / "saliency")
    header("Model", "Stored maps from", "Images", "Median correlation", "Max F", "Difference")
    for model in models:
        for source in SOURCES:
            if model in source.maps:
                found = compare(root, model, source)
                figures = f"{found.correlation:.3f}", f"{found.max_f:.3f}", f"{found.max_f - found.stored_max_f:+.4f}"
                row(model, source.name, found.images, *figures)


if __name__ == "__main__":
    main(sys.argv[1:] or saliency.MODELS)
