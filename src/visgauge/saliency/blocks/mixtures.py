"""Gaussian mixtures of weighted colours, built by splitting. Orchard and Bouman, IEEE TSP 1991."""

import numpy as np

from visgauge.arrays import Array

_ROWS, _COLUMNS = np.triu_indices(3)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
_RIDGE = 1e-7 / 9 * np.eye(3)
_SMALLEST_SPLIT = 0.01
# The original's densities are float32, which ends here.
_FLOOR = np.log(1e-45)
# (2 pi)^(-3/2), rounded as in the original.
_NORMALISER = 0.0635


def monomials(colours: Array) -> Array:
    """1, r, g, b and their six products, as rows. Both moments and log densities are linear in these."""
    channels = np.ascontiguousarray(colours.T)
    return np.vstack([np.ones(len(colours)), channels, channels[_ROWS] * channels[_COLUMNS]])


class Mixture:
    """`sums` has a row of summed monomials for each component. Its weight is its mass over `total`."""

    def __init__(self, sums: Array, total: float) -> None:
        sums = sums[sums[:, 0] > 0]
        self.total = total
        self.weights = sums[:, 0] / max(total, 1e-300)
        self.means = sums[:, 1:4] / sums[:, :1]
        products = (sums[:, 4:] / sums[:, :1])[:, _SYMMETRIC]
        self.covariances = products - self.means[:, :, None] * self.means[:, None] + _RIDGE

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def build(cls, terms: Array, weights: Array, limit: int) -> "Mixture":
        """Keep cutting the widest component through its mean, across its main axis."""
        terms, weights = _weighted_only(terms, weights)
        labels = np.zeros(len(weights), np.uint8)
        sums = (terms @ weights)[None]
        mixture = cls(sums, float(sums[0, 0]))
        while 0 < len(mixture) < limit:
            spreads, axes = np.linalg.eigh(mixture.covariances)
            widest = spreads[:, -1].argmax()
            if spreads[widest, -1] < _SMALLEST_SPLIT:
                break
            axis = axes[widest, :, -1]
            is_moved = (labels == widest) & (axis @ terms[1:4] > axis @ mixture.means[widest])
            np.putmask(labels, is_moved, len(sums))
            sums = np.vstack([sums, terms @ np.where(is_moved, weights, 0)])
            sums[widest] -= sums[-1]
            mixture = cls(sums, mixture.total)
        return mixture

    def refined(self, terms: Array, weights: Array) -> "Mixture":
        """Give each colour to the component of highest density, whatever its weight, and fit again."""
        terms, weights = _weighted_only(terms, weights)
        owners = self.log_densities(terms).clip(min=_FLOOR).argmax(axis=0)
        is_owned = owners == np.arange(len(self))[:, None]
        return Mixture(np.where(is_owned, weights, 0) @ terms.T, self.total)

    def log_densities(self, terms: Array) -> Array:
        """A row for each component, without its weight."""
        inverses = np.linalg.inv(self.covariances)
        linear = (inverses @ self.means[:, :, None])[:, :, 0]
        log_volumes = np.linalg.slogdet(self.covariances).logabsdet
        constant = np.log(_NORMALISER) - (log_volumes + np.vecdot(linear, self.means)) / 2
        quadratic = inverses[:, _ROWS, _COLUMNS] * np.where(_ROWS == _COLUMNS, -0.5, -1)
        return np.column_stack([constant, linear, quadratic]) @ terms

    def log_likelihoods(self, terms: Array) -> Array:
        logs = (self.log_densities(terms) + np.log(self.weights)[:, None]).astype(np.float32)
        highest = logs.max(axis=0, initial=_FLOOR)
        # Far smaller terms add nothing, and would be slow denormal numbers.
        sums = np.exp((logs - highest).clip(min=-60)).sum(axis=0)
        return (highest + np.log(sums.clip(min=1e-30))).clip(min=_FLOOR)


def _weighted_only(terms: Array, weights: Array) -> tuple[Array, Array]:
    used = np.flatnonzero(weights > 0)
    return terms.take(used, axis=1), weights[used]
