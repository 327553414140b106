"""Runs for the report's tests, and ways to read what it writes."""

import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from visgauge import merge, saliency, write_report

NAMES = [f"{index}.png" for index in range(11)] + ["<img src=x onerror=window.ran=1>.png"]
HOSTILE = '=1+1 _a$b$ {c} &%#^~\\ "d"--`e` <b onclick=window.ran=1>中文é'
CLOSING = "</script><script>window.ran=1</script>"
DATASETS = ["ECSSD", "DUTS-TE", "DUT-OMRON", "HKU-IS", "PASCAL-S"]
# Enough to fill the smallest pool of distractors.
PATCHES = {"i_one": 200, "v_three": 180, "v_two": 220}
SIGNALS = {"Amulet": 0.3, "ours": 0.6, "PiCANet": 0.45, "DSS": 0.2}


def metered(method, signal, dataset="ECSSD", seed=0, **options):
    masks = np.random.default_rng(len(dataset)).random((12, 12, 16)) > 0.7
    meter = saliency.Meter(**options)
    meter.update((np.random.default_rng(seed).random(masks.shape) + signal * masks) / 2, masks)
    return meter.result(method, dataset)


@cache
def five():
    return merge([metered(method, signal, name) for name in DATASETS for method, signal in SIGNALS.items()])


def with_scores(result, values):
    """The result, with one measure's scores replaced: `values` is {measure: {method: value}}."""

    def changed(entry):
        scores = [
            replace(each, value=values.get(each.measure, {}).get(entry.method, each.value)) for each in entry.scores
        ]
        return replace(entry, scores=scores)

    return replace(result, entries=list(map(changed, result.entries)))


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


class Table:
    """One table, in its three formats."""

    def __init__(self, folder, options, runs=None, **paper):
        self.notes = write_report({"runs": runs or [five()], "tables": {"main": options}, **paper}, folder)
        self.latex, self.markdown = ((folder / f"main.{each}").read_text("utf-8") for each in ("tex", "md"))
        self.rows = rows(folder / "main.csv")
        self.path = folder / "main.tex"
        lines = [line.removesuffix(r" \\").split(" & ") for line in self.latex.splitlines() if " & " in line]
        self.cells = {line[0]: line[1:] for line in lines}

    def column(self, heading):
        return [row[heading] for row in self.rows]


def compiled(folder, *inputs, packages="booktabs"):
    """Set tables and figures on a two-column page as wide as CVPR's. Gives the log, and the sizes of the digits."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    body = "".join(
        rf"\input{{{path}}}\clearpage" if path.suffix == ".tex" else rf"\onecolumn\noindent\includegraphics{{{path}}}"
        for path in inputs
    )
    (folder / "page.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage[textwidth=6.875in,textheight=8.875in,columnsep=0.375in]{geometry}"
        rf"\usepackage{{graphicx,{packages}}}\showoutput\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "page.tex"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    log = (folder / "page.log").read_text(errors="replace")
    assert finished.returncode == 0, log[-800:]
    assert not re.findall(r"Overfull \\hbox \((?!0\.0).*|Float too large.*", log)
    return {float(size) for size in re.findall(r"\\\w+/\w+/\w+/\w+/([\d.]+) \d$", log, re.MULTILINE)}
