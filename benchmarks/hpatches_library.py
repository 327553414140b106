"""Print the seconds of the baseline's `cdist`, or of `hpatches.evaluate` from memory: TASK_LISTS KIND DISTANCE."""

import sys

import numpy as np

from benchmarks.hpatches_inputs import descriptors
from benchmarks.timing import median_seconds
from visgauge import hpatches

if sys.argv[1] == "cdist":
    from scipy.spatial.distance import cdist

    first, second = np.random.default_rng(0).random((2, 2000, 128))
    print(min(median_seconds(lambda: cdist(first, second)) for _ in range(3)))
else:
    task_lists, kind, distance = sys.argv[1:]
    arrays = dict(descriptors(kind))
    print(median_seconds(lambda: hpatches.evaluate(arrays, split="a", task_lists=task_lists, distance=distance)))
