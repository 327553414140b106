"""Saliency scores on images drawn with replacement."""

import numpy as np

from visgauge.arrays import Array
from visgauge.results import Entry, Result
from visgauge.results.statistics import weighted_means
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Term, mean_of_row
from visgauge.saliency.protocols import choose_protocol

_IMAGES_AT_ONCE = 64


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    """Each draw is scored as a dataset of its own, so max F and max E find their threshold afresh."""
    protocol = choose_protocol(result.protocol, [score.measure for score in entry.scores])
    # A plain mean of the images' stored scores needs no curves.
    plain = [name for name, measure in protocol.measures.items() if measure.reduce is mean_of_row]
    others = {name: measure for name, measure in protocol.measures.items() if name not in plain}
    parts: dict[Term, list[Array]] = {term: [] for measure in others.values() for term in measure.terms}
    for start in range(0, weights.shape[1] if others else 0, _IMAGES_AT_ONCE):
        counts = Counts(
            {key: values[start : start + _IMAGES_AT_ONCE] for key, values in entry.per_item.items()}, protocol.stretch
        )
        for term, listed in parts.items():
            listed.append(term(counts).astype(np.float32))
    means = {term: weighted_means(weights, np.concatenate(listed)) for term, listed in parts.items()}
    scores = {name: weighted_means(weights, entry.per_item[name][:, None])[:, 0] for name in plain}
    return scores | {name: measure.reduce(*(means[term] for term in measure.terms)) for name, measure in others.items()}
