"""Reading and counting the files of a dataset.

A few files can be read in two ways, such as a map whose highest value is 1. Each is first read on its own evidence.
Where the rest of its folder then shows that guess to be wrong, it is counted again.
"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from visgauge._files.images import encode, rgb_photo
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.saliency.data.layouts import read_mask
from visgauge.saliency.data.sizes import fitted, have_fixed_size, is_on_its_side, refuse_turned, resized
from visgauge.saliency.data.values import are_labels, given_map, given_mask
from visgauge.saliency.measures.segmentation import cut_of
from visgauge.saliency.measures.tallies import Prediction, Scene
from visgauge.saliency.protocols import Protocol
from visgauge.saliency.scoring.records import MASK_RECORD, count_maps, map_record, mask_record

_MOST_FILES_IN_A_TASK = 64
_FEWEST_TASKS = 32
# With fewer files, starting processes costs more than it saves.
_FILES_FOR_PROCESSES = 64
_MAP_BYTES_AT_ONCE = 2**25
_MAPS_TO_LOOK_AT = 16

# What the checks of a whole folder need. None of it is stored.
_MASK_FACTS = np.dtype([("kind", "U8"), ("shape", np.int64, 2), ("photo_resized", np.bool_)])
_MAP_FACTS = np.dtype([("peak", np.float64), ("scaled", np.bool_), ("sixteen_bit", np.bool_), ("shape", np.int64, 2)])


class Counted(NamedTuple):
    """A dataset's counts. All but `masks` and `resized_photos` are indexed by method, then image."""

    masks: Array  # of MASK_RECORD
    maps: Array  # of map_record
    peaks: Array  # each map's `Map.peak`
    cuts: Array  # the PNG content of SaliencyCut's masks, if they are kept
    resized_photos: list[str]


class _Files(NamedTuple):
    """The files of one image, and how to read them."""

    photo: str  # empty if no measure needs it
    mask: str
    maps: Sequence[str]
    may_scale: Sequence[bool]
    has_labels: bool = False


class _Rows(NamedTuple):
    """A row for each image, and in those of maps a column for each method."""

    masks: Array
    mask_facts: Array
    maps: Array
    map_facts: Array
    cuts: Array

    @classmethod
    def empty(cls, images: int, methods: int, protocol: Protocol) -> "_Rows":
        of_masks = (np.zeros(images, layout) for layout in (MASK_RECORD, _MASK_FACTS))
        of_maps = (np.zeros((images, methods), layout) for layout in (map_record(protocol.tallies), _MAP_FACTS, object))
        return cls(*of_masks, *of_maps)


