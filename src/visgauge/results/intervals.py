"""Intervals and comparisons for a result of any benchmark."""

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._runtime.workers import threads
from visgauge.errors import InputError, choose
from visgauge.hpatches.patch_benchmark import resampling as hpatches
from visgauge.results import Result
from visgauge.results.statistics import DRAWS, Statistics, compare, drawn
from visgauge.saliency.scoring import resampling as saliency

RESAMPLERS = {
    "saliency": saliency.resampled,
    "hpatches": hpatches.resampled,
    "hpatches-sequences": hpatches.resampled_pairs,
}
_FEWEST_DRAWS = 200


def bootstrap(
    result: Result, dataset: str | None = None, *, draws: int = DRAWS, seed: int = 0, workers: int | None = None
) -> Statistics | None:
    """95% intervals for every headline score, and paired comparisons of all methods. One image or sequence has none.

    Images, or for HPatches sequences, are drawn with replacement, and every method is scored on the same draws.
    """
    resampled, own = choose("benchmark", result.benchmark, RESAMPLERS), result.dataset(dataset)
    if draws < _FEWEST_DRAWS:
        raise InputError(f"A 95% interval needs at least {_FEWEST_DRAWS} draws, not {draws}.")
    is_of_pairs = result.item_name == "pair"
    if (units := int(hpatches.sequence_numbers(own.items).max()) + 1 if is_of_pairs else len(own.items)) < 2:
        return None
    weights = drawn(units, draws, seed)
    entries = result.entries_of(own.name)
    with threads(workers) as pool, threadpool_limits(1, "blas"):
        found = list(pool.map(lambda entry: resampled(result, entry, weights), entries))
    scores, measures = [result.scores(entry.method, own.name) for entry in entries], {}
    for measure in result.measures:
        if having := [index for index, each in enumerate(scores) if measure in each]:
            values = np.array([scores[index][measure] for index in having])
            # An AUC, say, rests only on the images that have one.
            defined = (np.isfinite(entries[index].per_item.get(measure, weights[0])).sum() for index in having)
            if (used := min(units, *map(int, defined))) > 1:
                methods = [entries[index].method for index in having]
                drawn_values = [found[index][measure] for index in having]
                measures[measure] = compare(methods, values, np.array(drawn_values), used)
    return Statistics("sequence" if is_of_pairs else result.item_name, units, draws, seed, measures)
