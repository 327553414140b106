"""Binary descriptors, as packed bytes. As in the HPatches paper, they see the patch shrunk to 32 x 32."""

from typing import Any

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.patches import resized

_SIDE = 32
_BOX = 5
# OpenCV drops keypoints near a border, and some descriptors read a little past their window.
_MARGIN = 16
# The legacy generator's numbers are fixed for good, so the pattern is too.
_PATTERN = np.random.RandomState(1).normal(_SIDE / 2, _SIDE / 5, (2, 256, 2)).clip(0, _SIDE - 1).astype(int)
_BINBOOST_256 = 302


def brief(patches: Array) -> Array:
    """256 comparisons of the sums in two 5 x 5 boxes, at fixed Gaussian positions (sigma = side / 5).

    Calonder et al., ECCV 2010. The positions are not those of OpenCV's BRIEF.
    """
    framed = _framed(patches, _BOX // 2)
    sums = cv2.boxFilter(framed.reshape(-1, framed.shape[2]), cv2.CV_16U, (_BOX, _BOX), normalize=False)
    first, second = (sums.reshape(framed.shape)[:, *(points.T + _BOX // 2)] for points in _PATTERN)
    return np.packbits(first < second, axis=1)


def orb(patches: Array) -> Array:
    """OpenCV's 256 learned comparisons, upright at the patch's centre. Rublee et al., ICCV 2011."""
    return _at_centres(cv2.ORB.create(nlevels=1), patches)


def binboost(patches: Array) -> Array:
    """OpenCV's 256-bit BinBoost over the whole patch. Trzcinski et al., CVPR 2013."""
    return _at_centres(contrib().BoostDesc_create(_BINBOOST_256, True, 1.0), patches)


def beblid(patches: Array) -> Array:
    """OpenCV's 256-bit BEBLID over the whole patch. Suarez et al., Pattern Recognition Letters 2020."""
    return _at_centres(contrib().BEBLID_create(1.0, contrib().BEBLID_SIZE_256_BITS), patches)


def teblid(patches: Array) -> Array:
    """OpenCV's 256-bit TEBLID over the whole patch. Suarez et al., IEEE Robotics and Automation Letters 2021."""
    return _at_centres(contrib().TEBLID_create(1.0, contrib().TEBLID_SIZE_256_BITS), patches)


def contrib() -> Any:
    module = getattr(cv2, "xfeatures2d", None)
    if not hasattr(module, "TEBLID_create"):
        raise InputError(
            "needs the contrib build of OpenCV: "
            "pip uninstall opencv-python-headless, then pip install opencv-contrib-python-headless"
        )
    return module


def _framed(patches: Array, margin: int) -> Array:
    return np.pad(resized(patches, _SIDE), [(0, 0), (margin, margin), (margin, margin)], mode="reflect")


def _at_centres(extractor: Any, patches: Array) -> Array:
    """Describe all the patches in one call, as keypoints down one tall image."""
    framed = _framed(patches, _MARGIN)
    side = framed.shape[1]
    keypoints = [cv2.KeyPoint(side // 2, side // 2 + side * index, _SIDE, 0) for index in range(len(patches))]
    return extractor.compute(framed.reshape(-1, side), keypoints)[1]
