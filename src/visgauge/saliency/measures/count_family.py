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
    """A score of binary maps, with its name in plain text and in LaTeX."""

    label: str
    symbol: str
    score: Callable[[Confusion], Array]
    higher_is_better: bool = True


class Form(NamedTuple):
    """Which binary maps are made of a map, and how their row of scores becomes one."""

    thresholds: Callable[[Counts], Confusion]
    reduce: Callable[[Array], Array]
    superscript: str

    def heading(self, symbol: str) -> str:
        return f"{symbol}^{{{self.superscript}}}"


def every_threshold(counts: Counts) -> Confusion:
    return counts.sweep


def adaptive_threshold(counts: Counts) -> Confusion:
    return counts.adaptive


def fixed_threshold(counts: Counts) -> Confusion:
    return counts.binary


F = Family("F", r"F_\beta", f_score)
FAMILIES = {
    "precision": Family("precision", r"\mathrm{Pre}", precision),
    "recall": Family("recall", r"\mathrm{Rec}", recall),
    "iou": Family("IoU", r"\mathrm{IoU}", intersection_over_union),
    "dice": Family("Dice", r"\mathrm{Dice}", dice),
    "specificity": Family("specificity", r"\mathrm{Spe}", specificity),
    "fpr": Family("FPR", r"\mathrm{FPR}", false_positive_rate, higher_is_better=False),
    "ber": Family("BER", r"\mathrm{BER}", balanced_error, higher_is_better=False),
    "accuracy": Family("accuracy", r"\mathrm{Acc}", accuracy),
    "kappa": Family("kappa", r"\kappa", kappa),
}
FORMS = {
    "max": Form(every_threshold, best_of_row, r"\max"),
    "mean": Form(every_threshold, mean_of_row, r"\mathrm{mean}"),
    "adaptive": Form(adaptive_threshold, mean_of_row, r"\mathrm{adp}"),
    "binary": Form(fixed_threshold, mean_of_row, r"\mathrm{bin}"),
}


@dataclass(frozen=True)
class Thresholded:
    """A term: one score at some thresholds."""

    score: Callable[[Confusion], Array]
    thresholds: Callable[[Counts], Confusion] = every_threshold

    def __call__(self, counts: Counts) -> Array:
        return self.score(self.thresholds(counts))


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


_CITATION = "Pang, PySODMetrics 1.6.2, https://github.com/lartpang/PySODMetrics"


def in_form(label: str, family: Family, form: Form, citation: str = _CITATION) -> Measure:
    term = Thresholded(family.score, form.thresholds)
    return Measure(label, citation, (term,), form.reduce, family.higher_is_better, latex=form.heading(family.symbol))


def _pooled(family: Family) -> Measure:
    return Measure(
        f"Pooled {family.label}",
        _CITATION,
        (binary_counts,),
        _Pooled(family.score),
        family.higher_is_better,
        latex=family.symbol + r"^{\mathrm{pooled}}",
    )


MEASURES = {
    **{
        f"{prefix}_{name}": in_form(f"{prefix.capitalize()} {family.label}", family, form)
        for name, family in FAMILIES.items()
        for prefix, form in FORMS.items()
    },
    **{f"pooled_{name}": _pooled(family) for name, family in FAMILIES.items()},
    "min_ber": in_form("Min BER", FAMILIES["ber"], Form(every_threshold, least_of_row, r"\min")),
    "per_image_binary_f": in_form("Per-image binary F", F, FORMS["binary"]),
}
