"""Precision, recall and F, as papers report them today: F is taken per image, then averaged."""

from visgauge.arrays import Array
from visgauge.saliency.counts import Confusion, Counts, ratio
from visgauge.saliency.measures import Measure, best_of_row

BETA_SQUARED = 0.3


def precision(confusion: Confusion) -> Array:
    """P = TP / (TP + FP), from 0 to 1; 0 where nothing is selected."""
    return ratio(confusion.true_positives, confusion.true_positives + confusion.false_positives)


def recall(confusion: Confusion) -> Array:
    """R = TP / |G|, from 0 to 1; 0 for an empty mask."""
    return ratio(confusion.true_positives, confusion.foreground)


def f_measure(precisions: Array, recalls: Array, beta_squared: float = BETA_SQUARED) -> Array:
    """F = (1 + b) P R / (b P + R), for b = beta^2 = 0.3. From 0 to 1 (best); 0 where P or R is 0, as for an empty mask.

    Achanta et al., "Frequency-tuned Salient Region Detection", CVPR 2009.
    """
    return ratio((1 + beta_squared) * precisions * recalls, beta_squared * precisions + recalls)


def f_score(confusion: Confusion, beta_squared: float = BETA_SQUARED) -> Array:
    return f_measure(precision(confusion), recall(confusion), beta_squared)


def precision_curve(counts: Counts) -> Array:
    return precision(counts.sweep)


def recall_curve(counts: Counts) -> Array:
    return recall(counts.sweep)


def f_curve(counts: Counts) -> Array:
    """F at each threshold. Max F and mean F reduce this curve after it is averaged over the images."""
    return f_score(counts.sweep)


def adaptive_f(counts: Counts) -> Array:
    """F at twice the map's mean value, capped at 1. An all-zero map selects every pixel."""
    return f_score(counts.adaptive)


CITATION = 'Achanta, Hemami, Estrada and Süsstrunk, "Frequency-tuned Salient Region Detection", CVPR 2009'
MAX_F = Measure("Max F", CITATION, (f_curve,), best_of_row, latex=r"F_\beta^{\max}")
MEAN_F = Measure("Mean F", CITATION, (f_curve,), latex=r"F_\beta^{\mathrm{mean}}")
ADAPTIVE_F = Measure("Adaptive F", CITATION, (adaptive_f,), latex=r"F_\beta^{\mathrm{adp}}")
