"""What a dataset's masks and photos are like, as in section 3 of Borji et al., IEEE TIP 2015; and an audit of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from visgauge._files.images import rgb_photo
from visgauge._files.paths import PathLike, absolute
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import counted, some_of
from visgauge.results import Dataset, Entry, Heading, Result, Score, versions
from visgauge.saliency.blocks.annotations import average_annotation, thumbnail
from visgauge.saliency.blocks.regions import means
from visgauge.saliency.blocks.segments import PixelGraph
from visgauge.saliency.data.finding import find
from visgauge.saliency.data.found import FoundDataset
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.values import fitted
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
_MOST_OBJECTS = 10


class _Examined(NamedTuple):
    record: Array
    thumbnail: Array
    statistics: list[float]
    photo_differs: bool


def analyze(
    masks: PathLike | Iterable[PathLike],
    *,
    images: PathLike | None = None,
    superpixels: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Statistics and an audit of one or more datasets. The superpixel counts need the photos, `images`, and
    take most of the time; without `superpixels` no photo is read.

    Each dataset's entry has the means as scores, each image's values, and as curves the histograms and the
    `average_annotation` map.
    """
    found = find(masks, images=images if superpixels else None)
    folders, notes = found.datasets, found.notes
    photos = [each.photo_paths() if superpixels and each.photos else None for each in folders]
    if not all(photos):
        notes.append("The superpixel counts and the check of the photos' sizes need the photos: pass --images.")
    with parallel(workers, progress=progress) as pool:
        datasets, entries = zip(
            *(_analyze(*each, pool, notes) for each in zip(folders, photos, strict=True)), strict=True
        )
    return Result(
        benchmark=BENCHMARK,
        protocol="borji2015",
        settings={},
        item_name="image",
        measures={name: heading for name, heading in STATISTICS.items() if any(photos) or "superpixels" not in name},
        datasets={dataset.name: dataset for dataset in datasets},
        entries=list(entries),
        notes=notes,
        versions=versions() | {"opencv": cv2.__version__},
    )


def _analyze(
    source: FoundDataset, photos: list[str] | None, workers: Workers, notes: list[str]
) -> tuple[Dataset, Entry]:
    paths = source.mask_paths()
    examined = workers.stream(
        lambda index: _examine(paths[index], photos[index] if photos else None), range(len(paths))
    )
    total, records, rows, differs = np.zeros(1, np.float32), [], [], []
    for each in workers.track(examined, len(paths), source.name):
        total = total + each.thumbnail
        records.append(each.record)
        rows.append(each.statistics)
        differs.append(each.photo_differs)
    dataset = make_dataset(source.name, str(absolute(source.folder)), source.images, np.concatenate(records))
    per_image = dict(zip(STATISTICS, np.array(rows).T.copy(), strict=True))
    faults = {
        "empty": dataset.per_item["empty"],
        "grey": dataset.per_item["grey"],
        "duplicate": np.zeros(len(paths), bool),
    }
    for group in (groups := _duplicates(dataset)):
        faults["duplicate"][group[1:]] = True
    faults |= {"other size": np.array(differs)} if photos else {}
    notes += _audit(dataset, faults, groups)
    tallies = {"images": float(len(paths))} | {name: float(flags.sum()) for name, flags in faults.items()}
    known = {name: defined for name, values in per_image.items() if len(defined := values[~np.isnan(values)])}
    scores = [Score(name, "all", float(values.mean()), len(values), tallies) for name, values in known.items()]
    curves = {"average_annotation": average_annotation(total)}
    for name, values in known.items():
        curves[name], curves[f"{name}_edges"] = _histogram(name, values, len(paths))
    flags = {name.replace(" ", "_"): values for name, values in faults.items()}
    return dataset, Entry("masks", dataset.name, dataset.path, scores, curves=curves, per_item=per_image | flags)


def _examine(mask_path: str, photo_path: str | None) -> _Examined:
    """The centre distance is that of the largest 4-connected component, over the half diagonal, in (x / W, y / H).

    The object size is that component's share of the image. Objects are counted as for the size-invariant scores.
    A segment of the photo counts towards the object by its share of object pixels. An empty mask has none of these.
    """
    mask = read_mask(mask_path)
    photo = None if photo_path is None else rgb_photo(photo_path)
    (height, width), scene = mask.levels.shape, Scene(mask)
    boxes, centres = scene.shared(objects)
    statistics = [np.nan] * len(STATISTICS)
    if len(boxes):
        largest = boxes[:, 4].argmax()
        distance = np.hypot(*(centres[largest] / (width, height) - 0.5)) / np.sqrt(0.5)
        statistics[:3] = distance, boxes[largest, 4] / (height * width), len(object_boxes(scene))
        if photo is not None and (photo.shape[:2] != (width, height) or width == height):
            labels = PixelGraph(fitted(photo, (height, width)), 0.5).segments(200, 50)
            shares = means(labels, mask.foreground, np.bincount(labels.ravel()))
            statistics[3:] = shares.sum(), len(shares) - shares.sum()
    return _Examined(
        mask_record(mask), thumbnail(mask.levels), statistics, photo is not None and photo.shape[:2] != (height, width)
    )


def _histogram(name: str, values: Array, images: int) -> tuple[Array, Array]:
    """Shares of the images, and the edges of the bins. The last bin also takes all that lies beyond it."""
    edges = np.linspace(0, 1, 21 if images > 500 else 11)
    if "superpixels" in name:
        values, edges = np.log10(values.clip(min=1)), 5 * edges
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
            yield f"{dataset.name}: {counted(len(names), 'mask')} {finding}: {some_of(names, 20)}."
    if groups:
        equal = [" = ".join(dataset.items[index] for index in group) for group in groups]
        yield f"{dataset.name}: {counted(len(groups), 'group')} of equal masks: {some_of(equal, 20)}."
