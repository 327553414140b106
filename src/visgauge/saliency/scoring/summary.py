"""From what is kept of each image to scores, curves and notes. Folders, the meter and subsets all end here.

Beside its masks' records, a dataset's per-item arrays may hold `group` (a name), `labels` (a row of names, padded with
"") and `set_aside` (whether the headline leaves the image out).
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from visgauge._files.paths import natural_order
from visgauge._runtime.workers import SERIAL, Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, counted, some_of
from visgauge.results import AS_IS, Dataset, Entry, Groups, Heading, Result, Score, fingerprint, versions
from visgauge.results.subsets import subset as any_subset
from visgauge.saliency.data.averages import AVERAGES
from visgauge.saliency.measures import Measure, Term
from visgauge.saliency.protocols import Protocol, stored_protocol
from visgauge.saliency.scoring import averaging
from visgauge.saliency.scoring.own_measures import own_terms, protocol_of, settings_of

BENCHMARK = "saliency"
SET_ASIDE = "no object"
# In `Entry.details`: the grade of evidence of the built-in model that made the maps.
GRADE = "grade"
_MASK_NOTES = {
    "empty": "are empty, so their F-measures are 0",
    "full": "are all object",
    "grey": "have grey levels, of which only those above 128 are object",
    "faint": "are not black but have no level above 128, so they count as empty",
}


class _Cells(NamedTuple):
    """A dataset's images, in sets that no group and no subset divides. Cells are numbered group by group."""

    of_images: Array
    groups: Array  # each cell's group
    group_names: list[str]
    subsets: dict[str, Array]  # the cells of "all", and of each label


def make_dataset(name: str, path: str | None, images: list[str], masks: Array, **more: Array) -> Dataset:
    """A dataset from its masks' records, and any more per-item arrays."""
    return _described(Dataset(name, name, path, "", images, per_item=fields(masks) | more))


def make_result(
    protocol: Protocol,
    datasets: list[Dataset],
    entries: list[Entry],
    *,
    average: str | None = None,
    as_is: bool = False,
    notes: Iterable[str] = (),
    workers: Workers = SERIAL,
) -> Result:
    """Score entries that so far hold only their maps' records."""
    settings = settings_of(protocol)
    if average not in (None, "images"):
        settings["average"] = average
    if as_is:
        settings[AS_IS] = True
    unscored = Result(
        benchmark=BENCHMARK,
        protocol=protocol.name,
        settings=settings,
        item_name="image",
        measures=headings(protocol.measures),
        datasets={dataset.name: dataset for dataset in datasets},
        entries=[replace(entry, per_item=entry.per_item | own_terms(protocol, entry.per_item)) for entry in entries],
        notes=[],
        versions=versions() | {"opencv": cv2.__version__},
    )
    result = summarised(unscored, workers)
    return replace(result, notes=[*notes, *result.notes])


def summarised(result: Result, workers: Workers = SERIAL) -> Result:
    """The same result, with every score, curve, count and note worked out afresh from its per-item arrays."""
    protocol = protocol_of(result)
    average = averaging.average_of(result)
    cells = {name: _cells(result, dataset) for name, dataset in result.datasets.items()}
    entries = [
        _scored(entry, protocol, average, cells[entry.dataset], workers) if entry.per_item else entry
        for entry in result.entries
    ]
    result = replace(
        result, datasets={name: _described(each) for name, each in result.datasets.items()}, entries=entries
    )
    return replace(result, notes=[note for dataset in result.datasets.values() for note in _notes(result, dataset)])


def subset(
    result: Result, images: Iterable[str], dataset: str | None = None, *, measures: str | Iterable[str] | None = None
) -> Result:
    """Recompute every score and curve on some of a dataset's images, exactly and without reading any file.

    Args:
        result: A saliency result.
        images: The names of the images, or of groups of them. A name that is given twice counts twice.
        dataset: The dataset's name, if the result has several.
        measures: Other measures than the result's, if the stored counts are all that they need.

    Returns:
        A result of that one dataset, averaged as the whole was.

    Examples:
        >>> from visgauge import saliency
        >>> meter = saliency.Meter(measures="mae")
        >>> meter.update([[[0.0, 1.0]], [[1.0, 0.0]]], [[[0, 1]], [[0, 1]]], ids=["right", "wrong"])
        >>> saliency.subset(meter.result(), ["wrong"]).scores()
        {'mae': 1.0}
    """
    check_is_saliency(result)
    if measures is not None:
        if "own_measures" in result.settings:
            raise InputError(f"The protocol {result.protocol} has measures of its own, so a subset keeps its measures.")
        wanted = stored_protocol(result.protocol, result.settings, measures)
        known = protocol_of(result).needs
        for name, measure in wanted.measures.items():
            if measure.needs and measure.needs not in known:
                raise InputError(f"{name} needs the maps themselves, and this result was scored without it.")
        result = replace(result, measures=headings(wanted.measures))
    return any_subset(result, images, dataset)


