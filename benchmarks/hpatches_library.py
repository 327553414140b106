"""Time `hpatches.evaluate` on descriptors in memory, and the baseline between the calls: TASK_LISTS KIND DISTANCE."""

import json
import resource
import sys
import time

from benchmarks.hpatches import beside_baseline
from benchmarks.hpatches_inputs import descriptors
from benchmarks.timing import Run, megabytes
from visgauge import hpatches

task_lists, kind, distance = sys.argv[1:]
arrays = dict(descriptors(kind))


def evaluate():
    start = time.perf_counter()
    hpatches.evaluate(arrays, split="a", task_lists=task_lists, distance=distance)
    return Run(time.perf_counter() - start, megabytes(resource.getrusage(resource.RUSAGE_SELF)), "")


print(json.dumps(beside_baseline(evaluate)))
