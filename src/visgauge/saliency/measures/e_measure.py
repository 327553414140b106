"""The enhanced-alignment measure."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.counts import EPSILON, Confusion, Counts
from visgauge.saliency.measures import Measure, best_of_row


def e_measure(confusion: Confusion) -> Array:
    """E = sum of (1 + 2uw / (u^2 + w^2))^2 / 4 over the N pixels, divided by N - 1.

    Here u and w are the binary map and the mask, each less its mean. For an empty or a full mask, the sum is the number
    of pixels that agree with it. E runs from 0 to N / (N - 1) (best), so it can pass 1 on tiny images. A 1x1 image
    divides by 1. Fan et al., "Enhanced-alignment Measure for Binary Foreground Map Evaluation", IJCAI 2018.
    """
    scores = np.empty(confusion.true_positives.shape)
    found, extra, foreground, background = map(np.ascontiguousarray, confusion)
    _fill_scores(found, extra, foreground, background, scores)
    return scores


@kernel((*[reads("float64", 2)] * 4, writes("float64", 2)))
def _fill_scores(
    true_positives: Array, false_positives: Array, foregrounds: Array, backgrounds: Array, scores: Array
) -> None:
    """Only four kinds of pixel occur: selected or not, on the object or off it."""
    for image in range(len(scores)):
        foreground = foregrounds[image, 0]
        background = backgrounds[image, 0]
        area = foreground + background
        mask_mean = foreground / area
        for threshold in range(scores.shape[1]):
            found = true_positives[image, threshold]
            extra = false_positives[image, threshold]
            map_mean = (found + extra) / area
            if foreground == 0 or background == 0:
                total = found + background - extra
            else:
                total = (
                    found * _enhanced(1 - map_mean, 1 - mask_mean)
                    + extra * _enhanced(1 - map_mean, -mask_mean)
                    + (foreground - found) * _enhanced(-map_mean, 1 - mask_mean)
                    + (background - extra) * _enhanced(-map_mean, -mask_mean)
                )
            scores[image, threshold] = total / max(area - 1, 1)


@helper
def _enhanced(centred_map: float, centred_mask: float) -> float:
    alignment = 2 * centred_map * centred_mask / (centred_map**2 + centred_mask**2 + EPSILON)
    return (1 + alignment) ** 2 / 4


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
