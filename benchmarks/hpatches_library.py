"""Time `hpatches.evaluate` from memory, and the baseline between the calls: TASK_LISTS KIND WIDTH SPLIT DISTANCE."""

import json
import resource
import sys
import time

from benchmarks.hpatches import beside_baseline
from benchmarks.hpatches_inputs import descriptors
from benchmarks.timing import Run, megabytes
from visgauge import hpatches

task_lists, kind, width, split, distance = sys.argv[1:]
arrays = dict(descriptors(kind, int(width), split))


def evaluate():
    start = time.perf_counter()
    hpatches.evaluate(arrays, split=split, task_lists=task_lists, distance=distance)
    return Run(time.perf_counter() - start, megabytes(resource.getrusage(resource.RUSAGE_SELF)), "")


print(json.dumps(beside_baseline(evaluate)))
