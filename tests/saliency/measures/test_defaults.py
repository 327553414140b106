import numpy as np
import pytest
from hypothesis import given, settings, strategies

from tests.saliency import reference
from tests.saliency.samples import awkward_pairs
from visgauge import saliency


def close_to(expected):
    return pytest.approx(expected, abs=1e-9, rel=0)


def metered(pairs, protocol):
    meter = saliency.Meter(protocol=protocol)
    meter.update(*zip(*pairs, strict=True))
    return meter.compute()


@given(awkward_pairs())
def test_one_pair_equals_the_reference(pair):
    assert saliency.score(*pair) == close_to(reference.modern([pair]))


@settings(max_examples=25)
@given(strategies.lists(awkward_pairs(), min_size=1, max_size=4))
def test_a_dataset_equals_the_reference_under_every_protocol(pairs):
    assert metered(pairs, "modern") == close_to(reference.modern(pairs))
    assert metered(pairs, "modern-unstretched") == close_to(reference.modern(pairs, stretch=False))
    assert metered(pairs, "borji2015") == close_to(reference.borji2015(pairs))


@settings(max_examples=60)
@given(awkward_pairs(largest=450))
def test_weighted_f_equals_scipys_where_distances_are_long(pair):
    levels, mask = pair
    found = saliency.score(levels, mask, protocol="modern-unstretched", measures="weighted_f")
    assert found == close_to({"weighted_f": reference.weighted_f(levels / 255, mask)})


def test_the_published_test_vector():
    rows, columns = np.indices((6, 8))
    mask = (rows >= 1) & (rows <= 3) & (columns >= 2) & (columns <= 5)
    levels = 10 + 7 * rows + 11 * columns + 90 * mask
    expected = {"mae": 0.2936746988, "s_measure": 0.7387816920, "weighted_f": 0.5751353902, "auc": 1}
    expected |= {"adaptive_e": 0.4192160742, "mean_e": 0.5882605649, "max_e": 1.0212765957}
    expected |= {"adaptive_f": 0.4642857143, "mean_f": 0.5973435389, "max_f": 1}
    assert saliency.score(levels, mask) == close_to(expected)
    found = saliency.score(levels, mask, protocol="borji2015", measures="mae,mean_f,max_f,auc")
    assert found == close_to({"mae": 0.2938725490, "mean_f": 0.5966420537, "max_f": 1, "auc": 1})


def test_the_adaptive_threshold_is_capped_only_in_the_modern_protocol():
    mask = np.arange(100).reshape(10, 10) < 70
    scores = saliency.score(mask, mask)
    assert (scores["adaptive_f"], scores["adaptive_e"]) == close_to((1, 100 / 99))
    assert saliency.score(mask, mask, protocol="borji2015")["adaptive_f"] == 0


def test_an_object_in_the_last_row_has_an_s_measure():
    mask = np.zeros((9, 9), bool)
    mask[-1, 2:5] = True
    assert saliency.score(mask, mask)["s_measure"] == close_to(1)


@pytest.mark.parametrize("grey", range(1, 250, 13))
def test_a_constant_block_without_object_scores_one_whatever_its_level(grey):
    mask = np.zeros((60, 60), bool)
    mask[:10, :10] = mask[50:, 50:] = True
    levels = np.where(mask, 255, 0).astype(np.uint8)
    levels[:31, 31:] = grey
    background = 1 - levels[~mask] / 255
    off_object = 2 * background.mean() / (background.mean() ** 2 + 1 + background.std(ddof=1))
    by_object = mask.mean() + (1 - mask.mean()) * off_object
    assert saliency.score(levels, mask)["s_measure"] == close_to((by_object + 1) / 2)


def test_an_empty_mask_has_no_auc_and_no_nan():
    black = np.zeros((8, 8), np.uint8)
    expected = dict.fromkeys(["mae", "max_f", "mean_f", "adaptive_f", "weighted_f", "adaptive_e"], 0)
    expected |= {"s_measure": 1, "max_e": 64 / 63, "mean_e": 255 / 256 * 64 / 63}
    assert saliency.score(black, black) == close_to(expected)


def test_a_single_pixel_has_a_bounded_e_measure():
    assert saliency.score([[255]], [[255]])["max_e"] == 1
