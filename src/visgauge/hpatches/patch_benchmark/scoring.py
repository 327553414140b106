"""Running the tasks on methods' descriptors."""

from collections.abc import Sequence
from typing import Any

from visgauge._files.paths import absolute
from visgauge._runtime.workers import Workers
from visgauge.errors import InputError, refuse_implausible
from visgauge.hpatches.data.generation import generate_lists
from visgauge.hpatches.data.layouts import LEVELS
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.descriptors.normalisation import Normaliser
from visgauge.hpatches.patch_benchmark.loading import Loader, Table, normalised_distance
from visgauge.hpatches.patch_benchmark.plausibility import TELLING_LEVEL, misread
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.summary import TASKS, summarise
from visgauge.hpatches.patch_benchmark.tasks import Measured, Scope
from visgauge.hpatches.patch_benchmark.tasks.retrieval import ALL_POOLS, pools_of
from visgauge.results import Entry

_NOTABLE_TIE_GAP = 0.005


def possible_tasks(lists: TaskLists, tasks: list[str], were_named: bool, notes: list[str]) -> list[str]:
    """With a single sequence there are no distractors, so retrieval would be perfect."""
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


class Scorer:
    """The tasks on one set of patches, whose numbers the first method's table gives. It serves every method."""

    def __init__(
        self, lists: TaskLists, tasks: Sequence[str], protocol: Protocol, first: Table, workers: Workers
    ) -> None:
        self.patches = first.layout.patches
        if lists.is_generated:
            lists = generate_lists(lists.split, self.patches)
        self.lists = lists.only(tasks)
        self.lists.check_patches(self.patches, first.method.source, workers)
        pools = pools_of(self.lists) if "retrieval" in tasks else ALL_POOLS
        self.scope = Scope(lists.sequences, protocol, pools)
        self._tasks = {name: TASKS[name](self.lists, first.layout, self.scope, workers) for name in tasks}

    def score(
        self, loader: Loader, normalisers: Sequence[Normaliser | None], workers: Workers, notes: list[str], as_is: bool
    ) -> list[Entry]:
        """An entry for each of the loader's tables."""
        levels: list[dict[str, list[Any]]] = [{name: [] for name in self._tasks} for _ in loader.tables]
        entries = []
        label = ", ".join(table.method.source.name for table in loader.tables)
        for level in workers.track(LEVELS, len(LEVELS), label):
            loader.load(level)
            if level == TELLING_LEVEL:
                notes += refuse_implausible([each for table in loader.tables for each in misread(table)], as_is=as_is)
            for table, normaliser, own in zip(loader.tables, normalisers, levels, strict=True):
                space = table.normalised(normaliser, workers) if normaliser else table.space()
                for name, task in self._tasks.items():
                    own[name].append(task.measure(space, workers))
                if level == LEVELS[-1]:
                    measured = {name: task.finish(own.pop(name), space, workers) for name, task in self._tasks.items()}
                    entries.append(self._entry(table, normaliser, measured, notes))
                del space
        return entries

    def _entry(
        self, table: Table, normaliser: Normaliser | None, measured: dict[str, Measured], notes: list[str]
    ) -> Entry:
        source = table.method.source
        for name, each in measured.items():
            if each.tie_gap > _NOTABLE_TIE_GAP:
                notes.append(
                    f"{source.name}: ties decide its {name} score: their order can move the mAP by {each.tie_gap:.3f}. "
                    "The paper protocol does not depend on that order."
                )
        kept = {name: values for each in measured.values() for name, values in each.kept.items()}
        scores, curves = summarise(kept, self.scope, {name: each.cells for name, each in measured.items()})
        path = str(absolute(source.folder)) if source.folder else None
        details = {"distance": table.distance}
        if normaliser:
            details = {"distance": normalised_distance(table.distance), "normalisation": str(normaliser.settings)}
        return Entry(source.name, self.lists.split.name, path, scores, {"columns": table.width}, details, curves, kept)
