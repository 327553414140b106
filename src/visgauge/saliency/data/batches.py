"""Reading the batches of a training loop."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

from numpy.typing import ArrayLike

from visgauge._files.images import ImageLike, is_path, source_of
from visgauge.arrays import as_array
from visgauge.errors import InputError, blaming
from visgauge.saliency.data import sizes
from visgauge.saliency.data.channels import CHANNEL_COUNTS
from visgauge.saliency.data.values import Map, Mask, MaskKind, are_labels, given_map, given_mask

Batch: TypeAlias = "ImageLike | Sequence[ImageLike]"
Names: TypeAlias = ArrayLike | Iterable[object]

# No batch holds images this tall and at most four pixels wide: such an array is one image with its channels last.
_TALLER_THAN_ANY_STRIP = 16


class BatchReader:
    """Reads masks and maps. An image with two readings is read as the others so far suggest, as in a folder."""

    def __init__(self) -> None:
        self._mask_kinds: set[MaskKind] = set()
        self._shapes: set[tuple[sizes.Shape, sizes.Shape]] = set()
        self._has_grey_maps = False

    def read_masks(self, given: Sequence[ImageLike], places: Sequence[str]) -> list[Mask]:
        masks = [given_mask(each, f"mask{place}") for each, place in zip(given, places, strict=True)]
        if are_labels(self._mask_kinds | {mask.kind for mask in masks}):
            return [mask.as_labels() for mask in masks]
        return masks

    def read_maps(self, given: Sequence[ImageLike], masks: Sequence[Mask], places: Sequence[str]) -> list[Map]:
        sources = [source_of(each, f"prediction{place}") for each, place in zip(given, places, strict=True)]
        maps = [given_map(each, source) for each, source in zip(given, sources, strict=True)]
        # Among maps with many levels, one whose highest level is 1 is nearly black, and not binary.
        if any(each.was_scaled for each in maps) and (self._has_grey_maps or any(each.is_grey for each in maps)):
            maps = [
                given_map(each, may_scale=False) if read.was_scaled else read
                for each, read in zip(given, maps, strict=True)
            ]
        shapes = _shapes(maps, masks)
        turned = [index for index, pair in enumerate(shapes) if sizes.is_on_its_side(*pair)]
        if turned and not sizes.have_fixed_size([*self._shapes, *shapes]):
            for index in turned:
                with blaming(sources[index]):
                    sizes.refuse_turned([maps[index].levels], [masks[index].foreground])
        return maps

    def remember(self, masks: Sequence[Mask], maps: Sequence[Map]) -> None:
        """A step of its own, so that a batch which is refused later leaves no trace."""
        self._mask_kinds.update(mask.kind for mask in masks)
        self._shapes.update(_shapes(maps, masks))
        self._has_grey_maps = self._has_grey_maps or any(each.is_grey for each in maps)


def images_of(batch: Batch, name: str) -> list[ImageLike]:
    """The masks or maps of a batch, which errors call `name`."""
    if isinstance(batch, list | tuple):
        return list(batch)
    if _is_one_picture(batch):
        return [cast(ImageLike, batch)]
    with blaming(name):
        pixels = as_array(batch)
    has_channels = pixels.ndim == 3 and pixels.shape[2] in CHANNEL_COUNTS and pixels.shape[1] >= _TALLER_THAN_ANY_STRIP
    return [pixels] if pixels.ndim <= 2 or has_channels else list(pixels)


def photos_of(batch: Batch, count: int) -> list[ImageLike]:
    is_one = _is_one_picture(batch) or (count == 1 and getattr(batch, "ndim", 4) < 4)
    photos = list(batch) if isinstance(batch, Iterable) and not is_one else [cast(ImageLike, batch)]
    if len(photos) != count:
        raise InputError(f"The batch has {count} masks but {len(photos)} photos.")
    return photos


def names_of(given: Names) -> list[str]:
    """Tensors hash by identity, so names are compared as text."""
    names = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(each.tolist() if hasattr(each, "tolist") else each) for each in names]


def _shapes(maps: Sequence[Map], masks: Sequence[Mask]) -> list[tuple[sizes.Shape, sizes.Shape]]:
    return [(read.levels.shape, mask.levels.shape) for read, mask in zip(maps, masks, strict=True)]


def _is_one_picture(given: object) -> bool:
    """A file, or a Pillow image."""
    return is_path(given) or hasattr(given, "getpalette")
