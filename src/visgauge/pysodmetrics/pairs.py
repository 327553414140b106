"""Arrays read by PySODMetrics' rules, and counted once for all the objects that are given the same pair in turn."""

import threading

import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming
from visgauge.pysodmetrics.unrounded import unrounded_prediction
from visgauge.pysodmetrics.utils import check_shapes, foreground_of, validate_and_normalize_input
from visgauge.saliency.counts import Counts
from visgauge.saliency.data.values import given_mask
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
    check_shapes(levels, mask)
    if levels.ndim == 2:
        return levels, mask
    shape = levels.squeeze().shape
    if len(shape) != 2:
        if is_spatial:
            raise InputError(f"pred and gt have shape {levels.shape}, but one grey image has shape (height, width).")
        shape = (1, levels.size)
    return levels.reshape(shape), mask.reshape(shape)


def _count(levels: Array, mask: Array, normalize: bool, weighted: bool) -> Prediction:
    if levels.dtype != np.uint8 or not normalize:
        values, foreground = validate_and_normalize_input(levels, mask, normalize)
        return unrounded_prediction(Scene(given_mask(foreground, "gt")), values, weighted=weighted)
    scene = Scene(given_mask(foreground_of(mask), "gt"))
    protocol = _WEIGHTED if weighted else _PLAIN
    return Prediction(scene, levels, Counts(count_maps(scene, levels[None], protocol), protocol.stretch))
