"""What is particular to some published datasets.

The 2015 benchmark keeps photos and masks together in `Imgs`, and THUR15K does in `<keyword>/Src`. SED2 has a folder for
each image, with the photo in `src_color` and several people's annotations in `human_seg`. COD10K's test set has
images with no object, which its papers do not score.
"""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from visgauge._files.images import rgb_photo
from visgauge._files.trees import Tree
from visgauge.errors import InputError
from visgauge.saliency.data.values import Mask, given_mask

MASKS_OF_2015 = "imgs"
MAPS_OF_2015 = "Saliency"
CUTS_OF_2015 = "SalCut"
KEYWORD_SOURCES = "Src"
ANNOTATIONS = "human_seg"
SOURCE_PHOTO = "src_color"
_WITH_OBJECT = "COD10K-CAM-"
_WITHOUT_OBJECT = "COD10K-NonCAM-"
# How far the highest and the lowest channel of a painted pixel are apart, at least.
_PURE_COLOUR = 128


def outside_headline(masks: Mapping[str, str]) -> set[str]:
    """COD10K's images with no object, if they are among others that have one."""
    outside = {image for image, file in masks.items() if _WITHOUT_OBJECT in file}
    return outside if outside and any(_WITH_OBJECT in file for file in masks.values()) else set()


def read_mask(path: str) -> Mask:
    """A mask's file; or a folder of annotations, where the object is what more than half of them mark."""
    if not path.endswith(ANNOTATIONS):
        return given_mask(path)
    files = [os.path.join(path, name) for name in Tree()[Path(path)].files]
    images = [rgb_photo(file) for file in files]
    if len({each.shape for each in images}) != 1:
        raise InputError(f"{path}: must hold annotations, all of one size")
    # SED's annotators painted each object in a pure colour over the grey photo.
    votes = [np.ptp(each, axis=2) > _PURE_COLOUR for each in images]
    if not np.any(votes):
        votes = [given_mask(file).foreground for file in files]
    return given_mask(2 * np.sum(votes, axis=0) > len(votes))
