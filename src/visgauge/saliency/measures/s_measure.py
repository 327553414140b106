"""The structure measure."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import EPSILON, Counts, ratio
from visgauge.saliency.measures import Measure


def s_measure(counts: Counts, alpha: float = 0.5) -> Array:
    """S = max(0, alpha So + (1 - alpha) Sr), from 0 to 1 (best), with alpha = 0.5.

    An empty mask scores 1 - mean p, and a full one mean p.
    So weighs 2m / (m^2 + 1 + sigma) by area, for the mean and deviation of p on the object and of 1 - p off it.
    Sr weighs by area the structural similarity of the four blocks around the object's centroid. A block with no
    pixels has no weight, and variances are exact, so a constant block with no object scores 1.
    Fan et al., "Structure-measure: A New Way to Evaluate Foreground Maps", ICCV 2017.
    """
    pixels, levels, squares = counts.records["moments"].astype(np.float64).transpose(3, 0, 1, 2)
    low = counts.low[:, :, None]
    steps = levels - low * pixels
    moments = np.array([pixels, steps, squares - low * (levels + steps)])

    areas, means, variances = _statistics(moments.sum(axis=2), counts.span)
    means[:, 0] = 1 - means[:, 0]
    by_object = np.vecdot(areas, 2 * means / (means**2 + 1 + np.sqrt(variances) + EPSILON))
    structure = np.maximum(alpha * by_object + (1 - alpha) * _by_region(moments, counts.span), 0)[:, None]
    return np.where(counts.is_empty_or_full, np.vecdot(areas, means)[:, None], structure) / counts.area


def _statistics(moments: Array, span: Array) -> tuple[Array, Array, Array]:
    pixels, steps, squares = moments
    mean = ratio(steps, pixels)
    scatter = np.maximum(squares - mean * steps, 0)
    return pixels, mean / span, scatter / (np.maximum(pixels - 1, 1) * span**2)


def _by_region(moments: Array, span: Array) -> Array:
    """The sum over blocks of area x 4 x y cov / ((x^2 + y^2)(var x + var y)), where 0/0 is 1."""
    pixels, map_mean, map_variance = _statistics(moments.sum(axis=3), span)
    background, foreground = moments[0].transpose(2, 0, 1)
    steps_off, steps_on = moments[1].transpose(2, 0, 1)
    mask_mean = ratio(foreground, pixels)
    pairs = np.maximum(pixels * (pixels - 1), 1)
    covariance = (steps_on * background - steps_off * foreground) / (pairs * span)
    numerator = 4 * map_mean * mask_mean * covariance
    denominator = (map_mean**2 + mask_mean**2) * (map_variance + foreground * background / pairs)
    return np.vecdot(pixels, np.where(denominator == 0, 1, numerator / (denominator + EPSILON)))


_CITATION = 'Fan, Cheng, Liu, Li and Borji, "Structure-measure: A New Way to Evaluate Foreground Maps", ICCV 2017'
S_MEASURE = Measure("S-measure", _CITATION, (s_measure,), latex=r"S_\alpha", allows_rounding=False)
