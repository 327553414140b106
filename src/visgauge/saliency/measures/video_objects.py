"""J and F, the region and boundary scores of the DAVIS benchmark, for one object."""

import math
from functools import cache

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure, bit_rows
from visgauge.saliency.measures.count_family import intersection_over_union
from visgauge.saliency.measures.f_measure import f_measure
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_SHARE_OF_DIAGONAL = 0.008


def jaccard(counts: Counts) -> Array:
    """J = TP / (TP + FP + FN) for the stretched map cut at > 0.5. From 0 to 1 (best); 1 if both are empty."""
    are_empty = counts.foreground + counts.binary.false_positives == 0
    return np.where(are_empty, 1.0, intersection_over_union(counts.binary))


@cache
def _disc(radius: int) -> Array:
    return np.array([math.isqrt(radius**2 - row**2) for row in range(radius + 1)], np.int64)


def _outline(mask: Array) -> tuple[Array, Array]:
    """As packed images: the pixels on a mask's boundary, and those within the tolerance of it."""
    height, width = mask.shape
    tolerance = math.ceil(_SHARE_OF_DIAGONAL * math.sqrt(height**2 + width**2))
    own = bit_rows.packed(mask, tolerance)
    right = bit_rows.right_neighbours(own)
    boundary = own ^ right
    boundary[:-1] |= own[:-1] ^ right[1:]
    # The last column has no neighbour to its right.
    boundary &= bit_rows.first_columns(width - 1, own)
    boundary[:-1] |= own[:-1] ^ own[1:]
    return boundary, bit_rows.dilated(boundary, _disc(tolerance))


def _true_outline(scene: Scene) -> tuple[Array, Array]:
    return _outline(scene.mask.foreground)


def boundary_f(prediction: Prediction) -> float:
    """F = 2PR / (P + R), for the shares P and R of each boundary that lie within a tolerance of the other.

    The stretched map is cut at > 0.5. A pixel is on a boundary if it differs from its right, lower or lower right
    neighbour in the image. The tolerance is ceil(0.008 x the diagonal), Euclidean and inclusive.
    From 0 to 1 (best); 1 if both boundaries are empty, and 0 if one is. Perazzi et al., CVPR 2016.
    """
    truth, near_truth = prediction.scene.shared(_true_outline)
    found, near_found = _outline(prediction.binary())
    true_length = bit_rows.area(truth)
    found_length = bit_rows.area(found)
    if true_length == 0 or found_length == 0:
        return 1.0 if true_length == found_length else 0.0
    precision = bit_rows.area(found & near_truth) / found_length
    recall = bit_rows.area(truth & near_found) / true_length
    return float(f_measure(np.asarray(precision), np.asarray(recall), beta_squared=1))


_TALLY = Tally("outline_f", 1, boundary_f)


def j_and_f(counts: Counts) -> Array:
    """(J + F) / 2, from 0 to 1 (best)."""
    return (jaccard(counts) + _TALLY(counts)) / 2


_CITATION = (
    'Perazzi, Pont-Tuset, McWilliams, Van Gool, Gross and Sorkine-Hornung, "A Benchmark Dataset and Evaluation '
    'Methodology for Video Object Segmentation", CVPR 2016'
)
MEASURES = {
    "jaccard": Measure("Jaccard", _CITATION, (jaccard,), latex=r"\mathcal{J}"),
    "boundary_f": Measure("Boundary F", _CITATION, (_TALLY,), tally=_TALLY, latex=r"\mathcal{F}"),
    "j_and_f": Measure("J&F", _CITATION, (j_and_f,), tally=_TALLY, latex=r"\mathcal{J}\&\mathcal{F}"),
}
