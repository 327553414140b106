import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings

import visgauge.pysodmetrics as py_sod_metrics
from tests.pysodmetrics import program
from tests.saliency import reference
from tests.saliency.samples import awkward_pairs, sample
from visgauge.pysodmetrics import pairs

FIVE = ("MAE", "Fmeasure", "Smeasure", "Emeasure", "WeightedFmeasure")


def usual_loop(images, **options):
    metrics = [getattr(py_sod_metrics, name)() for name in FIVE]
    for pred, gt in images:
        for metric in metrics:
            metric.step(pred, gt, **options)
    found = {key: value for metric in metrics for key, value in metric.get_results().items()}
    scores = {"mae": found["mae"], "s_measure": found["sm"], "weighted_f": found["wfm"]}
    for letter in "fe":
        curve, adaptive = found[f"{letter}m"]["curve"], found[f"{letter}m"]["adp"]
        scores |= {f"max_{letter}": curve.max(), f"mean_{letter}": curve.mean(), f"adaptive_{letter}": adaptive}
    return scores


@pytest.mark.parametrize("kind", program.INPUTS)
def test_every_class_and_option_gives_what_pysodmetrics_gave(kind):
    expected = json.loads(program.EXPECTED.read_text())[kind]
    found = program.digest(py_sod_metrics, kind)
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert found[name] == pytest.approx(values, abs=1e-6), name


@settings(max_examples=25)
@given(awkward_pairs())
def test_bytes_and_floats_equal_the_reference_where_the_peer_fails_too(pair):
    levels, mask = pair
    expected = reference.modern([pair])
    expected.pop("auc", None)
    assert usual_loop([pair]) == pytest.approx(expected, abs=1e-6)
    # In floats, rounding decides whether a level that is exactly twice the mean is selected.
    found = usual_loop([(levels.astype(float), mask)])
    for name in (name for name in expected if "adaptive" not in name):
        assert found[name] == pytest.approx(expected[name], abs=1e-6), name


def test_five_objects_share_one_count(monkeypatch):
    calls = []
    count = pairs._count
    usual_loop([sample(9)])
    monkeypatch.setattr(pairs, "_count", lambda *arguments: calls.append(1) or count(*arguments))
    usual_loop(map(sample, range(4)))
    assert len(calls) == 4


def test_an_overwritten_buffer_is_counted_afresh():
    pred, gt = sample(0)
    mae, effort = py_sod_metrics.MAE(), py_sod_metrics.SizeInvarianceMAE()
    mae.step(pred, gt)
    pred[7, 9] ^= 16
    mae.step(pred, gt)
    gt[7, 9] ^= 255
    mae.step(pred, gt)
    assert len(set(mae.maes)) == 3
    # What is kept of a pair must not be a view of the caller's arrays.
    copies = pred.copy(), gt.copy()
    pred[:] = gt[:] = 0
    for each in (copies, sample(5), copies):
        effort.step(*each)
    assert effort.maes[0] == effort.maes[2]


def test_the_same_bytes_in_another_shape_or_mode_are_another_pair():
    pred, gt = sample(0)[0] / 300, sample(0)[1] > 0
    metric = py_sod_metrics.Smeasure()
    metric.step(pred, gt)
    metric.step(pred, gt, normalize=False)
    metric.step(pred.reshape(56, 40), gt.reshape(56, 40), normalize=False)
    assert len(set(metric.sms)) == 3


