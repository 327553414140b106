"""Visgauge beside PySODMetrics 1.6.2 on the same files. `make benchmark` installs the peer and runs this.

Visgauge's time is the whole command's. The peer's is its start, plus its loop over a sample times the number of copies
of that sample which Visgauge scores. Arguments choose among the cases of `saliency_inputs`, and "library".
"""

import compileall
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.saliency_inputs import CASES
from benchmarks.timing import ROOT, VISGAUGE, header, median_run, row, run, step

PEER = [ROOT / ".venv-peer" / "bin" / "python", ROOT / "benchmarks" / "saliency_peer.py"]


def folders(root):
    return [root / "masks", *sorted(root.glob("method*"))]


def time_command(root, case):
    ours = median_run([*VISGAUGE, "saliency", "evaluate", *folders(root / "whole"), "--format", "json"])
    peers = [run([*PEER, processes, *folders(root / "sample")]) for processes in (1, 2)]
    values = {(record["method"], record["measure"]): record["value"] for record in ours.parsed()}
    difference = max(
        abs(values[method, measure] - value)
        for method, scores in peers[0].parsed()["scores"].items()
        for measure, value in scores.items()
    )
    alone, paired = (each.seconds + (case.copies - 1) * each.parsed()["loop"] for each in peers)
    row(
        case.label,
        f"{alone:.1f} s",
        f"{ours.seconds:.2f} s",
        f"{alone / ours.seconds:.1f}x",
        f"{paired / ours.seconds:.1f}x",
        f"{ours.megabytes:.0f} MB",
        f"{difference:.0e}",
    )


def time_library(root, size):
    peer = run([*PEER, 1, *folders(root / "sample")]).parsed()
    for name, seconds in step("saliency_library", *folders(root / "sample")).parsed().items():
        times = (f"{1000 * each / peer['pairs']:.2f} ms" for each in (peer["scoring"], seconds))
        row(f"{name}, {size}", *times, f"{peer['scoring'] / seconds:.1f}x")


def main(root, names):
    # An installed package has its byte code.
    compileall.compile_dir(ROOT / "src", quiet=1)
    header(
        "Command", "PySODMetrics", "Visgauge", "Ratio", "To its loop in two processes", "Memory", "Largest difference"
    )
    for name in filter(CASES.get, names):
        step("saliency_inputs", root, name)
        time_command(root / name, CASES[name])
    if "library" in names:
        header("Library, one core, per pair", "PySODMetrics", "Visgauge", "Ratio")
        for name, size in (("one", "481x321"), ("rgb", "2048x1024")):
            step("saliency_inputs", root / "library", name)
            time_library(root / "library" / name, size)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or [*CASES, "library"])
