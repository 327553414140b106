"""What the values of a mask or a map mean. Files, arrays, tensors and Pillow images are all read by these rules."""

from collections.abc import Container
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from visgauge._files.images import ImageLike, given_image, is_path, source_of
from visgauge._files.pixels import eight_bit, narrowed
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.saliency.data.channels import (
    CANNOT_IGNORE,
    HIGHEST_LABEL,
    channels_last,
    grey_map,
    grey_mask,
    without_palette,
)
from visgauge.saliency.data.sizes import Shape, fitted

MASK_CUT = 128
# Fewer label pixels than this share of the white ones are specks.
_SPECKS = 0.01
_SUM_TOLERANCE = 1e-3
_FEWEST_PIXELS_OF_A_DENSITY = 64
_HIGHEST_DENSITY = 0.5
_ADVICE = "apply a sigmoid to logits, or divide grey levels by 255"

# "bright" has a level above the cut. "faint" is not black, yet has none.
MaskKind: TypeAlias = Literal["black", "bright", "faint", "zero_one", "labels"]


class Mask(NamedTuple):
    foreground: Array
    levels: Array
    has_grey_levels: bool
    kind: MaskKind

    @property
    def is_faint(self) -> bool:
        return self.kind == "faint"

    def as_labels(self) -> "Mask":
        """The mask as it is read where the dataset's other masks are labels."""
        return _labels(self.levels) if self.is_faint else self


class Map(NamedTuple):
    levels: Array
    was_scaled: bool  # it held the integers 0 and 1, or summed to 1
    peak: float  # if it was rounded from floats or 16 bits, its highest value on a scale of 0 to 1; else 0
    is_sixteen_bit: bool

    @property
    def is_grey(self) -> bool:
        """Whether it came with other levels than those of a binary map."""
        return not self.was_scaled and bool(((self.levels > 1) & (self.levels < 255)).any())


def are_labels(kinds: Container[MaskKind]) -> bool:
    """Whether a dataset's masks are labels throughout. Without one of 0 and 1, low levels could be a trimap's."""
    return "zero_one" in kinds and "bright" not in kinds


def given_mask(given: ImageLike, name: str = "mask") -> Mask:
    """Read a mask. The object is where the level is above 128 or, in a mask of labels, where it is not 0.

    Errors name the file, or else `name`.
    """
    with blaming(source_of(given, name)):
        pixels = channels_last(without_palette(given_image(given), grey_mask))
        return _cut(grey_mask(_mask_levels(pixels)))


def given_map(given: ImageLike, name: str = "prediction", shape: Shape | None = None, *, may_scale: bool = True) -> Map:
    """Read a saliency map as 8-bit levels, resized to `shape` if that is given. Floats x become round(255 x).

    Errors name the file, or else `name`. A map of the integers 0 and 1, or one that sums to 1, is scaled to peak at
    255. Without `may_scale` it is taken as nearly black, which is right when the method's other maps are ordinary.
    """
    with blaming(source_of(given, name)):
        pixels = without_palette(given_image(given), grey_map)
        # Unlike a file's depth, an array's type is often incidental.
        pixels = channels_last(pixels if is_path(given) else narrowed(pixels))
        highest = float(pixels.max())
        was_scaled = may_scale and _needs_scaling(pixels, highest)
        if was_scaled:
            pixels = pixels / np.float32(highest)
            highest = 1.0
        levels = grey_map(eight_bit(pixels, _ADVICE))
        if shape is not None:
            levels = fitted(levels, shape)
    return Map(levels, was_scaled, _peak(pixels, highest), pixels.dtype == np.uint16)


def _cut(levels: Array) -> Mask:
    brightest = int(levels.max())
    if brightest == 0:
        return Mask(levels > 0, levels, False, "black")
    if brightest == 1:
        return Mask(levels > 0, levels * np.uint8(255), False, "zero_one")
    if brightest <= MASK_CUT:
        if brightest <= HIGHEST_LABEL and levels.min() == 0:
            return _labels(levels)
        return Mask(levels > MASK_CUT, levels, True, "faint")
    # This sum wraps the brightest level round to 0, so its maximum shows the next brightest.
    lift = 256 - brightest
    next_brightest = int((levels + np.uint8(lift)).max()) - lift
    if 0 < next_brightest <= HIGHEST_LABEL:
        _refuse_ignored_pixels(levels, brightest)
    return Mask(levels > MASK_CUT, levels, brightest < 255 or next_brightest > 0, "bright")


def _labels(levels: Array) -> Mask:
    foreground = levels > 0
    return Mask(foreground, foreground * np.uint8(255), False, "labels")


def _peak(pixels: Array, highest: float) -> float:
    if pixels.dtype == np.uint16:
        return highest / 65535
    return highest if pixels.dtype.kind == "f" else 0.0


def _needs_scaling(pixels: Array, highest: float) -> bool:
    if pixels.dtype.kind in "iu":
        return highest == 1 and pixels.min() >= 0
    area = pixels.shape[0] * pixels.shape[1]
    if pixels.dtype.kind == "f" and 0 < highest < _HIGHEST_DENSITY and area >= _FEWEST_PIXELS_OF_A_DENSITY:
        return bool(abs(pixels.mean(dtype=np.float64) * area - 1) < _SUM_TOLERANCE and pixels.min() >= 0)
    return False


def _mask_levels(pixels: Array) -> Array:
    if pixels.dtype.kind == "f" and pixels.max() >= 2:
        pixels = pixels / 255
    pixels = narrowed(pixels)
    levels = eight_bit(pixels, _ADVICE)
    # Labels in 16 bits must not round to the background.
    return np.maximum(levels, pixels > 0) if pixels.dtype == np.uint16 else levels


def _refuse_ignored_pixels(levels: Array, brightest: int) -> None:
    """The levels are small labels and one bright value, with nothing between."""
    white = np.count_nonzero(levels == brightest)
    black = np.count_nonzero(levels == 0)
    if black and levels.size - white - black > _SPECKS * white:
        found = ", ".join(map(str, np.unique(levels)))
        raise InputError(f'has the values {found}, so {brightest} may mean "ignore" or "object". {CANNOT_IGNORE}')