def check_is_saliency(result: Result) -> None:
    if result.benchmark != BENCHMARK:
        raise InputError(f"This is a result of {result.benchmark}, not of saliency.")


def groups(result: Result, dataset: Dataset) -> Groups | None:
    if "group" not in dataset.per_item:
        return None
    return Groups.of("video" if averaging.average_of(result) == "videos" else "group", dataset.per_item["group"])


def label_subsets(dataset: Dataset) -> list[str]:
    """The subsets that are not groups: the labels, and the images that the headline leaves out."""
    labels = sorted(set(np.ravel(dataset.per_item.get("labels", [])).tolist()) - {""}, key=natural_order)
    return labels if in_headline(dataset).all() else [*labels, SET_ASIDE]


def subsets(result: Result, dataset: Dataset) -> list[str]:
    """What a breakdown shows: the labels if there are any, or else the groups."""
    found = groups(result, dataset)
    return label_subsets(dataset) or (sorted(found.names, key=natural_order) if found else [])


def in_headline(dataset: Dataset) -> Array:
    """Which images the subset "all" covers. Of a dataset that is nothing but images set aside, it covers every one."""
    set_aside = dataset.per_item.get("set_aside")
    if set_aside is None or set_aside.all():
        return np.ones(len(dataset.items), bool)
    return ~set_aside


def extent(result: Result, dataset: Dataset) -> str:
    """What a caption says the headline covers, such as "36 images in 2 videos"."""
    is_counted = in_headline(dataset)
    words = counted(int(is_counted.sum()), "image")
    if not is_counted.all():
        words += " with an object"
    if found := groups(result, dataset):
        words += f" in {counted(len(found.names), found.noun)}"
    return words


def qualifiers(result: Result) -> list[str]:
    """Without groups there is only one way to average, and nothing to say."""
    if "average" in result.settings or any("group" in each.per_item for each in result.datasets.values()):
        return [AVERAGES[averaging.average_of(result)]]
    return []


def fields(records: Array) -> dict[str, Array]:
    return {name: records[name] for name in records.dtype.names or ()}


def image_scores(records: Array, protocol: Protocol) -> dict[str, Array]:
    """Score each image as a dataset of its own. NaN marks an undefined score."""
    terms = averaging.terms_of(protocol.measures.values())
    values = averaging.term_values(terms, fields(records), protocol.stretch, np.arange(len(records)))
    return {name: averaging.reduced(measure, values) for name, measure in protocol.measures.items()}


def headings(measures: Mapping[str, Measure]) -> dict[str, Heading]:
    return {name: Heading(each.label, each.higher_is_better, each.decimals) for name, each in measures.items()}


def _described(dataset: Dataset) -> Dataset:
    counts = {"images": len(dataset.items)} | {
        f"{fact}_masks": int(dataset.per_item[fact].sum()) for fact in _MASK_NOTES
    }
    # Sorted digests: the same ground truth has one fingerprint, however its files are named or ordered.
    digests = dataset.per_item["digest"]
    return replace(dataset, counts=counts, fingerprint=fingerprint([], digests[np.lexsort(digests.T)]))


def _cells(result: Result, dataset: Dataset) -> _Cells:
    count = len(dataset.items)
    found = groups(result, dataset) or Groups("", [], np.zeros(count, int))
    if "all" in found.names:
        raise InputError(
            f"{dataset.name}: 'all' cannot name a group, since that subset is the whole dataset. Rename it."
        )
    labels = dataset.per_item.get("labels", np.empty((count, 0), str)).tolist()
    keys = [
        (group, "all" if is_counted else SET_ASIDE, *filter(None, own))
        for group, is_counted, own in zip(found.numbers.tolist(), in_headline(dataset).tolist(), labels, strict=True)
    ]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    members: dict[str, list[int]] = {name: [] for name in ["all", *label_subsets(dataset)]}
    for (_, *names), number in numbers.items():
        for name in names:
            members[name].append(number)
    return _Cells(
        of_images=np.array([numbers[key] for key in keys]),
        groups=np.array([key[0] for key in numbers]),
        group_names=found.names,
        subsets={name: np.array(own) for name, own in members.items()},
    )


