"""From what the tasks keep of each sequence to scores and curves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import LEVELS
from visgauge.hpatches.patch_benchmark.protocols import PROTOCOLS, Protocol
from visgauge.hpatches.patch_benchmark.tasks import Cell, matching, retrieval, verification
from visgauge.hpatches.sequence_benchmark import summary as image_matching
from visgauge.results import Heading, Result, Score, fingerprint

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


def subset(result: Result, sequences: Iterable[str]) -> Result:
    """Recompute every score on some of the sequences, without reading any file.

    A pair belongs to the sequence of its first patch, and a query keeps its whole pool of distractors.
    Matching and retrieval are exact. Verification comes from binned distances.
    """
    if result.benchmark == image_matching.BENCHMARK:
        return image_matching.subset(result, sequences)
    if result.benchmark != "hpatches":
        raise InputError(f"This is a result of {result.benchmark}, not of hpatches.")
    whole = result.dataset()
    chosen = whole.positions(sequences)
    names = [whole.items[index] for index in chosen]
    patches = whole.per_item["patches"][chosen]
    part = replace(
        whole,
        label=f"A subset of {whole.label}",
        fingerprint=fingerprint([whole.fingerprint, *sorted(names)]),
        items=names,
        counts={"sequences": len(names), "patches": int(patches.sum())},
        details={"official": False},
        per_item={"patches": patches},
    )
    entries = []
    for entry in result.entries:
        kept = {name: values[chosen] for name, values in entry.per_item.items()}
        scores, curves = summarise(kept, names, PROTOCOLS[result.protocol], dict.fromkeys(result.settings["tasks"]))
        entries.append(replace(entry, scores=scores, curves=curves, per_item=kept))
    return replace(result, datasets={part.name: part}, entries=entries)
