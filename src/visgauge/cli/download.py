"""`visgauge download`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from visgauge.errors import printable


def download(
    name: Annotated[str | None, typer.Argument(help="A dataset. Without one, they are listed.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write DIR/<name>. Default: your cache folder.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="FILE", help="Your own copy of an archive, or its address. Repeat it for each archive."
        ),
    ] = None,
    split: Annotated[str, typer.Option(metavar="NAME", help="For hpatches-tasks: which official split's lists.")] = "a",
) -> None:
    """Fetch and unpack a dataset, and print its folder."""
    from visgauge import datasets
    from visgauge.results.printing import plain_table

    if name is None:
        rows = [
            [key, each.size, "download" if each.is_fetched else "by hand", each.citation, each.address]
            for key, each in datasets.DATASETS.items()
        ]
        print(plain_table(["Name", "Size", "Fetched", "Citation", "Address"], rows, keys=5))
        return
    print(printable(str(datasets.download(name, out, source=source, split=split, progress=True))), flush=True)
    print(f"Please cite: {datasets.DATASETS[name].citation}.", file=sys.stderr)
