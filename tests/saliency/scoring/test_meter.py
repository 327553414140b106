import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
import pytest

from tests.saliency import reference
from tests.saliency.samples import sample
from visgauge import InputError, saliency

MAPS, MASKS = map(np.array, zip(*map(sample, range(4)), strict=True))
MAPS[1] //= 3
EXPECTED = pytest.approx(reference.modern(list(zip(MAPS, MASKS > 0, strict=True))), abs=1e-9)


def filled(predictions, masks, ids=None):
    meter = saliency.Meter()
    meter.update(predictions, masks, ids)
    return meter


@pytest.mark.parametrize(
    "arrange",
    [
        list,
        np.asfortranarray,
        lambda batch: batch[:, None],
        lambda batch: batch[..., None],
        lambda batch: np.stack([batch] * 3, axis=1),
        lambda batch: batch / 255,
        lambda batch: batch.astype(np.int64),
        lambda batch: batch.astype(np.uint16),
        lambda batch: (batch * np.uint16(257)).astype(">u2"),
    ],
)
def test_each_image_of_a_batch_is_scored_on_its_own(arrange):
    assert filled(arrange(MAPS), arrange(MASKS)).compute() == EXPECTED


def test_one_rgb_image_is_not_taken_for_a_batch():
    meter = filled(np.dstack([MAPS[0]] * 3), np.dstack([MASKS[0]] * 3))
    assert meter.compute() == pytest.approx(saliency.score(MAPS[0], MASKS[0]))


def test_floats_score_as_they_would_once_saved():
    values = np.random.default_rng(0).random(MASKS[0].shape, np.float32) ** 3
    assert saliency.score(values, MASKS[0]) == saliency.score(np.round(255 * values).astype(np.uint8), MASKS[0])


@pytest.mark.parametrize("kind", ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn"])
def test_tensors_of_any_float_type(kind):
    torch = pytest.importorskip("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    predictions = torch.tensor(MAPS[:, None] / 255, device=device, requires_grad=True).to(getattr(torch, kind))
    saved = (predictions.detach().double() * 255).round().byte().cpu().numpy()
    meter = filled(predictions, torch.tensor(MASKS > 0, device=device), ids=torch.arange(4))
    meter.update(list(predictions), MASKS, ids=list(torch.arange(4)))
    assert len(meter) == 4
    assert meter.compute() == filled(saved, MASKS).compute()


def test_torch_is_not_imported():
    code = "import sys; from visgauge import saliency; saliency.score([[0.5]], [[1]]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_meters_merge_across_processes_and_count_padding_once():
    shares = [[0, 2, 3], [1, 3, 0]]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        first, second = pool.map(filled, MAPS[shares], MASKS[shares], shares)
    assert first.merge(second).compute() == EXPECTED
    assert first.result().dataset().items == ["0", "1", "2", "3"]


def test_meters_without_ids_merge_and_reset():
    meter = filled(MAPS[:1], MASKS[:1]).merge(filled(MAPS[1:], MASKS[1:]))
    assert meter.compute() == EXPECTED
    meter.reset()
    with pytest.raises(InputError, match="no images"):
        meter.compute()


def test_meters_of_different_protocols_do_not_merge():
    with pytest.raises(InputError, match=r"modern.*borji2015"):
        saliency.Meter().merge(saliency.Meter(protocol="borji2015"))


@pytest.mark.parametrize(
    ("predictions", "ids", "message"),
    [
        ([*MAPS[:3], MAPS[3] * np.nan], None, "prediction 3 of the batch: contains NaN"),
        (MAPS / 20 - 6, "abcd", "4 images but 1 ids"),
        (MAPS / 20 - 6, list("abcd"), "prediction a: .*logits"),
        (MAPS[:3], None, "3 predictions but 4 masks"),
        (np.stack([MAPS, 255 - MAPS], axis=1) / 255, None, r"shape \(2, 40, 56\)"),
        (MAPS, [0, 1, 0, 1], "id 0 was given to two images with different masks"),
    ],
)
def test_a_faulty_batch_adds_nothing(predictions, ids, message):
    meter = saliency.Meter()
    with pytest.raises(InputError, match=message):
        meter.update(predictions, MASKS, ids)
    assert len(meter) == 0


def test_score_refuses_a_batch():
    with pytest.raises(InputError, match="Meter"):
        saliency.score(MAPS[:3], MASKS[:3])


def test_a_mask_that_counts_as_empty_gives_a_warning():
    with pytest.warns(UserWarning, match="counts as empty"):
        saliency.score(MAPS[0], MASKS[0] // 3)


def test_a_mistyped_measure_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'max_f'"):
        saliency.Meter(measures=["maxf"])


def mean_error(maps, masks, batch_size):
    meter = saliency.Meter(protocol="modern-unstretched", measures="mae")
    for start in range(0, len(maps), batch_size):
        meter.update(maps[start : start + batch_size], masks[start : start + batch_size])
    return meter.compute()["mae"]


@pytest.mark.parametrize("batch_size", [1, 3])
def test_a_network_of_one_output_size_may_meet_a_masks_swapped_proportions(batch_size):
    good, masks = zip(*(sample(0, shape) for shape in [(40, 30), (30, 60), (40, 30)]), strict=True)
    # The first is known to be upright by its pixels, and the last by the sizes before it.
    fixed = [cv2.resize(levels, (80, 60)) for levels in (good[0], good[1], 0 * good[2])]
    back = [cv2.resize(levels, mask.shape[::-1]) for levels, mask in zip(fixed, masks, strict=True)]
    assert mean_error(fixed, masks, batch_size) == mean_error(back, masks, batch_size)
    assert saliency.score(fixed[0], masks[0]) == saliency.score(back[0], masks[0])


@pytest.mark.parametrize("turn", [np.transpose, np.rot90, lambda levels: np.rot90(levels, -1), lambda each: 0 * each.T])
@pytest.mark.parametrize("step", [1, 2])
def test_a_map_on_its_side_is_refused_at_any_size(turn, step):
    levels, mask = sample()
    for scored in (saliency.score, saliency.Meter().update):
        with pytest.raises(InputError, match="width and height are swapped"):
            scored(turn(levels)[::step, ::step], mask)


@pytest.mark.parametrize("batch_size", [1, 3])
@pytest.mark.parametrize("labels", [(1, 2), (38, 75)])
def test_labels_among_masks_of_zero_and_one_are_object(labels, batch_size):
    maps, masks = zip(*map(sample, range(3)), strict=True)
    labelled = [mask // 255 for mask in masks]
    labelled[1] = labelled[1] * np.repeat(labels, 28)
    assert mean_error(maps, labelled, batch_size) == mean_error(maps, masks, batch_size)


def test_a_nearly_black_map_stays_dark_wherever_it_stands_in_its_batch():
    grey, mask = sample()
    expected = np.mean([np.abs(levels / 255 - mask / 255).mean() for levels in (mask // 255, grey)])
    for maps in ([mask // 255, grey], [grey, mask // 255]):
        assert mean_error(maps, [mask, mask], 2) == pytest.approx(expected)


@pytest.mark.parametrize("axis", [1, 3])
def test_the_probabilities_of_two_classes_are_refused_with_advice(axis):
    levels, mask = sample()
    with pytest.raises(InputError, match="pass only the object's"):
        saliency.Meter().update(np.stack([1 - levels[None] / 255, levels[None] / 255], axis), mask[None])
