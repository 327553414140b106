"""From what the tasks keep of each sequence to scores and curves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from visgauge.arrays import Array
from visgauge.errors import counted
from visgauge.hpatches.data.layouts import CHANGES, LEVELS
from visgauge.hpatches.data.task_lists import NEGATIVES
from visgauge.hpatches.patch_benchmark.protocols import stored_protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, Kept, Pools, Scope, Task
from visgauge.hpatches.patch_benchmark.tasks.matching import Matching
from visgauge.hpatches.patch_benchmark.tasks.retrieval import ALL_POOLS, Retrieval
from visgauge.hpatches.patch_benchmark.tasks.verification import Verification
from visgauge.results import Dataset, Entry, Heading, Result, Score

BENCHMARK = "hpatches"
COARSE_SUBSETS = (*LEVELS, *CHANGES, *NEGATIVES)
TASKS: dict[str, type[Task[Any]]] = {"verification": Verification, "matching": Matching, "retrieval": Retrieval}
# Where a dataset's counts hold its `Pools`. Results of release 0.1 lack them, and took all seven.
POOL_COUNTS = ("retrieval_pools", "retrieval_pools_averaged")
MEASURES = {
    "verification_map": Heading("Verification mAP"),
    "verification_auc": Heading("Verification AUC"),
    "matching_map": Heading("Matching mAP"),
    "retrieval_map": Heading("Retrieval mAP"),
    "retrieval_map_mean_of_pools": Heading("Retrieval mAP, mean of pools"),
}


def headings(tasks: Iterable[str], pools: Pools) -> dict[str, Heading]:
    """The measures of some tasks. That of the pools says how many it covers, and is left out if none."""
    found = {measure: MEASURES[measure] for task in tasks for measure in TASKS[task].measures}
    if found.pop("retrieval_map_mean_of_pools", None) and pools.averaged:
        label = f"Retrieval mAP, {counted(pools.averaged, 'pool')}"
        if pools.filled < pools.averaged:
            label += f" ({pools.filled} filled)"
        found["retrieval_map_mean_of_pools"] = Heading(label)
    return found


def summarise(kept: Kept, scope: Scope, tasks: Mapping[str, list[Cell] | None]) -> tuple[list[Score], dict[str, Array]]:
    """Give the scores and curves of the tasks. A task's cells are worked out from `kept` unless given."""
    scores = []
    curves: dict[str, Array] = {}
    for task, given in tasks.items():
        for measure, name, by_level, items in given or TASKS[task].cells(kept, scope):
            scores.append(Score(measure, name, float(by_level.mean()), items))
            for level, value in zip(LEVELS, by_level.tolist(), strict=True):
                scores.append(Score(measure, level if name == "all" else f"{level}/{name}", value, items))
        curves |= TASKS[task].curves(kept, scope)
    return scores, curves


def summarised(result: Result) -> Result:
    """A pair belongs to the sequence of its first patch, and a query keeps its whole pool of distractors.

    Matching and retrieval are exact. Verification comes from binned distances.
    """
    whole = result.dataset()
    counts = {"sequences": len(whole.items), "patches": int(whole.per_item["patches"].sum())}
    counts |= {key: whole.counts[key] for key in POOL_COUNTS if key in whole.counts}
    part = replace(whole, counts=counts, details={"official": False})
    entries = []
    for entry in result.entries:
        scores, curves = summarise(entry.per_item, _scope(result, part), dict.fromkeys(result.settings["tasks"]))
        entries.append(replace(entry, scores=scores, curves=curves))
    return replace(result, datasets={part.name: part}, entries=entries)


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    """Each measure, for many draws of the sequences. Sequence j occurs `weights[i, j]` times in draw i."""
    scope = _scope(result, result.datasets[entry.dataset])
    return {
        measure: by_level.mean(axis=1)
        for task in result.settings["tasks"]
        for measure, by_level in TASKS[task].averages(entry.per_item, weights, scope).items()
    }


def _scope(result: Result, dataset: Dataset) -> Scope:
    pools = Pools(*map(dataset.counts.get, POOL_COUNTS, ALL_POOLS))
    return Scope(dataset.items, stored_protocol(result.protocol, result.settings), pools)
