"""The `visgauge saliency` commands that run and train models."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from visgauge.cli import scoring
from visgauge.errors import printable


def predict(
    images: Annotated[Path, typer.Argument(help="A folder of photos, or a folder with one such for each dataset.")],
    models: Annotated[
        list[str],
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


def models(format: Annotated[Literal["table", "json"], typer.Option(help="How to print them.")] = "table") -> None:
    """List the built-in models, and the grade of evidence for each."""
    from visgauge.results.printing import plain_table
    from visgauge.saliency import MODELS

    if format == "json":
        print(json.dumps([vars(model) for model in MODELS.values()], indent=1))
        return
    rows = [(model.name, model.category, model.citation, model.evidence) for model in MODELS.values()]
    print(plain_table(["Model", "Category", "Citation", "Evidence"], rows, keys=4))


def train(
    images: Annotated[Path, typer.Argument(help="A folder of training photos.")],
    masks: Annotated[Path, typer.Option(metavar="DIR", help="Their masks.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<model>/learned.npz, for predict --assets DIR.")],
    models: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Some of DRFI, HDCT, AIM, SUN and OBJ. Default: all.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides every random choice.")] = 0,
    workers: scoring.WorkerCount = None,
) -> None:
    """Train the models that need learned arrays, on your own data."""
    from visgauge import saliency

    for path in saliency.train(images, masks, out, models=models, seed=seed, workers=workers, progress=True):
        print(printable(str(path)))
