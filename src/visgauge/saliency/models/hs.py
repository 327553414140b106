"""HS: contrast near the centre in three nested segmentations, which are then made to agree."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from skimage.segmentation import watershed

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import gradient_magnitude, resized
from visgauge.saliency.blocks.graphs import evened, nearby_contrast
from visgauge.saliency.blocks.maps import places, squared_lengths, stretched
from visgauge.saliency.blocks.merging import without_alike, without_thin
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions, compacted


class _Layer(NamedTuple):
    alike: float  # neighbours closer than this in colour are joined
    side: int  # a square of this side fits into every region
    trust: float  # the weight of its own values


_LONG_SIDE = 400
_REACH = 0.04
# These, and taking the colours as linear, were fitted on ECSSD's first 100 stored maps and on DUTS-TR.
_LAYERS = (_Layer(0, 5, 0.5), _Layer(10, 17, 2), _Layer(19, 33, 4))
_CENTRE_FALL = 6
_AGREEMENT = 12
_COLOUR_SIGMA = 7
# The power that evens out contrasts while the layers are combined. The map undoes it.
_COMPRESSION = 0.7


def saliency(picture: Picture) -> Array:
    work = picture.at_long_side(_LONG_SIDE)
    luv = cv2.cvtColor(work.rgb(), cv2.COLOR_LRGB2Luv)
    regions = Regions(compacted(watershed(squared_lengths(gradient_magnitude(luv)))))
    segmentations = []
    for layer in _LAYERS:
        if layer.alike:
            regions = without_alike(regions, luv, layer.alike)
        regions = without_thin(regions, luv, layer.side)
        segmentations.append(regions)
    cues = [_cue(regions, luv, layer.side) for regions, layer in zip(segmentations, _LAYERS, strict=True)]
    parents = [np.rint(fine.means(coarse.labels)).astype(int) for fine, coarse in pairwise(segmentations)]
    values = stretched(agreed(cues, parents)) ** (1 / _COMPRESSION)
    return resized(segmentations[0].painted(values), picture.shape, "bilinear")


def _cue(regions: Regions, luv: Array, side: int) -> Array:
    colours = regions.means(luv)
    contrasts = nearby_contrast(colours, regions.positions, regions.areas, _REACH * side, _COMPRESSION)
    x, y = places(luv.shape)
    centrality = np.exp(-_CENTRE_FALL * ((x / x.size - 0.5) ** 2 + (y / y.size - 0.5) ** 2))
    values = (stretched(contrasts) * regions.means(centrality)) ** _COMPRESSION
    return evened(values, regions, colours, _COLOUR_SIGMA)


def agreed(cues: list[Array], parents: list[Array]) -> Array:
    """The finest layer of the values that stay closest to the cues, and each region closest to its parent.

    On a tree, one sweep up and one down solve this least-squares problem exactly.
    """
    weights = [np.full(len(cue), layer.trust, float) for cue, layer in zip(cues, _LAYERS, strict=True)]
    sums = [weight * cue for weight, cue in zip(weights, cues, strict=True)]
    for level, parent in enumerate(parents):
        passed_on = _AGREEMENT / (_AGREEMENT + weights[level])
        weights[level + 1] += np.bincount(parent, passed_on * weights[level])
        sums[level + 1] += np.bincount(parent, passed_on * sums[level])
    values = sums[-1] / weights[-1]
    for level, parent in reversed(list(enumerate(parents))):
        values = (sums[level] + _AGREEMENT * values[parent]) / (weights[level] + _AGREEMENT)
    return values
