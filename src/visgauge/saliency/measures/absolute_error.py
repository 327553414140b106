"""Mean absolute error."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure, averaged_curves


def mean_absolute_error(counts: Counts) -> Array:
    """MAE = mean |p - G| over the pixels, for the stretched map p and the binary mask G.

    From 0 (best) to 1, and defined for every mask. Perazzi et al., "Saliency Filters", CVPR 2012.
    """
    on_background = counts.step_sums[:, :1]
    on_foreground = counts.step_sums[:, 1:]
    return (on_background + counts.span * counts.foreground - on_foreground) / (counts.span * counts.area)


_CITATION = (
    'Perazzi, Krähenbühl, Pritch and Hornung, "Saliency Filters: Contrast Based Filtering for Salient Region '
    'Detection", CVPR 2012'
)
MAE = Measure("MAE", _CITATION, (mean_absolute_error,), higher_is_better=False)


def background_error(counts: Counts) -> Array:
    """The mean of level / 255 on an image with no object, where F is undefined and a stretch would mislead.

    From 0 (best) to 1. Images with an object have none, and leave the average. Borji et al., IEEE TIP 2015.
    """
    level_sums = counts.histogram[:, 0] @ np.arange(256)[:, None]
    return np.where(counts.foreground == 0, level_sums / (255 * counts.area), np.nan)


BACKGROUND_MAE = Measure(
    "Background MAE",
    averaged_curves.CITATION,
    (background_error,),
    higher_is_better=False,
    latex=r"\mathrm{MAE}_{\mathrm{bg}}",
)
