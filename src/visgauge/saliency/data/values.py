"""Reading maps and masks as their authors meant them, whatever the depth and channels."""

from typing import NamedTuple

import cv2
import numpy as np

from visgauge._files.pixels import eight_bit, grey, narrowed
from visgauge.arrays import Array
from visgauge.errors import InputError

MASK_CUT = 128
CHANNEL_COUNTS = (1, 2, 3, 4)
# Lossy compression tints grey pixels by a few levels.
_TINT_OF_GREY = 24
_ADVICE = "apply a sigmoid to logits, or divide grey levels by 255"


class Mask(NamedTuple):
    foreground: Array
    levels: Array
    has_grey_levels: bool
    is_faint: bool  # not black, yet nothing in it is above the cut


def as_map(pixels: Array) -> Array:
    """Give the 8-bit grey levels of a saliency map. Floats x in 0..1 become round(255 x)."""
    levels = _without_alpha(eight_bit(_channels_last(pixels), _ADVICE))
    if levels.ndim == 3 and _is_coloured(levels):
        raise InputError("is in colour (a heat map or a photo?), but a saliency map must be grey")
    return grey(levels)


def as_mask(pixels: Array, has_palette: bool = False) -> Mask:
    """Cut at > 128. In a mask of 0/1, of black and one colour, or of palette labels, all but black is object."""
    pixels = _channels_last(pixels)
    if pixels.dtype.kind == "f" and pixels.max() >= 2:
        pixels = pixels / 255
    levels = _without_alpha(eight_bit(narrowed(pixels), _ADVICE))
    if levels.ndim == 3:
        levels = grey(_labels_in_white(levels, has_palette))
    brightest = int(levels.max())
    if brightest == 1:
        return Mask(levels > 0, levels * np.uint8(255), False, False)
    # Adding 1 wraps white round to 0.
    has_grey_levels = (levels + np.uint8(1)).max() > 1
    return Mask(levels > MASK_CUT, levels, bool(has_grey_levels), 0 < brightest <= MASK_CUT)


def fitted(levels: Array, shape: tuple[int, ...]) -> Array:
    """Resize a map or a photo to its mask's shape, with OpenCV's bilinear interpolation."""
    if levels.shape[:2] == shape:
        return levels
    height, width = shape
    if levels.shape[:2] == (width, height):
        raise InputError(
            f"is {height}x{width} but its mask is {width}x{height}: width and height are swapped "
            "(usually by EXIF rotation or a transposed array)"
        )
    return cv2.resize(levels, (width, height), interpolation=cv2.INTER_LINEAR)


def _channels_last(pixels: Array) -> Array:
    """Give (rows, columns) or (rows, columns, channels), dropping an alpha channel that says nothing."""
    given = pixels.shape
    while pixels.ndim > 2 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim == 3 and pixels.shape[2] not in CHANNEL_COUNTS and len(pixels) == 3:
        if not (pixels == pixels[0]).all():
            raise InputError(f"has shape {given} and its three planes differ; for a batch, use saliency.Meter")
        return pixels[0]
    if pixels.ndim == 2:
        return pixels
    if pixels.ndim != 3 or pixels.shape[2] not in CHANNEL_COUNTS:
        raise InputError(f"has shape {given}, but one image has shape (height, width)")
    if pixels.shape[2] == 2 and pixels.dtype.kind == "f":
        raise InputError(f"has shape {given}; of two classes' probabilities, pass only the object's")
    if pixels.shape[2] in (2, 4) and _is_constant(pixels[:, :, -1]):
        pixels = pixels[:, :, :-1]
    return pixels[:, :, 0] if pixels.shape[2] == 1 else pixels


def _without_alpha(levels: Array) -> Array:
    """Transparent pixels are background."""
    if levels.ndim == 2 or levels.shape[2] == 3:
        return levels
    colour, alpha = levels[:, :, :-1], levels[:, :, -1:]
    visible = alpha if (colour == colour[0, 0]).all() else np.minimum(colour, alpha)
    if not visible.any():
        raise InputError("has colours and transparency that disagree on where the object is; save it without alpha")
    return visible[:, :, 0] if visible.shape[2] == 1 else visible


def _labels_in_white(levels: Array, has_palette: bool) -> Array:
    brightness, tint = _brightness_and_tint(levels)
    if not has_palette and not tint.any():
        return brightness
    painted = brightness > 0
    colours = levels[painted]
    is_coloured = tint.max() > _TINT_OF_GREY
    is_one_colour = (colours == colours[:1]).all()
    if is_one_colour or (has_palette and is_coloured):
        if is_coloured and painted.all() and not is_one_colour:
            raise InputError("is in colour and has no black, so its background is unknown; save it as black and white")
        return painted * np.uint8(255)
    return _share_of_colour(levels, brightness) if is_coloured else levels


def _share_of_colour(levels: Array, brightness: Array) -> Array:
    """Read black and one colour that compression or anti-aliasing has smeared, as the share of that colour."""
    colour = levels[brightness > brightness.max() / 2].mean(axis=0).astype(np.float32)
    shares = levels @ colour / (colour @ colour)
    is_one_hue = np.abs(levels - shares[:, :, None] * colour).max() < colour.max() / 2
    if not is_one_hue or (np.abs(shares - 0.5) < 0.25).mean() > 0.2 or shares.min() > 0.25:
        raise InputError("holds several colours (a photo?), but a mask must be grey, or black and one colour")
    return np.rint(255 * shares.clip(max=1)).astype(np.uint8)


def _brightness_and_tint(levels: Array) -> tuple[Array, Array]:
    red, green, blue = np.moveaxis(levels, 2, 0).copy()
    brightness = np.maximum(np.maximum(red, green), blue)
    return brightness, brightness - np.minimum(np.minimum(red, green), blue)


def _is_coloured(levels: Array) -> bool:
    return bool(_brightness_and_tint(levels)[1].max() > _TINT_OF_GREY)


def _is_constant(values: Array) -> bool:
    return bool(values.min() == values.max())
