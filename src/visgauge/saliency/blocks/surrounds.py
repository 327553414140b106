"""Centre-surround contrast in rectangular windows."""

from collections.abc import Iterable

import cv2
import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array


def surround_contrast(centres: Array, colours: Array, reaches: Iterable[tuple[Array | int, Array | int]]) -> Array:
    """Sum each centre's squared distances from the means of windows that reach (down, across) within the image."""
    sums = cv2.integral(colours, sdepth=cv2.CV_64F)
    total = np.zeros(colours.shape[:2], np.float32)
    for reach in reaches:
        rows, columns = (
            np.column_stack([np.arange(side) - half, np.arange(side) + half + 1]).clip(0, side)
            for side, half in zip(centres.shape, reach, strict=False)
        )
        _add_contrast(centres, sums, rows.astype(np.uint32), columns.astype(np.uint32), total)
    return total


@kernel(
    (reads("float32", 3), reads("float64", 3), reads("uint32", 2), reads("uint32", 2), writes("float32", 2)),
    reorder=True,
)
def _add_contrast(centres: Array, sums: Array, rows: Array, columns: Array, total: Array) -> None:
    for row in range(len(rows)):
        top = rows[row, 0]
        bottom = rows[row, 1]
        for column in range(len(columns)):
            left = columns[column, 0]
            right = columns[column, 1]
            squared = 0.0
            share = 1 / (np.int64(bottom - top) * np.int64(right - left))
            for channel in range(3):
                inside = (
                    sums[bottom, right, channel]
                    - sums[top, right, channel]
                    - sums[bottom, left, channel]
                    + sums[top, left, channel]
                )
                squared += (centres[row, column, channel] - inside * share) ** 2
            total[row, column] += squared
