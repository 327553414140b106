import numpy as np
import pytest

from tests.hpatches.samples import descriptors, sequence
from tests.report.samples import CLOSING, HOSTILE, NAMES, PATCHES
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import hpatches, saliency, write_report


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """Saved runs of all three benchmarks, and their default report in `out`."""
    root = tmp_path_factory.mktemp("report")
    for dataset in ("One", "Two$_$"):
        write_masks(root / "data" / dataset / "masks", NAMES)
        for seed, name in enumerate(NAMES):
            save(root / "data" / dataset / "images" / name, np.dstack([sample(seed)[0]] * 3))
        for method, shift in {"best": 0, "twin": 0, "third": 2, "odd": 4, "worst": 8}.items():
            write_maps(root / "maps" / method / dataset, NAMES, shift)
    saliency.predict_folder(root / "data", "LC", root / "timed")
    saliency.evaluate(root / "data", root / "maps").save(root / "run")
    saliency.evaluate(root / "data", root / "timed").save(root / "later")
    hpatches.evaluate(
        {"odd": descriptors(patches=PATCHES), "other": descriptors(1, patches=PATCHES)}, split="all"
    ).save(root / "patches")
    for name in ("i_one", "v_two"):
        sequence().save(root / "scenes" / name)
    hpatches.evaluate_sequences(root / "scenes", "sift,orb").save(root / "sequences")
    write_report(
        [root / each for each in ("run", "later", "patches", "sequences")],
        root / "out",
        rename={"odd": HOSTILE, "worst": CLOSING},
        order=["third", "best"],
        highlight="third",
    )
    return root
