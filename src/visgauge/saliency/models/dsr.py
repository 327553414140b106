"""DSR: how badly the border's regions reconstruct each region, densely and sparsely, over eight scales."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graphs import distances, gaussian
from visgauge.saliency.blocks.maps import centre_of_mass, places, quantised, stretched, stretched_channels
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.statistics import k_means, posterior

# The number of superpixels, and their compactness.
_SCALES = ((50, 10), (100, 10), (150, 20), (200, 20), (250, 25), (300, 25), (350, 30), (400, 30))
_EXPLAINED_VARIANCE = 0.95
_PENALTY = 0.01
_STEPS = 32
_CLUSTERS = 8
_BINS = 60


def saliency(picture: Picture) -> Array:
    lab = stretched_channels(picture.lab(colours.linear))
    totals = np.zeros((2, *picture.shape), np.float32)
    for count, compactness in _SCALES:
        regions = picture.superpixels(count, compactness)
        vectors = np.hstack([regions.means(picture.pixels) / 255, regions.means(lab), regions.positions])
        is_template = regions.at_border()
        context = _context(vectors)
        for total, errors in zip(totals, (_dense_errors, _sparse_errors), strict=True):
            total += regions.painted(_propagated(stretched(errors(vectors, is_template)), context))
    dense, sparse = (_focused(stretched(total)) for total in totals)
    return stretched(_updated(dense, sparse) + _updated(sparse, dense))


def _dense_errors(vectors: Array, is_template: Array) -> Array:
    _, singular, axes = np.linalg.svd(vectors[is_template] - vectors[is_template].mean(axis=0), full_matrices=False)
    variances = singular**2
    enough = variances.cumsum().searchsorted(_EXPLAINED_VARIANCE * variances.sum()) + 1
    # The original keeps one axis more.
    axes = axes[: enough + 1]
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.norm(centred - centred @ axes.T @ axes, axis=1)


def _sparse_errors(vectors: Array, is_template: Array) -> Array:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return (lasso_residuals(units, units[is_template]) ** 2).sum(axis=1)


def lasso_residuals(targets: Array, atoms: Array) -> Array:
    """Follow each target's lasso path down to the penalty, in steps to where an atom enters or leaves.

    Efron, Hastie, Johnstone and Tibshirani, Annals of Statistics 2004.
    """
    strengths = np.abs(targets @ atoms.T)
    levels = strengths.max(axis=1)
    weights = np.zeros(strengths.shape)
    is_active = np.arange(len(atoms)) == strengths.argmax(axis=1, keepdims=True)
    going = np.flatnonzero(levels > _PENALTY)
    for _ in range(_STEPS):
        if not len(going):
            break
        correlations = (targets[going] - weights[going] @ atoms) @ atoms.T
        rates = _rates(atoms, correlations, is_active[going])
        slopes = rates @ atoms @ atoms.T
        with np.errstate(divide="ignore", invalid="ignore"):
            entering = [(levels[going, None] - sign * correlations) / (1 - sign * slopes) for sign in (1, -1)]
            events = np.where(is_active[going], -weights[going] / rates, entering)
        # An atom that has just entered or left has an event at zero, which is not a new one.
        events = np.where(events > 1e-9, events, np.inf).min(axis=0)
        remaining = levels[going] - _PENALTY
        lengths = np.minimum(events.min(axis=1), remaining)
        weights[going] += lengths[:, None] * rates
        levels[going] -= lengths
        has_event = lengths < remaining
        going = going[has_event]
        changed = events.argmin(axis=1)[has_event]
        is_active[going, changed] = ~is_active[going, changed]
        weights[going, changed] = 0
    return targets - weights @ atoms


def _rates(atoms: Array, correlations: Array, is_active: Array) -> Array:
    """How the weights must change for the active atoms' correlations to fall at the same pace."""
    slots = np.argsort(~is_active, axis=1, kind="stable")[:, : is_active.sum(axis=1).max()]
    is_used = np.take_along_axis(is_active, slots, axis=1)[:, :, None]
    chosen = np.where(is_used, atoms[slots], 0)
    signs = np.where(is_used, np.sign(np.take_along_axis(correlations, slots, axis=1))[:, :, None], 0)
    grams = chosen @ chosen.mT + 1e-12 * np.eye(slots.shape[1])
    rates = np.zeros(is_active.shape)
    np.put_along_axis(rates, slots, np.linalg.solve(grams, signs)[:, :, 0], axis=1)
    return rates


def _context(vectors: Array) -> Array:
    """Each region's weights on the other members of its k-means cluster. A lone member has none."""
    labels = k_means(vectors, _CLUSTERS)
    likeness = gaussian(distances(vectors), np.sqrt(vectors.var(axis=0).mean() + 1e-12))
    weights = np.where(labels == labels[:, None], likeness, 0)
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


def _updated(prior: Array, observed: Array) -> Array:
    """One map as the prior, after seeing the other."""
    is_front = prior > prior.mean()
    if not is_front.any():
        return prior
    bins = np.empty(prior.shape, np.uint16)
    histograms = []
    for side in (is_front, ~is_front):
        values = observed[side]
        own = quantised(values, values.min(), values.max(), _BINS)
        bins[side] = own
        histograms.append(np.bincount(own, minlength=_BINS) / len(own))
    return stretched(posterior(prior, [histogram[bins] for histogram in histograms]))
