"""Intervals and comparisons for a result of any benchmark."""

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._runtime.workers import threads
from visgauge.errors import InputError
from visgauge.results import Groups, Result
from visgauge.results.benchmark import find_benchmark
from visgauge.results.statistics import DRAWS, Statistics, compare, drawn

_FEWEST_DRAWS = 200


def bootstrap(
    result: Result, dataset: str | None = None, *, draws: int = DRAWS, seed: int = 0, workers: int | None = None
) -> Statistics | None:
    """95% intervals for every headline score, and paired comparisons of all methods.

    Images, videos or sequences are drawn with replacement, and every method is scored on the same draws. With only one
    of them there is nothing to draw, and this gives None. An entry that holds only scores is left out.
    """
    if (benchmark := find_benchmark(result.benchmark)) is None or benchmark.compares_datasets:
        raise InputError(f"Intervals need a result that scores methods, not one of {result.benchmark}.")
    if draws < _FEWEST_DRAWS:
        raise InputError(f"A 95% interval needs at least {_FEWEST_DRAWS} draws, not {draws}.")
    own = result.dataset(dataset)
    groups = benchmark.groups(result, own)
    units = groups or Groups(result.item_name, own.items, np.arange(len(own.items)))
    entries = [entry for entry in result.entries_of(own.name) if entry.per_item]
    if len(units.names) < 2 or not entries:
        return None

    weights = drawn(len(units.names), draws, seed)
    if groups:
        weights = weights[:, groups.numbers]
    with threads(workers) as pool, threadpool_limits(1, "blas"):
        rescored = list(pool.map(lambda entry: benchmark.rescore(result, entry, weights), entries))

    scores = [result.scores(entry.method, own.name) for entry in entries]
    measures = {}
    for measure in result.measures:
        having = [index for index in range(len(entries)) if measure in scores[index] and measure in rescored[index]]
        # An AUC, say, rests only on the images that have one.
        is_defined = np.ones(len(own.items), bool)
        for index in having:
            is_defined &= ~np.isnan(entries[index].per_item.get(measure, 0.0))
        used = len(np.unique(units.numbers[is_defined]))
        if having and used > 1:
            measures[measure] = compare(
                [entries[index].method for index in having],
                np.array([scores[index][measure] for index in having]),
                np.array([rescored[index][measure] for index in having]),
                used,
            )
    return Statistics(units.noun, len(units.names), draws, seed, measures)
