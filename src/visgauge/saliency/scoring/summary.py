"""From the records kept of each image to a result. Folders, the meter and subsets all end here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from visgauge._runtime.workers import SERIAL, Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.results import Dataset, Entry, Groups, Heading, Result, Score, fingerprint, subsets, versions
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Curve, Measure, Term
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.scoring.records import MASK_RECORD, map_record

BENCHMARK = "saliency"
_IMAGES_AT_ONCE = 64
_MASK_NOTES = {
    "empty": "are empty, so their F-measures are 0",
    "full": "are all object",
    "grey": "have grey levels, of which only those above 128 are object",
    "faint": "are not black but have no level above 128, so they count as empty",
}


def make_dataset(name: str, path: str | None, images: list[str], masks: Array) -> Dataset:
    counts = {"images": len(images)} | {f"{fact}_masks": int(masks[fact].sum()) for fact in _MASK_NOTES}
    # Sorted digests: the same ground truth has one fingerprint, however its files are named or ordered.
    digests = masks["digest"][np.lexsort(masks["digest"].T)]
    return Dataset(name, name, path, fingerprint([], digests), images, counts, per_item=_fields(masks))


def make_entry(method: str, dataset: str, path: str | None, maps: Array, protocol: Protocol, workers: Workers) -> Entry:
    batches = [maps[start : start + _IMAGES_AT_ONCE] for start in range(0, len(maps), _IMAGES_AT_ONCE)]
    by_image, sums, defined = zip(*workers.map(partial(_summarise, protocol), batches), strict=True)
    images = {term: sum(batch[term] for batch in defined) for term in defined[0]}
    means = {term: np.sum([batch[term] for batch in sums], axis=0) / max(count, 1) for term, count in images.items()}
    scores = [
        Score(name, "all", float(_reduced(measure, means)), images[measure.terms[0]])
        for name, measure in protocol.measures.items()
        if images[measure.terms[0]]
    ]
    curves = {name: _reduced(curve, means) for name, curve in protocol.curves.items() if images[curve.terms[0]]}
    per_item = {name: np.concatenate([batch[name] for batch in by_image]) for name in protocol.measures}
    counts = {"images": len(maps), "resized_maps": int(maps["resized"].sum())}
    return Entry(method, dataset, path, scores, counts, curves=curves, per_item=per_item | _fields(maps))


def make_result(protocol: Protocol, datasets: list[Dataset], entries: list[Entry], notes: list[str]) -> Result:
    return Result(
        benchmark=BENCHMARK,
        protocol=protocol.name,
        settings={"stretch": protocol.stretch},
        item_name="image",
        measures=_headings(protocol),
        datasets={dataset.name: dataset for dataset in datasets},
        entries=entries,
        notes=[*notes, *(note for dataset in datasets for note in _notes(dataset, entries))],
        versions=versions() | {"opencv": cv2.__version__},
    )


def check_is_saliency(result: Result) -> None:
    if result.benchmark != BENCHMARK:
        raise InputError(f"This is a result of {result.benchmark}, not of saliency.")


def subset(
    result: Result, images: Iterable[str], dataset: str | None = None, *, measures: str | Iterable[str] | None = None
) -> Result:
    """Recompute every score and curve on some of a dataset's images, exactly and without reading any file.

    Other `measures` may be named, if the stored counts are all that they need.
    """
    check_is_saliency(result)
    if measures is not None:
        counted, wanted = (choose_protocol(result.protocol, each) for each in (result.measures, measures))
        for name, measure in wanted.measures.items():
            if measure.needs and measure.needs not in counted.needs:
                raise InputError(f"{name} needs the maps themselves, and this result was scored without it.")
        result = replace(result, measures=_headings(wanted))
    return subsets.subset(result, images, dataset)


def summarised(result: Result) -> Result:
    protocol = choose_protocol(result.protocol, result.measures)
    datasets, entries = [], []
    for whole in result.datasets.values():
        masks = _records(whole.per_item, MASK_RECORD)
        datasets.append(replace(make_dataset(whole.name, whole.path, whole.items, masks), label=whole.label))
    for entry in result.entries:
        maps = _records(entry.per_item, map_record(protocol.tallies))
        made = make_entry(entry.method, entry.dataset, entry.path, maps, protocol, SERIAL)
        entries.append(replace(made, details=entry.details, per_item=entry.per_item | made.per_item))
    return make_result(protocol, datasets, entries, [])


def groups(result: Result, dataset: Dataset) -> Groups | None:
    return None


def qualifiers(result: Result) -> list[str]:
    return []


def _headings(protocol: Protocol) -> dict[str, Heading]:
    return {name: Heading(each.label, each.higher_is_better, each.decimals) for name, each in protocol.measures.items()}


def image_scores(records: Array, protocol: Protocol) -> dict[str, Array]:
    """Score each image as a dataset of its own. NaN marks an undefined score."""
    terms = _terms(records, protocol, protocol.measures.values())
    return {name: _reduced(measure, terms) for name, measure in protocol.measures.items()}


def _terms(records: Array, protocol: Protocol, wanted: Iterable[Measure | Curve]) -> dict[Term, Array]:
    counts = Counts(records, protocol.stretch)
    return {term: term(counts) for term in {term for each in wanted for term in each.terms}}


def _reduced(definition: Measure | Curve, terms: dict[Term, Array]) -> Array:
    return definition.reduce(*(terms[term] for term in definition.terms))


def _summarise(protocol: Protocol, records: Array) -> tuple[dict[str, Array], dict[Term, Array], dict[Term, int]]:
    """Each image's scores; each term's sum over the images that have it; and the number of those images."""
    terms = _terms(records, protocol, [*protocol.measures.values(), *protocol.curves.values()])
    defined = {term: values[~np.isnan(values[:, 0])] for term, values in terms.items()}
    return (
        {name: _reduced(measure, terms) for name, measure in protocol.measures.items()},
        {term: values.sum(axis=0) for term, values in defined.items()},
        {term: len(values) for term, values in defined.items()},
    )


def _notes(dataset: Dataset, entries: list[Entry]) -> Iterator[str]:
    def among(flags: Array, things: str) -> str:
        names = [dataset.items[index] for index in np.flatnonzero(flags)]
        return f"{len(names):,} of {len(flags):,} {things} ({some_of(names, 3)})"

    for fact, consequence in _MASK_NOTES.items():
        if dataset.per_item[fact].any():
            yield f"{dataset.name}: {among(dataset.per_item[fact], 'masks')} {consequence}."
    own = [entry for entry in entries if entry.dataset == dataset.name]
    if "auc" in own[0].per_item and (undefined := np.isnan(own[0].per_item["auc"])).any():
        yield f"{dataset.name}: AUC leaves out {among(undefined, 'images')}, since an empty or full mask has none."
    if "background_mae" in own[0].per_item and not dataset.per_item["empty"].any():
        yield f"{dataset.name}: no mask is empty, so there is no background MAE."
    for entry in own:
        if entry.per_item["resized"].any():
            resized = among(entry.per_item["resized"], "maps")
            yield f"{entry.method} on {dataset.name}: {resized} were resized to their masks."


def _fields(records: Array) -> dict[str, Array]:
    return {name: records[name] for name in records.dtype.names or ()}


def _records(fields: dict[str, Array], layout: np.dtype[np.void]) -> Array:
    records = np.empty(len(next(iter(fields.values()))), layout)
    for name, values in _fields(records).items():
        values[:] = fields[name]
    return records
