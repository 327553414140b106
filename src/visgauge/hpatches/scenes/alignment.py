"""Estimating the homography between two photos: roughly from matched features, then finely from their pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from visgauge._files.pixels import fitted_into, grey
from visgauge.arrays import Array, summit
from visgauge.hpatches.descriptors.sift import rooted
from visgauge.hpatches.scenes.homographies import in_view, project, resizing

_LONGEST_SIDE = 1600
_FEATURES = 4000
_RATIO = 0.8
FEWEST_MATCHES = 12
# In pixels of the working size.
_MATCH_TOLERANCE = 4.0
_TILE_TOLERANCE = 3.0
_TILE = 32
_SEARCHES = (16, 8, 8)
_TILES = 600
_LIKENESS = 0.5
# Beyond this many pixels from a tile's best place, none may score more than this share of it.
_PEAK_RADIUS = 3
_HIGHEST_RIVAL = 0.9


class View:
    """A photo at the working size, with its RootSIFT features. `shrink` maps its own pixels to that size."""

    def __init__(self, photo: Array) -> None:
        self.image = grey(photo)
        if max(self.image.shape) > _LONGEST_SIDE:
            self.image = fitted_into(self.image, (_LONGEST_SIDE, _LONGEST_SIDE))
        self.shrink = resizing(photo.shape, self.image.shape)
        # Equalising finds features in the shadows too.
        even = cv2.createCLAHE(3.0).apply(self.image)
        keypoints, rows = cv2.SIFT.create(_FEATURES, contrastThreshold=0.02).detectAndCompute(even, None)
        self.points = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
        self.rows = rooted(rows) if keypoints else np.empty((0, 128))


class Matched(NamedTuple):
    """How many matches a homography explains, and how many any rigid scene could."""

    homography: Array | None
    on_plane: int = 0
    rigid: int = 0


class Refined(NamedTuple):
    """`found` tiles of the first image were recognised in the second, and `agreeing` of those lie where the
    homography says, out of `tiles` in view. `residual` is the median miss, in the second image's own pixels."""

    homography: Array
    tiles: int = 0
    found: int = 0
    agreeing: int = 0
    residual: float = np.inf


def match(first: View, second: View) -> Matched:
    """Mutual nearest neighbours that pass the ratio test, then MAGSAC++, which OpenCV runs from a fixed seed."""
    if min(len(first.points), len(second.points)) < FEWEST_MATCHES:
        return Matched(None)
    likeness = first.rows @ second.rows.T
    each = np.arange(len(likeness))
    nearest = likeness.argmax(axis=1)
    best = likeness[each, nearest]
    is_mutual = best >= likeness.max(axis=0)[nearest]
    likeness[each, nearest] = 0
    is_kept = is_mutual & (1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))
    # A point with two orientations is still one piece of evidence.
    sources, targets = np.hsplit(
        np.unique(np.hstack([first.points[is_kept], second.points[nearest[is_kept]]]), axis=0), 2
    )
    homography, misses = _fit(sources, targets, _MATCH_TOLERANCE)
    if homography is None:
        return Matched(None)
    on_plane = int((misses < _MATCH_TOLERANCE).sum())
    return Matched(homography, on_plane, max(_count_rigid(sources, targets), on_plane))


def _count_rigid(sources: Array, targets: Array) -> int:
    """The matches that one fundamental matrix explains, or 0 where they determine none."""
    try:
        # Its epipolar line is easier to hit than a point, so the tolerance is tighter.
        on_lines = cv2.findFundamentalMat(sources, targets, cv2.USAC_MAGSAC, _MATCH_TOLERANCE / 4)[1]
    except cv2.error:
        # OpenCV fails an assertion on some sets that lie almost wholly on a plane.
        return 0
    return 0 if on_lines is None else int(on_lines.sum())


