from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visgauge import InputError, hpatches
from visgauge.hpatches.sequence_benchmark.estimators import estimate
from visgauge.hpatches.sequence_benchmark.methods.points import Matches

LOFTR = hpatches.SEQUENCE_PROTOCOLS["loftr"]
TRUTH = np.array([[0.9, 0.2, 30], [-0.1, 1.1, -20], [2e-4, -1e-4, 1]])


def matches(seed, count, outliers=0.0, noise=0.7):
    random = np.random.default_rng(seed)
    firsts = random.uniform(0, 600, (count, 2))
    seconds = cv2.perspectiveTransform(firsts[None], TRUTH)[0] + random.normal(0, noise, (count, 2))
    is_outlier = random.random(count) < outliers
    seconds[is_outlier] = random.uniform(0, 600, (is_outlier.sum(), 2))
    return Matches(firsts, seconds, None, "test")


@settings(max_examples=80)
@given(st.integers(0, 999), st.integers(4, 300), st.floats(0, 0.9), st.sampled_from([0.9, 0.99999]), st.booleans())
def test_ransac_gives_opencvs_own_homographies(seed, count, outliers, confidence, is_whole):
    found, thresholds = matches(seed, count, outliers), [0.5, 1.5, 3.0]
    if is_whole:
        found = found._replace(firsts=found.firsts.round(), seconds=found.seconds.round())
    protocol = replace(LOFTR, iterations=300, confidence=confidence)
    for threshold, ours in zip(thresholds, estimate("opencv", found, thresholds, protocol), strict=True):
        theirs = cv2.findHomography(found.firsts, found.seconds, cv2.RANSAC, threshold, None, 300, confidence)[0]
        assert ours == (None if theirs is None else pytest.approx(theirs, rel=1e-9))


@pytest.mark.parametrize("estimator", ["opencv", "magsac", "dlt"])
def test_exact_matches_give_the_truth_and_degenerate_ones_a_failure(estimator):
    [found] = estimate(estimator, matches(0, 30, noise=0), [3], LOFTR)
    assert hpatches.corner_error(found, TRUTH, (600, 600)) < 1e-3
    for points in (np.ones((30, 2)), np.arange(60.0).reshape(30, 2), np.eye(3)[:, :2]):
        assert estimate(estimator, Matches(points, points, None, "test"), [3], LOFTR) == [None]


def test_the_weighted_dlt_is_kornias():
    kornia, torch = pytest.importorskip("kornia"), pytest.importorskip("torch")
    found = matches(1, 200, outliers=0.05)._replace(scores=np.random.default_rng(0).random(200))
    theirs = kornia.geometry.find_homography_dlt(*(torch.from_numpy(each)[None] for each in found[:3]))[0].numpy()
    [ours] = estimate("dlt", found, [3], LOFTR)
    assert hpatches.corner_error(ours, theirs, (600, 600)) < 1e-4
    with pytest.raises(InputError, match="scores below 0"):
        estimate("dlt", found._replace(scores=-found.scores), [3], LOFTR)
