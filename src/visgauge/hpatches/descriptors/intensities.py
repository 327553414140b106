"""The paper's two baselines, which use grey levels as they are."""

import numpy as np

from visgauge._numerics.interpolation import keys
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import PATCH_SIDE

_THUMBNAIL_SIDE = 6


def mean_and_deviation(patches: Array) -> Array:
    """2 numbers: the mean grey level, and the standard deviation with divisor n - 1. Balntas et al., CVPR 2017."""
    pixels = patches.reshape(len(patches), -1)
    count = pixels.shape[1]
    # Whole numbers make both sums exact.
    sums = pixels.sum(axis=1, dtype=np.uint32).astype(np.float64)
    squares = np.square(pixels, dtype=np.uint16).sum(axis=1, dtype=np.uint32).astype(np.float64)
    deviations = np.sqrt((count * squares - sums**2) / (count * (count - 1)))
    return np.column_stack([sums / count, deviations]).astype(np.float32)


def thumbnail(patches: Array) -> Array:
    """36 numbers: the standardised patch, shrunk to 6 x 6 by bicubic interpolation with no antialiasing, L2-normalised.

    A flat patch gives zeros. Balntas et al., CVPR 2017.
    """
    weights = _bicubic_weights()
    used = np.flatnonzero(weights.any(axis=0))
    # Dividing by the deviation would change nothing after the normalisation.
    centred = patches[:, used][:, :, used] - patches.mean(axis=(1, 2), keepdims=True)
    rows = (weights[:, used] @ centred @ weights[:, used].T).reshape(len(patches), -1)
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)).astype(np.float32)


def _bicubic_weights() -> Array:
    centres = (np.arange(_THUMBNAIL_SIDE)[:, None] + 0.5) * PATCH_SIDE / _THUMBNAIL_SIDE - 0.5
    return keys(np.abs(centres - np.arange(PATCH_SIDE)))
