"""Robust homography estimators. Each call starts from a fixed seed, so the order of work changes no score."""

from collections.abc import Callable
from types import ModuleType

import cv2

from visgauge._runtime.extras import optional
from visgauge.arrays import Array


def _opencv(firsts: Array, seconds: Array, threshold: float) -> Array | None:
    return cv2.findHomography(firsts, seconds, cv2.RANSAC, threshold)[0]


def _poselib(firsts: Array, seconds: Array, threshold: float) -> Array | None:
    options = {"max_reproj_error": threshold, "seed": 0}
    homography, report = library("poselib").estimate_homography(firsts, seconds, options)
    return homography if report["num_inliers"] >= 4 else None


ESTIMATORS: dict[str, Callable[[Array, Array, float], Array | None]] = {"opencv": _opencv, "poselib": _poselib}


def library(estimator: str) -> ModuleType:
    return cv2 if estimator == "opencv" else optional(estimator, estimator)
