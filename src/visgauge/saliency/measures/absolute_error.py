"""Mean absolute error."""

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Measure


def mean_absolute_error(counts: Counts) -> Array:
    """MAE = mean |p - G| over the pixels, for the stretched map p and the binary mask G.

    From 0 (best) to 1, and defined for every mask. Perazzi et al., "Saliency Filters", CVPR 2012.
    """
    on_background, on_foreground = counts.step_sums[:, :1], counts.step_sums[:, 1:]
    return (on_background + counts.span * counts.foreground - on_foreground) / (counts.span * counts.area)


MAE = Measure("MAE", "Perazzi et al., CVPR 2012", (mean_absolute_error,), higher_is_better=False)
