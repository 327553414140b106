"""SaliencyCut: from a map and its photo to one object, as the 2015 code runs it. Cheng et al., IEEE TPAMI 2015."""

from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.images import rgb_photo
from visgauge._files.pixels import narrowed
from visgauge.arrays import Array, as_array
from visgauge.errors import blaming
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graph_cut import DIRECTIONS, Grid
from visgauge.saliency.blocks.maps import as_bytes, components, frame, stretched, surroundings
from visgauge.saliency.blocks.mixtures import Mixture, monomials
from visgauge.saliency.data.values import as_map, fitted

_SURE_LEVELS = (0.9, 0.7, 0.5, 0.3)
_FAINT = 0.1
_ROUNDS, _CUTS_IN_A_ROUND, _COMPONENTS = 4, 8, 5
_SMOOTHNESS = 50
# More than all of a pixel's links together.
_FIXED = np.float32(8 * _SMOOTHNESS + 1)
_FEW_PIXELS = 50
_SQUARE = np.ones((11, 11), np.uint8)


def saliency_cut(image: Any, prediction: Any) -> Array:
    """A boolean mask of the photo's size: one connected object, or nothing if the map shows none."""
    photo = rgb_photo(image, "image")
    with blaming("prediction"):
        levels = fitted(as_map(narrowed(as_array(prediction))), photo.shape[:2])
    with threadpool_limits(1, "blas"):
        return cut_out(photo, levels)


def cut_out(photo: Array, levels: Array) -> Array:
    height, width = levels.shape
    border = frame(levels.shape, int(0.02 * height + 0.5), int(0.02 * width + 0.5))
    result = np.zeros(levels.shape, bool)
    values = stretched(cv2.GaussianBlur(levels / np.float32(255), (9, 9), 1.7))
    values *= ~border & (values > _FAINT)
    rounded = np.rint(255 * values)
    labels = components(rounded > 70)[0]
    masses = np.bincount(labels.ravel(), rounded.ravel())[1:]
    if masses.max(initial=0) <= 0.005 * 255 * levels.size:
        return result
    seed = labels == masses.argmax() + 1
    crop = surroundings(seed, 20)
    pixels = np.ascontiguousarray(photo[crop])
    links, (palette, entries) = _links(pixels), colours.distinct(pixels)
    terms = monomials(palette)
    for sure in _SURE_LEVELS:
        if (found := _attempt(Grid(links), terms, entries, values[crop], seed[crop], border[crop], sure)) is not None:
            result[crop] = found
            break
    return result


def _links(pixels: Array) -> Array:
    """50 exp(-d^2 / (2 mean d^2)) / length, for the distance d in Lab between neighbours."""
    planes = np.pad(colours.lab(pixels).transpose(2, 0, 1), [(0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    own = planes[:, 1:-1, 1:-1]
    shifted = (
        planes[:, 1 + down :, 1 + across :][:, : own.shape[1], : own.shape[2]] for down, across in DIRECTIONS[:4]
    )
    squares = np.array([((own - other) ** 2).sum(axis=0) for other in shifted])
    exists = ~np.isnan(squares)
    squares[~exists] = 0
    mean = max(float(squares.sum(dtype=np.float64)) / max(int(np.count_nonzero(exists)), 1), 1e-12)
    lengths = np.hypot(*np.transpose(DIRECTIONS[:4])).astype(np.float32)[:, None, None]
    return np.exp((squares / (-2 * mean)).clip(min=-60)) * (_SMOOTHNESS / lengths) * exists


def _attempt(
    grid: Grid, terms: Array, entries: Array, values: Array, previous: Array, border: Array, sure: float
) -> Array | None:
    """GrabCut in rounds, each with a trimap around the last result. Pixels of one colour are fitted as one."""
    pixels = np.bincount(entries.ravel())
    is_object, is_background, shares, sizes = values > sure, values < _FAINT, values, [_COMPONENTS] * 2

    def weights() -> tuple[Array, Array]:
        inside = np.bincount(entries.ravel(), shares.ravel())
        return inside, pixels - inside

    for _ in range(_ROUNDS):
        front, back = (Mixture.build(terms, each, size) for each, size in zip(weights(), sizes, strict=True))
        is_open = ~(is_object | is_background)
        open_entries, fixed = entries[is_open], np.where(is_object, _FIXED, -_FIXED)
        needed = np.flatnonzero(np.bincount(open_entries, minlength=1))
        needed_terms, pulls = terms.take(needed, axis=1), np.zeros(len(pixels), np.float32)
        for step in range(_CUTS_IN_A_ROUND):
            if min(front.total, back.total) < _FEW_PIXELS:
                break
            inside, outside = weights()
            front = front.refined(terms, inside)
            back = Mixture.build(terms, outside, len(back)) if step else back
            pulls[needed] = front.log_likelihoods(needed_terms) - back.log_likelihoods(needed_terms)
            fixed[is_open] = pulls[open_entries]
            before, shares = shares, grid.cut(fixed.copy()).astype(np.float32)
            if np.count_nonzero(np.abs(shares - before) > 0.1) <= _FEW_PIXELS:
                break
        labels, boxes, _ = components(shares > 0.5)
        if boxes[:, 4].max(initial=0) <= 0.02 * shares.size:
            return None
        found, sizes = labels == boxes[:, 4].argmax() + 1, [len(front), len(back)]
        if np.count_nonzero(found != previous) < 10:
            break
        core = cv2.erode(as_bytes(found), _SQUARE) > 0
        is_background = border | (cv2.dilate(as_bytes(found), _SQUARE) == 0)
        is_object = (core if np.count_nonzero(core) >= _FEW_PIXELS else found) & ~is_background
        shares, previous = (~is_background).astype(np.float32), found
    return found
