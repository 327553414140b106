"""SaliencyCut: from a map and its photo to one object, as the 2015 code runs it. Cheng et al., IEEE TPAMI 2015."""

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.images import ImageLike, rgb_photo
from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graph_cut import DIRECTIONS, Grid
from visgauge.saliency.blocks.maps import as_bytes, components, frame, stretched, surroundings
from visgauge.saliency.blocks.mixtures import Mixture, monomials
from visgauge.saliency.data.values import given_map

# The numbers below are those of the 2015 code. Shares of the map's range:
_SURE_LEVELS = (0.9, 0.7, 0.5, 0.3)
_FAINT = 0.1
# In 8-bit levels:
_SEED_LEVEL = 70
# Shares of the image's sides, of a white image's sum, and of the crop's area:
_FRAME = 0.02
_LIGHTEST_SEED = 0.005
_SMALLEST_OBJECT = 0.02
# In pixels:
_BLUR_SIZE = (9, 9)
_BLUR_SIGMA = 1.7
_MARGIN = 20
_FEW_PIXELS = 50
_SETTLED = 10
_SQUARE = np.ones((11, 11), np.uint8)

_ROUNDS = 4
_CUTS_IN_A_ROUND = 8
_COMPONENTS = 5
_SMOOTHNESS = 50
# More than all of a pixel's links together.
_FIXED = np.float32(8 * _SMOOTHNESS + 1)
# Lower exponents would give subnormal numbers, which are slow.
_LEAST_EXPONENT = -60


def saliency_cut(image: ImageLike, prediction: ImageLike) -> Array:
    """Cut the salient object out of a photo, guided by a saliency map.

    Args:
        image: An RGB photo of shape (height, width, 3), or its file.
        prediction: Its map, in 8-bit levels or floats in 0..1. It is resized to the photo if need be.

    Returns:
        A boolean mask of shape (height, width): one connected object, or nothing if the map shows none.

    Examples:
        >>> import numpy as np
        >>> from visgauge import saliency
        >>> square = np.pad(np.ones((40, 40), bool), 30)
        >>> photo = np.where(square[:, :, None], np.uint8([200, 60, 40]), np.uint8([30, 90, 160]))
        >>> rough = np.roll(square, 3, axis=1)
        >>> np.array_equal(saliency.saliency_cut(photo, rough), square)
        True
    """
    photo = rgb_photo(image, "image")
    levels = given_map(prediction, shape=photo.shape[:2]).levels
    with threadpool_limits(1, "blas"):
        return cut_out(photo, levels)


def cut_out(photo: Array, levels: Array) -> Array:
    """`saliency_cut` for a photo and an 8-bit map of one size."""
    height, width = levels.shape
    border = frame(levels.shape, int(_FRAME * height + 0.5), int(_FRAME * width + 0.5))
    result = np.zeros(levels.shape, bool)
    values = stretched(cv2.GaussianBlur(levels / np.float32(255), _BLUR_SIZE, _BLUR_SIGMA))
    values[border | (values <= _FAINT)] = 0
    rounded = np.rint(255 * values)
    labels = components(rounded > _SEED_LEVEL)[0]
    masses = np.bincount(labels.ravel(), rounded.ravel())[1:]
    if masses.max(initial=0) <= _LIGHTEST_SEED * 255 * levels.size:
        return result
    seed = labels == masses.argmax() + 1
    crop = surroundings(seed, _MARGIN)
    pixels = np.ascontiguousarray(photo[crop])
    links = _links(pixels)
    palette, entries = colours.distinct(pixels)
    terms = monomials(palette)
    for sure in _SURE_LEVELS:
        found = _attempt(Grid(links), terms, entries, values[crop], seed[crop], border[crop], sure)
        if found is not None:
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
    weights = np.exp((squares / (-2 * mean)).clip(min=_LEAST_EXPONENT)) * (_SMOOTHNESS / lengths)
    return np.where(exists, weights, 0)


def _attempt(
    grid: Grid, terms: Array, entries: Array, values: Array, previous: Array, border: Array, sure: float
) -> Array | None:
    """GrabCut in rounds, each with a trimap around the last result. Pixels of one colour are fitted as one."""
    pixels = np.bincount(entries.ravel())
    is_object = values > sure
    is_background = values < _FAINT
    shares = values
    sizes = [_COMPONENTS, _COMPONENTS]

    def weights() -> tuple[Array, Array]:
        inside = np.bincount(entries.ravel(), shares.ravel())
        return inside, pixels - inside

    for _ in range(_ROUNDS):
        front, back = (Mixture.build(terms, each, size) for each, size in zip(weights(), sizes, strict=True))
        is_open = ~(is_object | is_background)
        open_entries = entries[is_open]
        fixed = np.where(is_object, _FIXED, -_FIXED)
        needed = np.flatnonzero(np.bincount(open_entries, minlength=1))
        needed_terms = terms.take(needed, axis=1)
        pulls = np.zeros(len(pixels), np.float32)
        for step in range(_CUTS_IN_A_ROUND):
            if min(front.total, back.total) < _FEW_PIXELS:
                break
            inside, outside = weights()
            front = front.refined(terms, inside)
            if step > 0:
                back = Mixture.build(terms, outside, len(back))
            pulls[needed] = front.log_likelihoods(needed_terms) - back.log_likelihoods(needed_terms)
            fixed[is_open] = pulls[open_entries]
            before = shares
            shares = grid.cut(fixed.copy()).astype(np.float32)
            if np.count_nonzero(np.abs(shares - before) > _FAINT) <= _FEW_PIXELS:
                break
        labels, areas = components(shares > 0.5)
        if areas.max(initial=0) <= _SMALLEST_OBJECT * shares.size:
            return None
        found = labels == areas.argmax() + 1
        sizes = [len(front), len(back)]
        if np.count_nonzero(found != previous) < _SETTLED:
            break
        core = cv2.erode(as_bytes(found), _SQUARE) > 0
        is_background = border | (cv2.dilate(as_bytes(found), _SQUARE) == 0)
        is_object = (core if np.count_nonzero(core) >= _FEW_PIXELS else found) & ~is_background
        shares = (~is_background).astype(np.float32)
        previous = found
    return found
