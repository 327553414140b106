"""Saliency scores on images, or whole groups of them, drawn with replacement."""

from collections.abc import Mapping

import numpy as np

from visgauge.arrays import Array
from visgauge.results import Entry, Result
from visgauge.saliency.counts import Stretch
from visgauge.saliency.measures import Term, best_of_row, mean_of_row
from visgauge.saliency.scoring import averaging, summary
from visgauge.saliency.scoring.own_measures import protocol_of, unknown_measures

# A threshold that trails the best by this many standard errors overtakes it in about one draw of a million, even where
# one image makes all the difference.
_OUT_OF_REACH = 8


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    """Each draw is scored as a dataset of its own, so max F and max E find their threshold afresh.

    `weights[i, j]` is how often image j occurs in the random draw i. The images of a group have the same weight.
    """
    dataset = result.datasets[entry.dataset]
    unknown = unknown_measures(result)
    names = [score.measure for score in entry.scores if score.subset == "all" and score.measure not in unknown]
    if not names:
        return {}
    protocol = protocol_of(result, names)
    average = averaging.average_of(result)

    # The images in the order of what is drawn: their groups, or else themselves.
    groups = summary.groups(result, dataset)
    units = groups.numbers if groups else np.arange(len(dataset.items))
    positions = np.flatnonzero(summary.in_headline(dataset))
    positions = positions[np.argsort(units[positions], kind="stable")]
    if groups or len(positions) < len(units):
        weights = weights[:, positions[averaging.first_of_each(units[positions])]]

    def by_unit(totals: Array) -> Array:
        return averaging.weighed(averaging.pooled(totals, units[positions]), average)

    # A mean of means needs no curves: the images' stored scores are enough.
    plain = [name for name, measure in protocol.measures.items() if measure.reduce is mean_of_row]
    others = {name: measure for name, measure in protocol.measures.items() if name not in plain}
    by_term = _image_totals(averaging.terms_of(others.values()), entry.per_item, protocol.stretch, positions)
    totals = {(name, 0): by_unit(averaging.totals_of(entry.per_item[name][positions, None])) for name in plain}
    for name, measure in others.items():
        for index, term in enumerate(measure.terms):
            own = by_unit(by_term[term])
            totals[name, index] = _contenders(own) if measure.reduce is best_of_row else own

    means = averaging.means(totals, weights)
    scores = {name: means[name, 0][:, 0] for name in plain}
    for name, measure in others.items():
        scores[name] = measure.reduce(*(means[name, index] for index in range(len(measure.terms))))
    return scores


def _image_totals(
    terms: list[Term], per_item: Mapping[str, Array], stretch: Stretch, positions: Array
) -> dict[Term, Array]:
    parts: dict[Term, list[Array]] = {term: [] for term in terms}
    for batch in averaging.batches(positions) if terms else ():
        for term, values in averaging.term_values(terms, per_item, stretch, batch).items():
            parts[term].append(averaging.totals_of(values.astype(np.float32)))
    return {term: np.concatenate(listed) for term, listed in parts.items()}


def _contenders(totals: Array) -> Array:
    """A curve's totals, at only the thresholds where a draw can have its maximum."""
    curves = totals[:, 1:]
    sums = curves.sum(axis=0, dtype=np.float64)
    best = sums.argmax()
    gaps = curves[:, best, None] - curves
    leads = sums[best] - sums
    variances = np.einsum("ij,ij->j", gaps, gaps) - leads**2 / len(curves)
    is_kept = leads**2 < _OUT_OF_REACH**2 * variances
    is_kept[best] = True
    return totals[:, np.append(True, is_kept)]
