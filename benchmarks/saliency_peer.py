"""PySODMetrics' usual loop over its five measures. Run by the peer's own Python: PROCESSES MASKS PREDICTIONS..."""

import json
import sys
import time
import warnings
from multiprocessing import get_context
from pathlib import Path

import cv2
import py_sod_metrics as peer

warnings.simplefilter("ignore")
processes = int(sys.argv[1])
masks, *methods = map(Path, sys.argv[2:])


def loop(paths):
    """Each method's scores on some masks, and the seconds spent on scoring alone."""
    scores, scoring_seconds = {}, 0.0
    for method in methods:
        meters = [peer.MAE(), peer.Fmeasure(), peer.WeightedFmeasure(), peer.Smeasure(), peer.Emeasure()]
        suffix = next(method.iterdir()).suffix
        for path in paths:
            mask, prediction = cv2.imread(str(path), 0), cv2.imread(str(method / (path.stem + suffix)), 0)
            if prediction.shape != mask.shape:
                prediction = cv2.resize(prediction, mask.shape[::-1])
            decoded = time.perf_counter()
            for meter in meters:
                meter.step(pred=prediction, gt=mask)
            scoring_seconds += time.perf_counter() - decoded
        found = {key: value for meter in meters for key, value in meter.get_results().items()}
        scores[method.name] = {"mae": found["mae"], "weighted_f": found["wfm"], "s_measure": found["sm"]}
        for letter in "fe":
            family = found[f"{letter}m"]
            scores[method.name] |= {
                f"max_{letter}": family["curve"].max(),
                f"mean_{letter}": family["curve"].mean(),
                f"adaptive_{letter}": family["adp"],
            }
    return scores, scoring_seconds


paths = sorted(masks.iterdir())
# The first image is slower, which would count many times over once the time is scaled.
loop(paths[:1])
with get_context("fork").Pool(processes) as pool:
    start = time.perf_counter()
    # With several processes, only the time is of use: the scores are those of the first one's share.
    (scores, scoring_seconds), *_ = pool.map(loop, [paths[first::processes] for first in range(processes)])
    loop_seconds = time.perf_counter() - start
pairs = len(paths) * len(methods)
print(json.dumps({"scores": scores, "pairs": pairs, "loop": loop_seconds, "scoring": scoring_seconds}))
