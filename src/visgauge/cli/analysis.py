"""`visgauge saliency analyze`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from visgauge.cli import finding, scoring
from visgauge.errors import some_of

if TYPE_CHECKING:
    from visgauge.results import Result


def analyze(
    masks: Annotated[
        list[str],
        typer.Argument(help="Folders of masks, a folder of such folders, patterns, or NAME=PATH, as for evaluate."),
    ],
    images: Annotated[
        str | None, typer.Option(metavar="DIR", help="The photos, or their pattern, to count superpixels in.")
    ] = None,
    average: finding.Average = None,
    alias: finding.Alias = None,
    dry_run: finding.DryRun = False,
    run: Annotated[
        list[Path] | None,
        typer.Option("--run", metavar="RUN", help="Also analyse the methods in this saved run. May be repeated."),
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the histograms and the average annotation maps.")
    ] = None,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
) -> None:
    """Describe and audit datasets. With --run, also rank methods, break their scores down, and find their extremes."""
    from visgauge import merge, report, saliency
    from visgauge._files.outputs import Job
    from visgauge.saliency.analysis.overview import overview

    if dry_run:
        finding.show(saliency.find(masks, images=images, aliases=alias or (), average=average, check=False))
        return
    scored = merge(run) if run else None
    if figures:
        Job(figures, "figures").check([])
    overviews = []

    def of_methods(analysis: "Result") -> list["Result"]:
        if scored is None:
            return []
        parts = saliency.breakdown(scored, analysis)
        ranks = _ranks(scored)
        extremes = saliency.extremes(scored)
        derived = [each for each in (parts, ranks, extremes) if each is not None]
        scoring.print_notes(dict.fromkeys(note for each in derived for note in each.notes))
        if format != "table":
            return derived
        overviews.append(overview(ranks, parts, extremes))
        return []

    analyse = partial(
        saliency.analyze, masks, images=images, aliases=alias or (), average=average, workers=workers, progress=True
    )
    analysis = scoring.run(analyse, format, out, of_methods)
    for text in overviews:
        print(f"\n{text}", flush=True)
        print("This is a summary. --format markdown, latex, csv or json gives every score.", file=sys.stderr)
    if figures:
        report.save_figures(report.dataset_figures(analysis), figures)


def _ranks(scored: "Result") -> "Result | None":
    """A run in which a method lacks a dataset still has the other analyses."""
    from visgauge.saliency.analysis.methods import missing_entries, rank

    if absent := missing_entries(scored):
        scoring.print_notes([f"No ranks are given, since these are missing: {some_of(absent)}."])
        return None
    return rank(scored)
