"""AIM: the self-information of each patch's independent components, given their histograms over the image."""

from collections.abc import Mapping

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import patch_responses
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

SIDE = 21
COMPONENTS = 25
_BINS = 1000


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    responses = np.vstack(list(patch_responses(picture.rgb(), learned["filters"])))
    information = np.zeros(responses.shape[:2], np.float32)
    for plane in np.moveaxis(responses, 2, 0):
        bins = np.rint((_BINS - 1) * stretched(np.ascontiguousarray(plane))).astype(np.intp)
        information -= np.log(np.bincount(bins.ravel()) / bins.size + 1e-6).astype(np.float32)[bins]
    return np.pad(information, SIDE // 2, constant_values=information.min()) / 255
