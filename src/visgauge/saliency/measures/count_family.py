"""Scores of a binary map against the mask, at each kind of threshold. In all of them, 0/0 is 0."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Confusion, Counts, ratio
from visgauge.saliency.measures import Measure, best_of_row, mean_of_row
from visgauge.saliency.measures.f_measure import f_score, precision, recall


def intersection_over_union(confusion: Confusion) -> Array:
    """IoU = TP / (TP + FP + FN), from 0 to 1 (best)."""
    return ratio(confusion.true_positives, confusion.foreground + confusion.false_positives)


def dice(confusion: Confusion) -> Array:
    """Dice = 2 TP / (2 TP + FP + FN), from 0 to 1 (best)."""
    return ratio(
        2 * confusion.true_positives, confusion.true_positives + confusion.false_positives + confusion.foreground
    )


def specificity(confusion: Confusion) -> Array:
    """TN / (TN + FP), from 0 to 1 (best); 0 for a full mask."""
    return ratio(confusion.background - confusion.false_positives, confusion.background)


def false_positive_rate(confusion: Confusion) -> Array:
    """FP / (TN + FP), from 0 (best) to 1."""
    return ratio(confusion.false_positives, confusion.background)


def balanced_error(confusion: Confusion) -> Array:
    """BER = 1 - (recall + specificity) / 2, from 0 (best) to 1; at least 0.5 for an empty or a full mask."""
    return 1 - (recall(confusion) + specificity(confusion)) / 2


def accuracy(confusion: Confusion) -> Array:
    """(TP + TN) / N, from 0 to 1 (best)."""
    true_positives, false_positives, foreground, background = confusion
    return (true_positives + background - false_positives) / (foreground + background)


def kappa(confusion: Confusion) -> Array:
    """(A - c) / (1 - c), for the accuracy A and c = ((TP + FP)(TP + FN) + (TN + FN)(TN + FP)) / N^2.

    From -1 to 1 (best), with chance at 0; 0 for an empty or a full mask. Cohen, 1960.
    """
    true_positives, false_positives, foreground, background = confusion
    selected = true_positives + false_positives
    beyond_chance = true_positives * background - false_positives * foreground
    return ratio(2 * beyond_chance, selected * background + (foreground + background - selected) * foreground)


class Family(NamedTuple):
    label: str
    score: Callable[[Confusion], Array]
    higher_is_better: bool = True


FAMILIES = {
    "precision": Family("precision", precision),
    "recall": Family("recall", recall),
    "iou": Family("IoU", intersection_over_union),
    "dice": Family("Dice", dice),
    "specificity": Family("specificity", specificity),
    "fpr": Family("FPR", false_positive_rate, higher_is_better=False),
    "ber": Family("BER", balanced_error, higher_is_better=False),
    "accuracy": Family("accuracy", accuracy),
    "kappa": Family("kappa", kappa),
}
# Each form's thresholds, as an attribute of `Counts`, and how its row of scores is reduced.
FORMS = {
    "max": ("sweep", best_of_row),
    "mean": ("sweep", mean_of_row),
    "adaptive": ("adaptive", mean_of_row),
    "binary": ("binary", mean_of_row),
}


@dataclass(frozen=True)
class Thresholded:
    """A term: one score at some thresholds."""

    score: Callable[[Confusion], Array]
    thresholds: str

    def __call__(self, counts: Counts) -> Array:
        return self.score(getattr(counts, self.thresholds))


@dataclass(frozen=True)
class _Pooled:
    """A reducer: the score of the whole dataset's pixels together."""

    score: Callable[[Confusion], Array]

    def __call__(self, counts: Array) -> Array:
        return self.score(Confusion(*np.moveaxis(counts, -1, 0)))


def binary_counts(counts: Counts) -> Array:
    return np.hstack(counts.binary)


def least_of_row(values: Array) -> Array:
    return values.min(axis=-1)


_CITATION = "As in PySODMetrics"
MEASURES = {
    **{
        f"{form}_{name}": Measure(
            f"{form.capitalize()} {label}", _CITATION, (Thresholded(score, thresholds),), reduce, is_higher
        )
        for name, (label, score, is_higher) in FAMILIES.items()
        for form, (thresholds, reduce) in FORMS.items()
    },
    **{
        f"pooled_{name}": Measure(f"Pooled {label}", _CITATION, (binary_counts,), _Pooled(score), is_higher)
        for name, (label, score, is_higher) in FAMILIES.items()
    },
    "min_ber": Measure("Min BER", _CITATION, (Thresholded(balanced_error, "sweep"),), least_of_row, False),
    "per_image_binary_f": Measure("Per-image binary F", _CITATION, (Thresholded(f_score, "binary"),)),
}
