"""`visgauge hpatches sequences`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from visgauge.cli import scoring
from visgauge.errors import InputError, printable

if TYPE_CHECKING:
    from visgauge.results import MatchedPair, Result

_USUAL_IMAGE = 3


def sequences(
    sequences: Annotated[Path, typer.Argument(help="A folder of sequences, or one, in the HPatches or Oxford layout.")],
    features: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="sift, rootsift or orb; the NAME of files <image>.NAME (NumPy, MATLAB, Key.Net or Oxford text), or "
            "their folder; an hloc FILE.h5; or module:function. Default: sift.",
        ),
    ] = None,
    matches: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Matched points: the NAME of files <image>.NAME, or their folder; hloc's FEATURES.h5+MATCHES.h5; "
            "a FILE.h5 of glue-factory or of hloc's dense matchers; or module:function.",
        ),
    ] = None,
    protocol: Annotated[
        str, typer.Option(metavar="NAME", help="d2net, superpoint, loftr, glue-factory or dkm.")
    ] = "d2net",
    measures: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Such as mma@3,mma_score,homography_auc@5. Default: the protocol's."),
    ] = None,
    stored_in: Annotated[
        list[str] | None,
        typer.Option(metavar="[METHOD=]DIR", help="Find the files in DIR/<sequence>/, not beside the images."),
    ] = None,
    distance: Annotated[
        list[str] | None,
        typer.Option(metavar="[METHOD=]NAME", help="l2, l1 or hamming, for your own descriptors. Default: l2."),
    ] = None,
    max_keypoints: Annotated[
        list[str] | None,
        typer.Option(metavar="N,M", help="Keep each image's N strongest. Several numbers give a row each."),
    ] = None,
    ratio: Annotated[
        float | None,
        typer.Option(metavar="R", help="Keep a match only if it is nearer than R times the second nearest."),
    ] = None,
    estimator: Annotated[
        str | None, typer.Option(metavar="NAME", help="opencv, magsac, poselib or dlt. Default: the protocol's.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PX|best", help="The estimator's. Several give a row each; best tunes it on the test pairs."
        ),
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="Estimate from N orders of the matches; give the mean and the deviation.")
    ] = 1,
    per_pair: Annotated[bool, typer.Option("--per-pair", help="Also print the scores of each pair.")] = False,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the curves, and one pair's matches.")
    ] = None,
    pair: Annotated[
        str | None,
        typer.Option(metavar="SEQUENCE/K", help="The pair to draw, such as v_bird/4. Default: the last sequence's 3."),
    ] = None,
    as_is: scoring.AsIs = False,
    format: scoring.Format = "table",
    out: scoring.Out = None,
    workers: scoring.WorkerCount = None,
) -> None:
    """Score features or matchers on the full images."""
    from visgauge import hpatches
    from visgauge._files.outputs import Job

    matching: dict[str, Any] = {
        "features": features,
        "matches": matches,
        "protocol": protocol,
        "stored_in": stored_in,
        "distance": distance,
        "max_keypoints": max_keypoints,
        "ratio": ratio,
    }
    if pair is not None and figures is None:
        raise InputError("--pair needs --figures.")
    chosen = None if pair is None else _chosen_pair(sequences, pair)
    if figures:
        Job(figures, "figures").check([])

    def evaluate() -> "Result":
        return hpatches.evaluate_sequences(
            sequences,
            measures=measures,
            estimator=estimator,
            threshold=threshold,
            repeats=repeats,
            per_pair=per_pair,
            as_is=as_is,
            workers=workers,
            progress=True,
            **matching,
        )

    result = scoring.run(evaluate, format, out)
    if figures:
        with scoring.off_standard_output():
            folder, image = chosen or _usual_pair(result)
            _draw(result, hpatches.match_pair(folder, image, **matching), figures)


def _chosen_pair(sequences: Path, pair: str) -> tuple[Path, int]:
    from visgauge.hpatches.scenes.folders import find_sequences

    for sequence in find_sequences(sequences):
        for image in range(2, len(sequence.images) + 1):
            if pair == f"{sequence.name}/{image}":
                return sequence.folder, image
    raise InputError(f"--pair needs one of the sequences and an image after its first, as in v_bird/4, not {pair}.")


def _usual_pair(result: "Result") -> tuple[Path, int]:
    pairs = result.dataset().per_item
    return Path(pairs["files"][-1, 0]).parent, min(_USUAL_IMAGE, int(pairs["image"][-1]))


def _draw(result: "Result", shown: list["MatchedPair"], folder: Path) -> None:
    from visgauge import report
    from visgauge._files.paths import folder_name

    drawn = report.curve_figures(result)
    for each in shown:
        drawn[f"matches-{folder_name(each.method)}"] = report.matches_figure(each)
    report.save_figures(drawn, str(folder))
    print(printable(f"Drew {', '.join(drawn)} in {folder}."), file=sys.stderr)
