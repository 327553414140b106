"""Points in the pixels of a resized image: seen from the matches, or with a fixed camera, from the image itself."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from visgauge._files.pixels import fitted_into, grey
from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import project
from visgauge.hpatches.sequence_benchmark.plausibility.evidence import TOLERANCE, Evidence, Verdict
from visgauge.hpatches.sequence_benchmark.views import View

# Scales within this share of each other count as the same.
_SAME_SCALE = 0.04
_SLIGHT_SCALE = 0.2
# Resizing explains a pair if it leaves no more than this share of the error.
_ERROR_LEFT = 0.25
# Points reach at least this far across the image that they were found in.
_SHORTEST_REACH = 0.5
# Where the homography leaves the scales open, the points' reach settles them. This is its weight, in pixels.
_WEIGHT_OF_REACH = 1.0

_FEWEST_POINTS = 100
_MOST_POINTS = 500
_WORKING_SIDE = 480
# How much larger than the points' reach their image may be, in steps that move a point by about a pixel.
_MARGINS = np.arange(1, 1.25, 0.0025)
# This share of the pixels count as corners, so it is the share of random points that lie on one.
_CORNERS = 0.2
_CLEARLY_ON_CORNERS = 0.45


def scale_from_matches(sequence: Sequence[Evidence]) -> Array | None:
    """The scales of x and y in image 1, if resizing explains most pairs in which the camera moves."""
    moving = [each for each in sequence if each.moves]
    astray = [each for each in moving if each.verdict is Verdict.ELSEWHERE]
    confirmed = sum(each.verdict is Verdict.CONFIRMED for each in moving)
    if len(astray) < 2 or len(astray) <= confirmed:
        return None
    scales = [found for found in map(_fitted_scales, astray) if found is not None]
    for scale in scales:
        alike = sum(np.allclose(other, scale, rtol=_SAME_SCALE) for other in scales)
        if alike >= 2 and alike >= len(astray) / 2:
            return scale
    return None


def _fitted_scales(pair: Evidence) -> Array | None:
    """Fit a scale to each axis of each image. Give image 1's, if they explain the matches and the points' reach."""
    # Imported here, since hardly any run gets this far.
    from scipy.optimize import least_squares

    (firsts, seconds), truth = pair.agreeing, pair.truth
    reach = np.concatenate([_reach(points, frame) for points, frame in zip(pair.given, pair.frames, strict=True)])
    if (reach <= 0).any():
        return None

    def gaps(logarithms: Array) -> Array:
        scales = np.exp(logarithms)
        return np.nan_to_num(project(truth, firsts / scales[:2]) * scales[2:] - seconds, posinf=0, neginf=0)

    def residuals(logarithms: Array) -> Array:
        return np.append(gaps(logarithms), _WEIGHT_OF_REACH * (logarithms - np.log(reach)))

    bounds = np.log(reach * (1 - _SAME_SCALE)), np.log(reach / _SHORTEST_REACH)
    fitted = least_squares(residuals, np.log(reach), bounds=bounds).x
    left = np.median(np.linalg.norm(gaps(fitted), axis=1))
    is_explained = left < min(TOLERANCE * max(np.exp(fitted).max(), 1), _ERROR_LEFT * pair.miss)
    # A slight scaling can mimic a shift, so it counts only if the points also end where the scaled image does.
    fills_image = np.allclose(reach[:2], np.exp(fitted[:2]), rtol=_SAME_SCALE)
    is_clear = np.abs(fitted).max() > (_SAME_SCALE if fills_image else _SLIGHT_SCALE)
    return np.exp(fitted[:2]) if is_explained and is_clear else None


def _reach(points: Array, frame: View) -> Array:
    """How far the points reach along x and y, as shares of the image's width and height."""
    return points.max(axis=0) / frame.shape[::-1]


def falls_short_or_beyond(points: Array, frame: View) -> bool:
    """Whether there are enough points to judge by, and they end well inside the image or well outside it."""
    return len(points) >= _FEWEST_POINTS and bool(np.abs(_reach(points, frame) - 1).max() > 2 * _SAME_SCALE)


def reading_from_corners(points: Array, frame: View) -> tuple[bool, Array] | None:
    """Whether x and y are swapped, and their scales, if only that puts the points on the image's corners and blobs."""
    is_corner = _corners(fitted_into(grey(frame.image()), (_WORKING_SIDE, _WORKING_SIDE)))
    sides = np.array(is_corner.shape[::-1])
    shrink = sides / frame.shape[::-1]
    # Points outside the image land on a border that has no corners.
    padded = np.pad(is_corner, 1)
    sample = points[:: math.ceil(len(points) / _MOST_POINTS)]

    def shares(read: Array, scales: Array) -> Array:
        """Of the points on corners, for each scale of y and each scale of x."""
        pixels = np.rint((read / scales[:, None] + 0.5) * shrink - 0.5).clip(-1, sides).astype(np.intp) + 1
        return padded[pixels[:, None, :, 1], pixels[None, :, :, 0]].mean(axis=2)

    unscaled = np.ones((1, 2))
    needed = max(_CLEARLY_ON_CORNERS, 2 * shares(sample, unscaled).item())
    if shares(sample[:, ::-1], unscaled).item() > needed:
        return True, unscaled[0]
    scales = _MARGINS[:, None] * _reach(points, frame)
    if (scales <= 0).any() or (found := shares(sample, scales)).max() <= needed:
        return None
    down, across = np.unravel_index(found.argmax(), found.shape)
    return False, np.array([scales[across, 0], scales[down, 1]])


def _corners(image: Array) -> Array:
    """Where the image bends most, beside its surroundings, so that no large region is all corners."""
    strength = np.sqrt(cv2.cornerMinEigenVal(image, 3).clip(min=0))
    surroundings = cv2.GaussianBlur(strength, (0, 0), 8)
    relative = cv2.GaussianBlur(strength, (0, 0), 1) / (surroundings + 0.2 * strength.mean() + 1e-9)
    return relative > np.quantile(relative, 1 - _CORNERS)
