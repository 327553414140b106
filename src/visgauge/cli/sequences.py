"""`visgauge hpatches sequences`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from visgauge.cli import scoring
from visgauge.errors import InputError, printable

if TYPE_CHECKING:
    from visgauge.results import Result


def sequences(
    sequences: Annotated[Path, typer.Argument(help="A folder of sequences, or one, in the HPatches or Oxford layout.")],
    features: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="sift, rootsift or orb; the NAME of files <k>.<ext>.NAME in D2-Net's layout; an hloc FILE.h5; "
            "or module:function. Default: sift.",
        ),
    ] = None,
    matches: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Matched points: the NAME of files <k>.<ext>.NAME; hloc's FEATURES.h5+MATCHES.h5; or module:function.",
        ),
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME", help="d2net, superpoint, loftr or glue-factory.")] = "d2net",
    stored_in: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Find the files in DIR/<sequence>/, not beside the images.")
    ] = None,
    distance: Annotated[
        str | None, typer.Option(metavar="NAME", help="l2, l1 or hamming, for your own descriptors. Default: l2.")
    ] = None,
    max_keypoints: Annotated[
        int | None, typer.Option(metavar="N", help="Keep each image's N strongest, in place of the protocol's number.")
    ] = None,
    estimator: Annotated[
        str | None, typer.Option(metavar="NAME", help="opencv, or under glue-factory also poselib.")
    ] = None,
    per_pair: Annotated[bool, typer.Option("--per-pair", help="Also print the scores of each pair.")] = False,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the curves, and one pair's matches.")
    ] = None,
    pair: Annotated[
        str | None,
        typer.Option(metavar="SEQUENCE/K", help="The pair to draw, such as v_bird/4. Default: the last sequence's 3."),
    ] = None,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
) -> None:
    """Score features or matchers on the full images."""
    from visgauge import hpatches
    from visgauge._files.outputs import Job
    from visgauge.hpatches.scenes.folders import find_sequences

    options: dict[str, Any] = {
        "features": features,
        "matches": matches,
        "protocol": protocol,
        "stored_in": stored_in,
        "distance": distance,
        "max_keypoints": max_keypoints,
    }
    folders = {each.name: each.folder for each in find_sequences(sequences)} if figures else {}
    named = re.fullmatch(r"(.+)/([2-6])", pair or "")
    if pair is not None and not (named and named[1] in folders):
        raise InputError(
            f"--pair needs --figures, one of the sequences and an image from 2 to 6, as in v_bird/4, not {pair}."
        )
    if figures:
        Job(figures, "figures").check([])

    def evaluate() -> "Result":
        return hpatches.evaluate_sequences(
            sequences, estimator=estimator, per_pair=per_pair, workers=workers, progress=True, **options
        )

    def draw(result: "Result") -> None:
        from visgauge import report
        from visgauge.hpatches.sequence_benchmark.summary import sequence_of

        name, image = (named[1], int(named[2])) if named else (sequence_of(result.dataset().items[-1]), 3)
        shown = enumerate(hpatches.match_pair(folders[name], image, **options), 1)
        drawn = report.curve_figures(result) | {
            f"matches-{number}": report.matches_figure(each) for number, each in shown
        }
        report.save_figures(drawn, str(figures))
        print(printable(f"Drew {', '.join(drawn)} in {figures}."), file=sys.stderr)

    result = scoring.run(evaluate, format, out)
    if figures:
        with scoring.off_standard_output():
            draw(result)
