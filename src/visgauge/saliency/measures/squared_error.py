"""Mean squared error."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure


def mean_squared_error(counts: Counts) -> Array:
    """MSE = mean (p - G)^2 over the pixels, for the stretched map p and the binary mask G.

    From 0 (best) to 1, and defined for every mask. As in the evaluation code of BiRefNet (Zheng et al., 2024).
    """
    on_background = np.vecdot(counts.histogram[:, 0], counts.values**2)
    on_foreground = np.vecdot(counts.histogram[:, 1], (1 - counts.values) ** 2)
    return (on_background + on_foreground)[:, None] / counts.area


_CITATION = (
    'Zheng, Gao, Fan, Liu, Laaksonen, Ouyang and Sebe, "Bilateral Reference for High-Resolution Dichotomous Image '
    'Segmentation", CAAI Artificial Intelligence Research 2024'
)
MSE = Measure("MSE", _CITATION, (mean_squared_error,), higher_is_better=False)
