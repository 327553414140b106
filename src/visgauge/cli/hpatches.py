"""`visgauge hpatches`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from visgauge.cli import scoring

app = typer.Typer(no_args_is_help=True, help="HPatches: local descriptors.")


@app.command()
def evaluate(
    descriptors: Annotated[
        list[Path], typer.Argument(help="A folder for each descriptor, holding <sequence>/<stack>.csv or .npy.")
    ],
    protocol: Annotated[str, typer.Option(metavar="NAME", help="paper or official-python.")] = "paper",
    split: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="a, b, c, illum, view or full; a split defined in --task-lists; "
            "or all: every sequence in the folder, with generated task lists.",
        ),
    ] = "a",
    task_lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder laid out like the official tasks folder.")
    ] = None,
    tasks: Annotated[
        str | None, typer.Option(metavar="A,B", help="Some of verification, matching and retrieval. Default: all.")
    ] = None,
    distance: Annotated[
        str | None, typer.Option(metavar="NAME", help="l2, l1 or hamming. Default: the one a folder records, else l2.")
    ] = None,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
) -> None:
    """Score descriptors on verification, matching and retrieval."""
    from visgauge import hpatches

    evaluation = partial(
        hpatches.evaluate,
        descriptors,
        protocol=protocol,
        split=split,
        task_lists=task_lists,
        tasks=tasks,
        distance=distance,
        workers=workers,
        progress=True,
    )
    scoring.run(evaluation, format, out)
