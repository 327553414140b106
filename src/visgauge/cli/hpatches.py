"""`visgauge hpatches`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from visgauge.cli import construction, scoring, sequences
from visgauge.cli.group import Group
from visgauge.errors import InputError

app = Group(no_args_is_help=True, help="HPatches: local descriptors.")
app.command()(construction.annotate)
app.command()(construction.build)

Weights = Annotated[Path | None, typer.Option(metavar="FILE", help="A local file of weights for one learned built-in.")]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="Where networks run, such as cpu or cuda:1.")]
Distance = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[METHOD=]NAME",
        help="l2, l1 or hamming, for the methods that do not know their own; or for one method. Default: l2.",
    ),
]
BatchSize = Annotated[int, typer.Option(metavar="N", help="Patches in one call of a network, or of your function.")]


@app.command()
def describe(
    patches: Annotated[Path, typer.Argument(help="A folder of <sequence>/<stack>.png, or one such sequence.")],
    descriptors: Annotated[
        list[str],
        typer.Option(
            metavar="A,B",
            help="mstd, resz, sift, rootsift, opencv-sift, brief, orb; binboost, beblid, teblid with OpenCV's contrib "
            "build; hardnet, sosnet, tfeat, hynet, mkd with the learned extra; or module:function. "
            "NAME=... names the folder.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<descriptor>/<sequence>/<stack>.npy.")],
    format: Annotated[Literal["npy", "csv"], typer.Option(help="csv is what the official tools read.")] = "npy",
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only an official split's test sequences. Default: all.")
    ] = None,
    distance: Distance = None,
    weights: Weights = None,
    device: Device = None,
    batch_size: BatchSize = 250,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Describe patches. An interrupted run resumes."""
    from visgauge import hpatches
    from visgauge.results.printing import plain_table

    with scoring.off_standard_output():
        described = hpatches.describe_folder(
            patches,
            descriptors,
            out,
            format=format,
            split=split,
            distance=distance,
            weights=weights,
            device=device,
            batch_size=batch_size,
            workers=workers,
            scheduler=scheduler,
            progress=True,
        )
    print(plain_table(["Folder", "Sequences described", "Kept from before"], described))


@app.command()
def evaluate(
    descriptors: Annotated[
        list[str],
        typer.Argument(
            help="A folder for each descriptor, holding <sequence>/<stack>.csv or .npy. "
            "With --patches: descriptors to run, named as for describe."
        ),
    ],
    patches: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Describe these patches, with no files between.")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME", help="paper or official-python.")] = "paper",
    split: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="a, b, c, illum, view or full; a split defined in --task-lists; "
            "or all: every sequence in the folder. All, and your split if it has no lists, get generated ones.",
        ),
    ] = "a",
    task_lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder laid out like the official tasks folder.")
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Some of verification, matching and retrieval. Default: all."),
    ] = None,
    distance: Distance = None,
    normalise: Annotated[
        Literal["zca", "pca", "none"] | None,
        typer.Option(
            help="Centre, whiten in this way, and apply a power law and L2, fitted to the training sequences."
        ),
    ] = None,
    clip: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Eigenvalue clipping. Default: searched for on the training sequences."),
    ] = None,
    power: Annotated[float | None, typer.Option(metavar="P", help="The power law's exponent. Default: 0.5.")] = None,
    l2: Annotated[bool | None, typer.Option(help="End the normalisation with unit length. Default: yes.")] = None,
    weights: Weights = None,
    device: Device = None,
    batch_size: BatchSize = 250,
    as_is: scoring.AsIs = False,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
    scheduler: scoring.Scheduler = None,
) -> None:
    """Score descriptors on verification, matching and retrieval."""
    from visgauge import hpatches

    steps: dict[str, Any] = {
        key: value for key, value in {"clip": clip, "power": power, "l2": l2}.items() if value is not None
    }
    if steps and normalise is None:
        raise InputError("--clip, --power and --l2 need --normalise.")
    evaluation = partial(
        hpatches.evaluate,
        descriptors,
        patches=patches,
        protocol=protocol,
        split=split,
        task_lists=task_lists,
        tasks=tasks,
        distance=distance,
        normalise=hpatches.Normalisation(normalise, **steps) if normalise else None,
        weights=weights,
        device=device,
        batch_size=batch_size,
        as_is=as_is,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    scoring.run(evaluation, format, out)


app.command()(sequences.sequences)
app.command()(construction.draw)
