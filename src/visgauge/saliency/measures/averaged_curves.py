"""The measures of the 2015 benchmark, which averages precision, recall and ROC points first and combines them after.

Borji, Cheng, Jiang and Li, "Salient Object Detection: A Benchmark", IEEE TIP 2015.
"""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure, best_of_row, mean_of_row
from visgauge.saliency.measures.f_measure import f_measure, precision, recall, recall_curve
from visgauge.saliency.measures.f_measure import precision_curve as modern_precision_curve

# Added above and below, as in the 2015 code, it makes 0/0 come out as 1.
_NEXT_TO_NOTHING = 1e-200


def _ratio_or_one(numerator: Array, denominator: Array) -> Array:
    return (numerator + _NEXT_TO_NOTHING) / (denominator + _NEXT_TO_NOTHING)


def precision_curve(counts: Counts) -> Array:
    """TP / (TP + FP), and 1 where nothing is selected."""
    return _ratio_or_one(counts.sweep.true_positives, counts.sweep.true_positives + counts.sweep.false_positives)


def true_positive_rate(counts: Counts) -> Array:
    """TP / |G|, and 1 for an empty mask."""
    return _ratio_or_one(counts.sweep.true_positives, counts.foreground)


def false_positive_rate(counts: Counts) -> Array:
    """FP / (N - |G|), and 1 for a full mask."""
    return _ratio_or_one(counts.sweep.false_positives, counts.background)


def adaptive_precision(counts: Counts) -> Array:
    return precision(counts.uncapped_adaptive)


def adaptive_recall(counts: Counts) -> Array:
    return recall(counts.uncapped_adaptive)


def max_f(precisions: Array, recalls: Array) -> Array:
    """The maximum over thresholds of F(mean P, mean R), from 0 to 1 (best). An empty mask adds a recall of 0."""
    return best_of_row(f_measure(precisions, recalls))


def mean_f(precisions: Array, recalls: Array) -> Array:
    """The mean over thresholds of F(mean P, mean R), from 0 to 1 (best).

    Adaptive F has the one threshold 2 x mean, with no cap: a map whose mean is above 0.5 adds P = R = 0.
    """
    return mean_of_row(f_measure(precisions, recalls))


def open_area(true_rates: Array, false_rates: Array) -> Array:
    """The trapezoid area under the 256 averaged ROC points, from 0 to 1 (best).

    The curve is not closed at (0, 0), so false positives at level 255 cost area, and a constant map scores 0.5.
    """
    return np.asarray(np.trapezoid(true_rates[..., ::-1], false_rates[..., ::-1]))


CITATION = 'Borji, Cheng, Jiang and Li, "Salient Object Detection: A Benchmark", IEEE TIP 2015'
MAX_F = Measure("Max F", CITATION, (precision_curve, recall_curve), max_f, latex=r"F_\beta^{\max}")
MEAN_F = Measure("Mean F", CITATION, (precision_curve, recall_curve), mean_f, latex=r"F_\beta^{\mathrm{mean}}")
ADAPTIVE_F = Measure(
    "Adaptive F", CITATION, (adaptive_precision, adaptive_recall), mean_f, latex=r"F_\beta^{\mathrm{adp}}"
)
AUC = Measure("AUC", CITATION, (true_positive_rate, false_positive_rate), open_area)

# The same averaging within the modern protocols, where precision is 0 if nothing is selected. DIS reports it as max F.
_MODERN_CURVES = (modern_precision_curve, recall_curve)
MAX_F_OF_MEANS = Measure("Max F of means", CITATION, _MODERN_CURVES, max_f, latex=r"F_\beta^{\max}(\bar{P},\bar{R})")
MEAN_F_OF_MEANS = Measure(
    "Mean F of means", CITATION, _MODERN_CURVES, mean_f, latex=r"F_\beta^{\mathrm{mean}}(\bar{P},\bar{R})"
)
