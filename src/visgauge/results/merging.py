"""Putting the results of several runs into one, but only where their numbers can be compared."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visgauge._files.paths import PathLike
from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.results import AS_IS, CHECKED, INPUT, UNCHECKED, Dataset, Entry, Result
from visgauge.results.benchmark import Benchmark, benchmark_of

Run = tuple[str, Result]


def opened(
    runs: Result | PathLike | Iterable[Result | PathLike], base: Path = Path(), *, spare_memory: bool = False
) -> list[Run]:
    """Each run, with what messages call it. Folders are relative to `base`."""
    listed = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    if not listed:
        raise InputError("No run was given.")
    return [
        (f"result {number}", run) if isinstance(run, Result) else _loaded(run, base, spare_memory)
        for number, run in enumerate(listed, 1)
    ]


def labelled_folder(run: PathLike, base: Path = Path()) -> tuple[str, Path]:
    """The two parts of LABEL=RUN. A path that exists has no label."""
    label, _, folder = str(run).partition("=")
    if (base / run).exists() or not folder:
        return "", base / run
    return label, base / folder


def _loaded(run: PathLike, base: Path, spare_memory: bool) -> Run:
    label, folder = labelled_folder(run, base)
    result = Result.load(folder, spare_memory=spare_memory)
    if label:
        result = replace(result, entries=[replace(each, method=f"{each.method} ({label})") for each in result.entries])
    return str(folder), result


def merge(runs: Result | PathLike | Iterable[Result | PathLike]) -> Result:
    """Put the methods and datasets of several runs into one result. Only the measures that all runs have are kept.

    Args:
        runs: Results, or the folders that they were saved in. "LABEL=FOLDER" adds a label to that run's methods.

    Raises:
        InputError: If the runs differ in benchmark, protocol or settings; if one dataset's name stands for other
            ground truth or other items; or if one method's name stands for other scores.

    Examples:
        >>> import numpy as np, visgauge
        >>> meter = visgauge.saliency.Meter()
        >>> meter.update(np.eye(8), np.eye(8))
        >>> visgauge.merge([meter.result("ours"), meter.result("theirs")]).methods()
        ['ours', 'theirs']
    """
    listed = opened(runs)
    result = merged(listed)
    common = {key: each for key, each in result.measures.items() if all(key in run.measures for _, run in listed)}
    if not common:
        raise InputError(f"{some_of([origin for origin, _ in listed])} have no measure in common.")
    if not (dropped := [key for key in result.measures if key not in common]):
        return result
    entries = [
        replace(entry, scores=[score for score in entry.scores if score.measure in common]) for entry in result.entries
    ]
    note = f"Left out, since not every run has them: {some_of(dropped, 20)}."
    return replace(result, measures=common, entries=entries, notes=[*result.notes, note])


def merged(runs: Sequence[Run]) -> Result:
    """As `merge`, but with every measure that any run has."""
    name, first = runs[0]
    for origin, run in runs:
        _refuse(name, origin, _unlike_protocols(first, run))
    benchmark = benchmark_of(first)
    runs = _with_all_partitions(benchmark, _with_checks_told_apart(runs))
    renamed = _named_apart(benchmark, [entry for _, run in runs for entry in run.entries])

    datasets = dict[str, tuple[str, Dataset]]()
    entries = dict[tuple[str, str], tuple[str, Entry]]()
    for origin, run in runs:
        for dataset in run.datasets.values():
            holder, known = datasets.setdefault(dataset.name, (origin, dataset))
            _refuse(holder, origin, _unlike_datasets(known, dataset))
        for entry in map(renamed, run.entries):
            entry = _aligned(entry, run.datasets[entry.dataset], datasets[entry.dataset][1])
            holder, earlier = entries.setdefault((entry.dataset, entry.method), (origin, entry))
            if earlier is not entry:
                entries[entry.dataset, entry.method] = holder, _joined(earlier, entry, holder, origin)

    settings = benchmark.merged_settings([run for _, run in runs])
    if any(run.settings.get(AS_IS) for _, run in runs):
        settings = settings | {AS_IS: True}
    is_one_protocol = all(run.protocol == first.protocol for _, run in runs)
    return replace(
        first,
        protocol=first.protocol if is_one_protocol else benchmark.protocol_family(first),
        settings=settings,
        measures={key: heading for _, run in runs for key, heading in run.measures.items()},
        datasets={key: dataset for key, (_, dataset) in datasets.items()},
        entries=[entry for _, entry in entries.values()],
        notes=list(dict.fromkeys(note for _, run in runs for note in run.notes)),
    )


def _with_checks_told_apart(runs: Sequence[Run]) -> Sequence[Run]:
    """If only some runs were scored as they are, each entry says whether it was."""
    if len({bool(run.settings.get(AS_IS)) for _, run in runs}) == 1:
        return runs
    told = []
    for origin, run in runs:
        usual = {INPUT: UNCHECKED if run.settings.get(AS_IS) else CHECKED}
        told.append(
            (origin, replace(run, entries=[replace(each, details=usual | each.details) for each in run.entries]))
        )
    return told


def _with_all_partitions(benchmark: Benchmark, runs: Sequence[Run]) -> list[Run]:
    """Groups or labels that only some runs of a dataset were given serve the others too, which are scored on them."""
    holders: dict[tuple[str, str], tuple[str, Dataset]] = {}
    for origin, run in runs:
        for dataset in run.datasets.values():
            for key in set(benchmark.partitions) & dataset.per_item.keys():
                holders.setdefault((dataset.name, key), (origin, dataset))

    completed = []
    for origin, run in runs:
        datasets = dict(run.datasets)
        is_changed = False
        for (name, key), (holder, known) in holders.items():
            if name not in datasets or datasets[name] is known:
                continue
            own = datasets[name]
            _refuse(holder, origin, _unlike_datasets(known, own))
            wanted = known.per_item[key][known.positions(own.items)]
            if key not in own.per_item:
                datasets[name] = replace(own, per_item=own.per_item | {key: wanted})
                is_changed = True
            elif _memberships(own.per_item[key]) != _memberships(wanted):
                _refuse(holder, origin, [f"the items of {name} differ in their {key}"])
        if is_changed:
            run = replace(benchmark.summarise(replace(run, datasets=datasets)), notes=run.notes)
        completed.append((origin, run))
    return completed


def _memberships(names: Array) -> list[set[str]]:
    return [set(row) - {""} for row in names.reshape(len(names), -1).tolist()]


def _named_apart(benchmark: Benchmark, entries: Sequence[Entry]) -> Callable[[Entry], Entry]:
    """One method that was scored under several conditions gets what differs in its name, as in "sift (poselib)"."""
    seen: dict[str, list[dict[str, str]]] = {}
    for entry in entries:
        seen.setdefault(entry.method, []).append(benchmark.conditions(entry))

    def renamed(entry: Entry) -> Entry:
        own = benchmark.conditions(entry)
        differing = [text for key, text in own.items() if any(each.get(key) != text for each in seen[entry.method])]
        return replace(entry, method=f"{entry.method} ({', '.join(differing)})") if differing else entry

    return renamed


def _joined(earlier: Entry, later: Entry, one: str, other: str) -> Entry:
    """One method from two runs that asked for other measures. What both kept of each item must agree."""
    advice = "Leave one out, or label it, as in LABEL=RUN."
    if any(earlier.values.get(key, value) != value for key, value in later.values.items()):
        raise InputError(f"{one} and {other} have different scores for {later.method} on {later.dataset}. {advice}")
    for name in earlier.per_item.keys() & later.per_item.keys():
        first, second = earlier.per_item[name], later.per_item[name]
        # Whole numbers are counts, which the same outputs always repeat. Times and file names may differ.
        if first.dtype.kind in "iu" and not np.array_equal(first, second):
            raise InputError(
                f"{one} and {other} scored different outputs as {later.method} on {later.dataset}. {advice}"
            )
    added = [score for score in later.scores if (score.measure, score.subset) not in earlier.values]
    # An array that a run did not need may be all zeros.
    filled = {name: values for name, values in earlier.per_item.items() if np.count_nonzero(values)}
    return replace(
        earlier,
        scores=[*earlier.scores, *added],
        curves=later.curves | earlier.curves,
        per_item=earlier.per_item | later.per_item | filled,
    )


def _refuse(one: str, other: str, differences: Iterable[str]) -> None:
    if found := list(differences):
        raise InputError(f"{one} and {other} cannot share a table: {'; '.join(found)}.")


def _unlike_protocols(one: Result, other: Result) -> Iterator[str]:
    benchmark = benchmark_of(one)
    if one.benchmark != other.benchmark:
        yield f"the benchmark is {one.benchmark} in the first and {other.benchmark} in the second"
        return
    if benchmark.protocol_family(one) != benchmark.protocol_family(other):
        yield f"the protocol is {one.protocol} in the first and {other.protocol} in the second"
        return
    for key in one.settings | other.settings:
        if key not in (AS_IS, *benchmark.requests) and one.settings.get(key) != other.settings.get(key):
            first, second = (each.settings.get(key, "not set") for each in (one, other))
            yield f"{key} is {first} in the first and {second} in the second"


def _unlike_datasets(one: Dataset, other: Dataset) -> Iterator[str]:
    if sorted(one.items) != sorted(other.items):
        odd = sorted(set(one.items) ^ set(other.items))
        counts = f"{len(one.items):,} and {len(other.items):,}"
        yield f"on {one.name} they cover different items, {counts} (only one has {some_of(odd)})"
    elif "digest" in one.per_item:
        is_changed = (one.per_item["digest"] != other.per_item["digest"][other.positions(one.items)]).any(axis=1)
        if changed := [item for item, differs in zip(one.items, is_changed, strict=True) if differs]:
            yield f"the ground truth of {one.name} differs in {len(changed):,} of its masks ({some_of(changed)})"
    elif one.fingerprint != other.fingerprint:
        yield f"the ground truth of {one.name} differs: other patch counts, tasks, task lists or homographies"


def _aligned(entry: Entry, own: Dataset, common: Dataset) -> Entry:
    """With its items in the common order."""
    if own.items == common.items:
        return entry
    order = own.positions(common.items)
    return replace(entry, per_item={name: values[order] for name, values in entry.per_item.items()})
