from pathlib import Path

import numpy as np
import pytest

from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import Result, saliency

NAMES = ["1.png", "2.png", "3.png"]


def write_photos(folder):
    for seed in range(3):
        save(folder / f"{seed + 1}.jpg", np.dstack([sample(seed)[0]] * 3) * np.uint8([1, 1, 0]))
    return folder


def test_a_run_remembers_where_its_masks_and_photos_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    masks = write_masks(Path("masks"), ["1_gt.png", "2_gt.png", "3_gt.png"])
    saliency.evaluate(masks, write_maps(Path("ours"), NAMES), images=write_photos(Path("photos"))).save("run")
    dataset = Result.load("run").dataset()
    assert Path(dataset.path, dataset.per_item["file"][1]) == tmp_path / "masks/2_gt.png"
    assert Path(dataset.per_item["photo"][1]) == tmp_path / "photos/2.jpg"


def test_only_a_built_in_models_maps_carry_its_grade_and_timings(tmp_path):
    saliency.predict_folder(write_photos(tmp_path / "photos"), "FT", tmp_path / "maps")
    write_maps(tmp_path / "maps/ours", NAMES)
    result = saliency.evaluate(write_masks(tmp_path / "masks", NAMES), tmp_path / "maps")
    assert result.entry("FT").details == {"grade": "matches stored maps"}
    assert result.entry("FT").per_item["seconds"].min() > 0
    assert result.entry("ours").details == {}
    assert saliency.subset(result, ["1"]).entry("FT").details == result.entry("FT").details


def test_a_dry_run_reads_no_pixel(tmp_path, command):
    masks, maps = write_masks(tmp_path / "masks", NAMES), write_maps(tmp_path / "ours", NAMES)
    (maps / "2.png").write_bytes(b"not an image")
    finished = command("saliency", "evaluate", masks, maps, "--dry-run")
    assert finished.status == 0
    assert "3 images" in finished.out
    (maps / "2.png").unlink()
    assert command("saliency", "evaluate", masks, maps, "--dry-run").status != 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--measures", "max_ff"], "Did you mean 'max_f'"),
        (["--protocol", "borji"], "Did you mean 'borji2015'"),
        (["--labels", "absent.csv"], "absent.csv"),
        (["--measures", "salcut_f"], "--images"),
    ],
)
def test_a_dry_run_refuses_what_the_run_would_before_reading(tmp_path, command, options, cause):
    masks, maps = write_masks(tmp_path / "masks", NAMES), write_maps(tmp_path / "ours", NAMES)
    finished = command("saliency", "evaluate", masks, maps, "--dry-run", *options)
    assert finished.status != 0
    assert cause in finished.err
