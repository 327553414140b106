"""Intervals and comparisons for a result of any benchmark."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.results import ALL, Entry, Groups, Result
from visgauge.results.benchmark import find_benchmark
from visgauge.results.statistics import DRAWS, Comparison, Statistics, compare, drawn

_FEWEST_DRAWS = 200


def bootstrap(
    result: Result, dataset: str | None = None, *, draws: int = DRAWS, seed: int = 0, workers: int | None = None
) -> Statistics | None:
    """Give 95% intervals for every headline score, and paired comparisons of all methods.

    Images, videos or sequences are drawn with replacement, and every method is scored on the same draws.

    Args:
        result: Scores of one or more methods. An entry that holds only scores is left out.
        dataset: Which dataset, if the result has several.
        draws: How many times to draw.
        seed: Decides the draws.
        workers: How many cores to use. By default, all.

    Returns:
        A comparison for each measure, or None if there is only one image, video or sequence to draw.

    Examples:
        >>> import numpy as np, visgauge
        >>> masks = np.random.default_rng(0).random((20, 8, 8)) > 0.5
        >>> meter = visgauge.saliency.Meter(measures="mae")
        >>> meter.update(masks, masks)
        >>> visgauge.bootstrap(meter.result()).measures["mae"].intervals.tolist()
        [[0.0, 0.0]]
    """
    resampler = Resampler(result, dataset, draws, seed)
    with parallel(workers) as pool:
        return resampler.compare({entry.method: [entry] for entry in result.entries_of(dataset)}, result.measures, pool)


def check_draws(draws: int) -> None:
    if draws < _FEWEST_DRAWS:
        raise InputError(f"A 95% interval needs at least {_FEWEST_DRAWS} draws, not {draws}.")


class Resampler:
    """The draws of one dataset. A method is rescored on them when it is first compared, and only then."""

    def __init__(self, result: Result, dataset: str | None, draws: int, seed: int) -> None:
        benchmark = find_benchmark(result.benchmark)
        if benchmark is None or benchmark.compares_datasets or benchmark.is_derived:
            raise InputError(f"Intervals need a result that scores methods, not one of {result.benchmark}.")
        check_draws(draws)
        self._benchmark = benchmark
        self._result = result
        self._draws = draws
        self._seed = seed
        own = result.dataset(dataset)
        self.units = benchmark.groups(result, own) or Groups(result.item_name, own.items, np.arange(len(own.items)))
        self._rescored: dict[tuple[str, str], Array | None] = {}
        self._compared: dict[tuple[str, ...], Comparison | None] = {}

    def compare(
        self, methods: Mapping[str, Sequence[Entry]], measures: Iterable[str], workers: Workers
    ) -> Statistics | None:
        """A method with several entries, as from several seeds, scores their mean in each draw."""
        methods = {name: entries for name, entries in methods.items() if all(entry.per_item for entry in entries)}
        if len(self.units.names) < 2 or not methods:
            return None
        measures = list(measures)
        self._rescore([entry for entries in methods.values() for entry in entries], measures, workers)

        compared = {}
        for measure in measures:
            key = (measure, *methods)
            if key not in self._compared:
                self._compared[key] = self._comparison(methods, measure)
            if comparison := self._compared[key]:
                compared[measure] = comparison
        return Statistics(self.units.noun, len(self.units.names), self._draws, self._seed, compared)

    def _comparison(self, methods: Mapping[str, Sequence[Entry]], measure: str) -> Comparison | None:
        """Among those of the methods that have the measure."""
        having, values, resampled = [], [], []
        for method, entries in methods.items():
            rescored = [self._rescored.get((entry.method, measure)) for entry in entries]
            if all(each is not None for each in rescored):
                having.append(method)
                values.append(np.mean([entry.values[measure, ALL] for entry in entries]))
                resampled.append(np.array(rescored).mean(axis=0))
        units = self._units_with(measure, [entry for method in having for entry in methods[method]])
        if not having or units < 2:
            return None
        return compare(having, np.array(values), np.array(resampled), units)

    def _rescore(self, entries: Sequence[Entry], measures: Sequence[str], workers: Workers) -> None:
        tasks = []
        for entry in entries:
            new = [name for name in measures if (entry.method, name) not in self._rescored]
            if wanted := [name for name in new if (name, ALL) in entry.values]:
                tasks.append((entry, wanted))
        if not tasks:
            return
        weights = drawn(len(self.units.names), self._draws, self._seed).take(self.units.numbers, axis=1)

        def rescore(task: tuple[Entry, list[str]]) -> dict[tuple[str, str], Array | None]:
            entry, wanted = task
            narrowed = replace(self._result, measures={name: self._result.measures[name] for name in wanted})
            scores = [score for score in entry.scores if score.measure in wanted]
            # The copy unpacks each array that is still in its file, once.
            found = self._benchmark.rescore(
                narrowed, replace(entry, scores=scores, per_item=dict(entry.per_item)), weights
            )
            return {(entry.method, name): found.get(name) for name in wanted}

        with threadpool_limits(1, "blas"):
            for found in workers.map(rescore, tasks):
                self._rescored |= found

    def _units_with(self, measure: str, entries: Sequence[Entry]) -> int:
        """An AUC, say, rests only on the images that have one."""
        is_defined = np.ones(len(self.units.numbers), bool)
        for entry in entries:
            if measure in entry.per_item:
                is_defined &= ~np.isnan(entry.per_item[measure]).reshape(len(is_defined), -1).all(axis=1)
        return len(np.unique(self.units.numbers[is_defined]))
