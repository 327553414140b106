"""Each saliency model on 400 x 300 photos, on one core, beside scikit-image's segmentations."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from skimage.segmentation import felzenszwalb, slic
from threadpoolctl import threadpool_limits

from benchmarks.timing import DATA, fresh, header, hold_to_one_core, require, row
from visgauge import saliency
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.prediction.loading import load_predictor


def milliseconds(function, photos):
    function(photos[0][:100, :100].copy())
    seconds = []
    for photo in photos:
        start = time.perf_counter()
        function(photo)
        seconds.append(time.perf_counter() - start)
    return 1e3 * np.median(seconds)


def main():
    pascal = require(DATA / "saliency/PASCAL-S-30")
    header("Command, all 35 models", "Time", "Peak memory")
    with TemporaryDirectory() as folder:
        for label, size, count in (("8 photos of 400x300", (400, 300), 8), ("2 photos of 4000x3000", (4000, 3000), 2)):
            for path in sorted((pascal / "images").iterdir())[:count]:
                Path(folder, label).mkdir(exist_ok=True)
                cv2.imwrite(f"{folder}/{label}/{path.name}", cv2.resize(cv2.imread(str(path)), size))
            options = ["--models", "all", "--masks", pascal]
            row(label, *fresh("saliency", "predict", Path(folder, label), *options, repeats=1).cells())
    hold_to_one_core()
    threadpool_limits(1)
    paths = sorted(require(DATA / "saliency/PASCAL-S-30/images").iterdir())[:5]
    photos = [cv2.resize(cv2.imread(str(path))[:, :, ::-1], (400, 300), interpolation=cv2.INTER_AREA) for path in paths]
    header("Work", "Milliseconds")
    row("slic", f"{milliseconds(partial(slic, n_segments=200, compactness=20), photos):.1f}")
    row("felzenszwalb", f"{milliseconds(partial(felzenszwalb, scale=200, sigma=0.8, min_size=150), photos):.1f}")
    predictors = [load_predictor(name, None, lambda: np.eye(100, dtype=np.uint8)) for name in saliency.MODELS]
    for name in saliency.MODELS:
        masks = [np.eye(100, dtype=bool)]
        row(name, f"{milliseconds(partial(saliency.predict, model=name, masks=masks), photos):.1f}")

    def everything(photo):
        picture = Picture(photo)
        return [each.predict(picture) for each in predictors]

    row("All 35 together", f"{milliseconds(everything, photos[:3]):.0f}")


if __name__ == "__main__":
    main()
