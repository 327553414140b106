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
from visgauge.saliency.prediction.loading import Surroundings, load_models
from visgauge.saliency.prediction.own_models import NetworkOptions

TIMED = 5


def milliseconds(function, photos):
    function(photos[0][:100, :100].copy())
    seconds = []
    for photo in photos:
        start = time.perf_counter()
        function(photo)
        seconds.append(time.perf_counter() - start)
    return 1e3 * np.median(seconds)


def run(models, surroundings, photo):
    picture = Picture(photo)
    return [model.predict(picture, surroundings) for model in models]


def main():
    pascal = require(DATA / "saliency/PASCAL-S-30")
    paths = sorted((pascal / "images").iterdir())
    header(f"Command, all {len(saliency.MODELS)} models", "Time", "Peak memory")
    with TemporaryDirectory() as folder:
        for label, size, count in (("8 photos of 400x300", (400, 300), 8), ("2 photos of 4000x3000", (4000, 3000), 2)):
            Path(folder, label).mkdir()
            for path in paths[:count]:
                cv2.imwrite(f"{folder}/{label}/{path.name}", cv2.resize(cv2.imread(str(path)), size))
            options = ["--models", "all", "--masks", pascal]
            row(label, *fresh("saliency", "predict", Path(folder, label), *options, repeats=1).cells())
    hold_to_one_core()
    threadpool_limits(1)
    corpus = [cv2.resize(cv2.imread(str(path))[:, :, ::-1], (400, 300), interpolation=cv2.INTER_AREA) for path in paths]
    photos = corpus[:TIMED]
    header("Work", "Milliseconds")
    row("slic", f"{milliseconds(partial(slic, n_segments=200, compactness=20), photos):.1f}")
    row("felzenszwalb", f"{milliseconds(partial(felzenszwalb, scale=200, sigma=0.8, min_size=150), photos):.1f}")
    models = load_models([("", name) for name in saliency.MODELS], None, NetworkOptions())
    surroundings = Surroundings(masks=[np.eye(100, dtype=bool)], photos=corpus)
    for model in models:
        row(model.name, f"{milliseconds(partial(run, [model], surroundings), photos):.1f}")
    row(f"All {len(models)} together", f"{milliseconds(partial(run, models, surroundings), photos):.0f}")


if __name__ == "__main__":
    main()
