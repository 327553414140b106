"""Homography estimators. Each call starts from a fixed seed, so the order of work changes no score."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from visgauge._runtime.extras import optional
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.sequence_benchmark.estimators.dlt import weighted_dlt
from visgauge.hpatches.sequence_benchmark.estimators.ransac import SAMPLE, consensus
from visgauge.hpatches.sequence_benchmark.methods.points import Matches
from visgauge.hpatches.sequence_benchmark.protocols import SequenceProtocol

Estimates = list[Array | None]


def estimate(estimator: str, matches: Matches, thresholds: Sequence[float], protocol: SequenceProtocol) -> Estimates:
    """A homography for each threshold, or None where the estimator fails."""
    if len(matches.firsts) < SAMPLE:
        return [None] * len(thresholds)
    if protocol.single_precision:
        matches = matches._replace(firsts=matches.firsts.astype(np.float32), seconds=matches.seconds.astype(np.float32))
    return _ESTIMATORS[estimator](matches, thresholds, protocol)


def libraries(estimator: str | None) -> dict[str, str]:
    """The versions that the scores depend on. It fails if the estimator is not installed."""
    versions = {"opencv": cv2.__version__}
    if estimator == "poselib":
        versions["poselib"] = optional("poselib", "poselib").__version__
    return versions


def _opencv(matches: Matches, thresholds: Sequence[float], protocol: SequenceProtocol) -> Estimates:
    """What `cv2.findHomography` gives with `cv2.RANSAC`: its search, and then its own fit to the inliers."""
    firsts = matches.firsts
    seconds = matches.seconds
    if len(firsts) == SAMPLE:
        return [cv2.findHomography(firsts, seconds)[0]] * len(thresholds)
    inliers = consensus(firsts, seconds, np.array(thresholds), protocol.iterations, protocol.confidence)
    return [cv2.findHomography(firsts[kept], seconds[kept])[0] if kept.any() else None for kept in inliers]


def _magsac(matches: Matches, thresholds: Sequence[float], protocol: SequenceProtocol) -> Estimates:
    """OpenCV's MAGSAC++. Barath et al., CVPR 2020."""
    find = partial(cv2.findHomography, maxIters=protocol.iterations, confidence=protocol.confidence)
    return [find(matches.firsts, matches.seconds, cv2.USAC_MAGSAC, threshold)[0] for threshold in thresholds]


def _poselib(matches: Matches, thresholds: Sequence[float], protocol: SequenceProtocol) -> Estimates:
    """PoseLib's locally optimised RANSAC, with its own limits on the search."""
    poselib = optional("poselib", "poselib")
    estimates: Estimates = []
    for threshold in thresholds:
        options = {"max_reproj_error": threshold, "seed": 0}
        homography, report = poselib.estimate_homography(matches.firsts, matches.seconds, options)
        estimates.append(homography if report["num_inliers"] >= SAMPLE else None)
    return estimates


def _dlt(matches: Matches, thresholds: Sequence[float], protocol: SequenceProtocol) -> Estimates:
    """One fit to all the matches, weighted by a matcher's scores. Mutual neighbours all weigh the same."""
    weights = np.ones(len(matches.firsts)) if matches.scores is None or matches.are_neighbours else matches.scores
    if (weights < 0).any():
        raise InputError(f"{matches.origin}: has scores below 0, but the estimator dlt takes them as weights")
    return [weighted_dlt(matches.firsts, matches.seconds, weights)] * len(thresholds)


_ESTIMATORS: dict[str, Callable[[Matches, Sequence[float], SequenceProtocol], Estimates]] = {
    "opencv": _opencv,
    "magsac": _magsac,
    "poselib": _poselib,
    "dlt": _dlt,
}
