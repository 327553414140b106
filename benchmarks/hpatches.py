"""Visgauge at the size of split `a`, beside a stated baseline for the official tool.

That tool took 222 s where one `cdist` of 2000 x 2000 x 128 took 1/2,340 of it. The `cdist` is timed again here.
The arguments `wide`, `other` and `full` give more tables.
"""

from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.timing import DATA, REPEATS, VISGAUGE, header, median_run, median_seconds, row, run, start, step

OFFICIAL_IN_CDISTS = 2340
EVALUATE = [*VISGAUGE, "hpatches", "evaluate"]
# The kind of descriptor, its width, the split, the form of its files, and the distance.
CASES = {
    "128 whole numbers": ("bytes", 128, "a", "CSV", "l2"),
    "128 real numbers": ("real", 128, "a", "CSV", "l2"),
}
WIDE_CASES = {
    "256 real numbers": ("real", 256, "a", "npy", "l2"),
    "512 real numbers": ("real", 512, "a", "npy", "l2"),
}
OTHER_CASES = {
    "128 whole numbers, L1": ("bytes", 128, "a", "CSV", "l1"),
    "256 bits, Hamming": ("bits", 256, "a", "CSV", "hamming"),
    "1,024 bits, Hamming": ("bits", 1024, "a", "CSV", "hamming"),
}
FULL_CASES = {"128 whole numbers, split full": ("bytes", 128, "full", "CSV", "l2")}


def baseline():
    first, second = np.random.default_rng(0).random((2, 2000, 128))
    return OFFICIAL_IN_CDISTS * median_seconds(lambda: cdist(first, second))


def beside_baseline(evaluate):
    """Median time, baseline and ratio, and the first run's peak memory. Taking turns evens out a machine's drift."""
    first = evaluate()
    turns = np.array([(evaluate().seconds, baseline()) for _ in range(REPEATS)])
    seconds, official = np.median(turns, axis=0)
    return f"{seconds:.2f} s", f"{official:.0f} s", f"{official / seconds:.0f}x", f"{first.megabytes:.0f} MB"


def table(cases):
    header("Descriptors", "From", "Visgauge", "Baseline", "Ratio", "Peak memory")
    for label, (kind, width, split, form, distance) in cases.items():
        with TemporaryDirectory() as root:
            step("hpatches_inputs", root, kind, width, split, form)
            options = ["--task-lists", f"{root}/tasks", "--split", split]
            # The usual call has no --distance, and so includes the check of whether bytes are packed bits.
            if distance != "l2":
                options += ["--distance", distance]
            row(label, form, *beside_baseline(partial(run, [*EVALUATE, f"{root}/ours", *options])))
            row("", "Memory", *step("hpatches_library", f"{root}/tasks", kind, width, split, distance).parsed())


def main():
    table(CASES)
    mini = DATA / "hpatches" / "mini"
    small = median_run([*EVALUATE, mini / "descriptors", "--task-lists", mini / "tasks", "--split", "mini"])
    print(f"\nTwo descriptors of 440 patches: {small.seconds:.2f} s for the command.")


if __name__ == "__main__":
    more = {"wide": WIDE_CASES, "other": OTHER_CASES, "full": FULL_CASES}
    start({"main": main} | {name: partial(table, cases) for name, cases in more.items()})
