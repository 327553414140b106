"""The weighted F-measure. Its work on pixels is in `kernels`."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import EPSILON, Counts, ratio
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.f_measure import f_measure


def weighted_f(counts: Counts, beta_squared: float = 1) -> Array:
    """F = 2PR / (P + R), with T = |G| - (error on the object), R = T / |G| and P = T / (T + error off it).

    On the object, an error |p - G| is lowered to the 7x7 Gaussian mean of its neighbours' (sigma 5, zero padding,
    background taking its nearest object pixel's). Off it, an error at distance D is multiplied by 2 - 0.5^(D / 5).
    From 0 to 1 (best); an empty mask scores 0. Margolin et al., "How to Evaluate Foreground Maps?", CVPR 2014.
    """
    errors = counts.records["weighted_errors"]
    found = np.maximum(counts.foreground - errors[:, 1:], 0)
    precision = found / (found + errors[:, :1] + EPSILON)
    return f_measure(precision, ratio(found, counts.foreground), beta_squared)


_CITATION = 'Margolin, Zelnik-Manor and Tal, "How to Evaluate Foreground Maps?", CVPR 2014'
WEIGHTED_F = Measure(
    "Weighted F", _CITATION, (weighted_f,), field="weighted_errors", latex=r"F_\beta^{w}", allows_rounding=False
)
