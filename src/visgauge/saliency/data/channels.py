"""Bringing the colours and transparency of a mask or a map to one grey channel."""

from collections.abc import Callable

import cv2
import numpy as np

from visgauge._files.images import Image
from visgauge._files.pixels import grey
from visgauge.arrays import Array
from visgauge.errors import InputError

CHANNEL_COUNTS = (1, 2, 3, 4)
# The faintest level of a real grey mask is 21: in PASCAL-S, one vote of twelve.
HIGHEST_LABEL = 20
CANNOT_IGNORE = "These measures cannot ignore pixels: set each to background or object, and save it as 0/255"
# Lossy compression tints grey pixels by a few levels.
_TINT_OF_GREY = 24
# Mean levels, which allow for compression and anti-aliasing.
_NEARLY_EQUAL = 4
_NEARLY_BLACK = 12
# The palette of PASCAL VOC and DAVIS: the channel levels of its first 64 labels, and its colour for "ignore".
_LABEL_LEVELS = (0, 64, 128, 191, 192)
_IGNORED_COLOUR = (224, 224, 192)
# In a smeared mask of one colour, at most this share of the pixels is nearer to half than to either end.
_MOST_SMEARED = 0.2
_NEAR_AN_END = 0.25


def without_palette(image: Image, grey_of: Callable[[Array, bool], Array]) -> Array:
    """A palette image's grey levels, found by `grey_of` from the colours that it uses. Other images' own values."""
    indices, palette = image
    if palette is None:
        return indices
    used = np.flatnonzero(cv2.calcHist([indices], [0], None, [256], [0, 256]))
    colours = palette[used]
    if len(used) > 1 and (colours == colours[0]).all():
        # Labels that were saved without any colours.
        return indices
    is_last_ignored = used[-1] == 255 or tuple(colours[-1, :3]) == _IGNORED_COLOUR
    is_grey_ramp = (colours[:, :3] == used[:, None]).all()
    if len(used) > 2 and used[-2] <= HIGHEST_LABEL and is_last_ignored and not is_grey_ramp:
        raise InputError(f'has labels in a palette, and among them 255, which usually means "ignore". {CANNOT_IGNORE}')
    if palette.shape[1] == 4 and colours[:, 3].min() < 255:
        return grey_of(channels_last(image.pixels), True)
    table = np.zeros(256, np.uint8)
    table[used] = grey_of(colours[None, :, :3], True)[0]
    return cv2.LUT(indices, table)


def channels_last(pixels: Array) -> Array:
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
    has_two_planes = pixels.ndim == 3 and len(pixels) == 2 and pixels.shape[2] not in CHANNEL_COUNTS
    if has_two_planes or (pixels.shape[2:] == (2,) and pixels.dtype.kind == "f"):
        raise InputError(
            f"has shape {given}, but one image has shape (height, width). Of two classes' probabilities, pass only "
            "the object's"
        )
    if pixels.ndim != 3 or pixels.shape[2] not in CHANNEL_COUNTS:
        raise InputError(f"has shape {given}, but one image has shape (height, width)")
    if pixels.shape[2] >= 3 and pixels.dtype in (np.uint8, np.uint16):
        # Most such files are grey and opaque, which whole planes show quickly.
        red, green, blue, *others = cv2.split(pixels)
        is_opaque = not others or others[0].min() == np.iinfo(pixels.dtype).max
        if is_opaque and not cv2.norm(red, green, cv2.NORM_INF) and not cv2.norm(red, blue, cv2.NORM_INF):
            return red
    if pixels.shape[2] in (2, 4) and _is_constant(alpha := pixels[:, :, -1]):
        # One colour, all transparent, is an empty map.
        is_blank = alpha[0, 0] == 0 and (pixels == pixels[0, 0]).all()
        pixels = pixels[:, :, -1:] if is_blank else pixels[:, :, :-1]
    return pixels[:, :, 0] if pixels.shape[2] == 1 else pixels


