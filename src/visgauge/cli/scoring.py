"""What every scoring command shares: its options, and printing its result."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from visgauge.errors import printable

if TYPE_CHECKING:
    from visgauge.results import Result

Format = Annotated[Literal["table", "json", "csv", "markdown", "latex"], typer.Option(help="How to print the scores.")]
Out = Annotated[Path | None, typer.Option(metavar="RUN", help="Keep the full result in this folder.")]
WorkerCount = Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use. Default: all.")]
AsIs = Annotated[
    bool, typer.Option("--as-is", help="Score input that would be refused as implausible. The result records it.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster that shares your files.")
]


def off_standard_output() -> AbstractContextManager[object]:
    """A user's method may print."""
    return redirect_stdout(sys.stderr)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)


def run(
    evaluate: Callable[[], "Result"],
    format: str,
    out: Path | None,
    derive: Callable[["Result"], list["Result"]] = lambda _: [],
) -> "Result":
    """Scores go to standard output, and all else to standard error. What `derive` gives is printed, and not saved."""
    from visgauge.results import storage
    from visgauge.results.printing import render

    replaces = out is not None and storage.check_target(out) is not None
    with off_standard_output():
        result = evaluate()
    printed = render([result, *derive(result)], format)
    if out is not None:
        result.save(out)
    print_notes(result.notes)
    print(printed, flush=True)
    if out is not None:
        print(f"Saved to {out}{', in place of the earlier result there' if replaces else ''}.", file=sys.stderr)
    return result
