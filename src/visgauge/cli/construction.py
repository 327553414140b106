"""The `visgauge hpatches` commands that make a dataset and show it."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from visgauge.cli.scoring import Scheduler, WorkerCount, print_notes
from visgauge.errors import InputError, listed, printable


def annotate(
    photos: Annotated[
        list[Path], typer.Argument(help="A folder of six photos, or the photos. The first is the reference.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder of the new sequence.")],
    workers: WorkerCount = None,
) -> None:
    """Estimate the homographies between photos of a flat scene, or from a fixed camera."""
    from visgauge import hpatches
    from visgauge.results.printing import plain_table

    fits = hpatches.annotate(photos, out, workers=workers).fits
    headings = ["Photo", "Image", "Matched with", "Matches", "Refined against", "Tiles", "Residual (px)"]
    rows = [
        [Path(fit.photo).name, fit.image, fit.through, fit.matches, fit.against, fit.tiles, f"{fit.residual:.2f}"]
        for fit in fits
    ]
    print(plain_table(headings, rows), flush=True)
    if len(fits) < 5:
        print("Note: building patches needs six photos.", file=sys.stderr)
    print(printable(f"Saved to {out}. Check the overlays: coloured fringes show misalignment."), file=sys.stderr)


def build(
    sequences: Annotated[
        Path, typer.Argument(help="A sequence, or a folder of them, in the HPatches or Oxford layout.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<sequence>/<stack>.png.")],
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the choice of regions and their jitter.")] = 0,
    regions: Annotated[int, typer.Option(metavar="N", help="The most patches that a sequence gets.")] = 2000,
    check: Annotated[bool, typer.Option(help="Refuse a homography that does not fit its images.")] = True,
    as_is: Annotated[bool, typer.Option("--as-is", help="The same as --no-check.")] = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Build stacks of 65x65 patches from image sequences."""
    from visgauge import hpatches
    from visgauge.hpatches.data.layouts import IMAGES
    from visgauge.hpatches.scenes.folders import find_sequences
    from visgauge.results.printing import plain_table

    notes: list[str] = []
    for each in find_sequences(sequences, notes):
        if len(each.images) > IMAGES:
            notes.append(f"{each.name} has {len(each.images)} images. Patches are built from the first six.")
    print_notes(notes)
    built = hpatches.build(
        sequences,
        out,
        seed=seed,
        regions=regions,
        check=check,
        as_is=as_is,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    headings = ["Sequence", "Patches", "Easy overlap", "Hard overlap", "Tough overlap", "Built"]
    rows = [
        [
            each.folder.name,
            each.patches,
            *(f"{value:.3f}" for value in each.overlaps.values()),
            "before" if each.reused else "now",
        ]
        for each in built
    ]
    print(plain_table(headings, rows), flush=True)
    print(printable(f"Saved to {out}. These patches are not the official release."), file=sys.stderr)


def draw(
    patches: Annotated[Path, typer.Argument(help="A sequence of patches, or a folder of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write DIR/<sequence>/patches.png and regions.png.")],
    sequences: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The images that the patches were built from, to draw regions on."),
    ] = None,
    indices: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Which patches, from 0. Default: the first 12.")
    ] = None,
    workers: WorkerCount = None,
) -> None:
    """Draw corresponding patches across the 16 stacks, and their regions."""
    from visgauge import hpatches

    try:
        chosen = None if indices is None else list(map(int, listed(indices)))
    except ValueError:
        raise InputError(
            f"--indices takes whole numbers with commas between them, not {','.join(indices or ())!r}."
        ) from None
    for path in hpatches.draw_folder(patches, out, sequences=sequences, indices=chosen, workers=workers, progress=True):
        print(printable(str(path)))
