"""Specificity as the papers on polyp segmentation compute it."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Confusion
from visgauge.saliency.measures.count_family import FORMS, Family, in_form, specificity


def polyp_specificity(confusion: Confusion) -> Array:
    """TN / (TN + FP), but 0 at a threshold with no true positive. From 0 to 1 (best); 0 for an empty or a full mask.

    As in the evaluation code of PraNet (Fan et al., MICCAI 2020).
    """
    return np.where(confusion.true_positives == 0, 0.0, specificity(confusion))


_CITATION = (
    'Fan, Ji, Zhou, Chen, Fu, Shen and Shao, "PraNet: Parallel Reverse Attention Network for Polyp Segmentation", '
    "MICCAI 2020"
)
_FAMILY = Family("polyp specificity", r"\mathrm{Spe}_{\mathrm{polyp}}", polyp_specificity)
MEASURES = {
    f"{name}_polyp_specificity": in_form(f"{name.capitalize()} {_FAMILY.label}", _FAMILY, FORMS[name], _CITATION)
    for name in ("max", "mean")
}
