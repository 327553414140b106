"""`visgauge saliency`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from visgauge.cli import analysis, finding, prediction, scoring
from visgauge.cli.group import Group
from visgauge.errors import printable

app = Group(no_args_is_help=True, help="Salient object detection.")


@app.command()
def evaluate(
    masks: Annotated[
        str,
        typer.Argument(
            help="A folder of masks, a folder of such folders, a pattern such as 'gt/{dataset}/{image}.png', "
            "or NAME=PATH."
        ),
    ],
    predictions: Annotated[
        list[str],
        typer.Argument(
            help="A folder of maps for each method, with a subfolder per dataset if there are several; "
            "a pattern such as 'out/{method}_{dataset}/{image}.png'; or NAME=PATH."
        ),
    ],
    protocol: Annotated[str, typer.Option(metavar="NAME", help="modern, borji2015 or modern-unstretched.")] = "modern",
    measures: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Such as mae,max_f or default,max_iou, or a field's usual set: sod, cod, dis, polyp or video. "
            "Default: the protocol's usual ones.",
        ),
    ] = None,
    average: finding.Average = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A CSV file of image, label and optionally dataset. Each label is a subset."),
    ] = None,
    images: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="The photos, or their pattern: for some measures, and for a report's examples."
        ),
    ] = None,
    save_cuts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write salcut_f's masks as DIR/<method>/<dataset>/<name>.png.")
    ] = None,
    alias: finding.Alias = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Score all methods on the images that all of them have.")
    ] = False,
    allow_missing_datasets: Annotated[
        bool, typer.Option("--allow-missing-datasets", help="Let a method lack a whole dataset. No image is dropped.")
    ] = False,
    dry_run: finding.DryRun = False,
    as_is: scoring.AsIs = False,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Score saliency maps against masks."""
    from visgauge import saliency
    from visgauge.saliency.protocols import choose_protocol
    from visgauge.saliency.scoring.evaluation import planned

    search: dict[str, Any] = {
        "images": images,
        "aliases": alias or (),
        "average": average,
        "allow_missing": allow_missing,
        "allow_missing_datasets": allow_missing_datasets,
    }
    if dry_run:
        chosen = choose_protocol(protocol, measures)
        found = saliency.find(masks, predictions, **search, check=False)
        finding.show(found)
        plan = planned(found, chosen, average=average, labels=labels, save_cuts=save_cuts, as_is=as_is)
        for note in plan.notes:
            print(f"Note: {printable(note)}")
        return
    evaluation = partial(
        saliency.evaluate,
        masks,
        predictions,
        protocol=protocol,
        measures=measures,
        **search,
        labels=labels,
        save_cuts=save_cuts,
        as_is=as_is,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    scoring.run(evaluation, format, out)


app.command()(analysis.analyze)
app.command()(prediction.predict)
app.command()(prediction.models)
app.command()(prediction.train)
