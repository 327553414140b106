"""`visgauge report`."""

from pathlib import Path
from typing import Annotated

import typer

from visgauge.cli.scoring import WorkerCount, print_notes
from visgauge.errors import InputError, printable


def report(
    runs: Annotated[
        list[str],
        typer.Argument(
            help="A paper file, such as paper.toml; or folders that --out wrote, "
            "where LABEL=RUN adds a label to the names of its methods."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the tables, the figures and report.html here.")],
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Show a method under another name. May be repeated.")
    ] = None,
    order: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Methods to list first.")] = None,
    highlight: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Your own method: it stands out, and comes last. May be repeated."),
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Saliency photos that are not beside their masks.")
    ] = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Bootstrap draws. Default: 2000.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Decides the draws. Default: 0.")] = None,
    picture_megabytes: Annotated[
        float | None, typer.Option(metavar="MB", help="How much of the page its pictures may take. Default: 3.")
    ] = None,
    workers: WorkerCount = None,
) -> None:
    """Write the tables and figures that a paper file names, or the usual ones for some runs, and an offline page."""
    from visgauge import write_report

    if faulty := [each for each in rename or () if "=" not in each]:
        raise InputError(f"--rename takes OLD=NEW, not {faulty[0]!r}.")
    notes = write_report(
        runs,
        out,
        rename={old: new for old, _, new in (each.partition("=") for each in rename or ())},
        order=order or (),
        highlight=highlight or (),
        images=images,
        draws=draws,
        seed=seed,
        picture_megabytes=picture_megabytes,
        workers=workers,
        progress=True,
    )
    print_notes(notes)
    print(printable(str(out / "report.html")))
