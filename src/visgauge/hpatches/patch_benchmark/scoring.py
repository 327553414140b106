"""Running the tasks on one method's descriptors."""

from collections.abc import Sequence

from visgauge._files.paths import absolute
from visgauge._runtime.workers import Workers
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import LEVELS
from visgauge.hpatches.data.sources import Source
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.descriptors.normalisation import Normaliser
from visgauge.hpatches.patch_benchmark.loading import Loader, normalised_distance
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.summary import summarise
from visgauge.hpatches.patch_benchmark.tasks.matching import Matching
from visgauge.hpatches.patch_benchmark.tasks.retrieval import Retrieval
from visgauge.hpatches.patch_benchmark.tasks.verification import Verification
from visgauge.results import Entry

_NOTABLE_TIE_GAP = 0.005
_TASKS: dict[str, type[Verification | Matching | Retrieval]] = {
    "verification": Verification,
    "matching": Matching,
    "retrieval": Retrieval,
}


def possible_tasks(lists: TaskLists, tasks: list[str], were_named: bool, notes: list[str]) -> list[str]:
    """With a single sequence, retrieval would be perfect for want of distractors."""
    if len(lists.sequences) > 1:
        return tasks
    if "verification" in tasks and lists.is_generated:
        notes.append("With one sequence there are no inter negatives, so verification has only the intra ones.")
    if "retrieval" in tasks:
        cause = "Retrieval needs distractors from other sequences, and there is only one sequence"
        if were_named:
            raise InputError(f"{cause}.")
        notes.append(f"{cause}, so it was left out.")
    return [task for task in tasks if task != "retrieval"]


def score(
    source: Source,
    loader: Loader,
    normaliser: Normaliser | None,
    lists: TaskLists,
    names: Sequence[str],
    protocol: Protocol,
    workers: Workers,
    notes: list[str],
) -> Entry:
    tasks = {name: _TASKS[name](lists, loader.layout, protocol, workers) for name in names}
    for level_name in workers.track(LEVELS, len(LEVELS), source.name):
        level = loader.load(level_name, normaliser)
        for task in tasks.values():
            task.add(level)
        del level
    measured = {name: task.finish() for name, task in tasks.items()}
    for name, each in measured.items():
        if each.tie_gap > _NOTABLE_TIE_GAP and getattr(protocol, f"{name}_ties") != "grouped":
            notes.append(
                f"{source.name}: ties decide its {name} score: their order can move the mAP by {each.tie_gap:.3f}. "
                "The paper protocol does not depend on that order."
            )
    kept = {name: values for each in measured.values() for name, values in each.per_sequence.items()}
    scores, curves = summarise(kept, lists.sequences, protocol, {name: each.cells for name, each in measured.items()})
    path = str(absolute(source.folder)) if source.folder else None
    counts, details = {"columns": loader.width}, {"distance": loader.distance}
    if normaliser:
        details = {"distance": normalised_distance(loader.distance), "normalisation": str(normaliser.settings)}
    return Entry(source.name, lists.split.name, path, scores, counts, details, curves, kept)
