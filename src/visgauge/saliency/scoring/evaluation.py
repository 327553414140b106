"""Scoring folders of maps."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visgauge._files.outputs import Job, check_apart, locked
from visgauge._files.paths import PathLike, absolute, folder_name
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError, refuse_implausible, some_of
from visgauge.results import Dataset, Entry, Result
from visgauge.saliency.data.averages import Average
from visgauge.saliency.data.finding import Aliases, Places, find
from visgauge.saliency.data.inventory import Found, FoundDataset, FoundMethod
from visgauge.saliency.data.labels import read_labels
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.prediction.provenance import Provenance, read_provenance
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.scoring import plausibility
from visgauge.saliency.scoring.reading import Counted, count_dataset
from visgauge.saliency.scoring.summary import GRADE, SET_ASIDE, fields, make_dataset, make_result


class Plan(NamedTuple):
    provenance: dict[tuple[str, str], Provenance]  # by dataset and method
    per_item: dict[str, dict[str, Array]]  # by dataset
    jobs: list[list[Job]]  # for each dataset and method, the writing of SaliencyCut's masks
    needs_photos: bool
    notes: list[str]


def evaluate(
    masks: Places,
    predictions: Places,
    *,
    protocol: str | Protocol = "modern",
    measures: str | Iterable[str] | None = None,
    average: Average | None = None,
    labels: PathLike | None = None,
    images: PathLike | None = None,
    save_cuts: PathLike | None = None,
    aliases: Aliases = (),
    allow_missing: bool = False,
    allow_missing_datasets: bool = False,
    as_is: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Result:
    """Score any number of methods on any number of datasets.

    Args:
        masks: A folder of masks, a folder of such folders, a pattern or "NAME=PATH"; a list of those; or a
            dictionary from names to paths.
        predictions: The methods' maps, in any of those forms.
        protocol: "modern", "borji2015", "modern-unstretched", or a `Protocol`.
        measures: Names of measures or of sets of them. The default is the protocol's usual ones.
        average: For images in groups, such as videos. "images" counts every image once, and "groups" every group.
            "videos" is "groups" without each video's first and last frame. Each group is also a subset.
        labels: A CSV file with the columns `image`, `label` and optionally `dataset`. Each label is a subset.
        images: The photos, for the measures that need them and for the report's examples.
        save_cuts: Where to write the masks behind `salcut_f`, as `<method>/<dataset>/<name>.png`.
        aliases: Other spellings of datasets, as "OTHER=NAME" or as a dictionary.
        allow_missing: Score all methods on the images that all of them have, where a missing map is else an error.
        allow_missing_datasets: Let a method lack a whole dataset.
        as_is: Score input that would be refused as implausible, such as inverted maps. The result records it.
        workers: How many cores to use. The default is all. It never changes a score.
        scheduler: The address of a Dask cluster that shares these files.
        progress: Show a progress bar in a terminal.

    Returns:
        The scores and curves, and each image's counts.

    Raises:
        InputError: If the input cannot be scored. The message names the file and the cause.

    Examples:
        >>> import os, numpy as np
        >>> from visgauge import saliency
        >>> for folder, pixels in {"masks": [[0, 0, 255, 255]], "ours": [[0, 255, 255, 255]]}.items():
        ...     os.mkdir(folder)
        ...     np.save(f"{folder}/1.npy", np.uint8(pixels))
        >>> saliency.evaluate("masks", "ours", measures="mae").scores()
        {'mae': 0.25}
    """
    chosen = choose_protocol(protocol, measures)
    found = find(
        masks,
        predictions,
        images=images,
        aliases=aliases,
        average=average,
        allow_missing=allow_missing,
        allow_missing_datasets=allow_missing_datasets,
    )
    plan = planned(found, chosen, average=average, labels=labels, save_cuts=save_cuts, as_is=as_is)
    notes = [*found.notes, *plan.notes]

    datasets: list[Dataset] = []
    entries: list[Entry] = []
    cuts: list[tuple[Job, dict[str, bytes]]] = []
    with parallel(workers, progress=progress, scheduler=scheduler) as pool:
        for source, own_jobs in zip(found.datasets, plan.jobs, strict=True):
            counted = _count(source, chosen, pool, needs_photos=plan.needs_photos, keeps_cuts=bool(own_jobs))
            notes += refuse_implausible(_findings(source, counted), as_is=as_is)
            if resized := counted.resized_photos:
                examples = some_of(resized, 3)
                notes.append(f"{source.name}: {len(resized):,} of the photos ({examples}) were resized to their masks.")
            for job, contents in zip(own_jobs, counted.cuts, strict=False):
                cuts.append((job, {f"{image}.png": each for image, each in zip(source.images, contents, strict=True)}))
            path = str(absolute(source.folder))
            per_item = plan.per_item[source.name]
            datasets.append(make_dataset(source.name, path, source.images, counted.masks, **per_item))
            for method, records in zip(source.methods, counted.maps, strict=True):
                entries.append(_entry(source, method, records, plan.provenance[source.name, method.name]))
        result = make_result(chosen, datasets, entries, average=average, as_is=as_is, notes=notes, workers=pool.local)
    if save_cuts is not None:
        with locked(Path(save_cuts)):
            for job, files in cuts:
                job.write(files)
    return result


def planned(
    found: Found,
    protocol: Protocol,
    *,
    average: Average | None,
    labels: PathLike | None,
    save_cuts: PathLike | None,
    as_is: bool,
) -> Plan:
    """Refuse all that can be refused before a pixel is read. A dry run ends here."""
    provenance, findings = read_provenance(found.datasets)
    findings += filter(None, map(plausibility.swapped_folders, found.datasets))
    notes = refuse_implausible(findings, as_is=as_is)
    has_photos = all(each.photos for each in found.datasets)
    needs_photos = protocol.require_photos(has_photos, "Pass their folder as --images.")
    per_item = {source.name: _known_before_reading(source, average) for source in found.datasets}
    if labels is not None:
        labelled = read_labels(labels, found.datasets, ["all", SET_ASIDE])
        notes += [*labelled.notes, *refuse_implausible(labelled.findings, as_is=as_is)]
        for name, rows in labelled.by_dataset.items():
            per_item[name]["labels"] = rows
    jobs = [_cut_jobs(save_cuts, source, protocol) for source in found.datasets]
    return Plan(provenance, per_item, jobs, needs_photos, notes)


def _known_before_reading(source: FoundDataset, average: Average | None) -> dict[str, Array]:
    """Per-item arrays: where each image's files are, and what it belongs to."""
    per_item = {"file": np.array([source.masks[image] for image in source.images])}
    if source.photos:
        per_item["photo"] = np.array([str(absolute(Path(path))) for path in source.photo_paths()])
    if source.groups and average is not None:
        per_item["group"] = np.array([source.groups[image] for image in source.images])
    if source.outside_headline:
        per_item["set_aside"] = np.isin(source.images, source.outside_headline)
    return per_item


