"""What a dataset's masks and photos are like, as in section 3 of Borji et al., IEEE TIP 2015; and an audit of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from visgauge._files.images import rgb_photo
from visgauge._files.paths import absolute
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import counted, some_of
from visgauge.results import Dataset, Entry, Heading, Result, Score, versions
from visgauge.saliency.blocks.annotations import average_annotation, thumbnail
from visgauge.saliency.blocks.regions import means
from visgauge.saliency.blocks.segments import PixelGraph
from visgauge.saliency.data.finding import Aliases, Places, find
from visgauge.saliency.data.inventory import FoundDataset
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.sizes import is_on_its_side, resized
from visgauge.saliency.measures.size_invariant import object_boxes, objects
from visgauge.saliency.measures.tallies import Scene
from visgauge.saliency.scoring.records import mask_record
from visgauge.saliency.scoring.summary import make_dataset

BENCHMARK = "saliency-datasets"
STATISTICS = {
    "centre_distance": Heading("Centre distance"),
    "object_size": Heading("Object size"),
    "object_count": Heading("Objects", decimals=2),
    "object_superpixels": Heading("Object superpixels", decimals=1),
    "background_superpixels": Heading("Background superpixels", decimals=1),
}
_STORED_AS = {"other size": "other_size"}
_MOST_OBJECTS = 10
_MANY_IMAGES = 500
_COARSE_BINS = 10
_FINE_BINS = 20
_NAMED_IN_A_NOTE = 20
_HIGHEST_LOGARITHM = 5
# Felzenszwalb's segmentation, as the paper sets it.
_SIGMA = 0.5
_SCALE = 200
_SMALLEST_SEGMENT = 50


class _Examined(NamedTuple):
    record: Array
    thumbnail: Array
    statistics: list[float]
    photo_differs: bool


def analyze(
    masks: Places,
    *,
    images: Places | None = None,
    aliases: Aliases = (),
    average: str | None = None,
    superpixels: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Statistics and an audit of one or more datasets.

    Args:
        masks: Folders or patterns of masks, in any form that `evaluate` takes.
        images: The photos. They are needed to count superpixels, unless they lie beside the masks.
        aliases: Other spellings of datasets, as "OTHER=NAME" or `{other: name}`.
        average: For masks in groups: "images", "groups" or "videos", as for `evaluate`.
        superpixels: If False, no photo is read. Counting superpixels takes most of the time.
        workers: The cores to use; by default, all.
        progress: Show a progress bar.

    Returns:
        An entry for each dataset. It has the means as scores, each image's values in `per_item`, and as curves the
        histograms and the `average_annotation` map, of shape (100, 100).

    Examples:
        >>> from pathlib import Path
        >>> from visgauge.demo import scenes
        >>> masks, _ = scenes.write(Path("demo"))
        >>> sorted(analyze(masks, superpixels=False).scores())
        ['centre_distance', 'object_count', 'object_size']
    """
    found = find(masks, images=images if superpixels else None, aliases=aliases, average=average)
    datasets = found.datasets if superpixels else [replace(each, photos={}) for each in found.datasets]
    if not all(each.photos for each in datasets):
        found.notes.append("The superpixel counts and the check of the photos' sizes need the photos: pass --images.")
    return analyze_found(datasets, found.notes, average=average, workers=workers, progress=progress)


