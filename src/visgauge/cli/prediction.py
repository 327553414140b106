"""The `visgauge saliency` commands that run and train models."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from visgauge.cli import finding, scoring
from visgauge.errors import printable


def predict(
    images: Annotated[
        list[str],
        typer.Argument(help="A folder of photos, a folder with one such for each dataset, a pattern, or NAME=PATH."),
    ],
    models: Annotated[
        list[str],
        typer.Option(
            metavar="A,B", help="Built-in names, all, module:function or a network's file. NAME=... names the folder."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<model>/<name>.png.")],
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME", help="How a network is fed and read: plain, u2net, isnet or birefnet.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Resize photos to N x N for a network. Default: as in the recipe.")
    ] = None,
    normalise: Annotated[
        str | None,
        typer.Option(metavar="none|imagenet|MEAN/STD", help="For colours in 0..1. Default: as in the recipe."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="INDEX_OR_NAME", help="Which output is the map. Default: as in the recipe.")
    ] = None,
    activation: Annotated[
        Literal["none", "sigmoid"] | None, typer.Option(help="Applied to that output. Default: as in the recipe.")
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A state dictionary, for the network that module:factory builds."),
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="D", help="Where a network runs, such as cuda or cpu.")] = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Photos for a network at once. Default: up to 8, by their size.")
    ] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset's masks, which AAM averages.")] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The photos that LBI compares with. Default: the dataset's own.")
    ] = None,
    assets: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="What train wrote, in place of the learned arrays that are included."),
    ] = None,
    dry_run: finding.DryRun = False,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Run saliency models on photos. An interrupted run resumes."""
    from visgauge import saliency
    from visgauge.results.printing import plain_table

    if dry_run:
        _print_photos(images)
        return
    with scoring.off_standard_output():
        done = saliency.predict_folder(
            images,
            models,
            out,
            masks=masks,
            corpus=corpus,
            assets=assets,
            recipe=recipe,
            size=size,
            normalise=normalise,
            output=output,
            activation=activation,
            weights=weights,
            device=device,
            batch_size=batch_size,
            workers=workers,
            scheduler=scheduler,
            progress=True,
        )
    rows = [[each.folder, each.written, each.reused, f"{each.seconds_per_image:.4f}"] for each in done]
    print(plain_table(["Folder", "Maps made", "Kept from before", "Seconds per image"], rows))


def _print_photos(images: list[str]) -> None:
    from visgauge.results.printing import plain_table
    from visgauge.saliency.data.finding import find_photo_sets

    notes: list[str] = []
    rows = [[each.name or "", each.pattern, len(each.photos)] for each in find_photo_sets(images, notes)]
    print(plain_table(["Dataset", "Pattern", "Photos"], rows, keys=2), *map(printable, notes), sep="\n")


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