def refine(first: View, second: View, homography: Array) -> Refined:
    """Warp the second image onto the first, find where each tile correlates best, refit, and repeat.

    Unlike one fit to all the pixels, this is not pulled by shadows that move or by passers-by.
    """
    for search in _SEARCHES:
        tiles, sources, shifted = _track(first.image, second.image, homography, search)
        targets = project(homography, shifted)
        better, misses = _fit(sources, targets, _TILE_TOLERANCE)
        if better is None:
            return Refined(homography, tiles, len(sources))
        homography = better
    residual = float(np.median(misses) / second.shrink[0, 0])
    # A miss counts in the pixels of whichever image sees the tile smaller.
    misses = np.minimum(misses, np.linalg.norm(project(np.linalg.inv(homography), targets) - sources, axis=1))
    return Refined(homography, tiles, len(sources), int((misses < _TILE_TOLERANCE).sum()), residual)


def _fit(sources: Array, targets: Array, tolerance: float) -> tuple[Array | None, Array]:
    """A robust fit, and how far it misses each target."""
    misses = np.zeros(len(sources))
    # Least squares on the inliers is steadier than the robust estimator's own last step.
    for method in (cv2.USAC_MAGSAC, 0, 0):
        if (is_inlier := misses < tolerance).sum() < FEWEST_MATCHES:
            return None, misses
        homography = cv2.findHomography(sources[is_inlier], targets[is_inlier], method, tolerance, maxIters=10_000)[0]
        if homography is None or np.linalg.matrix_rank(homography) < 3:
            return None, misses
        misses = np.linalg.norm(project(homography, sources) - targets, axis=1)
    return homography, misses


def _track(first: Array, second: Array, homography: Array, search: int) -> tuple[int, Array, Array]:
    """The number of tiles in view; the centres of those that are recognised; and where, in the first image's frame."""
    height, width = first.shape
    step = max(round((first.size / _TILES) ** 0.5), _TILE // 2)
    span = _TILE + 2 * search
    origins = np.mgrid[: max(width - span + 1, 0) : step, : max(height - span + 1, 0) : step].reshape(2, -1).T
    squares = origins[:, None] + np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * (span - 1)
    origins = origins[in_view(homography, squares, second.shape).all(axis=1)]
    if not len(origins):
        return 0, np.empty((0, 2)), np.empty((0, 2))
    depths = (origins + span / 2) @ homography[2, :2] + homography[2, 2]
    zoom = float(np.median(np.sqrt(np.linalg.det(homography) / depths**3)))
    # Both are brought to the sharpness of the coarser one.
    own = _detail(first, max(1, 1 / zoom))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    other = cv2.warpPerspective(_detail(second, max(1, zoom)), homography, (width, height), flags=flags)
    scores = np.array(
        [
            cv2.matchTemplate(
                other[y : y + span, x : x + span], own[y + search :, x + search :][:_TILE, :_TILE], cv2.TM_CCOEFF_NORMED
            )
            for x, y in origins
        ]
    )
    is_found, shifts = _clear_peaks(scores)
    centres = origins[is_found] + (span - 1) / 2
    return len(origins), centres, centres + shifts[is_found] - search


def _detail(image: Array, blur: float) -> Array:
    """A band-pass of the logarithm, which a smooth change of light hardly alters."""
    logarithm = np.log(image.astype(np.float32) + 8)
    return cv2.GaussianBlur(logarithm, (0, 0), 0.8 * blur) - cv2.GaussianBlur(logarithm, (0, 0), 3 * blur)


def _clear_peaks(scores: Array) -> tuple[Array, Array]:
    """Whether each map has one high peak, not a ridge or a repeat; and that peak's x and y."""
    each = np.arange(len(scores))
    side = scores.shape[1]
    y, x = np.divmod(scores.reshape(len(scores), -1).argmax(axis=1), side)
    rows, columns = np.indices((side, side))
    is_far = np.maximum(np.abs(rows - y[:, None, None]), np.abs(columns - x[:, None, None])) > _PEAK_RADIUS
    peak = scores[each, y, x]
    rival = np.where(is_far, scores, -1).max(axis=(1, 2))
    is_inside = (np.minimum(x, y) > 0) & (np.maximum(x, y) < side - 1)
    is_clear = (peak > _LIKENESS) & (rival < _HIGHEST_RIVAL * peak) & is_inside
    across = summit(scores[each, y, x - 1], peak, scores[each, y, (x + 1) % side])
    down = summit(scores[each, y - 1, x], peak, scores[each, (y + 1) % side, x])
    return is_clear, np.column_stack([x + across, y + down])