def count_dataset(
    name: str,
    masks: Sequence[str],
    maps: Mapping[str, Sequence[str]],
    photos: Sequence[str] | None,
    protocol: Protocol,
    workers: Workers,
    *,
    keeps_cuts: bool = False,
) -> Counted:
    """Count a dataset, given the paths of its masks, of each method's maps and of its photos, all in one order."""
    located = workers.located
    may_scale = [True] * len(maps)
    images = [
        _Files(photo and located(photo), located(mask), [located(path) for path in paths], may_scale)
        for photo, mask, *paths in zip(photos or [""] * len(masks), masks, *maps.values(), strict=True)
    ]
    rows = _Rows.empty(len(images), len(maps), protocol)

    def count(positions: Array) -> None:
        step = 1 if photos else min(len(positions) // _FEWEST_TASKS, _MOST_FILES_IN_A_TASK // (1 + len(maps))) + 1
        parts = [positions[start : start + step] for start in range(0, len(positions), step)]
        tasks = [[images[position] for position in part] for part in parts]
        # Decoding holds the GIL, and is half the work unless the measures have tallies.
        holds_gil = not protocol.tallies and len(positions) * (1 + len(maps)) >= _FILES_FOR_PROCESSES
        if holds_gil:
            _load_kernels(protocol)
        counted = workers.map(partial(_count_images, protocol, keeps_cuts), tasks, holds_gil=holds_gil)
        for part, found in zip(parts, workers.track(counted, len(parts), name), strict=True):
            for whole, piece in zip(rows, found, strict=True):
                whole[part] = piece

    count(np.arange(len(images)))

    kinds = rows.mask_facts["kind"]
    has_labels = _has_labels(kinds, os.path.dirname(masks[0]))
    may_scale = _are_mostly_scaled(rows).tolist()
    is_misread = (rows.map_facts["scaled"] & np.logical_not(may_scale)).any(axis=1)
    if has_labels:
        is_misread |= kinds == "faint"
    if is_misread.any():
        images = [each._replace(may_scale=may_scale, has_labels=has_labels) for each in images]
        count(np.flatnonzero(is_misread))

    for (method, paths), facts, records in zip(maps.items(), rows.map_facts.T, rows.maps.T, strict=True):
        _refuse_bytes_in_sixteen_bits(method, paths, facts, records)
        _refuse_swapped_sides(paths, masks, facts["shape"], rows.mask_facts["shape"])
    resized_photos = [os.path.basename(images[at].photo) for at in np.flatnonzero(rows.mask_facts["photo_resized"])]
    return Counted(rows.masks, rows.maps.T, rows.map_facts["peak"].T, rows.cuts.T, resized_photos)


def _load_kernels(protocol: Protocol) -> None:
    """Copies of this process then inherit them, and need not each load or compile them."""
    count_maps(Scene(given_mask([[True]])), np.zeros((1, 1, 1), np.uint8), protocol)


def _count_images(protocol: Protocol, keeps_cuts: bool, images: Sequence[_Files]) -> _Rows:
    methods = len(images[0].maps)
    rows = _Rows.empty(len(images), methods, protocol)
    for row, files in enumerate(images):
        mask = read_mask(files.mask)
        if files.has_labels:
            mask = mask.as_labels()
        shape = mask.foreground.shape
        scene = Scene(mask)
        photo = None
        if files.photo:
            photo = rgb_photo(files.photo)
            with blaming(files.photo):
                scene.photo = fitted(photo, shape)
        rows.masks[row : row + 1] = mask_record(mask)
        rows.mask_facts[row] = (mask.kind, shape, scene.photo is not photo)

        step = max(_MAP_BYTES_AT_ONCE // mask.foreground.size, 1)
        for start in range(0, methods, step):
            part = slice(start, start + step)
            levels = _read_maps(files.maps[part], files.may_scale[part], shape, rows.map_facts[row, part])
            keep_cut = partial(_keep_cut, rows.cuts[row, part]) if keeps_cuts else None
            rows.maps[row, part] = count_maps(scene, levels, protocol, keep_cut)
    rows.maps["resized"] = (rows.map_facts["shape"] != rows.mask_facts["shape"][:, None]).any(axis=2)
    return rows


def _read_maps(paths: Sequence[str], may_scale: Sequence[bool], shape: tuple[int, ...], facts: Array) -> Array:
    """Give the maps at the mask's size, and fill in their facts."""
    levels = np.empty((len(paths), *shape), np.uint8)
    for index, path in enumerate(paths):
        read = given_map(path, may_scale=may_scale[index])
        levels[index] = resized(read.levels, shape)
        facts[index] = (read.peak, read.was_scaled, read.is_sixteen_bit, read.levels.shape)
    return levels


def _keep_cut(cuts: Array, index: int, prediction: Prediction) -> None:
    cuts[index] = encode(prediction.shared(cut_of) * np.uint8(255))


def _are_mostly_scaled(rows: _Rows) -> Array:
    """For each method, whether more than half of its maps that are not black were scaled."""
    is_lit = rows.maps["histogram"][..., 1:].any(axis=(2, 3)) | (rows.map_facts["peak"] > 0)
    return rows.map_facts["scaled"].sum(axis=0) > is_lit.sum(axis=0) / 2


def _has_labels(kinds: Array, folder: str) -> bool:
    found = set(kinds.tolist())
    if found.isdisjoint({"bright", "zero_one"}) and found != {"black"}:
        raise InputError(
            f"{folder}: no mask has a level above 128, and none has only 0 and 1, so it is not known which levels are "
            "the object. Save the object as 255 and the background as 0"
        )
    return are_labels(found)


def _refuse_bytes_in_sixteen_bits(method: str, paths: Sequence[str], facts: Array, records: Array) -> None:
    highest = round(65535 * facts["peak"].max())
    if 0 < highest <= 255 and facts["sixteen_bit"].any() and not records["histogram"][..., 2:].any():
        raise InputError(
            f"{os.path.dirname(paths[0])}: the maps of {method} are 16-bit but none exceeds {highest} of 65535, so all "
            "would be black; save them as 8-bit, or scale them to 0..65535"
        )


def _refuse_swapped_sides(paths: Sequence[str], masks: Sequence[str], map_shapes: Array, mask_shapes: Array) -> None:
    if (map_shapes == mask_shapes).all():
        return
    shapes = list(zip(map(tuple, map_shapes.tolist()), map(tuple, mask_shapes.tolist()), strict=True))
    turned = [position for position, pair in enumerate(shapes) if is_on_its_side(*pair)]
    if not turned or have_fixed_size(shapes):
        return
    is_one_size = (map_shapes == map_shapes[0]).all()
    looked_at = [turned[:_MAPS_TO_LOOK_AT]] if is_one_size else [[position] for position in turned]
    for positions in looked_at:
        maps = [given_map(paths[position]).levels for position in positions]
        foregrounds = [read_mask(masks[position]).foreground for position in positions]
        with blaming(paths[positions[0]]):
            refuse_turned(maps, foregrounds)
