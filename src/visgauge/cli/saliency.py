"""`visgauge saliency`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from visgauge.cli import scoring
from visgauge.errors import printable

if TYPE_CHECKING:
    from visgauge.results import Result

app = typer.Typer(no_args_is_help=True, help="Salient object detection.")

Images = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The photos; with several datasets, in a folder named after each.")
]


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
        str | None,
        typer.Option(
            metavar="A,B", help="Such as mae,max_f or default,salcut_f,max_iou. Default: the protocol's usual ones."
        ),
    ] = None,
    images: Images = None,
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


@app.command()
def analyze(
    masks: Annotated[list[Path], typer.Argument(help="Folders of masks, or a folder of such folders.")],
    images: Images = None,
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


@app.command()
def predict(
    images: Annotated[Path, typer.Argument(help="A folder of photos, or a folder with one such for each dataset.")],
    models: Annotated[
        str,
        typer.Option(
            metavar="A,B", help="Built-in names, all, module:function or FILE.onnx. NAME=... names the folder."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<model>/<name>.png.")],
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset's masks, which AAM averages.")] = None,
    assets: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="What train wrote, in place of the learned arrays that are included."),
    ] = None,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Run saliency models on photos. An interrupted run resumes."""
    from visgauge import saliency
    from visgauge.results.printing import plain_table

    with scoring.off_standard_output():
        done = saliency.predict_folder(
            images, models, out, masks=masks, assets=assets, workers=workers, scheduler=scheduler, progress=True
        )
    rows = [[*each[:3], f"{each.seconds_per_image:.4f}"] for each in done]
    print(plain_table(["Folder", "Maps made", "Kept from before", "Seconds per image"], rows))


@app.command()
def models(format: Annotated[Literal["table", "json"], typer.Option(help="How to print them.")] = "table") -> None:
    """List the built-in models, and how far each is verified."""
    from visgauge.results.printing import plain_table
    from visgauge.saliency import MODELS

    rows = [vars(model) for model in MODELS.values()]
    table = plain_table(["Model", "Category", "Citation", "Verification"], [row.values() for row in rows], keys=4)
    print(json.dumps(rows, indent=1) if format == "json" else table)


@app.command()
def train(
    images: Annotated[Path, typer.Argument(help="A folder of training photos.")],
    masks: Annotated[Path, typer.Option(metavar="DIR", help="Their masks.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<model>/learned.npz, for predict --assets DIR.")],
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="Some of DRFI, HDCT, AIM, SUN and OBJ. Default: all.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides every random choice.")] = 0,
    workers: scoring.WorkerCount = None,
) -> None:
    """Train the models that need learned arrays, on your own data."""
    from visgauge import saliency

    for path in saliency.train(images, masks, out, models=models, seed=seed, workers=workers, progress=True):
        print(printable(str(path)))
