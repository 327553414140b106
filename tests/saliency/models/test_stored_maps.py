"""The models beside other people's maps, on every image for which there is one."""

import numpy as np
import pytest

from benchmarks.models_agreement import SOURCES, compare, grey
from visgauge import saliency
from visgauge.saliency.models import CHECKED

COMPARED = [name for name in saliency.MODELS if any(name in source.maps for source in SOURCES)]


@pytest.mark.parametrize("name", COMPARED)
def test_the_grade_and_the_correlation_are_the_measured_ones(data, name):
    model = saliency.MODELS[name]
    found = [compare(data / "saliency", name, source) for source in SOURCES if name in source.maps]
    lowest = min(each.correlation for each in found)
    assert lowest == pytest.approx(model.correlation, abs=0.01)
    is_as_good = all(each.max_f == pytest.approx(each.stored_max_f, abs=0.02) for each in found)
    if name == "HS":
        assert lowest >= 0.8
        assert is_as_good
    if not model.is_stand_in:
        assert (model.verification == CHECKED) == (lowest >= 0.9 and is_as_good)


def test_no_other_model_claims_to_match():
    claiming = [name for name, model in saliency.MODELS.items() if model.verification == CHECKED or model.correlation]
    assert claiming == [*COMPARED, "AAM"]


@pytest.mark.parametrize("dataset", ["DataSet1", "DataSet2"])
def test_aam_equals_the_stored_maps(data, dataset, tmp_path):
    root = data / "saliency/borji2015" / dataset
    saliency.predict_folder(root, "AAM", tmp_path, masks=root)
    stored = list((root / "Saliency").glob("*_AVG.png"))
    assert len(stored) == 18
    for path in stored:
        assert np.array_equal(grey(tmp_path / "AAM" / path.name.replace("_AVG", "")), grey(path))


def test_dsr_keeps_its_score(data):
    """With its lasso cut short at 8 steps, it scored 0.78."""
    root = data / "saliency/ECSSD-200"
    meter = saliency.Meter(protocol="borji2015", measures="max_f")
    for photo in sorted((root / "images").iterdir()):
        meter.update(saliency.predict(photo, "DSR"), grey(root / f"masks/{photo.stem}.png"))
    assert meter.compute()["max_f"] >= 0.82
