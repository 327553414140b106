"""`visgauge saliency`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from visgauge.cli import analysis, prediction, scoring
from visgauge.cli.group import Group

if TYPE_CHECKING:
    pass

app = Group(no_args_is_help=True, help="Salient object detection.")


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
        list[str] | None,
        typer.Option(
            metavar="A,B", help="Such as mae,max_f or default,salcut_f,max_iou. Default: the protocol's usual ones."
        ),
    ] = None,
    images: scoring.Images = None,
    save_cuts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write salcut_f's masks as DIR/<method>/<dataset>/<name>.png.")
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Score all methods on the images that all of them have.")
    ] = False,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Score saliency maps against masks."""
    from visgauge import saliency

    evaluation = partial(
        saliency.evaluate,
        masks,
        predictions,
        protocol=protocol,
        measures=measures,
        images=images,
        save_cuts=save_cuts,
        allow_missing=allow_missing,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    scoring.run(evaluation, format, out)


app.command()(analysis.analyze)
app.command()(prediction.predict)
app.command()(prediction.models)
app.command()(prediction.train)
