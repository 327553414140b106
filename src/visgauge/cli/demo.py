"""`visgauge demo`."""

from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

import typer

from visgauge.cli import scoring


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to keep it all. Default: a new temporary folder.")
    ] = None,
    inputs_only: Annotated[
        bool, typer.Option("--inputs-only", help="Write only the photos, masks and patches, as the tutorials need.")
    ] = False,
) -> None:
    """Generate small inputs, run models and descriptors on them, score those and write a report. Needs no network."""
    from visgauge import hpatches, saliency, write_report
    from visgauge.demo import patches, scenes

    print("These inputs are generated from scikit-image's photos. Their scores are not benchmark results.")
    root = out or Path(mkdtemp(prefix="visgauge-demo-"))
    scenes.write_datasets(root / "saliency" / "datasets")
    scenes.write_videos(root / "saliency" / "videos")
    if inputs_only:
        scenes.write_scenes(root / "saliency" / "generated")
        patches.write_patches(root / "hpatches")
        print(f"They are in {root}.")
        return
    masks, predictions = scenes.write(root / "saliency")
    descriptors = patches.write(root / "hpatches")
    evaluations = {
        root / "saliency" / "run": partial(saliency.evaluate, masks, predictions),
        root / "hpatches" / "run": partial(hpatches.evaluate, descriptors, split="all"),
        root / "hpatches" / "sequences-run": partial(
            hpatches.evaluate_sequences, root / "hpatches" / "sequences", "sift,orb"
        ),
    }
    for run, evaluation in evaluations.items():
        print(flush=True)
        scoring.run(evaluation, "table", run)
    write_report(list(evaluations), root / "report", progress=True)
    print(f"\nOpen {root / 'report' / 'report.html'}. The tables and figures are beside it.")
