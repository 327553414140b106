"""Taking apart the batches of a training loop."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

from numpy.typing import ArrayLike

from visgauge._files.images import ImageLike, is_path
from visgauge.arrays import as_array
from visgauge.errors import InputError, blaming
from visgauge.saliency.data.channels import CHANNEL_COUNTS

Batch: TypeAlias = "ImageLike | Sequence[ImageLike]"
Names: TypeAlias = ArrayLike | Iterable[object]

# No batch holds images this tall and at most four pixels wide: such an array is one image with its channels last.
_TALLER_THAN_ANY_STRIP = 16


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


def _is_one_picture(given: object) -> bool:
    """A file, or a Pillow image."""
    return is_path(given) or hasattr(given, "getpalette")
