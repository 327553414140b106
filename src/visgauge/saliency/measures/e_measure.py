"""The enhanced-alignment measure."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import EPSILON, Confusion, Counts
from visgauge.saliency.measures import Measure, best_of_row


def e_measure(confusion: Confusion) -> Array:
    """E = sum of (1 + 2uw / (u^2 + w^2))^2 / 4 over the N pixels, divided by N - 1.

    Here u and w are the binary map and the mask, each less its mean. For an empty or a full mask, the sum is the number
    of pixels that agree with it. E runs from 0 to N / (N - 1) (best), so it can pass 1 on tiny images. A 1x1 image
    divides by 1. Fan et al., "Enhanced-alignment Measure for Binary Foreground Map Evaluation", IJCAI 2018.
    """
    true_positives, false_positives, foreground, background = confusion
    false_negatives, true_negatives = foreground - true_positives, background - false_positives
    area = foreground + background
    # Only four kinds of pixel occur: (selected or not) x (object or not).
    pixels = np.array([[true_positives, false_positives], [false_negatives, true_negatives]])
    binary = np.array([1.0, 0.0]).reshape(2, 1, 1)
    centred_map = (binary - (true_positives + false_positives) / area)[:, None]
    centred_mask = binary - foreground / area
    alignment = centred_map * (2 * centred_mask) / (centred_map**2 + (centred_mask**2 + EPSILON))
    total = ((1 + alignment) ** 2 * pixels).sum(axis=(0, 1)) / 4
    total = np.where(foreground * background == 0, true_positives + true_negatives, total)
    return total / np.maximum(area - 1, 1)


def e_curve(counts: Counts) -> Array:
    """E at each threshold. Max E and mean E reduce this curve after it is averaged over the images."""
    return e_measure(counts.sweep)


def adaptive_e(counts: Counts) -> Array:
    """E at twice the map's mean value, capped at 1. An all-zero map selects every pixel."""
    return e_measure(counts.adaptive)


_CITATION = (
    'Fan, Gong, Cao, Ren, Cheng and Borji, "Enhanced-alignment Measure for Binary Foreground Map Evaluation", '
    "IJCAI 2018"
)
MAX_E = Measure("Max E", _CITATION, (e_curve,), best_of_row, latex=r"E_\xi^{\max}")
MEAN_E = Measure("Mean E", _CITATION, (e_curve,), latex=r"E_\xi^{\mathrm{mean}}")
ADAPTIVE_E = Measure("Adaptive E", _CITATION, (adaptive_e,), latex=r"E_\xi^{\mathrm{adp}}")
