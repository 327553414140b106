"""Human correction effort."""

from itertools import pairwise

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.blocks.thinning import skeleton
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_RELAXATION = 5
_TOLERANCE = 2.0


def _skeleton(scene: Scene) -> Array:
    return skeleton(scene.mask.foreground)


def correction_effort(prediction: Prediction) -> int:
    """About how many mouse clicks would mend the map, cut at > 0.5. From 0 (best), with no upper limit.

    Errors that five erosions remove are forgiven, but for missed parts of the mask's skeleton. Each other error costs
    the vertices of a polygon, within 2 pixels, along the part of its outline that has to be redrawn; or one click, if
    it can be selected whole. Qin et al., "Highly Accurate Dichotomous Image Segmentation", ECCV 2022.
    """
    lowest = np.count_nonzero(~prediction.counts.binary_levels)
    selected, truth = prediction.levels >= lowest, prediction.scene.mask.foreground
    crop = surroundings(selected | truth, 2)
    return _effort(*(as_bytes(each[crop]) for each in (selected, truth, prediction.scene.shared(_skeleton))))


def _effort(selected: Array, truth: Array, bones: Array) -> int:
    core = cv2.erode(np.maximum(selected, truth), _CROSS, iterations=_RELAXATION)
    found = selected & truth
    extra = _regrown(core, selected ^ found, truth ^ 1)
    missed = _regrown(core, truth ^ found, selected ^ 1) | (bones & ~selected)
    return _clicks(extra, found | missed) + _clicks(missed, (found | extra | missed) ^ 1)


def _regrown(core: Array, errors: Array, allowed: Array) -> Array:
    grown: Array = errors & core
    for _ in range(_RELAXATION):
        grown = cv2.dilate(grown, _CROSS) * allowed
    return grown & errors


def _clicks(errors: Array, support: Array) -> int:
    contours, family = cv2.findContours(errors, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return 0
    points, lengths = np.concatenate(contours)[:, 0], np.fromiter(map(len, contours), int)
    places = points[:, 1] * errors.shape[1] + points[:, 0]
    owners = np.arange(len(contours)).repeat(lengths)
    # A pixel counts on its first visit only.
    counted = np.sort(np.unique(places, return_index=True)[1])
    counted = counted[cv2.dilate(support, _CROSS).ravel()[places[counted]] > 0]
    starts = np.flatnonzero((np.diff(counted, prepend=-2) > 1) | (np.diff(owners[counted], prepend=-1) > 0))
    runs, run_owners = np.split(points[counted], starts)[1:], owners[counted[starts]]
    clicks = _untouched(family[0, :, 3], run_owners)
    for first, stop in pairwise([*np.flatnonzero(np.diff(run_owners, prepend=-1)).tolist(), len(runs)]):
        own = runs[first:stop]
        if len(own) > 1 and np.abs(own[0][0] - own[-1][-1]).max() == 1:
            own = [*own[1:-1], np.concatenate([own[-1], own[0][::-1]])]
        clicks += sum(len(cv2.approxPolyDP(run, _TOLERANCE, False)) for run in own)
    return clicks


def _untouched(parents: Array, touched: Array) -> int:
    """Count the components with no run. A contour at an odd depth is a hole, and belongs to its parent."""
    is_hole, ancestors = np.zeros(len(parents), bool), parents
    while (has_more := ancestors >= 0).any():
        is_hole, ancestors = is_hole ^ has_more, np.where(has_more, parents[ancestors], -1)
    return int(np.count_nonzero(~is_hole)) - len(np.unique(np.where(is_hole[touched], parents[touched], touched)))


_CITATION = 'Qin, Dai, Hu, Fan, Shao and Van Gool, "Highly Accurate Dichotomous Image Segmentation", ECCV 2022'
_TALLY = Tally("clicks", 1, correction_effort)
HCE = Measure("HCE", _CITATION, (_TALLY,), higher_is_better=False, tally=_TALLY, decimals=1)
