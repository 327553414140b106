"""DSR: how badly the border's regions reconstruct each region, densely and sparsely, over eight scales."""

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import centre_of_mass, places, quantised, stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture

_SCALES = ((50, 10), (100, 10), (150, 20), (200, 20), (250, 25), (300, 25), (350, 30), (400, 30))
_PENALTY, _STEPS, _CLUSTERS, _BINS = 0.01, 8, 8, 60


def saliency(picture: Picture) -> Array:
    lab = stretched_channels(picture.lab(colours.linear))
    totals = np.zeros((2, *picture.shape), np.float32)
    for count, compactness in _SCALES:
        regions = picture.superpixels(count, compactness)
        vectors = np.hstack([regions.means(picture.pixels) / 255, regions.means(lab), regions.positions])
        is_template, context = regions.at_border(), _context(vectors)
        for total, errors in zip(totals, (_dense_errors, _sparse_errors), strict=True):
            total += regions.painted(_propagated(stretched(errors(vectors, is_template)), context))
    dense, sparse = (_focused(stretched(total)) for total in totals)
    return stretched(_posterior(dense, sparse) + _posterior(sparse, dense))


def _dense_errors(vectors: Array, is_template: Array) -> Array:
    _, singular, axes = np.linalg.svd(vectors[is_template] - vectors[is_template].mean(axis=0), full_matrices=False)
    axes = axes[: (singular**2).cumsum().searchsorted(0.95 * (singular**2).sum()) + 2]
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.norm(centred - centred @ axes.T @ axes, axis=1)


def _sparse_errors(vectors: Array, is_template: Array) -> Array:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return (lasso_residuals(units, units[is_template], _PENALTY, _STEPS) ** 2).sum(axis=1)


def lasso_residuals(targets: Array, atoms: Array, penalty: float, steps: int) -> Array:
    """Follow each target's lasso path, in steps to where an atom enters or leaves. Efron et al., 2004."""
    each = np.arange(len(targets))
    weights = np.zeros((len(targets), len(atoms)))
    residuals = targets.copy()
    strengths = np.abs(targets @ atoms.T)
    level, is_active = strengths.max(axis=1), np.zeros(weights.shape, bool)
    is_active[each, strengths.argmax(axis=1)] = True
    for step in range(steps):
        correlations, rates = residuals @ atoms.T, np.zeros(weights.shape)
        slots = np.argsort(~is_active, axis=1, kind="stable")[:, : step + 1]
        chosen = atoms[slots] * is_active[each[:, None], slots, None]
        signs = (np.sign(correlations) * is_active)[each[:, None], slots, None]
        grams = chosen @ chosen.mT + 1e-12 * np.eye(slots.shape[1])
        rates[each[:, None], slots] = np.linalg.solve(grams, signs)[:, :, 0]
        slopes = rates @ atoms @ atoms.T
        with np.errstate(divide="ignore", invalid="ignore"):
            entering = [(level[:, None] - sign * correlations) / (1 - sign * slopes) for sign in (1, -1)]
            events = np.where(is_active, -weights / rates, entering)
        events = np.where(events > 1e-9, events, np.inf).min(axis=0)
        length = np.minimum(events.min(axis=1), (level - penalty).clip(min=0))
        is_active[each, events.argmin(axis=1)] ^= length < level - penalty
        weights, level = (weights + length[:, None] * rates) * is_active, level - length
        residuals = targets - weights @ atoms
    return residuals


def _context(vectors: Array) -> Array:
    """Each region's weights on the other members of its k-means cluster. A lone member has none."""
    count, gaps = min(_CLUSTERS, len(vectors)), distances(vectors)
    nearest = gaps[np.random.RandomState(0).choice(len(vectors), count, replace=False)].argmin(axis=0).astype(np.int32)
    until = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 200, 0.0)
    labels = cv2.kmeans(
        vectors.astype(np.float32), count, nearest[:, None].copy(), until, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )[1]
    weights = gaussian(gaps, np.sqrt(vectors.var(axis=0).mean() + 1e-12)) * (labels == labels.T)
    np.fill_diagonal(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)


def _propagated(errors: Array, context: Array) -> Array:
    for region in np.argsort(-errors, kind="stable").tolist():
        errors[region] = (errors[region] + context[region] @ errors) / 2
    return stretched(errors)


def _focused(values: Array) -> Array:
    x, y = places(values.shape)
    across, down = centre_of_mass(values)
    height, width = values.shape
    return stretched(values * gaussian(x - across, width / 4) * gaussian(y - down, height / 4))


def _posterior(prior: Array, observed: Array) -> Array:
    is_front, bins, likelihoods = prior > prior.mean(), np.empty(prior.shape, np.uint16), []
    if not is_front.any():
        return prior
    for side in (is_front, ~is_front):
        values = observed[side]
        bins[side] = own = quantised(values, values.min(), values.max(), _BINS)
        likelihoods.append(np.bincount(own, minlength=_BINS) / len(own))
    front = prior * likelihoods[0][bins]
    return stretched(front / (front + (1 - prior) * likelihoods[1][bins] + 1e-30))
