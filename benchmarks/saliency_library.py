"""Time `saliency.score` and `saliency.Meter` on decoded arrays, in one thread: MASKS PREDICTIONS..."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import median_seconds
from visgauge import saliency

masks, *methods = map(Path, sys.argv[1:])
pairs = [
    (cv2.imread(method / path.name, 0), cv2.imread(path, 0)) for method in methods for path in sorted(masks.iterdir())
]
floats = [(prediction / np.float32(255), mask / np.float32(255)) for prediction, mask in pairs]


def score():
    for prediction, mask in pairs:
        saliency.score(prediction, mask)


def meter():
    accumulated = saliency.Meter()
    for start in range(0, len(floats), 16):
        accumulated.update(*zip(*floats[start : start + 16], strict=True))
    accumulated.compute()


print(json.dumps({"score": median_seconds(score), "meter": median_seconds(meter)}))
