"""The options with which the saliency commands find their files, and the dry run."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from visgauge.saliency.data.inventory import Found

Average = Annotated[
    Literal["images", "groups", "videos"] | None,
    typer.Option(
        help="For images in a folder per group: count every image once, or every group, "
        "or every video without its first and last frame."
    ),
]
Alias = Annotated[
    list[str] | None, typer.Option(metavar="OTHER=NAME", help="Another spelling of a dataset. It can be repeated.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show which files would be used, and read no picture.")]


def show(found: "Found") -> None:
    """Print what was found, and then fail if it cannot be used."""
    print(found, flush=True)
    found.check()
