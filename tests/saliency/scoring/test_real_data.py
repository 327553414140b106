import csv
import json

import cv2
import numpy as np
import pytest

from visgauge import saliency


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_every_folder_equals_pysodmetrics(data):
    expected = rows(data / "saliency/expected.csv")
    assert len(expected) == 24
    for row in expected:
        result = saliency.evaluate(data / "saliency" / row.pop("masks"), data / "saliency" / row.pop("predictions"))
        found = {measure: result.scores()[measure] for measure in row}
        assert found == pytest.approx({measure: float(value) for measure, value in row.items()}, abs=1e-6)


def test_every_image_of_sod_equals_pysodmetrics(data):
    result = saliency.evaluate(data / "saliency/SOD/masks", data / "saliency/SOD/predictions")
    expected = rows(data / "saliency/SOD/expected-per-image.csv")
    assert len(expected) == 900
    for row in expected:
        kept = result.entry(row.pop("predictions").rpartition("/")[2]).per_item
        position = result.dataset().items.index(row.pop("image"))
        np.testing.assert_allclose([kept[name][position] for name in row], list(map(float, row.values())), 0, 1e-6)


def test_the_2015_layout_equals_the_2015_code(data, command):
    root = data / "saliency/borji2015"
    finished = command("saliency", "evaluate", root, root, "--protocol", "borji2015", "--format", "json")
    found = {(each["method"], each["dataset"], each["measure"]): each["value"] for each in json.loads(finished.out)}
    expected = {
        (row["model"], row["dataset"], row["measure"]): float(row["value"])
        for row in rows(root / "expected.csv")
        if row["measure"] in ("max_f", "mean_f", "auc", "mae")
    }
    assert len(expected) == 72
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def expected_2015(data, measure):
    found = rows(data / "saliency/borji2015/expected.csv")
    return {(row["model"], row["dataset"]): float(row["value"]) for row in found if row["measure"] == measure}


@pytest.mark.parametrize("dataset", ["DataSet1", "DataSet2"])
def test_the_stored_binary_masks_and_average_maps(data, dataset):
    root = data / "saliency/borji2015" / dataset
    result = saliency.evaluate(root / "Imgs", root / "SalCut", measures="binary_f")
    for suffix, measure in (("FT", "region_adaptive_f"), ("SC", "salcut_f")):
        expected = {
            f"{model}_{suffix}": value for (model, own), value in expected_2015(data, measure).items() if own == dataset
        }
        assert len(expected) == 9
        assert {name: result.scores(name)["binary_f"] for name in expected} == pytest.approx(expected, abs=1e-6)
    average = saliency.analyze(root).entry().curves["average_annotation"]
    for path in (root / "Saliency").glob("*_AVG.png"):
        stored = cv2.imread(str(path), 0)
        assert np.array_equal(cv2.resize(average, stored.shape[::-1]), stored)


def test_saliency_cut_and_the_region_threshold_follow_the_2015_code(data, tmp_path):
    root = data / "saliency/borji2015"
    result = saliency.evaluate(
        root, root, protocol="borji2015", measures="salcut_f,region_adaptive_f", save_cuts=tmp_path
    )
    gaps = {
        measure: [abs(result.scores(*key)[measure] - value) for key, value in expected_2015(data, measure).items()]
        for measure in result.measures
    }
    assert max(gaps["salcut_f"]) < 0.01
    assert np.mean(gaps["region_adaptive_f"]) < 0.02
    overlaps = []
    for model, dataset in expected_2015(data, "salcut_f"):
        for path in (tmp_path / model / dataset).glob("*.png"):
            own, stored = (
                cv2.imread(str(each), 0) > 0 for each in (path, root / dataset / f"SalCut/{path.stem}_{model}_SC.png")
            )
            overlaps.append(((own & stored).sum() + 1) / ((own | stored).sum() + 1))
    assert len(overlaps) == 324
    assert np.median(overlaps) >= 0.99
