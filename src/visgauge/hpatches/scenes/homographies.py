"""Homographies and their files. Points are (x, y), with y down and (0, 0) at the centre of the first pixel."""

import re
from pathlib import Path

import numpy as np

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted

_LARGEST_FILE = 2**16
# The determinant must stand clear of the rounding, in a text file, of the products that it is the sum of.
_SINGULAR = 1e-7
_IDENTITY = np.eye(3)
_SWAP = _IDENTITY[[1, 0, 2]]
# By so much, each entry moves the far corner of an image 1,000 pixels wide by 25.
_STILL_WITHIN = 25 / np.array([[1e3, 1e3, 1], [1e3, 1e3, 1], [1e6, 1e6, 1e3]])
_FORM = "a homography is three lines of three numbers"


def read_homography(path: Path) -> Array:
    with blaming(path):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_FILE)
        if len(text) == _LARGEST_FILE or "\0" in text:
            raise InputError(f"is not a short UTF-8 text; {_FORM}")
        rows = [cells for line in text.splitlines() if (cells := re.findall(r'[^\s,;"\[\]]+', line.partition("#")[0]))]
        if (lengths := [len(row) for row in rows]) != [3, 3, 3]:
            has_decimal_commas = len(rows) == 3 and sum(lengths) > 9 and re.search(r"\d,\d", text)
            hint = ", with decimal points and not commas" if has_decimal_commas else ""
            raise InputError(f"has {sum(lengths)} values on {counted(len(rows), 'line')}, but {_FORM}{hint}")
        try:
            matrix = np.array(rows, np.float64)
        except ValueError as error:
            raise InputError(f"{error}; {_FORM}") from None
        return as_homography(matrix)


def as_homography(given: object) -> Array:
    """Check a matrix. Its scale and sign do not matter."""
    matrix = as_array(given).astype(np.float64)
    if matrix.shape != (3, 3):
        raise InputError(f"has shape {matrix.shape}, but a homography is 3 x 3")
    if not np.isfinite(matrix).all():
        raise InputError("holds NaN or infinity")
    (a, b, c), (d, e, f), (g, h, i) = (matrix / (np.abs(matrix).max() or 1)).tolist()
    products = [a * e * i, b * f * g, c * d * h, -c * e * g, -b * d * i, -a * f * h]
    if abs(sum(products)) <= _SINGULAR * sum(map(abs, products)):
        raise InputError("is singular: it maps the image onto a line")
    return matrix


def with_axes_swapped(matrix: Array) -> Array:
    """The same map, for points that are (y, x)."""
    return _SWAP @ matrix @ _SWAP


def is_still(matrix: Array) -> bool:
    """Whether it is the identity, but for the small shifts of a camera that is meant to be fixed."""
    return bool((np.abs(matrix - matrix[2, 2] * _IDENTITY) <= abs(matrix[2, 2]) * _STILL_WITHIN).all())


def homography_text(matrix: Array) -> bytes:
    return "".join(" ".join(map(repr, row)) + "\n" for row in matrix.tolist()).encode()


def project(matrix: Array, points: Array) -> Array:
    """Map points of shape (..., 2). One on the horizon becomes infinite or NaN."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        return mapped[..., :2] / mapped[..., 2:]


def misses(matrix: Array, firsts: Array, seconds: Array) -> Array:
    """|H p1 - p2| for each match, under one matrix or each of a stack. A point on the horizon misses by infinity."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        mapped = matrix[..., :2] @ firsts.T + matrix[..., 2:]
        gaps = mapped[..., :2, :] / mapped[..., 2:, :] - seconds.T
        # Of NaN and a number, `fmin` gives the number.
        return np.fmin(np.sqrt(gaps[..., 0, :] ** 2 + gaps[..., 1, :] ** 2), np.inf)


def in_view(matrix: Array, points: Array, shape: tuple[int, ...]) -> Array:
    """Whether each point lands inside an image, and not from behind its camera, where the plane appears mirrored."""
    mapped = project(matrix, points)
    in_front = (points @ matrix[2, :2] + matrix[2, 2]) * np.linalg.slogdet(matrix).sign > 0
    return in_front & ((mapped >= 0) & (mapped <= (shape[1] - 1, shape[0] - 1))).all(axis=-1)


def corners(shape: tuple[int, ...]) -> Array:
    right, bottom = shape[1] - 1, shape[0] - 1
    return np.array([(0, 0), (right, 0), (right, bottom), (0, bottom)], np.float64)


def corner_error(estimate: Array, truth: Array, shape: tuple[int, ...]) -> float:
    """The mean distance between the first image's four corner pixels as mapped by two homographies, in pixels.

    Args:
        estimate: A homography, of shape (3, 3).
        truth: Another.
        shape: The first image's height and width.

    Returns:
        From 0 up. It is infinite if a corner is mapped to the horizon.

    Examples:
        >>> import numpy as np
        >>> from visgauge import hpatches
        >>> round(hpatches.corner_error(np.diag([1.01, 1, 1]), np.eye(3), (100, 200)), 3)
        0.995
    """
    points = corners(shape)
    return float(misses(estimate, points, project(truth, points)).mean())


def resizing(old: tuple[int, ...], new: tuple[int, ...]) -> Array:
    """Where OpenCV's resize from one shape to another moves the pixels."""
    across, down = new[1] / old[1], new[0] / old[0]
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
