import csv
import json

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