def _scored(entry: Entry, protocol: Protocol, average: str, cells: _Cells, workers: Workers) -> Entry:
    by_image, totals = _totalled(entry.per_item, protocol, cells.of_images, workers)
    scores: list[Score] = []
    curves: dict[str, Array] = {}
    for name, members in cells.subsets.items():
        by_group = {term: averaging.pooled(each[members], cells.groups[members]) for term, each in totals.items()}
        whole = {term: averaging.weighed(each, average).sum(axis=0, keepdims=True) for term, each in by_group.items()}
        means = {term: averaging.mean(each) for term, each in whole.items()}
        images = {term: each[:, :1].sum(axis=0) for term, each in by_group.items()}
        scores += _scores(protocol, [name], means, images)
        if name == "all":
            curves = {key: averaging.reduced(curve, means)[0] for key, curve in protocol.curves.items()}
    if cells.group_names:
        by_group = {term: averaging.pooled(each, cells.groups) for term, each in totals.items()}
        means = {term: averaging.mean(each) for term, each in by_group.items()}
        images = {term: each[:, 0] for term, each in by_group.items()}
        scores += _scores(protocol, cells.group_names, means, images)
    return replace(
        entry,
        scores=scores,
        counts={"images": len(cells.of_images), "resized_maps": int(entry.per_item["resized"].sum())},
        curves={name: curve for name, curve in curves.items() if not np.isnan(curve).any()},
        per_item=entry.per_item | by_image,
    )


def _scores(
    protocol: Protocol, names: list[str], means: Mapping[Term, Array], images: Mapping[Term, Array]
) -> Iterator[Score]:
    """The defined scores of some subsets. For each, a term has a row of means and a number of images."""
    values = {key: averaging.reduced(measure, means).tolist() for key, measure in protocol.measures.items()}
    for row, name in enumerate(names):
        for key, measure in protocol.measures.items():
            count = int(images[measure.terms[0]][row])
            if count and not math.isnan(values[key][row]):
                yield Score(key, name, values[key][row], count)


def _totalled(
    per_item: Mapping[str, Array], protocol: Protocol, cells: Array, workers: Workers
) -> tuple[dict[str, Array], dict[Term, Array]]:
    """Each image's scores, and each term's totals in each cell."""
    by_image = {name: np.empty(len(cells)) for name in protocol.measures}
    totals: dict[Term, Array] = {}
    parts = averaging.batches(np.argsort(cells, kind="stable"))
    outputs = workers.map(partial(_total_batch, per_item, protocol, cells), parts)
    for positions, (scores, sums) in zip(parts, outputs, strict=True):
        for name, values in scores.items():
            by_image[name][positions] = values
        for term, rows in sums.items():
            if term not in totals:
                totals[term] = np.zeros((cells.max() + 1, rows.shape[1]))
            totals[term][cells[positions[0]] : cells[positions[-1]] + 1] += rows
    return by_image, totals


def _total_batch(
    per_item: Mapping[str, Array], protocol: Protocol, cells: Array, positions: Array
) -> tuple[dict[str, Array], dict[Term, Array]]:
    terms = averaging.terms_of([*protocol.measures.values(), *protocol.curves.values()])
    values = averaging.term_values(terms, per_item, protocol.stretch, positions)
    return (
        {name: averaging.reduced(measure, values) for name, measure in protocol.measures.items()},
        {term: averaging.pooled(averaging.totals_of(each), cells[positions]) for term, each in values.items()},
    )


def _notes(result: Result, dataset: Dataset) -> Iterator[str]:
    is_counted = in_headline(dataset)

    def among(flags: Array, things: str) -> str:
        names = [dataset.items[index] for index in np.flatnonzero(flags & is_counted)]
        return f"{len(names):,} of {is_counted.sum():,} {things} ({some_of(names, 3)})"

    if not is_counted.all():
        yield (
            f"{dataset.name}: as in the papers, the scores are of the {extent(result, dataset)}. "
            f'The other {np.count_nonzero(~is_counted):,} are the subset "{SET_ASIDE}".'
        )
    for fact, consequence in _MASK_NOTES.items():
        if dataset.per_item[fact][is_counted].any():
            yield f"{dataset.name}: {among(dataset.per_item[fact], 'masks')} {consequence}."
    own = [entry for entry in result.entries_of(dataset.name) if entry.per_item]
    is_plain = dataset.per_item["empty"] | dataset.per_item["full"]
    for name, heading in result.measures.items() if own else ():
        undefined = np.isnan(own[0].per_item[name]) & is_plain
        if name != "background_mae" and undefined[is_counted].any():
            left_out = among(undefined, "images")
            yield f"{dataset.name}: {heading.label} leaves out {left_out}, since an empty or full mask has none."
    if "background_mae" in result.measures and not dataset.per_item["empty"].any():
        yield f"{dataset.name}: no mask is empty, so there is no background MAE."
    for entry in own:
        if entry.per_item["resized"][is_counted].any():
            resized = among(entry.per_item["resized"], "maps")
            yield f"{entry.method} on {dataset.name}: {resized} were resized to their masks."
