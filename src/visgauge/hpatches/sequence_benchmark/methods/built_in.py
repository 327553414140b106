"""The built-in features: OpenCV's SIFT and ORB."""

from typing import Any

import cv2
import numpy as np

from visgauge._files.pixels import grey
from visgauge.arrays import Array
from visgauge.hpatches.descriptors.sift import rooted

_ORB_FEATURES = 5000
_ORB_PATCH = 31


def sift(image: Array) -> tuple[Any, Any]:
    """OpenCV's defaults, which keep every keypoint. Lowe, IJCV 2004."""
    return cv2.SIFT.create().detectAndCompute(grey(image), None)


def root_sift(image: Array) -> tuple[Any, Any]:
    """Arandjelovic and Zisserman, CVPR 2012."""
    keypoints, rows = sift(image)
    return keypoints, rooted(rows) if keypoints else rows


def orb(image: Array) -> tuple[Any, Any]:
    """OpenCV's defaults, but for up to 5,000 keypoints. Rublee et al., ICCV 2011."""
    # Its pyramid fails on an image that is too small to hold a keypoint anyway.
    if min(image.shape[:2]) <= _ORB_PATCH:
        return (), None
    return cv2.ORB.create(_ORB_FEATURES).detectAndCompute(grey(image), None)


# Each function, and the distance of its descriptors.
BUILT_IN = {"sift": (sift, "l2"), "rootsift": (root_sift, "l2"), "orb": (orb, "hamming")}


def unsuppressed(points: Array, scores: Array, radius: int) -> Array:
    """Whether each point stays, when those that do, strongest first, remove all others within `radius` on both axes."""
    pixels = np.rint(points - points.min(axis=0)).astype(int)
    is_taken = np.zeros(pixels.max(axis=0) + 2 * radius + 1, bool)
    is_kept = np.zeros(len(points), bool)
    order = np.argsort(-scores, kind="stable")
    for index, (x, y) in zip(order.tolist(), pixels[order].tolist(), strict=True):
        if not is_taken[x + radius, y + radius]:
            is_kept[index] = True
            is_taken[x : x + 2 * radius + 1, y : y + 2 * radius + 1] = True
    return is_kept
