"""Scoring arrays and tensors: one pair, or a stream of batches."""

import math
import os
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from visgauge._files.images import rgb_photo
from visgauge._files.pixels import narrowed
from visgauge._runtime.workers import SERIAL
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming
from visgauge.results import Result
from visgauge.saliency.data.values import CHANNEL_COUNTS, Mask, as_map, as_mask, fitted
from visgauge.saliency.measures.tallies import Scene
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.scoring.records import MASK_RECORD, count_maps, map_record, mask_record
from visgauge.saliency.scoring.summary import image_scores, make_dataset, make_entry, make_result

# No batch holds images this tall and at most four pixels wide: such an array is one image with its channels last.
_TALLER_THAN_ANY_STRIP = 16


def score(
    prediction: Any,
    mask: Any,
    *,
    image: Any = None,
    protocol: str = "modern",
    measures: str | Iterable[str] | None = None,
) -> dict[str, float]:
    """Score one map against its mask. Each is an array or a tensor.

    The map holds 8-bit levels or floats in 0..1, and is resized to the mask if need be.
    For an empty or a full mask the modern AUC is undefined, and its key is absent.
    A few measures need the photo, `image`.
    """
    chosen = choose_protocol(protocol, measures)
    _, record = _count(prediction, mask, image, chosen, "")
    values = {name: float(value[0]) for name, value in image_scores(record, chosen).items()}
    return {name: value for name, value in values.items() if not math.isnan(value)}


class Meter:
    """Accumulates scores in a training loop. It keeps 2.3 kB of counts for each image, and no pixels."""

    def __init__(self, *, protocol: str = "modern", measures: str | Iterable[str] | None = None) -> None:
        self._protocol = choose_protocol(protocol, measures)
        self.reset()

    def __len__(self) -> int:
        return len(self._named) + len(self._unnamed)

    def reset(self) -> None:
        """Forget every image."""
        self._named: dict[str, tuple[bytes, bytes]] = {}
        self._unnamed: list[tuple[bytes, bytes]] = []

    def update(self, predictions: Any, masks: Any, ids: Any = None, *, images: Any = None) -> None:
        """Add a batch: (B, H, W), (B, 1, H, W), a list of images of any sizes, or one image.

        Each image is stretched and scored on its own. With `ids`, one for each image, a repeated id counts once.
        `images` are the photos, for the measures that need them. A batch with a fault in it adds nothing.
        """
        predictions, masks = _images(predictions, "predictions"), _images(masks, "masks")
        if len(predictions) != len(masks):
            raise InputError(f"The batch has {len(predictions)} predictions but {len(masks)} masks.")
        names = None if ids is None else _names(ids)
        if names is not None and len(names) != len(masks):
            raise InputError(f"The batch has {len(masks)} images but {len(names)} ids.")
        photos = [None] * len(masks) if images is None else _photos(images, len(masks))
        kept = []
        for index, (prediction, mask, photo) in enumerate(zip(predictions, masks, photos, strict=True)):
            which = f" {names[index]}" if names else f" {index} of the batch"
            read_mask, record = _count(prediction, mask, photo, self._protocol, which)
            kept.append((mask_record(read_mask).tobytes(), record.tobytes()))
        if names is None:
            self._unnamed += kept
        else:
            self._add_named(zip(names, kept, strict=True))

    def merge(self, other: "Meter") -> Self:
        """Add the images of another meter, such as one gathered from another process. Returns this meter."""
        if other is self:
            raise InputError("A meter cannot be merged into itself.")
        if other._protocol != self._protocol:
            mine, theirs = (f"{each._protocol.name} ({', '.join(each._protocol.measures)})" for each in (self, other))
            raise InputError(f"Meters with different protocols or measures cannot be merged: {mine} and {theirs}.")
        self._add_named(other._named.items())
        self._unnamed += other._unnamed
        return self

    def compute(self) -> dict[str, float]:
        """The scores of all images so far, by measure."""
        return self.result().scores()

    def result(self, method: str = "method", dataset: str = "dataset") -> Result:
        """The full result, with notes, curves and per-image values. Images without an id are numbered."""
        if not len(self):
            raise InputError("The meter holds no images: call update() first.")
        names = sorted(self._named)
        masks, maps = map(bytearray().join, zip(*map(self._named.__getitem__, names), *self._unnamed, strict=True))
        names += [f"#{index}" for index in range(len(self._unnamed))]
        entry = make_entry(
            method, dataset, None, np.frombuffer(maps, map_record(self._protocol.tallies)), self._protocol, SERIAL
        )
        scored = make_dataset(dataset, None, names, np.frombuffer(masks, MASK_RECORD))
        return make_result(self._protocol, [scored], [entry], [])

    def _add_named(self, images: Iterable[tuple[str, tuple[bytes, bytes]]]) -> None:
        added: dict[str, tuple[bytes, bytes]] = {}
        for name, kept in images:
            first = self._named.get(name) or added.setdefault(name, kept)
            if first[0] != kept[0]:
                raise InputError(f"The id {name} was given to two images with different masks; ids must be unique.")
        self._named |= added


def _count(prediction: Any, mask: Any, photo: Any, protocol: Protocol, which: str) -> tuple[Mask, Array]:
    with blaming(f"mask{which}"):
        read_mask = as_mask(as_array(mask))
    if read_mask.is_faint:
        warnings.warn("A mask is not black but has no level above 128 (0.5), so it counts as empty.", stacklevel=3)
    scene = Scene(read_mask)
    if protocol.require_photos(photo is not None, "Pass `image` to score, or `images` to update."):
        photo = rgb_photo(photo, f"image{which}")
        with blaming(f"image{which}"):
            scene.photo = fitted(photo, read_mask.foreground.shape)
    with blaming(f"prediction{which}"):
        # Unlike a file's depth, an array's type is often incidental.
        levels = as_map(narrowed(as_array(prediction)))
        record = count_maps(scene, fitted(levels, read_mask.foreground.shape)[None], protocol)
    record["resized"] = levels.shape != read_mask.foreground.shape
    return read_mask, record


def _images(batch: Any, name: str) -> list[Any]:
    if isinstance(batch, list | tuple):
        return list(batch)
    with blaming(name):
        pixels = as_array(batch)
    has_channels = pixels.ndim == 3 and pixels.shape[2] in CHANNEL_COUNTS and pixels.shape[1] >= _TALLER_THAN_ANY_STRIP
    return [pixels] if pixels.ndim <= 2 or has_channels else list(pixels)


def _photos(batch: Any, count: int) -> list[Any]:
    is_one = isinstance(batch, str | os.PathLike) or (count == 1 and getattr(batch, "ndim", 4) < 4)
    if len(photos := [batch] if is_one else list(batch)) != count:
        raise InputError(f"The batch has {count} masks but {len(photos)} photos.")
    return photos


def _names(ids: Any) -> list[str]:
    """Tensors hash by identity, so ids are compared as text."""
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        return [str(ids)]
    return [str(each.tolist() if hasattr(each, "tolist") else each) for each in ids]
