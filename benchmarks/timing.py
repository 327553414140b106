"""What the benchmarks share: where the data is, and timing a process."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("VISGAUGE_DATA", ROOT.parent / "shared" / "data"))
VISGAUGE = [sys.executable, "-m", "visgauge"]
REPEATS = 3
# These pin OpenBLAS to older instructions.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def parsed(self):
        return json.loads(self.output)

    def cells(self):
        return f"{self.seconds:.{1 if self.seconds > 10 else 2}f} s", f"{self.megabytes:,.0f} MB"


def megabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run(command, environment=None):
    """Wall time, peak resident memory and standard output of one process."""
    start = time.perf_counter()
    command = list(map(str, command))
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=ENVIRONMENT | (environment or {})
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Run(time.perf_counter() - start, megabytes(usage), output)


def median_run(command):
    """After one run that fills the file cache and compiles the kernels."""
    run(command)
    return sorted(run(command) for _ in range(REPEATS))[REPEATS // 2]


def fresh(*arguments, repeats=REPEATS):
    """The median run of a command that writes. Each gets a new folder, since it would otherwise resume."""
    runs = []
    for _ in range(repeats):
        with TemporaryDirectory() as out:
            runs.append(run([*VISGAUGE, *arguments, "--out", out]))
    return sorted(runs)[repeats // 2]


def median_seconds(function):
    function()
    durations = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def step(module, *arguments):
    """Run part of a benchmark in a process of its own, which keeps its memory out of the other figures."""
    return run([sys.executable, "-m", f"benchmarks.{module}", *arguments])


def start(functions):
    """Run a module's `main`, or the step that its arguments name."""
    functions[sys.argv[1] if sys.argv[1:] else "main"](*sys.argv[2:])


def hold_to_one_core():
    import cv2

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def require(path):
    if not path.exists():
        sys.exit(f"{path} is missing. Set VISGAUGE_DATA to the folder of real data.")
    return path
