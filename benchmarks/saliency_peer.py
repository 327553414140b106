"""PySODMetrics' usual loop over its five measures. Run by the peer's own Python: MASKS PREDICTIONS..."""

import json
import sys
import time
import warnings
from pathlib import Path

import cv2
import py_sod_metrics as peer

warnings.simplefilter("ignore")
masks, *methods = map(Path, sys.argv[1:])
scores, scoring_seconds, pairs = {}, 0.0, 0
start = time.perf_counter()
for method in methods:
    meters = [peer.MAE(), peer.Fmeasure(), peer.WeightedFmeasure(), peer.Smeasure(), peer.Emeasure()]
    for path in sorted(masks.iterdir()):
        mask, prediction = cv2.imread(str(path), 0), cv2.imread(str(method / path.name), 0)
        decoded = time.perf_counter()
        for meter in meters:
            meter.step(pred=prediction, gt=mask)
        scoring_seconds += time.perf_counter() - decoded
        pairs += 1
    found = {key: value for meter in meters for key, value in meter.get_results().items()}
    scores[method.name] = {"mae": found["mae"], "weighted_f": found["wfm"], "s_measure": found["sm"]}
    for letter in "fe":
        family = found[f"{letter}m"]
        scores[method.name] |= {
            f"max_{letter}": family["curve"].max(),
            f"mean_{letter}": family["curve"].mean(),
            f"adaptive_{letter}": family["adp"],
        }
loop_seconds = time.perf_counter() - start
print(json.dumps({"scores": scores, "pairs": pairs, "loop": loop_seconds, "scoring": scoring_seconds}))
