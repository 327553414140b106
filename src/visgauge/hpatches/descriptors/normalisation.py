"""Normalising descriptors: centring, whitening, a power law and unit length."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, choose

# Fitting takes the cube of the width in time, and its square in memory.
MAX_WIDTH = 4096
_EPSILON = 1e-6


@dataclass(frozen=True)
class Normalisation:
    """x -> W (x - mean), then sign(x) |x|^power, then unit length if `l2`. Balntas et al., CVPR 2017.

    With the covariance's eigenvectors U and eigenvalues v, W is diag(v + 1e-6)^-1/2 U' for "pca", U times that for
    "zca", and the identity for "none".

    Attributes:
        whitening: "zca", "pca" or "none".
        clip: The smallest eigenvalues, which together make up this share of the sum, are first raised to the next
            larger one. If it is None, it is searched for on the training sequences.
        power: Above 0 and at most 1.
        l2: Whether to end with unit length.

    Examples:
        >>> print(Normalisation("zca", clip=0.25))
        zca clip 0.25, power 0.5, unit length
    """

    whitening: str = "zca"
    clip: float | None = None
    power: float = 0.5
    l2: bool = True

    def __post_init__(self) -> None:
        choose("whitening", self.whitening, dict.fromkeys(("zca", "pca", "none")))
        if self.clip is not None and not 0 <= self.clip < 1:
            raise InputError(f"The clipping value is a share of the variance, from 0 to below 1, not {self.clip}.")
        if self.clip and self.whitening == "none":
            raise InputError("A clipping value needs whitening: zca or pca.")
        if not 0 < self.power <= 1:
            raise InputError(f"The power must be above 0 and at most 1, not {self.power}.")

    def __str__(self) -> str:
        steps = ["centred" if self.whitening == "none" else f"{self.whitening} clip {self.clip}"]
        if self.power != 1:
            steps.append(f"power {self.power}")
        if self.l2:
            steps.append("unit length")
        return ", ".join(steps)


class Moments(NamedTuple):
    """`scatter` is the sum of the outer products of the centred rows."""

    rows: int
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, rows: Array) -> Self:
        if rows.shape[1] > MAX_WIDTH:
            raise InputError(f"has {rows.shape[1]:,} columns; the limit for normalising is {MAX_WIDTH:,}")
        mean = rows.mean(axis=0, dtype=np.float64)
        centred = rows - mean
        return cls(len(rows), mean, centred.T @ centred)

    def merged(self, other: Self) -> Self:
        """Chan's update, which does not cancel when the mean is far from the origin."""
        rows = self.rows + other.rows
        gap = other.mean - self.mean
        scatter = self.scatter + other.scatter + np.outer(gap, gap) * (self.rows * other.rows / rows)
        return type(self)(rows, self.mean + gap * (other.rows / rows), scatter)


class Normaliser:
    """A normalisation, fitted to the moments of some training rows."""

    def __init__(self, settings: Normalisation, moments: Moments) -> None:
        self.settings = settings
        self.width = len(moments.mean)
        self._mean = moments.mean
        self._matrix = None
        if settings.whitening != "none":
            values, vectors = np.linalg.eigh(moments.scatter / moments.rows)
            values = values.clip(min=0)
            if settings.clip:
                values = values.clip(min=values[np.argmax(values.cumsum() > settings.clip * values.sum())])
            scaled = vectors / np.sqrt(values + _EPSILON)
            self._matrix = scaled @ vectors.T if settings.whitening == "zca" else scaled

    def __call__(self, rows: Array) -> Array:
        """A row that equals the mean stays zero."""
        rows = rows - self._mean
        if self._matrix is not None:
            rows = rows @ self._matrix
        if self.settings.power != 1:
            powers = np.abs(rows)
            powers **= self.settings.power
            np.copysign(powers, rows, out=rows)
        if self.settings.l2:
            lengths = np.sqrt(np.vecdot(rows, rows))
            rows /= np.where(lengths > 0, lengths, 1)[:, None]
        return rows
