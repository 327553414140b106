"""From detected regions to the frames of all 16 stacks.

A frame is a 2 x 3 affine map from the patch's square, -1 to 1 on both axes, into the reference image.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from visgauge._numerics.grouping import joined
from visgauge.arrays import Array, summit
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import LEVELS, STACKS, TARGETS
from visgauge.hpatches.scenes.homographies import in_view
from visgauge.hpatches.scenes.sampling import Pyramid

MAGNIFICATION = 5
SQUARE = np.array([(-1.0, -1.0), (1, -1), (1, 1), (-1, 1)])
_CLUSTERED_OVERLAP = 0.5
_DIRECTIONS = 36
_SMOOTHINGS = 6
_LINES = 32


class Jitter(NamedTuple):
    """Standard deviations: of the rotation in degrees, the shift in detected scales, log2 scale and log2 aspect."""

    rotation: float
    shift: float
    scale: float
    aspect: float


# Aligning the patches of the official release shows normal distributions of these widths.
JITTER = {
    "easy": Jitter(10, 0.15, 0.15, 0.2),
    "hard": Jitter(20, 0.3, 0.3, 0.4),
    "tough": Jitter(30, 0.45, 0.5, 0.45),
}


def as_frames(frames: Array) -> Array:
    if frames.shape[:1] + frames.shape[2:] != (len(STACKS), 2, 3):
        raise InputError(f"has shape {frames.shape}, but frames have shape (16, patches, 2, 3)")
    return frames


def one_per_cluster(regions: Array, random: np.random.Generator) -> Array:
    """Link regions whose magnified circles overlap by more than 0.5. Give one of each cluster, in random order."""
    # Imported here, since it would slow the start of every other command.
    from scipy.spatial import KDTree

    regions = random.permutation(regions)
    circles = regions * (1, 1, MAGNIFICATION)
    # Linked circles have their centres less than 0.55 of the larger radius apart.
    near = KDTree(circles[:, :2]).query_ball_point(circles[:, :2], 0.55 * circles[:, 2])
    firsts = np.repeat(np.arange(len(near)), list(map(len, near)))
    seconds = np.concatenate(near).astype(int)
    is_linked = _circle_overlaps(circles[firsts], circles[seconds]) > _CLUSTERED_OVERLAP
    clusters = joined(firsts[is_linked], seconds[is_linked], len(regions))
    kept = np.unique(clusters, return_index=True)[1]
    # A large cluster tends to have an early member, so the first order is no longer fair.
    return regions[random.permutation(kept)]


def _circle_overlaps(firsts: Array, seconds: Array) -> Array:
    """Intersection over union."""
    gap = np.hypot(*(firsts - seconds)[:, :2].T).clip(min=1e-9)
    shared = np.zeros(len(gap))
    for own, other in ((firsts[:, 2], seconds[:, 2]), (seconds[:, 2], firsts[:, 2])):
        angle = np.arccos(((gap**2 + own**2 - other**2) / (2 * gap * own)).clip(-1, 1))
        shared += own**2 * (angle - np.sin(2 * angle) / 2)
    return shared / (np.pi * (firsts[:, 2] ** 2 + seconds[:, 2] ** 2) - shared)


def oriented(regions: Array, reference: Pyramid) -> Array:
    """Magnify regions into frames whose x axis points along the dominant gradient. Lowe, IJCV 2004.

    Gradients at the region's scale vote in 36 directions, under a Gaussian window of 1.5 times that scale.
    """
    # In samples: two to a scale, a window of three sigmas, and a margin for the blur.
    per_scale = 2
    window = 9
    margin = 5
    half = window + margin
    upright = _frames(regions[:, :2], np.zeros(len(regions)), regions[:, [2, 2]] * half / per_scale)
    patches = reference.patches(upright, np.eye(3), 2 * half + 1)
    smooth = cv2.GaussianBlur(patches.reshape(-1, 2 * half + 1).astype(np.float32), (2 * margin - 1,) * 2, per_scale)
    smooth = smooth.reshape(patches.shape)
    inner = slice(margin, -margin)
    across = smooth[:, inner, margin + 1 : 1 - margin] - smooth[:, inner, margin - 1 : -margin - 1]
    down = smooth[:, margin + 1 : 1 - margin, inner] - smooth[:, margin - 1 : -margin - 1, inner]
    bell = np.exp(-0.5 * (np.arange(-window, window + 1) / (1.5 * per_scale)) ** 2)
    votes = np.sqrt(across**2 + down**2) * np.outer(bell, bell)
    bins = np.rint(np.arctan2(down, across) * (_DIRECTIONS / (2 * np.pi))).astype(int) % _DIRECTIONS
    each = np.arange(len(regions))
    histograms = np.bincount((bins + _DIRECTIONS * each[:, None, None]).ravel(), votes.ravel(), _DIRECTIONS * len(each))
    histograms = histograms.reshape(-1, _DIRECTIONS)
    for _ in range(_SMOOTHINGS):
        histograms = histograms + np.roll(histograms, 1, axis=1) + np.roll(histograms, -1, axis=1)
    best = histograms.argmax(axis=1)
    direction = best + summit(*(histograms[each, (best + step) % _DIRECTIONS] for step in (-1, 0, 1)))
    return _frames(regions[:, :2], direction * (2 * np.pi / _DIRECTIONS), MAGNIFICATION * regions[:, [2, 2]])


def jittered(frames: Array, random: np.random.Generator) -> Array:
    """The frames of the 16 stacks: as they are for `ref`, and disturbed afresh for each level and target."""
    stacks = [frames]
    for level in np.repeat(LEVELS, TARGETS):
        rotation, shift, scale, aspect = (random.standard_normal((len(frames), 4)) * JITTER[level]).T
        heading = random.uniform(0, 2 * np.pi, len(frames))
        centres = (shift / MAGNIFICATION * [np.cos(heading), np.sin(heading)]).T
        noise = _frames(centres, np.radians(rotation), 2 ** np.column_stack([scale - aspect / 2, scale + aspect / 2]))
        stacks.append(frames[:, :, :2] @ noise + frames * (0, 0, 1))
    return np.stack(stacks)


def _frames(centres: Array, angles: Array, radii: Array) -> Array:
    cosine = np.cos(angles)
    sine = np.sin(angles)
    rotations = np.array([[cosine, -sine], [sine, cosine]]).transpose(2, 0, 1)
    return np.concatenate([rotations * radii[:, None], centres[:, :, None]], axis=2)


def outlines(frames: Array, points: Array = SQUARE) -> Array:
    """Where points of the patch's square lie in the reference image, as (..., point, 2)."""
    return points @ frames[..., :2].swapaxes(-1, -2) + frames[..., None, :, 2]


