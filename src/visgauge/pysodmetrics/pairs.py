"""Arrays read by PySODMetrics' rules, and counted once for all the objects that are given the same pair in turn."""

import threading
import warnings

import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming
from visgauge.pysodmetrics.unrounded import unrounded_prediction
from visgauge.saliency.counts import Counts
from visgauge.saliency.data.values import MASK_CUT, given_mask
from visgauge.saliency.measures.tallies import Prediction, Scene
from visgauge.saliency.protocols import choose_protocol
from visgauge.saliency.scoring.records import count_maps

_PLAIN = choose_protocol("modern", "mae")
_WEIGHTED = choose_protocol("modern", "weighted_f")


class _Latest(threading.local):
    """Each thread's last pair. It is known by a copy of its bytes, since callers overwrite their buffers."""

    layout: tuple[object, ...] = ()
    level_bytes = b""
    mask_bytes = b""
    prediction: Prediction
    has_weighted_errors = False
    # Whether weighted F asked for this pair. If so, it will probably ask for the next, which is then counted once.
    was_weighted = False


_latest = _Latest()


def counted(levels: ArrayLike, mask: ArrayLike, normalize: bool, *, is_spatial: bool, weighted: bool) -> Prediction:
    """The counts of a map and its mask. If `is_spatial`, they must be one image; if not, any shape will do."""
    levels, mask = _planes(_array(levels, "pred"), _array(mask, "gt"), is_spatial)
    layout = (bool(normalize), levels.shape, levels.dtype, mask.dtype)
    # In one layout the lengths are equal, and `startswith` compares them without making a copy.
    is_known = (
        layout == _latest.layout
        and _latest.level_bytes.startswith(levels.data)
        and _latest.mask_bytes.startswith(mask.data)
    )
    if not is_known or (weighted and not _latest.has_weighted_errors):
        with_errors = weighted or _latest.was_weighted
        level_bytes = levels.tobytes()
        mask_bytes = mask.tobytes()
        own_levels = np.frombuffer(level_bytes, levels.dtype).reshape(levels.shape)
        own_mask = np.frombuffer(mask_bytes, mask.dtype).reshape(mask.shape)
        _latest.prediction = _count(own_levels, own_mask, normalize, with_errors)
        _latest.layout = layout
        _latest.level_bytes = level_bytes
        _latest.mask_bytes = mask_bytes
        _latest.has_weighted_errors = with_errors
        _latest.was_weighted = False
    if weighted:
        _latest.was_weighted = True
    return _latest.prediction


def _array(given: ArrayLike, name: str) -> Array:
    with blaming(name):
        return np.ascontiguousarray(as_array(given))


def _planes(levels: Array, mask: Array, is_spatial: bool) -> tuple[Array, Array]:
    if levels.shape != mask.shape:
        raise InputError(f"pred has shape {levels.shape} but gt has shape {mask.shape}. Resize pred to gt first.")
    if levels.ndim == 2:
        return levels, mask
    shape = levels.squeeze().shape
    if len(shape) != 2:
        if is_spatial:
            raise InputError(f"pred and gt have shape {levels.shape}, but one grey image has shape (height, width).")
        shape = (1, levels.size)
    return levels.reshape(shape), mask.reshape(shape)


def _count(levels: Array, mask: Array, normalize: bool, weighted: bool) -> Prediction:
    if not normalize:
        _check_prepared(levels, mask)
    scene = Scene(given_mask(_foreground(mask), "gt"))
    if levels.dtype != np.uint8:
        return unrounded_prediction(scene, _stretched(levels) if normalize else levels, weighted=weighted)
    protocol = _WEIGHTED if weighted else _PLAIN
    return Prediction(scene, levels, Counts(count_maps(scene, levels[None], protocol), protocol.stretch))


def _check_prepared(values: Array, mask: Array) -> None:
    if values.dtype not in (np.float32, np.float64):
        raise TypeError(f"With normalize=False, pred must be float32 or float64, not {values.dtype}.")
    if mask.dtype != np.bool_:
        raise TypeError(f"With normalize=False, gt must be boolean, not {mask.dtype}.")
    if not (values.min() >= 0 and values.max() <= 1):
        raise InputError(f"With normalize=False, pred must lie in 0..1, not {values.min():g}..{values.max():g}.")


def _foreground(mask: Array) -> Array:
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