def _cut_jobs(out: PathLike | None, source: FoundDataset, protocol: Protocol) -> list[Job]:
    if out is None:
        return []
    if "salcut_f" not in protocol.measures:
        raise InputError("There are masks to save only if salcut_f is among the measures.")
    jobs = [
        Job(Path(out, folder_name(method.name), folder_name(source.name)), "SaliencyCut's masks")
        for method in source.methods
    ]
    for job in jobs:
        check_apart(job.folder, [source.folder, *(method.folder for method in source.methods)])
        job.check(f"{image}.png" for image in source.images)
    return jobs


def _count(
    source: FoundDataset, protocol: Protocol, workers: Workers, *, needs_photos: bool, keeps_cuts: bool
) -> Counted:
    maps = {
        method.name: [os.path.join(method.folder, method.maps[image]) for image in source.images]
        for method in source.methods
    }
    photos = source.photo_paths() if needs_photos else None
    return count_dataset(source.name, source.mask_paths(), maps, photos, protocol, workers, keeps_cuts=keeps_cuts)


def _findings(source: FoundDataset, counted: Counted) -> list[str]:
    def look(positions: Array) -> list[plausibility.Look]:
        paths = source.mask_paths()
        return [plausibility.look_at(read_mask(paths[position])) for position in positions]

    methods = [
        plausibility.Maps(f"{method.name} ({method.folder})", records["histogram"], peaks)
        for method, records, peaks in zip(source.methods, counted.maps, counted.peaks, strict=True)
    ]
    return plausibility.findings(str(source.folder), counted.masks, methods, look, "Pass the masks first.")


def _entry(source: FoundDataset, method: FoundMethod, records: Array, provenance: Provenance) -> Entry:
    per_item = fields(records) | {"file": np.array([method.maps[image] for image in source.images])}
    if provenance.seconds is not None:
        per_item["seconds"] = np.array(provenance.seconds)
    details = {GRADE: provenance.evidence} if provenance.evidence else {}
    return Entry(method.name, source.name, str(absolute(method.folder)), [], details=details, per_item=per_item)
