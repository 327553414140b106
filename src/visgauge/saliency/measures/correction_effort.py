"""Human correction effort."""

from itertools import pairwise

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.blocks.thinning import skeleton
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.tallies import RAW_CUT, Prediction, Scene, Tally

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
RELAXATION = 5
TOLERANCE = 2.0


def _skeleton(scene: Scene) -> Array:
    return skeleton(scene.mask.foreground)


def correction_effort(prediction: Prediction) -> int:
    """About how many mouse clicks would mend the map, cut at > 0.5. From 0 (best), with no upper limit.

    Errors that five erosions remove are forgiven, but for missed parts of the mask's skeleton. Each other error costs
    the vertices of a polygon, within 2 pixels, along the part of its outline that has to be redrawn; or one click, if
    it can be selected whole. Qin et al., "Highly Accurate Dichotomous Image Segmentation", ECCV 2022.
    """
    return effort(prediction.binary(), prediction.scene)


def unstretched_effort(prediction: Prediction) -> int:
    """HCE of the map as it is, cut at > 128, as the code of DIS and of BiRefNet computes it."""
    return effort(prediction.levels > RAW_CUT, prediction.scene)


def effort(selected: Array, scene: Scene, relaxation: int = RELAXATION, tolerance: float = TOLERANCE) -> int:
    """The HCE of a binary map, with `relaxation` erosions and polygons within `tolerance` pixels."""
    crop = surroundings(selected | scene.mask.foreground, 2)
    selected, truth, bones = (
        as_bytes(each[crop]) for each in (selected, scene.mask.foreground, scene.shared(_skeleton))
    )
    core = cv2.erode(np.maximum(selected, truth), _CROSS, iterations=relaxation)
    found = selected & truth
    extra = _regrown(core, selected ^ found, truth ^ 1, relaxation)
    missed = _regrown(core, truth ^ found, selected ^ 1, relaxation) | (bones & ~selected)
    true_background = (found | extra | missed) ^ 1
    return _clicks(extra, found | missed, tolerance) + _clicks(missed, true_background, tolerance)


def _regrown(core: Array, errors: Array, allowed: Array, steps: int) -> Array:
    grown: Array = errors & core
    for _ in range(steps):
        grown = cv2.dilate(grown, _CROSS) & allowed
    return grown & errors


def _clicks(errors: Array, support: Array, tolerance: float) -> int:
    contours, family = cv2.findContours(errors, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return 0
    points = np.concatenate(contours)[:, 0]
    lengths = np.fromiter(map(len, contours), int)
    places = points[:, 1] * errors.shape[1] + points[:, 0]
    owners = np.arange(len(contours)).repeat(lengths)
    # A pixel counts on its first visit only.
    counted = np.sort(np.unique(places, return_index=True)[1])
    counted = counted[cv2.dilate(support, _CROSS).ravel()[places[counted]] > 0]
    follows_a_gap = np.diff(counted, prepend=-2) > 1
    opens_a_contour = np.diff(owners[counted], prepend=-1) > 0
    starts = np.flatnonzero(follows_a_gap | opens_a_contour)
    runs = np.split(points[counted], starts)[1:]
    run_owners = owners[counted[starts]]
    clicks = _untouched(family[0, :, 3], run_owners)
    for first, stop in pairwise([*np.flatnonzero(np.diff(run_owners, prepend=-1)).tolist(), len(runs)]):
        own = runs[first:stop]
        # Runs that meet across the contour's start are one. The original code joins the first one reversed.
        if len(own) > 1 and np.abs(own[0][0] - own[-1][-1]).max() == 1:
            own = [*own[1:-1], np.concatenate([own[-1], own[0][::-1]])]
        clicks += sum(len(cv2.approxPolyDP(run, tolerance, False)) for run in own)
    return clicks


def _untouched(parents: Array, touched: Array) -> int:
    """Count the components with no run. A contour at an odd depth is a hole, and belongs to its parent."""
    is_hole = np.zeros(len(parents), bool)
    ancestors = parents
    while (has_more := ancestors >= 0).any():
        is_hole ^= has_more
        ancestors = np.where(has_more, parents[ancestors], -1)
    touched_components = np.unique(np.where(is_hole[touched], parents[touched], touched))
    return int(np.count_nonzero(~is_hole)) - len(touched_components)


_CITATION = 'Qin, Dai, Hu, Fan, Shao and Van Gool, "Highly Accurate Dichotomous Image Segmentation", ECCV 2022'
_TALLY = Tally("clicks", 1, correction_effort)
HCE = Measure("HCE", _CITATION, (_TALLY,), higher_is_better=False, tally=_TALLY, decimals=1)
_UNSTRETCHED = Tally("unstretched_clicks", 1, unstretched_effort)
DIS_HCE = Measure(
    "DIS HCE",
    _CITATION,
    (_UNSTRETCHED,),
    higher_is_better=False,
    tally=_UNSTRETCHED,
    decimals=1,
    latex=r"\mathrm{HCE}_\gamma",
)
