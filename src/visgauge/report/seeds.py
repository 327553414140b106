"""One method from several training runs: the mean of their scores, and its sample standard deviation."""

import statistics
from collections.abc import Sequence

from visgauge.errors import InputError, some_of
from visgauge.results import DEVIATION, Entry, Result, Score
from visgauge.results.benchmark import Benchmark, benchmark_of


def seed_entries(result: Result, dataset: str, seeds: Sequence[str]) -> list[Entry]:
    """The entries of all the seeds on a dataset, or of none: a mean over some would pass for one over all."""
    if len(set(seeds)) < len(seeds):
        raise InputError("a seed is named twice")
    entries = {entry.method: entry for entry in result.entries_of(dataset) if entry.method in seeds}
    if entries and (lacking := [seed for seed in seeds if seed not in entries]):
        raise InputError(f"{some_of(lacking)} has no scores on {dataset}, but {some_of(entries)} has")
    conditions = [_fixed_conditions(benchmark_of(result), entry) for entry in entries.values()]
    if any(each != conditions[0] for each in conditions):
        raise InputError(f"its seeds were scored under different conditions on {dataset}: {some_of(conditions)}")
    return [entries[seed] for seed in seeds if entries]


def _fixed_conditions(benchmark: Benchmark, entry: Entry) -> dict[str, str]:
    return benchmark.conditions(entry) | dict.fromkeys(benchmark.tuned_conditions(entry), "tuned")


def averaged(method: str, entries: Sequence[Entry]) -> Entry:
    """It holds only scores: those that every seed has."""
    by_key = [{(score.measure, score.subset): score for score in entry.scores} for entry in entries]
    means = []
    for key, first in by_key[0].items():
        if not all(key in each for each in by_key):
            continue
        scores = [each[key] for each in by_key]
        values = [score.value for score in scores]
        shared = [name for name in first.details if all(name in score.details for score in scores)]
        details = {name: statistics.fmean(score.details[name] for score in scores) for name in shared}
        details[DEVIATION] = statistics.stdev(values)
        means.append(Score(first.measure, first.subset, statistics.fmean(values), first.count, details))
    common = {
        key: text for key, text in entries[0].details.items() if all(each.details.get(key) == text for each in entries)
    }
    return Entry(method, entries[0].dataset, None, means, details=common)