def grey_map(levels: Array, has_palette: bool = False) -> Array:
    """A map in colour is binary if it is black and one colour, or labels in the usual palette."""
    levels = _without_alpha(levels)
    if levels.ndim == 2:
        return levels
    brightness, tint = _brightness_and_tint(levels)
    if tint.max() <= _TINT_OF_GREY:
        return grey(levels)
    painted = brightness > 0
    colours = levels[painted]
    is_binary = (colours == colours[0]).all() and (has_palette or not painted.all())
    if not is_binary and not (has_palette and np.isin(colours, _LABEL_LEVELS).all()):
        raise InputError("is in colour (a heat map or a photo?), but a saliency map must be grey")
    return painted * np.uint8(255)


def grey_mask(levels: Array, has_palette: bool = False) -> Array:
    """In a mask of black and one colour, or of a palette's coloured labels, all but black becomes white."""
    levels = _without_alpha(levels)
    if levels.ndim == 2:
        return levels
    brightness, tint = _brightness_and_tint(levels)
    if not has_palette and not tint.any():
        return brightness
    painted = brightness > 0
    colours = levels[painted]
    if (colours == colours[:1]).all():
        return painted * np.uint8(255)
    if tint.max() <= _TINT_OF_GREY:
        return grey(levels)
    if not has_palette:
        return _share_of_colour(levels, brightness)
    if painted.all():
        raise InputError("is in colour and has no black, so its background is unknown; save it as black and white")
    return painted * np.uint8(255)


def _without_alpha(levels: Array) -> Array:
    """Transparent pixels are background. Where all that shows is one colour, the alpha channel is the image."""
    if levels.ndim == 2 or levels.shape[2] == 3:
        return levels
    colour = levels[:, :, :-1]
    alpha = levels[:, :, -1]
    shown = colour[alpha > 0]
    if (shown == shown[:1]).all() and (shown.any() or not colour.any()):
        return alpha
    visible = np.minimum(colour, alpha[:, :, None])
    if not visible.any():
        raise InputError("has colours and transparency that disagree on where the object is; save it without alpha")
    if visible.shape[2] == 3 and _brightness_and_tint(visible)[1].max() > _TINT_OF_GREY:
        return visible
    merged = visible[:, :, 0] if visible.shape[2] == 1 else grey(visible)
    if _is_cut_out(merged, alpha):
        raise InputError("has one picture in its grey levels and another in alpha (a cut-out?); save the alpha alone")
    return merged


def _is_cut_out(levels: Array, alpha: Array) -> bool:
    """A map equals its alpha, or fades to black where it turns transparent. A photo does neither."""
    is_opaque = alpha > alpha.max() // 2
    if (alpha - levels)[is_opaque].mean() <= _NEARLY_EQUAL:
        return False
    rim = is_opaque & (cv2.erode(is_opaque.view(np.uint8), np.ones((3, 3), np.uint8)) == 0)
    return bool(rim.any() and levels[rim].mean() > _NEARLY_BLACK)


def _share_of_colour(levels: Array, brightness: Array) -> Array:
    """Read black and one colour that compression or anti-aliasing has smeared, as the share of that colour."""
    colour = levels[brightness > brightness.max() / 2].mean(axis=0).astype(np.float32)
    shares = levels @ colour / (colour @ colour)
    is_one_hue = np.abs(levels - shares[:, :, None] * colour).max() < colour.max() / 2
    is_smeared = (shares > _NEAR_AN_END) & (shares < 1 - _NEAR_AN_END)
    is_two_toned = is_smeared.mean() <= _MOST_SMEARED and shares.min() <= _NEAR_AN_END
    if not (is_one_hue and is_two_toned):
        raise InputError("holds several colours (a photo?), but a mask must be grey, or black and one colour")
    return np.rint(255 * shares.clip(max=1)).astype(np.uint8)


def _brightness_and_tint(levels: Array) -> tuple[Array, Array]:
    red, green, blue = cv2.split(levels)
    brightness = np.maximum(np.maximum(red, green), blue)
    return brightness, brightness - np.minimum(np.minimum(red, green), blue)


def _is_constant(values: Array) -> bool:
    return bool(values.min() == values.max())