def by_image(stacks: Array, image: int) -> Array:
    """Those of the 16 stacks that come from one image."""
    return stacks[image::TARGETS] if image else stacks[:1]


def stay_inside(frames: Array, homographies: Sequence[Array], shapes: Sequence[tuple[int, ...]]) -> Array:
    """Whether each region's 16 squares lie wholly in the reference image, and each in its own image."""
    squares = outlines(frames)
    is_inside: Any = in_view(np.eye(3), squares, shapes[0]).all(axis=(0, 2))
    for image, homography in enumerate(homographies, 1):
        is_inside &= in_view(homography, by_image(squares, image), shapes[image]).all(axis=(0, 2))
    return is_inside


def overlaps(frames: Array) -> Array:
    """For the 15 jittered stacks: the intersection over union of each frame's ellipse and its reference circle."""
    relative = np.linalg.solve(frames[0, :, :, :2], frames[1:] - frames[0] * (0, 0, 1))
    linear = relative[..., :2]
    x, y = np.moveaxis(relative[..., 2], -1, 0)
    area = np.abs(np.linalg.det(linear))
    height = np.linalg.norm(linear[..., 1, :], axis=-1)
    slant = np.vecdot(linear[..., 0, :], linear[..., 1, :]) / height
    # Add up the lengths that the two share along horizontal lines.
    shared = np.zeros_like(x)
    angles = (np.arange(_LINES) + 0.5) * np.pi / _LINES
    for line, half in zip(np.cos(angles), np.sin(angles), strict=True):
        along = (line - y) / height
        middle = x + slant * along
        reach = area / height * np.sqrt((1 - along**2).clip(min=0))
        shared += (
            (np.minimum(middle + reach, half) - np.maximum(middle - reach, -half)).clip(min=0) * half / len(angles)
        )
    return shared / (1 + area - shared)
