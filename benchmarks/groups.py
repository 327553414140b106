"""What groups, labels, the checks of plausibility and the bootstrap add to scoring saliency maps."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.timing import DATA, header, median_seconds, require, row, start
from visgauge import bootstrap, saliency
from visgauge.saliency.scoring import plausibility

SOD = DATA / "saliency/SOD"
VIDEOS, COPIES, LABELS = 60, 10, 9


def write(folder):
    """SOD's masks and DSS's maps, ten times over: in one folder, and dealt into videos."""
    rows = ["image,label"]
    for index, mask in enumerate(sorted(require(SOD / "masks").iterdir()) * COPIES):
        for part, source in (("gt", mask), ("ours", SOD / "predictions/DSS" / mask.name)):
            for layout, inner in (("flat", "SOD"), ("grouped", f"SOD/video{index % VIDEOS}")):
                (folder / layout / part / inner).mkdir(parents=True, exist_ok=True)
                (folder / layout / part / inner / f"{index}.png").symlink_to(source)
        rows += [f"{index},label{label}" for label in {index % LABELS, index // LABELS % LABELS}]
    (folder / "labels.csv").write_text("\n".join(rows))


def averages():
    header("3,000 maps, one method", "Time")
    with TemporaryDirectory() as name:
        write(folder := Path(name))
        for title, layout, options in [
            ("No groups", "flat", {}),
            (f"{VIDEOS} groups", "grouped", {"average": "groups"}),
            (f"{LABELS} labels", "flat", {"labels": folder / "labels.csv"}),
        ]:
            evaluate = partial(saliency.evaluate, folder / layout / "gt", folder / layout / "ours", **options)
            row(title, f"{median_seconds(evaluate):.2f} s")


def checks():
    """Grey masks with two-level maps are the worst case: they make the checks read some masks again."""
    header("Checks of plausibility", "Run", "Of which checks")
    duts = require(DATA / "saliency/DUTS-TR-1000/masks")
    for title, paths in [("SOD, DSS", (SOD / "masks", SOD / "predictions/DSS")), ("DUTS masks as maps", (duts, duts))]:
        seconds = median_seconds(partial(saliency.evaluate, *paths))
        with patch.object(plausibility, "findings", wraps=plausibility.findings) as watched:
            saliency.evaluate(*paths)
        share = median_seconds(partial(plausibility.findings, *watched.call_args.args)) / seconds
        row(title, f"{seconds:.2f} s", f"{share:.1%}")


def intervals():
    result = saliency.evaluate(SOD / "masks", SOD / "predictions")
    large = saliency.subset(result, np.random.default_rng(0).choice(result.dataset().items, 2000))
    header("Bootstrap of 2,000 images, one core", "Time for each method")
    row("2,000 draws", f"{1000 * median_seconds(partial(bootstrap, large, workers=1)) / len(large.entries):.0f} ms")


def main():
    averages()
    checks()
    intervals()


if __name__ == "__main__":
    start(globals())
