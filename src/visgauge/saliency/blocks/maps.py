"""Small operations on whole maps and masks."""

import cv2
import numpy as np

from visgauge.arrays import Array


def stretched(values: Array) -> Array:
    """From 0 at the minimum to 1 at the maximum. Values that differ only by rounding all become 0."""
    low, high = values.min(), values.max()
    noise = 8 * np.finfo(values.dtype).eps * max(abs(low), abs(high)) if values.dtype.kind == "f" else 0
    return (values - low) / (high - low) if high - low > noise else np.zeros(values.shape, np.float32)


def components(mask: Array, connectivity: int = 4) -> tuple[Array, Array, Array]:
    """Labels from 1, with 0 for the background; and each component's (left, top, width, height, area) and centre."""
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(as_bytes(mask), connectivity=connectivity)
    return labels, boxes[1:], centres[1:]


def as_bytes(mask: Array) -> Array:
    """A boolean mask as OpenCV takes it."""
    return np.ascontiguousarray(mask).view(np.uint8)


def surroundings(mask: Array, margin: int) -> tuple[slice, slice]:
    """The bounding box of a mask, grown by a margin as far as the image allows."""
    left, top, width, height = cv2.boundingRect(as_bytes(mask))
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


def frame(shape: tuple[int, ...], rows: int, columns: int) -> Array:
    """True on the outer rows and columns."""
    band = np.ones(shape[:2], bool)
    band[rows : shape[0] - rows, columns : shape[1] - columns] = False
    return band
