"""The bicubic kernel of MATLAB, in which both benchmarks' reference code is written."""

import numpy as np

from visgauge.arrays import Array


def keys(gaps: Array) -> Array:
    """Keys's kernel with a = -0.5, at distances from 0 up. OpenCV's has a = -0.75."""
    gaps = gaps.clip(max=2)
    return np.where(gaps <= 1, 1.5 * gaps**3 - 2.5 * gaps**2 + 1, -0.5 * gaps**3 + 2.5 * gaps**2 - 4 * gaps + 2)
