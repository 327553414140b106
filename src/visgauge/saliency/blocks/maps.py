"""Small operations on whole maps and masks."""

import cv2
import numpy as np

from visgauge.arrays import Array


def stretched(values: Array) -> Array:
    """From 0 at the minimum to 1 at the maximum. Values that differ only by rounding all become 0."""
    low = values.min()
    high = values.max()
    noise = 0.0
    if values.dtype.kind == "f":
        noise = 8 * np.finfo(values.dtype).eps * max(abs(low), abs(high))
    if high - low > noise:
        return (values - low) / (high - low)
    return np.zeros(values.shape, np.float32)


def components(mask: Array) -> tuple[Array, Array]:
    """The 4-connected components' labels from 1, with 0 for the background; and their areas."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(as_bytes(mask), connectivity=4)
    return labels, boxes[1:, cv2.CC_STAT_AREA]


def as_bytes(mask: Array) -> Array:
    """A boolean mask as OpenCV takes it."""
    return np.ascontiguousarray(mask).view(np.uint8)


def distances_to(mask: Array) -> Array:
    """Each pixel's Euclidean distance from the nearest true one."""
    return cv2.distanceTransform(as_bytes(~mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def surroundings(mask: Array, margin: int) -> tuple[slice, slice]:
    """The bounding box of a mask, grown by a margin as far as the image allows."""
    left, top, width, height = cv2.boundingRect(as_bytes(mask))
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


def square(side: int) -> Array:
    """A footprint for OpenCV's erosion and dilation."""
    return np.ones((side, side), np.uint8)


def frame(shape: tuple[int, ...], rows: int, columns: int) -> Array:
    """True on the outer rows and columns."""
    band = np.ones(shape[:2], bool)
    band[rows : shape[0] - rows, columns : shape[1] - columns] = False
    return band


def stretched_channels(image: Array) -> Array:
    return cv2.merge([stretched(plane) for plane in cv2.split(image)])


def squared_lengths(vectors: Array) -> Array:
    """Of an image of three float32 channels."""
    return cv2.transform(vectors * vectors, np.ones((1, 3), np.float32))


def places(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """A row of each column's x, and a column of each row's y."""
    return np.arange(shape[1], dtype=np.float32)[None], np.arange(shape[0], dtype=np.float32)[:, None]


def centre_of_mass(weights: Array) -> tuple[float, float]:
    """(x, y); the image's centre if there is no mass."""
    moments = cv2.moments(weights.astype(np.float32, copy=False))
    if moments["m00"] <= 0:
        return weights.shape[1] / 2, weights.shape[0] / 2
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def binomial(values: Array) -> Array:
    return cv2.GaussianBlur(values, (3, 3), 0)


def quantised(values: Array, low: float | Array, high: float | Array, bins: int | Array) -> Array:
    """The bin of each value, among equal ones from low to high. The outer bins take what lies beyond."""
    scale = np.asarray(bins / np.maximum(high - low, 1e-12), np.float32)
    scaled = (values - np.asarray(low, np.float32)) * scale
    return scaled.clip(0, np.asarray(bins - 1, np.float32)).astype(np.uint16)


def joint_bins(bins: Array, counts: tuple[int, ...]) -> Array:
    """One number for the bins of all the channels."""
    return cv2.transform(bins, np.cumprod([1.0, *counts[:-1]])[None])
