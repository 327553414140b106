"""From what the tasks keep of each sequence to scores and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import CHANGES, LEVELS
from visgauge.hpatches.patch_benchmark.protocols import PROTOCOLS, Protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, matching, retrieval, verification
from visgauge.results import Heading, Result, Score

BENCHMARK = "hpatches"
COARSE_SUBSETS = (*LEVELS, *CHANGES, *verification.NEGATIVES)
MEASURES = {
    "verification_map": Heading("Verification mAP"),
    "verification_auc": Heading("Verification AUC"),
    "matching_map": Heading("Matching mAP"),
    "retrieval_map": Heading("Retrieval mAP"),
    "retrieval_map_mean_of_pools": Heading("Retrieval mAP, 7 pools"),
}
_CELLS = {"verification": verification.cells, "matching": matching.cells, "retrieval": retrieval.cells}
_CURVES = {"verification": verification.curves, "retrieval": retrieval.curves}


def summarise(
    per_sequence: Mapping[str, Array],
    sequences: Sequence[str],
    protocol: Protocol,
    tasks: Mapping[str, list[Cell] | None],
) -> tuple[list[Score], dict[str, Array]]:
    """Give the scores and curves of the tasks. A task's cells are worked out from `per_sequence` unless given."""
    scores = []
    curves: dict[str, Array] = {}
    for task, given in tasks.items():
        for measure, name, by_level, items in given or _CELLS[task](per_sequence, sequences, protocol):
            scores.append(Score(measure, name, float(by_level.mean()), items))
            for level, value in zip(LEVELS, by_level.tolist(), strict=True):
                scores.append(Score(measure, level if name == "all" else f"{level}/{name}", value, items))
        curves |= _CURVES[task](per_sequence) if task in _CURVES else {}
    return scores, curves


def summarised(result: Result) -> Result:
    """A pair belongs to the sequence of its first patch, and a query keeps its whole pool of distractors.

    Matching and retrieval are exact. Verification comes from binned distances.
    """
    whole = result.dataset()
    counts = {"sequences": len(whole.items), "patches": int(whole.per_item["patches"].sum())}
    part = replace(whole, counts=counts, details={"official": False})
    tasks = dict.fromkeys(result.settings["tasks"])
    entries = []
    for entry in result.entries:
        scores, curves = summarise(entry.per_item, part.items, PROTOCOLS[result.protocol], tasks)
        entries.append(replace(entry, scores=scores, curves=curves))
    return replace(result, datasets={part.name: part}, entries=entries)