def test_the_same_pair_with_another_photo_is_scored_afresh():
    pred, gt, photo, _ = next(program.images("bytes"))
    metric = py_sod_metrics.CamouflageContextMeasure()
    for each in (photo, photo // 8, photo):
        metric.step(pred, gt, img=each)
    assert metric.scores[0] == metric.scores[2] != metric.scores[1]


def test_threads_do_not_mix_their_pairs():
    datasets = [[sample(seed)] * 3 + [sample(seed + 1)] for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(usual_loop, datasets)) == list(map(usual_loop, datasets))


def test_objects_can_be_sent_between_processes():
    metrics = program.metrics(py_sod_metrics, program.HANDLERS)
    metrics["v2"].step(*sample())
    np.testing.assert_equal(pickle.loads(pickle.dumps(metrics))["v2"].get_results(), metrics["v2"].get_results())


def test_the_faults_of_the_peer_stay_fixed():
    assert py_sod_metrics.KappaHandler(True, True)(tp=10, fp=5, tn=80, fn=5) == pytest.approx(0.6078, abs=1e-4)
    pred, gt = sample()
    for mask in (gt // 255, gt > 0, gt / 255):
        assert usual_loop([(pred, mask)]) == usual_loop([(pred, gt)])
    with pytest.warns(UserWarning, match="counts as empty"):
        py_sod_metrics.MAE().step(pred, gt // 2)


def test_other_shapes_are_taken_where_they_have_one_meaning():
    pred, gt = sample()
    assert usual_loop([(pred[None, None], gt[None, None])]) == usual_loop([(pred, gt)])
    mae, coloured = py_sod_metrics.MAE(), (np.dstack([pred] * 3), np.dstack([gt] * 3))
    mae.step(*coloured)
    assert mae.get_results()["mae"] == pytest.approx(usual_loop([(pred, gt)])["mae"])
    with pytest.raises(ValueError, match="one grey image"):
        py_sod_metrics.Smeasure().step(*coloured)


@pytest.mark.parametrize(
    ("pred", "gt", "normalize", "error", "message"),
    [
        ([[0, 9]], [[0], [255]], True, ValueError, "Resize pred"),
        ([[0, np.nan]], [[0, 255]], True, ValueError, "pred holds NaN"),
        ([[0, 9]], [[0, np.nan]], True, ValueError, "gt holds NaN"),
        ([[300, 300]], [[0, 255]], True, ValueError, "outside 0..255"),
        (None, [[0, 255]], True, ValueError, "pred: is not an array"),
        ([[0, 1]], [[False, True]], False, TypeError, "float32 or float64"),
        ([[0, 1.0]], [[0, 1]], False, TypeError, "boolean"),
        ([[0, 1.5]], [[False, True]], False, ValueError, "must lie in 0..1"),
        ([[0, np.nan]], [[False, True]], False, ValueError, "must lie in 0..1"),
    ],
)
def test_bad_input_is_refused_and_adds_nothing(pred, gt, normalize, error, message):
    mae = py_sod_metrics.MAE()
    for _ in range(2):
        with pytest.raises(error, match=message):
            mae.step(pred, gt, normalize)
    assert mae.maes == []


def test_handlers_can_be_added_later_but_one_is_needed():
    metric = py_sod_metrics.FmeasureV2()
    with pytest.raises(ValueError, match="add_handler"):
        metric.step(*sample())
    metric.add_handler("dice", py_sod_metrics.DICEHandler(False, False, with_binary=True))
    metric.step(sample()[1], sample()[1])
    assert metric.get_results() == {"dice": {"binary": 1}}


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("sod_metrics", "Smeasure"),
        ("sod_metrics", "HumanCorrectionEffortMeasure"),
        ("fmeasurev2", "IOUHandler"),
        ("multiscale_iou", "MSIoU"),
        ("size_invariance", "SizeInvarianceFmeasureV2"),
        ("context_measure", "CamouflageContextMeasure"),
    ],
)
def test_classes_are_in_the_modules_that_pysodmetrics_has_them_in(module, name):
    assert getattr(getattr(py_sod_metrics, module), name) is getattr(py_sod_metrics, name)


def test_data_prepared_with_utils_scores_as_the_levels_do():
    levels, mask = sample()
    values, foreground = py_sod_metrics.utils.prepare_data(levels, mask)
    assert (values.dtype, values.min(), values.max()) == (py_sod_metrics.utils.TYPE, 0, 1)
    assert usual_loop([(values, foreground)], normalize=False) == pytest.approx(usual_loop([(levels, mask)]), abs=1e-6)
    assert py_sod_metrics.utils.get_adaptive_threshold(values) == 2 * values.mean()
    assert py_sod_metrics.utils.get_adaptive_threshold(values, max_value=0.1) == 0.1
