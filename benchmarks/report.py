"""The report at the size of a large paper: its statistics, the whole command, and the page in Chromium."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import DATA, VISGAUGE, fresh, header, require, row, run, start, step
from visgauge import Result, bootstrap, saliency

METHODS = 40
PAPER = """
runs = ["sod"]
[tables.main]
measures = ["sod"]
[tables.all]
[figures.pr]
"""
CLICKED = ("nav button", "#leaderboard th button", ".key", "#explorer th button", "#explorer td button")
# Milliseconds until the page has been painted again.
CLICK = """async (button) => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await painted();
    const start = performance.now();
    button.click();
    await painted();
    return performance.now() - start;
}"""


def write(folder, datasets, images):
    """SOD's three methods, each also under other names, with its images repeated."""
    sod = require(DATA / "saliency/SOD")
    real = saliency.evaluate(sod / "masks", sod / "predictions")
    chosen, random = np.arange(int(images)) % 300, np.random.default_rng(0)
    part = saliency.subset(real, np.array(real.dataset().items)[chosen])
    items = [f"{item}-{index}" for index, item in enumerate(part.dataset().items)]
    names, entries = [f"Set{number}" for number in range(int(datasets))], []
    for index in range(METHODS):
        entry = part.entries[index % 3]
        kept = entry.per_item | {"seconds": np.full(len(chosen), 10 ** random.uniform(-2, 1))}
        entries += [replace(entry, method=f"{entry.method}{index}", dataset=name, per_item=kept) for name in names]
    sets = {name: replace(part.dataset(), name=name, label=name, items=items) for name in names}
    replace(part, datasets=sets, entries=entries, notes=[]).save(folder)


def statistics(folder):
    result, began = Result.load(folder), time.perf_counter()
    for name in result.datasets:
        bootstrap(result, name)
    print(time.perf_counter() - began)


def browse(page):
    """Seconds to open the page, and for the slowest of some clicks."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"]).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        opened = time.perf_counter() - began
        clicks = {}
        for each in CLICKED:
            for target in (tab.locator(each).last, tab.locator(each).first):
                clicks[each] = max(clicks.get(each, 0), target.evaluate(CLICK) / 1e3)
        return opened, max(clicks.values())


def measure(root):
    header("Run", "Statistics", "Whole command", "Peak memory", "Page", "Opening it", "Slowest click")
    for datasets, images in ((1, 300), (1, 10_000), (6, 2000)):
        folder, out = root / f"run-{datasets}", root / f"report-{datasets}"
        step("report", "write", folder, datasets, images)
        seconds, whole = step("report", "statistics", folder).parsed(), run([*VISGAUGE, "report", folder, "--out", out])
        size, browsing = (out / "report.html").stat().st_size / 1e6, browse(out / "report.html")
        row(
            f"{METHODS} methods x {datasets} x {images:,} images",
            f"{seconds:.1f} s",
            f"{whole.seconds:.1f} s",
            f"{whole.megabytes:.0f} MB",
            f"{size:.1f} MB",
            *(f"{each:.2f} s" for each in browsing),
        )


def paper(root):
    sod = require(DATA / "saliency/SOD")
    saliency.evaluate(sod / "masks", sod / "predictions").save(root / "sod")
    (root / "paper.toml").write_text(PAPER)
    header("Paper file", "Whole command", "Peak memory")
    row("Two tables and a figure, SOD", *fresh("report", root / "paper.toml").cells())


def main():
    with TemporaryDirectory() as folder:
        paper(Path(folder))
        measure(Path(folder))


if __name__ == "__main__":
    start(globals())
