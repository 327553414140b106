"""`visgauge demo`."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from visgauge.cli import scoring


def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the inputs and the results here.")] = None,
) -> None:
    """Generate small inputs for both benchmarks and score them. Needs no network."""
    from visgauge import hpatches, saliency
    from visgauge.demo import patches, scenes

    print("These inputs are generated from scikit-image's photos. Their scores are not benchmark results.")
    with nullcontext(out) if out else TemporaryDirectory() as temporary:
        root = Path(temporary)
        masks, predictions = scenes.write(root / "saliency")
        descriptors = patches.write(root / "hpatches")
        evaluations = {
            "saliency": partial(saliency.evaluate, masks, predictions),
            "hpatches": partial(hpatches.evaluate, descriptors, split="all"),
        }
        for name, evaluation in evaluations.items():
            print(flush=True)
            scoring.run(evaluation, "table", root / name / "run" if out else None)
    if not out:
        print("\nAdd --out DIR to keep these inputs, as examples of the folder layouts.", file=sys.stderr)
