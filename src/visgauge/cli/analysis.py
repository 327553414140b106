"""`visgauge saliency analyze`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from visgauge.cli import scoring

if TYPE_CHECKING:
    from visgauge.results import Result


def analyze(
    masks: Annotated[list[Path], typer.Argument(help="Folders of masks, or a folder of such folders.")],
    images: scoring.Images = None,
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

    scored = merge(run) if run else None
    if figures:
        Job(figures, "figures").check([])

    def of_methods(analysis: "Result") -> list["Result"]:
        return (
            [saliency.breakdown(scored, analysis), saliency.rank(scored), saliency.extremes(scored)] if scored else []
        )

    analysis = scoring.run(
        partial(saliency.analyze, masks, images=images, workers=workers, progress=True), format, out, of_methods
    )
    if figures:
        report.save_figures(report.dataset_figures(analysis), figures)
