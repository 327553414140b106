"""Fitting a normalisation to a split's training sequences, and searching among them for its clipping value."""

from dataclasses import replace
from functools import reduce

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.layouts import REFERENCE, STACKS
from visgauge.hpatches.data.sources import Source
from visgauge.hpatches.data.splits import Split
from visgauge.hpatches.data.task_lists import TaskLists
from visgauge.hpatches.descriptors.normalisation import Moments, Normalisation, Normaliser
from visgauge.hpatches.patch_benchmark.loading import Loader, Method, Table, all_stacks, normalised_distance
from visgauge.hpatches.patch_benchmark.protocols import Protocol
from visgauge.hpatches.patch_benchmark.scoring import Scorer, possible_tasks
from visgauge.hpatches.patch_benchmark.summary import TASKS

CLIPS = (0.0, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
_ONE_HELD_OUT_IN = 6
# The 16 stacks divide evenly into so many tasks.
_PARTS = 4


def fit(
    table: Table,
    split: Split,
    settings: Normalisation,
    protocol: Protocol,
    workers: Workers,
    notes: list[str],
) -> Normaliser:
    """Fit to all 16 stacks of every training sequence. A search fits to most of them and scores on the others."""
    method = replace(table.method, distance=table.distance)
    source = method.source
    sequences = sorted(split.train)
    held_out = _held_out(sequences) if settings.clip is None and settings.whitening != "none" else []
    kept: dict[str, dict[str, Array]] = {}
    totals: dict[bool, Moments] = {}
    for sequence in workers.track(sequences, len(sequences), f"Fitting {source.name}"):
        stacks = all_stacks(method, sequence, workers)
        with blaming(source.where(sequence, REFERENCE)):
            moments = reduce(Moments.merged, workers.stream(Moments.of, _in_parts(stacks)))
            if totals and len(moments.mean) != (width := len(next(iter(totals.values())).mean)):
                raise InputError(
                    f"has {len(moments.mean)} columns, but {source.where(sequences[0], REFERENCE)} has {width}"
                )
        is_held = sequence in held_out
        totals[is_held] = totals[is_held].merged(moments) if is_held in totals else moments
        if is_held:
            kept[sequence] = dict(zip(STACKS, stacks, strict=True))
    if held_out:
        validation = Method(Source(source.name, None, kept), normalised_distance(table.distance))
        settings = _search(validation, settings, totals[False], protocol, workers)
        notes.append(
            f"{source.name}: the clipping value {settings.clip} scored best on {len(held_out)} held out of the "
            f"{len(sequences)} training sequences."
        )
    return Normaliser(settings, reduce(Moments.merged, totals.values()))


def _search(
    validation: Method, settings: Normalisation, moments: Moments, protocol: Protocol, workers: Workers
) -> Normalisation:
    """As in the paper's search, the three tasks count equally, each relative to its own best."""
    quiet = replace(workers, progress=False)
    lists = TaskLists(validation.source.everything(), {}, is_generated=True)
    tasks = possible_tasks(lists, list(TASKS), False, [])
    loader = Loader([validation], lists.sequences, quiet)
    scorer = Scorer(lists, tasks, protocol, loader.tables[0], quiet)
    trials = [replace(settings, clip=clip) for clip in CLIPS]
    headlines = []
    for trial in workers.track(trials, len(trials), f"Searching for the clipping value of {validation.source.name}"):
        [entry] = scorer.score(loader, [Normaliser(trial, moments)], quiet, [], as_is=False)
        scores = {score.measure: score.value for score in entry.scores if score.subset == "all"}
        headlines.append([scores[TASKS[task].measures[0]] for task in tasks])
    relative = np.divide(headlines, np.max(headlines, axis=0).clip(min=np.finfo(float).tiny))
    return trials[relative.mean(axis=1).argmax()]


def _held_out(sequences: list[str]) -> list[str]:
    """Evenly spaced, so that names in order give as many of illumination as of viewpoint."""
    if len(sequences) < 2:
        raise InputError("Searching for the clipping value needs two training sequences. Pass a value as --clip.")
    count = min(max(len(sequences) // _ONE_HELD_OUT_IN, 2), len(sequences) - 1)
    return [sequences[(2 * index + 1) * len(sequences) // (2 * count)] for index in range(count)]


def _in_parts(stacks: Array) -> list[Array]:
    return np.split(stacks.reshape(-1, stacks.shape[2]), _PARTS)
