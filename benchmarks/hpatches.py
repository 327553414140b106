"""Visgauge at the size of split `a`, beside a stated baseline for the official tool.

That tool took 222 s where one `cdist` of 2000 x 2000 x 128 took 1/2,340 of it. The `cdist` is timed again here.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import DATA, VISGAUGE, header, median_run, row, step

OFFICIAL_IN_CDISTS = 2340
CASES = {
    "128 whole numbers, L2": ("bytes", "l2"),
    "128 real numbers, L2": ("real", "l2"),
    "256 bits, Hamming": ("bits", "hamming"),
    "128 whole numbers, L1": ("bytes", "l1"),
}


def main(root):
    step("hpatches_inputs", root)
    cdist = step("hpatches_library", "cdist").parsed()
    baseline = OFFICIAL_IN_CDISTS * cdist
    print(f"\nOne cdist takes {1000 * cdist:.0f} ms, so the baseline is {baseline:.0f} s.")
    evaluate = [*VISGAUGE, "hpatches", "evaluate"]
    header("Descriptors", "Command from CSV", "Ratio", "Peak memory", "From memory", "Ratio", "Peak memory")
    for label, (kind, distance) in CASES.items():
        command = median_run([*evaluate, root / kind, "--task-lists", root / "tasks", "--distance", distance])
        library = step("hpatches_library", root / "tasks", kind, distance)
        cells = []
        for seconds, megabytes in ((command.seconds, command.megabytes), (library.parsed(), library.megabytes)):
            cells += [f"{seconds:.2f} s", f"{baseline / seconds:.0f}x", f"{megabytes:.0f} MB"]
        row(label, *cells)
    mini = DATA / "hpatches" / "mini"
    small = median_run([*evaluate, mini / "descriptors", "--task-lists", mini / "tasks", "--split", "mini"])
    print(f"\nTwo descriptors of 440 patches: {small.seconds:.2f} s for the command.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
