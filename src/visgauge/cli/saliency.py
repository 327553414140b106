"""`visgauge saliency`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from visgauge.cli import scoring

app = typer.Typer(no_args_is_help=True, help="Salient object detection.")


@app.command()
def evaluate(
    masks: Annotated[Path, typer.Argument(help="A folder of masks, or a folder of such folders.")],
    predictions: Annotated[
        list[Path],
        typer.Argument(
            help="A folder of maps for each method, with a subfolder per dataset if there are several; "
            "or one folder of <name>_<MODEL>.png for many models."
        ),
    ],
    protocol: Annotated[str, typer.Option(metavar="NAME", help="modern, borji2015 or modern-unstretched.")] = "modern",
    measures: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these measures, such as mae,max_f. Default: all.")
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Score all methods on the images that all of them have.")
    ] = False,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
) -> None:
    """Score saliency maps against masks."""
    from visgauge import saliency

    evaluation = partial(
        saliency.evaluate,
        masks,
        predictions,
        protocol=protocol,
        measures=measures,
        allow_missing=allow_missing,
        workers=workers,
        progress=True,
    )
    scoring.run(evaluation, format, out)