def analyze_found(
    found: Sequence[FoundDataset],
    notes: Iterable[str],
    *,
    average: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """As `analyze`, for datasets that have been found already. Superpixels are counted in those that have photos."""
    notes = list(notes)
    by_group = average in ("groups", "videos")
    with parallel(workers, progress=progress) as pool:
        datasets, entries = zip(*(_analyze(each, by_group, pool, notes) for each in found), strict=True)
    has_photos = any(each.photos for each in found)
    return Result(
        benchmark=BENCHMARK,
        protocol="borji2015",
        settings={"average": average} if by_group else {},
        item_name="image",
        measures={name: heading for name, heading in STATISTICS.items() if has_photos or "superpixels" not in name},
        datasets={dataset.name: dataset for dataset in datasets},
        entries=list(entries),
        notes=notes,
        versions=versions() | {"opencv": cv2.__version__},
    )


def _analyze(source: FoundDataset, by_group: bool, workers: Workers, notes: list[str]) -> tuple[Dataset, Entry]:
    paths = source.mask_paths()
    photos = source.photo_paths() if source.photos else None
    examined = workers.stream(
        lambda index: _examine(paths[index], photos[index] if photos else None), range(len(paths))
    )
    # The thumbnails are added up as they come, so that a large dataset needs little memory.
    total = np.zeros(1, np.float32)
    records = []
    rows = []
    differs = []
    for each in workers.track(examined, len(paths), source.name):
        total = total + each.thumbnail
        records.append(each.record)
        rows.append(each.statistics)
        differs.append(each.photo_differs)
    dataset = make_dataset(source.name, str(absolute(source.folder)), source.images, np.concatenate(records))
    per_image = dict(zip(STATISTICS, np.array(rows).T.copy(), strict=True))

    duplicates = _duplicates(dataset)
    faults = _faults(dataset, duplicates)
    if photos:
        faults["other size"] = np.array(differs)
    notes += _audit(dataset, faults, duplicates)
    tallies = {"images": float(len(paths))} | {name: float(flags.sum()) for name, flags in faults.items()}

    groups = np.array([source.groups[image] if by_group else "" for image in source.images])
    scores = []
    curves = {"average_annotation": average_annotation(total)}
    for name, values in per_image.items():
        known = values[~np.isnan(values)]
        if len(known):
            scores.append(Score(name, "all", _mean(values, groups), len(known), tallies))
            curves[name], curves[f"{name}_edges"] = _histogram(name, known, len(paths))
    flags = {_STORED_AS.get(name, name): values for name, values in faults.items()}
    return dataset, Entry("masks", dataset.name, dataset.path, scores, curves=curves, per_item=per_image | flags)


def _faults(dataset: Dataset, duplicates: list[list[int]]) -> dict[str, Array]:
    """Which masks have each fault. Of some equal masks, all but the first are duplicates."""
    is_duplicate = np.zeros(len(dataset.items), bool)
    for equal in duplicates:
        is_duplicate[equal[1:]] = True
    return {"empty": dataset.per_item["empty"], "grey": dataset.per_item["grey"], "duplicate": is_duplicate}


def _mean(values: Array, groups: Array) -> float:
    """The mean of the groups' means, over the images that have a value."""
    is_known = ~np.isnan(values)
    numbers = np.unique(groups[is_known], return_inverse=True)[1]
    return float(np.mean(np.bincount(numbers, values[is_known]) / np.bincount(numbers)))


def _examine(mask_path: str, photo_path: str | None) -> _Examined:
    """The centre distance is that of the largest 4-connected component, over the half diagonal, in (x / W, y / H).

    The object size is that component's share of the image. Objects are counted as for the size-invariant scores.
    A segment of the photo counts towards the object by its share of object pixels. An empty mask has none of these.
    """
    mask = read_mask(mask_path)
    photo = None if photo_path is None else rgb_photo(photo_path)
    height, width = mask.levels.shape
    scene = Scene(mask)
    boxes, centres = scene.shared(objects)
    statistics = [np.nan] * len(STATISTICS)
    if len(boxes):
        largest = boxes[:, cv2.CC_STAT_AREA].argmax()
        distance = np.hypot(*(centres[largest] / (width, height) - 0.5)) / np.sqrt(0.5)
        size = boxes[largest, cv2.CC_STAT_AREA] / (height * width)
        statistics[:3] = distance, size, len(object_boxes(scene))
        if photo is not None and not is_on_its_side(photo.shape[:2], (height, width)):
            labels = PixelGraph(resized(photo, (height, width)), _SIGMA).segments(_SCALE, _SMALLEST_SEGMENT)
            shares = means(labels, mask.foreground, np.bincount(labels.ravel()))
            statistics[3:] = shares.sum(), len(shares) - shares.sum()
    return _Examined(
        mask_record(mask), thumbnail(mask.levels), statistics, photo is not None and photo.shape[:2] != (height, width)
    )


def _histogram(name: str, values: Array, images: int) -> tuple[Array, Array]:
    """Shares of the images, and the edges of the bins. The last bin also takes all that lies beyond it."""
    edges = np.linspace(0, 1, 1 + (_FINE_BINS if images > _MANY_IMAGES else _COARSE_BINS))
    if "superpixels" in name:
        values = np.log10(values.clip(min=1))
        edges *= _HIGHEST_LOGARITHM
    elif name == "object_count":
        edges = np.arange(0.5, _MOST_OBJECTS + 1)
    return np.histogram(values.clip(max=edges[-1]), edges)[0] / len(values), edges


def _duplicates(dataset: Dataset) -> list[list[int]]:
    """Groups of images whose masks have the same object pixels."""
    groups = defaultdict(list)
    for index in np.flatnonzero(~dataset.per_item["empty"]).tolist():
        groups[dataset.per_item["digest"][index].tobytes()].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _audit(dataset: Dataset, faults: dict[str, Array], groups: list[list[int]]) -> Iterator[str]:
    findings = {"empty": "with no object", "grey": "with grey levels", "other size": "of another size than the photo"}
    for fault, finding in findings.items():
        if names := [dataset.items[index] for index in np.flatnonzero(faults.get(fault, []))]:
            yield f"{dataset.name}: {counted(len(names), 'mask')} {finding}: {some_of(names, _NAMED_IN_A_NOTE)}."
    if groups:
        equal = [" = ".join(dataset.items[index] for index in group) for group in groups]
        yield f"{dataset.name}: {counted(len(groups), 'group')} of equal masks: {some_of(equal, _NAMED_IN_A_NOTE)}."
