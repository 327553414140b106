"""Visgauge beside PySODMetrics 1.6.2 on the same files. `make benchmark` installs the peer and runs this."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import ROOT, VISGAUGE, header, median_run, row, run, step

PEER = [ROOT / ".venv-peer" / "bin" / "python", ROOT / "benchmarks" / "saliency_peer.py"]
REAL = ["Amulet", "DSS", "PiCANet"]
CASES = {
    "6 methods x 1,800 images": ("large", [*REAL, *(f"{name}-shifted" for name in REAL)]),
    "SOD: 3 methods x 300 images": ("SOD", REAL),
    "1 method x 60 images of 2044x1364": ("2K", ["PiCANet"]),
    "1 method x 5 images": ("five", ["DSS"]),
}


def main(root):
    step("saliency_inputs", root)
    peers = {}
    header("Command", "PySODMetrics", "Visgauge", "Ratio", "Peak memory", "Largest difference")
    for label, (size, methods) in CASES.items():
        folders = [root / size / name for name in ("masks", *methods)]
        ours = median_run([*VISGAUGE, "saliency", "evaluate", *folders, "--format", "json"])
        peer = run([*PEER, *folders])
        peers[size] = folders, peer.parsed()
        values = {(record["method"], record["measure"]): record["value"] for record in ours.parsed()}
        difference = max(
            abs(values[method, measure] - value)
            for method, scores in peer.parsed()["scores"].items()
            for measure, value in scores.items()
        )
        times = f"{peer.seconds:.1f} s", f"{ours.seconds:.2f} s", f"{peer.seconds / ours.seconds:.1f}x"
        row(label, *times, f"{ours.megabytes:.0f} MB", f"{difference:.0e}")

    header("Library, one core, per pair", "PySODMetrics", "Visgauge", "Ratio")
    for size in ("SOD", "2K"):
        folders, peer = peers[size]
        for name, seconds in step("saliency_library", *folders).parsed().items():
            times = (f"{1000 * each / peer['pairs']:.2f} ms" for each in (peer["scoring"], seconds))
            row(f"{name}, {size}", *times, f"{peer['scoring'] / seconds:.1f}x")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
