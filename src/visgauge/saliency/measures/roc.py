"""The ROC curve and its area, per image."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure


def area_under_curve(counts: Counts) -> Array:
    """AUC = the share of (object, background) pixel pairs in which the object pixel is brighter; ties count half.

    It equals the trapezoid area under the closed ROC curve of the stretched 8-bit map: from 0 to 1 (best), with chance
    at 0.5. An empty or a full mask has none, and leaves the average. Hanley and McNeil, Radiology 143, 1982.
    """
    at_level = counts.stretched_histogram
    darker = counts.background - counts.sweep.false_positives + at_level[:, 0] / 2
    return np.vecdot(at_level[:, 1], darker)[:, None] / _if_defined(counts.foreground * counts.background, counts)


def true_positive_rate(counts: Counts) -> Array:
    return counts.sweep.true_positives / _if_defined(counts.foreground, counts)


def false_positive_rate(counts: Counts) -> Array:
    return counts.sweep.false_positives / _if_defined(counts.background, counts)


def _if_defined(divisor: Array, counts: Counts) -> Array:
    return np.where(counts.is_empty_or_full, np.nan, divisor)


_CITATION = (
    'Hanley and McNeil, "The Meaning and Use of the Area under a Receiver Operating Characteristic (ROC) Curve", '
    "Radiology 1982"
)
AUC = Measure("AUC", _CITATION, (area_under_curve,))
