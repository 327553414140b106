"""Preparing a map and its mask by PySODMetrics' rules."""

import warnings

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.saliency.data.values import MASK_CUT

EPS = np.finfo(np.float64).eps
TYPE = np.float64


def prepare_data(pred: Array, gt: Array) -> tuple[Array, Array]:
    """A map of levels from 0 to 255 stretched to 0..1, and its mask as booleans.

    Examples:
        >>> import numpy as np
        >>> prepare_data(np.uint8([51, 102]), np.uint8([0, 255]))
        (array([0., 1.]), array([False,  True]))
    """
    return _stretched(pred), foreground_of(gt)


def validate_and_normalize_input(pred: Array, gt: Array, normalize: bool = True) -> tuple[Array, Array]:
    """As `prepare_data`, for arrays of one shape. Without `normalize`, only check that they are prepared already."""
    check_shapes(pred, gt)
    if normalize:
        return prepare_data(pred, gt)
    _check_prepared(pred, gt)
    return pred, gt


def get_adaptive_threshold(matrix: Array, max_value: float = 1) -> float:
    """Twice a map's mean, but at most `max_value`."""
    threshold: float = min(2 * matrix.mean(), max_value)
    return threshold


def check_shapes(levels: Array, mask: Array) -> None:
    if levels.shape != mask.shape:
        raise InputError(f"pred has shape {levels.shape} but gt has shape {mask.shape}. Resize pred to gt first.")


def _check_prepared(values: Array, mask: Array) -> None:
    if values.dtype not in (np.float32, np.float64):
        raise TypeError(f"With normalize=False, pred must be float32 or float64, not {values.dtype}.")
    if mask.dtype != np.bool_:
        raise TypeError(f"With normalize=False, gt must be boolean, not {mask.dtype}.")
    if not (values.min() >= 0 and values.max() <= 1):
        raise InputError(f"With normalize=False, pred must lie in 0..1, not {values.min():g}..{values.max():g}.")


def foreground_of(mask: Array) -> Array:
    """Cut at > 128. PySODMetrics also cuts a mask of 0 and 1 there, and finds no object."""
    if mask.dtype == np.bool_:
        return mask
    brightest = mask.max()
    if not np.isfinite(brightest):
        raise InputError("gt holds NaN or infinity.")
    if brightest <= 1:
        return mask > MASK_CUT / 255
    if brightest <= MASK_CUT:
        warnings.warn("gt is not black but has no level above 128, so it counts as empty.", stacklevel=2)
    return mask > MASK_CUT


def _stretched(levels: Array) -> Array:
    """The stretch of `Counts`, for any numbers. Floats keep their precision, as they do in PySODMetrics."""
    values = levels / 255
    low = values.min()
    high = values.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise InputError("pred holds NaN or infinity.")
    if low < high:
        return (values - low) / (high - low)
    if not 0 <= low <= 1:
        raise InputError(f"pred is {levels.max():g} everywhere, which is outside 0..255.")
    return values
