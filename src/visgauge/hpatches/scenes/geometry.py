"""Whether a homography fits its two images. `build` and `sequences` both ask here."""

import numpy as np

from visgauge._files.pixels import fitted_into, grey
from visgauge.arrays import Array
from visgauge.hpatches.scenes import alignment
from visgauge.hpatches.scenes.homographies import in_view, misses, project, resizing, with_axes_swapped
from visgauge.hpatches.scenes.sampling import Pyramid

# What unrelated regions reach.
_CHANCE_LIKENESS = 0.1
# Another homography is conclusive if its likeness is higher by this, and at least twice as high.
_CLEAR_LEAD = 0.3
_TILES_ON_A_SIDE = 12
# A tile reaches this share of the longer side from its centre. Errors of a few pixels hardly change so coarse a tile.
_TILE_REACH = 1 / 24
_TILE_SAMPLES = 13
_FEWEST_TILES = 8
# A homography that was made by hand may be off by this share of the longer side.
_ROUGHNESS = 0.015
_MATCHED_SIDE = 512
# In grey levels.
_ROUNDING = 1e-6
_CHANGED = "were the images resized, cropped, rotated or renumbered after it was made? Use the original ones."
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def misfit(first: Array, second: Array, homography: Array, *, must_be_alike: bool = False) -> str | None:
    """Why a homography cannot be that of two photos, or None if it may be.

    Photos that look unlike prove nothing, since light and viewpoint may differ greatly. Only another homography under
    which they look far more alike does. For cutting patches they `must_be_alike` all the same.
    """
    photos = grey(first), grey(second)
    pyramids = Pyramid(photos[0]), Pyramid(photos[1])
    own = likeness(*pyramids, homography)
    needed = max(own + _CLEAR_LEAD, 2 * own, _CHANCE_LIKENESS + _CLEAR_LEAD)
    if needed >= 1:
        return None

    def seen(better: float) -> str:
        return f"does not fit the images (their regions correlate at {own:.2f}, and could at {better:.2f})"

    readings = {
        "its inverse fits far better. It must map image 1 into the other image": np.linalg.inv(homography),
        "its transpose fits far better. It must map the column (x, y, 1)": homography.T,
        "the inverse of its transpose fits far better. It must map the column (x, y, 1)": np.linalg.inv(homography.T),
        "it fits far better with x and y swapped. It must map (x, y, 1)": with_axes_swapped(homography),
    }
    likenesses = {cause: likeness(*pyramids, reading) for cause, reading in readings.items()}
    cause = max(likenesses, key=likenesses.__getitem__)
    if likenesses[cause] > needed:
        return f"{seen(likenesses[cause])}: {cause}."
    estimate = _estimated(*photos)
    if estimate is not None and _are_far_apart(estimate, homography, *photos):
        better = likeness(*pyramids, estimate)
        if better > needed:
            return f"{seen(better)}: {_CHANGED}"
    # A blank image is like nothing, and not through any fault of the homography.
    if must_be_alike and own < _CHANCE_LIKENESS and np.ptp(photos[0]) > 0:
        return f"does not fit the images (their regions correlate at {own:.2f}): {_CHANGED}"
    return None


def likeness(first: Pyramid, second: Pyramid, homography: Array) -> float:
    """The mean correlation of a grid of tiles with what the second image shows there, from -1 to 1.

    Only tiles in both images count, and of those the half with more contrast. With hardly any, it is 0.
    """
    height, width = first.shape
    reach = _TILE_REACH * max(height, width)
    if 2 * reach >= min(height, width):
        reach = min(height, width) / 4
    centres = _grid(first.shape, reach)
    centres = centres[in_view(homography, centres[:, None] + reach * _CORNERS, second.shape).all(axis=1)]
    if len(centres) < _FEWEST_TILES:
        return 0.0
    frames = np.zeros((len(centres), 2, 3))
    frames[:, :, :2] = reach * np.eye(2)
    frames[:, :, 2] = centres
    own = _centred(first.patches(frames, np.eye(3), _TILE_SAMPLES))
    contrasts = np.linalg.norm(own, axis=1)
    kept = np.argsort(-contrasts, kind="stable")[: max(len(own) // 2, _FEWEST_TILES)]
    other = _centred(second.patches(frames[kept], homography, _TILE_SAMPLES))
    lengths = contrasts[kept] * np.linalg.norm(other, axis=1)
    return float(np.mean(np.vecdot(own[kept], other) / lengths.clip(min=_ROUNDING)))


def _centred(tiles: Array) -> Array:
    """Each tile as a row, less the plane that fits it best: smooth shading is alike in unrelated places."""
    rows = tiles.reshape(len(tiles), -1).astype(np.float64)
    planes = np.linalg.qr(np.column_stack([np.ones(rows.shape[1]), *np.indices(tiles.shape[1:]).reshape(2, -1)])).Q
    centred = rows - rows @ planes @ planes.T
    # Rounding is all that is left of a blank tile.
    return np.where(np.abs(centred) < _ROUNDING, 0, centred)


def _are_far_apart(estimate: Array, homography: Array, first: Array, second: Array) -> bool:
    """Whether they differ, where the images overlap, by more than a homography that is merely rough would."""
    points = _grid(first.shape, 0)
    points = points[in_view(estimate, points, second.shape)]
    gaps = misses(homography, points, project(estimate, points))
    return len(gaps) > 0 and bool(np.median(gaps) > _ROUGHNESS * max(second.shape))


def _grid(shape: tuple[int, ...], margin: float) -> Array:
    down, across = (np.linspace(margin, side - 1 - margin, _TILES_ON_A_SIDE) for side in shape)
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)


def _estimated(first: Array, second: Array) -> Array | None:
    """A rough homography from the photos' own features."""
    small = [fitted_into(photo, (_MATCHED_SIDE, _MATCHED_SIDE)) for photo in (first, second)]
    found = alignment.match(*map(alignment.View, small)).homography
    if found is None:
        return None
    return resizing(small[1].shape, second.shape) @ found @ resizing(first.shape, small[0].shape)
