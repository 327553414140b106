"""Scoring arrays and tensors: one pair, or a stream of batches."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from visgauge._files.images import ImageLike, rgb_photo, source_of
from visgauge._files.paths import natural_order
from visgauge._runtime import distributed
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.results import Entry, Result
from visgauge.saliency.data import sizes
from visgauge.saliency.data.averages import AVERAGES, Average, inner_frames
from visgauge.saliency.data.batches import Batch, BatchReader, Names, images_of, names_of, photos_of
from visgauge.saliency.data.values import Mask, given_map, given_mask
from visgauge.saliency.measures.tallies import Scene
from visgauge.saliency.protocols import Protocol, choose_protocol
from visgauge.saliency.scoring import plausibility, repeats
from visgauge.saliency.scoring.records import MASK_RECORD, count_maps, map_record, mask_record
from visgauge.saliency.scoring.repeats import Kept
from visgauge.saliency.scoring.summary import fields, image_scores, make_dataset, make_result

# After the first few masks, one in so many is looked at for signs of a slip.
_LOOK_EVERY = 64


def score(
    prediction: ImageLike,
    mask: ImageLike,
    *,
    image: "ImageLike | None" = None,
    protocol: str | Protocol = "modern",
    measures: str | Iterable[str] | None = None,
) -> dict[str, float]:
    """Score one map against its mask. Each is an array, a tensor, a Pillow image or a file.

    Args:
        prediction: The map, of shape (height, width): 8-bit levels, or floats in 0..1. It is resized to the mask.
        mask: The ground truth, of shape (height, width).
        image: The photo, for the few measures that need it.
        protocol: "modern", "borji2015", "modern-unstretched", or a `Protocol`.
        measures: Names of measures or of sets of them. The default is the protocol's usual ones.

    Returns:
        The scores, by measure. One that is undefined, such as the AUC of an empty mask, is absent.

    Examples:
        >>> from visgauge import saliency
        >>> saliency.score([[0.0, 1.0, 1.0, 1.0]], [[0, 0, 1, 1]], measures="mae,auc")
        {'mae': 0.25, 'auc': 0.75}
    """
    chosen = choose_protocol(protocol, measures)
    scene = _scene(given_mask(mask), image, chosen, "")
    levels = given_map(prediction).levels
    with blaming(source_of(prediction, "prediction")):
        sizes.refuse_turned([levels], [scene.mask.foreground])
    record = _record(scene, levels, chosen)
    values = {name: float(value[0]) for name, value in image_scores(record, chosen).items()}
    return {name: value for name, value in values.items() if not math.isnan(value)}


class Meter:
    """Accumulates scores in a training loop. It keeps about 2.5 kB for each image.

    Args:
        protocol: "modern", "borji2015", "modern-unstretched", or a `Protocol`.
        measures: Names of measures or of sets of them. The default is the protocol's usual ones.
        average: "images" counts every image once, and "groups" every group. "videos" is "groups" without each
            video's first and last frame, in the numeric order of their ids.
        as_is: Give no warning about implausible input, such as inverted maps. The result records it.
        local: In distributed training, score this process's images alone. By default, those of all are scored.

    Examples:
        >>> import numpy as np
        >>> from visgauge import saliency
        >>> masks = np.tri(8)[None].repeat(4, axis=0)
        >>> meter = saliency.Meter(measures="mae,max_f")
        >>> meter.update(masks * 0.9, masks)
        >>> meter.compute()
        {'mae': 0.0, 'max_f': 1.0}
    """

    def __init__(
        self,
        *,
        protocol: str | Protocol = "modern",
        measures: str | Iterable[str] | None = None,
        average: Average = "images",
        as_is: bool = False,
        local: bool = False,
    ) -> None:
        choose("average", average, AVERAGES)
        self._protocol = choose_protocol(protocol, measures)
        self._average = average
        self._as_is = as_is
        self._is_local = local
        self.reset()

    def __len__(self) -> int:
        return len(self._named) + len(self._unnamed)

    def reset(self) -> None:
        """Forget every image. Call it before each epoch."""
        self._named: dict[tuple[str | None, str], Kept] = {}
        self._unnamed: list[Kept] = []
        self._looks: list[plausibility.Look] = []
        self._ranks: set[int | None] = set()
        self._whole: Meter | None = None
        self._reader = BatchReader()

    def update(
        self,
        predictions: Batch,
        masks: Batch,
        ids: Names | None = None,
        *,
        groups: Names | None = None,
        images: "Batch | None" = None,
    ) -> None:
        """Add a batch. Each image is stretched and scored on its own. A batch with a fault in it adds nothing.

        Args:
            predictions: The maps, as (B, H, W), (B, 1, H, W), a list of images of any sizes, or one image.
            masks: Their masks, in any of those forms.
            ids: A name or a number for each image, unique within its group. An image that comes twice counts once.
            groups: The group of each image, such as its video, or one group for the whole batch.
            images: The photos, for the few measures that need them.

        Raises:
            InputError: If an image cannot be scored, or if an id comes again with another mask or another map.
        """
        given_maps = images_of(predictions, "predictions")
        given_masks = images_of(masks, "masks")
        count = len(given_masks)
        if len(given_maps) != count:
            raise InputError(f"The batch has {len(given_maps)} predictions but {count} masks.")
        names, group_names = self._names_and_groups(ids, groups, count)
        photos = [None] * count if images is None else photos_of(images, count)
        places = [f" {index} of the batch" if name is None else f" {name}" for index, name in enumerate(names)]
        truths = self._reader.read_masks(given_masks, places)
        maps = self._reader.read_maps(given_maps, truths, places)

        kept = []
        for name, group, mask, read, photo, place in zip(names, group_names, truths, maps, photos, places, strict=True):
            record = _record(_scene(mask, photo, self._protocol, place), read.levels, self._protocol)
            sample = repeats.sample_of(read.levels)
            kept.append(Kept(name, group, mask_record(mask).tobytes(), record.tobytes(), sample, read.peak))
        self._add(kept)
        self._reader.remember(truths, maps)
        self._look_at(truths)
        self._ranks.add(distributed.own_rank())
        if not self._is_local:
            distributed.show_progress()

    def merge(self, other: "Meter") -> Self:
        """Add the images of another meter with the same settings. Returns this meter."""
        if other is self:
            raise InputError("A meter cannot be merged into itself.")
        self._check_alike(other._description())
        if other._protocol != self._protocol:
            raise InputError(f"The meters have two different protocols named {self._protocol.name}.")
        self._add(other._images())
        self._looks += other._looks
        self._ranks |= other._ranks
        return self

    def gather(self, group: object = None) -> "Meter":
        """A new meter with the images of all processes of a PyTorch job. With one process, it is a copy of this one.

        `compute` and `result` do this by themselves. Call it if only one process is to call those, or if only some
        processes take part. Every one that does must call it, since each waits for the others with no time limit.

        Args:
            group: A `torch.distributed.ProcessGroup`, if not all processes take part.
        """
        own = (self._description(), list(self._named.values()), self._unnamed, self._looks)
        shares = distributed.from_all(own, group)
        whole = Meter(protocol=self._protocol, average=self._average, as_is=self._as_is, local=True)
        for description, named, _, looks in shares:
            self._check_alike(description)
            # Padding is known here by its id, so a model that draws random numbers may give it another map.
            whole._add(named, checks_maps=False)
            whole._looks += looks
        whole._add(repeats.without_padding([unnamed for _, _, unnamed, _ in shares]))
        return whole

    def compute(self) -> dict[str, float]:
        """The scores of all images so far, by measure.

        In a distributed PyTorch job, call it in every process: each then gets the scores of all processes' images.
        What a `DistributedSampler` repeats, to give all of them equally many, counts once, with or without ids.
        """
        return self._of_all_processes()._result("method", "dataset").scores()

    def result(self, method: str = "method", dataset: str = "dataset") -> Result:
        """The full result, with notes, curves, each group's scores and each image's. Images without an id are numbered.

        In a distributed job, it covers all processes, as `compute` does.

        Args:
            method: What tables call the method.
            dataset: What tables call the dataset.
        """
        return self._of_all_processes()._result(method, dataset)

    def _look_at(self, masks: Sequence[Mask]) -> None:
        for mask in masks:
            is_due = len(self._looks) < plausibility.MASKS_TO_LOOK_AT + len(self) // _LOOK_EVERY
            if is_due and mask.foreground.any() and not mask.foreground.all():
                self._looks.append(plausibility.look_at(mask))

    def _of_all_processes(self) -> "Meter":
        """The gathered meter is kept until this one changes, so that one process can ask again without the others."""
        rank = distributed.own_rank()
        was_gathered_by_hand = bool(self._ranks - {rank, None})
        if rank is None or self._is_local or was_gathered_by_hand:
            return self
        if self._whole is None and distributed.all_arrive():
            self._whole = self.gather()
        if self._whole is None:
            warnings.warn(
                "These scores are of this process's images alone, since the others did not ask for theirs within "
                f"{distributed.PATIENCE:g} seconds. Call compute() in every process. If this one has all the images, "
                "use Meter(local=True).",
                stacklevel=3,
            )
            return self
        return self._whole

    def _result(self, method: str, dataset: str) -> Result:
        if not len(self):
            raise InputError("The meter holds no images: call update() first.")
        kept = self._images()
        notes: list[str] = []
        if self._average == "videos":
            kept, notes = _inner_frames(kept)
        masks = np.frombuffer(bytearray().join(each.mask for each in kept), MASK_RECORD)
        maps = np.frombuffer(bytearray().join(each.map for each in kept), map_record(self._protocol.tallies))
        predictions = plausibility.Maps("Meter", maps["histogram"], np.array([each.peak for each in kept]))
        findings = plausibility.findings("Meter", masks, [predictions], lambda _: self._looks, "Pass the maps first.")
        findings += repeats.second_epoch(self._unnamed)
        for finding in () if self._as_is else findings:
            warnings.warn(f"{finding} If the input is as you meant it, use Meter(as_is=True).", stacklevel=3)

        names = [each.name or f"#{index - len(self._named)}" for index, each in enumerate(kept)]
        per_item = {}
        if kept[0].group is not None:
            names = [f"{each.group}/{name}" for each, name in zip(kept, names, strict=True)]
            per_item["group"] = np.array([each.group for each in kept])
        return make_result(
            self._protocol,
            [make_dataset(dataset, None, names, masks, **per_item)],
            [Entry(method, dataset, None, [], per_item=fields(maps))],
            average=self._average,
            as_is=self._as_is,
            notes=[*notes, *findings],
        )

    def _images(self) -> list[Kept]:
        return [*(self._named[key] for key in sorted(self._named)), *self._unnamed]

    def _names_and_groups(
        self, ids: Names | None, groups: Names | None, count: int
    ) -> tuple[Sequence[str | None], Sequence[str | None]]:
        if groups is None and self._average != "images":
            raise InputError(f'With average="{self._average}", update needs `groups`: the group of each image.')
        if ids is None and self._average == "videos":
            raise InputError('With average="videos", update needs `ids`, whose order tells the first and last frames.')
        names = [None] * count if ids is None else names_of(ids)
        group_names = [None] if groups is None else names_of(groups)
        if groups is None or (len(group_names) == 1 and not isinstance(groups, list | tuple)):
            group_names *= count
        for kind, given in {"ids": names, "groups": group_names}.items():
            if len(given) != count:
                raise InputError(f"The batch has {count} images but {len(given)} {kind}.")
        return names, group_names

    def _add(self, images: Sequence[Kept], *, checks_maps: bool = True) -> None:
        """Add all of some images, or none."""
        earliest = next(iter(self._named.values() or self._unnamed or images), None)
        if earliest and any((image.group is None) != (earliest.group is None) for image in images):
            raise InputError("Some images have a group and some have none. Pass `groups` for all, or for none.")
        added: dict[tuple[str | None, str], Kept] = {}
        for image in images:
            if image.name is None:
                continue
            key = (image.group, image.name)
            first = self._named.get(key) or added.setdefault(key, image)
            if first.mask != image.mask:
                raise InputError(
                    f"The id {image.name} was given to two images with different masks. Ids must be unique; "
                    "if a new epoch has begun, call reset() first."
                )
            if checks_maps and first is not image and not repeats.is_repeat(first, image):
                raise InputError(f"The id {image.name} came again with another map. Call reset() before each epoch.")
        self._whole = None
        self._named |= added
        self._unnamed += [image for image in images if image.name is None]

    def _description(self) -> str:
        return f"{self._protocol.name} ({', '.join(self._protocol.measures)}; {AVERAGES[self._average]})"

    def _check_alike(self, description: str) -> None:
        if description != self._description():
            raise InputError(
                f"Meters with different settings cannot be merged: {self._description()} and {description}."
            )


def _inner_frames(frames: Iterable[Kept]) -> tuple[list[Kept], list[str]]:
    """All but the first and last frame of each video, and a note on the videos that have no others."""
    ordered = sorted(frames, key=lambda frame: (frame.group, natural_order(frame.name or "")))
    inner, too_short = inner_frames(ordered, lambda frame: frame.group)
    if not inner:
        raise InputError("No video has a frame between its first and its last, which are not scored.")
    if too_short:
        return inner, [f"Left out, with no frame between the first and the last: {some_of(too_short)}."]
    return inner, []


def _scene(mask: Mask, photo: "ImageLike | None", protocol: Protocol, place: str) -> Scene:
    scene = Scene(mask)
    if mask.is_faint:
        warnings.warn("A mask is not black but has no level above 128 (0.5), so it counts as empty.", stacklevel=3)
    is_needed = protocol.require_photos(photo is not None, "Pass `image` to score, or `images` to update.")
    if is_needed and photo is not None:
        pixels = rgb_photo(photo, f"image{place}")
        with blaming(f"image{place}"):
            scene.photo = sizes.fitted(pixels, mask.foreground.shape)
    return scene


def _record(scene: Scene, levels: Array, protocol: Protocol) -> Array:
    shape = scene.mask.foreground.shape
    record = count_maps(scene, sizes.resized(levels, shape)[None], protocol)
    record["resized"] = levels.shape != shape
    return record
