"""Signs that well-formed masks and maps are not what their owner meant. Folders and the meter share them.

Every sign in the pixels needs several images that agree, and none is shown by a method that is merely bad. The work
does not grow with the dataset: it reads the counts of a few hundred maps, and looks at a few masks only once those
raise a doubt.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.errors import counted
from visgauge.saliency.counts import Counts
from visgauge.saliency.data.discovery.words import Role, meaning
from visgauge.saliency.data.inventory import FoundDataset
from visgauge.saliency.data.values import Mask
from visgauge.saliency.measures.absolute_error import mean_absolute_error
from visgauge.saliency.measures.roc import area_under_curve

MASKS_TO_LOOK_AT = 16
_MAPS_TO_SCORE = 256
_FEWEST_IMAGES = 3

# Inverted maps. A bad map is near chance in AUC, and one that marks the wrong thing is still mostly dark.
_CHANCE_AUC = 0.5
_INVERTED_AUC = 0.4
_INVERTED_MAE = 0.6
_STANDARD_ERRORS = 4
# The AUCs of a few images can be alike by chance, so they are taken to vary by at least this much.
_LEAST_DEVIATION = 0.1

# Inverted masks. In real datasets the typical object covers under a tenth of the image's border.
_INVERTED_BORDER = 0.85
_MOST_OF_AN_IMAGE = 0.5

# Maps in place of masks. The richest real masks, PASCAL-S's, have thirteen levels.
_MASK_LEVELS = 13
_SHARE_IN_MASK_LEVELS = 0.97
# Anti-aliasing and JPEG leave a fringe of grey that is one to three pixels wide; a soft map's is ten or more.
_WIDEST_FRINGE = 6
# A sharp map has a haze: pixels near black or white that vary gently, further from any edge than JPEG's ringing goes.
_HAZE_LEVELS = 16
_HAZE_WINDOW = np.ones((17, 17), np.uint8)
_MOST_HAZE = 0.003
# Those distances hold for masks of the usual size, so larger ones are thinned to about this side.
_USUAL_SIDE = 400
# Predictions are often called masks, but never this.
_GROUND_TRUTH = re.compile(r"gts?|ground[-_ ]?truths?", re.IGNORECASE)

# Faint maps keep at most 16 of the 256 levels, as 12-bit values in a 16-bit file do.
_FAINT_PEAK = 1 / 16


class Look(NamedTuple):
    """What a mask's counts do not tell."""

    border: float  # the share of the image's border that is object
    is_shaded: bool  # it has the continuous greys of a map


class Maps(NamedTuple):
    """One method's maps: what a message calls them, and each one's histogram and `Map.peak`."""

    source: str
    histograms: Array
    peaks: Array


def look_at(mask: Mask) -> Look:
    sides = (mask.foreground[0], mask.foreground[-1], mask.foreground[:, 0], mask.foreground[:, -1])
    return Look(float(np.concatenate(sides).mean()), mask.has_grey_levels and _is_shaded(mask))


def spread_over(count: int, most: int) -> Array:
    """The positions of at most `most` of some items, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def findings(
    source: str, masks: Array, methods: Sequence[Maps], look: Callable[[Array], Sequence[Look]], order: str
) -> list[str]:
    """What is implausible about a dataset's masks, which a message calls `source`, and about its methods' maps.

    `masks` holds their records. `look` is given the positions of a few of them, and tells how those or others look.
    `order` says in which order masks and maps are passed.
    """
    found = [finding for maps in methods if (finding := _faint(maps, ~masks["empty"]))]
    telling = np.flatnonzero(~masks["empty"] & ~masks["full"])
    if len(telling) < _FEWEST_IMAGES:
        return found
    scored = telling[spread_over(len(telling), _MAPS_TO_SCORE)]
    shown = telling[spread_over(len(telling), MASKS_TO_LOOK_AT)]
    counts = [Counts({"histogram": maps.histograms[scored]}, "truncate") for maps in methods]
    area = float(np.median(counts[0].foreground / counts[0].area))

    may_be_swapped = _mostly(masks["grey"][telling]) and any(map(_have_few_levels, counts))
    if may_be_swapped and _mostly([each.is_shaded for each in look(shown)]):
        return [
            f"{source}: the masks are shaded in many greys, as maps are, while the maps have a few flat levels, as "
            f"masks do. They seem to be in the wrong order. {order}"
        ]
    if area > _MOST_OF_AN_IMAGE:
        border = np.median([each.border for each in look(shown)])
        if border > max(_INVERTED_BORDER, area):
            return [*found, _inverted_masks(source, area, f" and {border:.0%} of the image's border")]
    inverted = (_inverted(maps, own, source, area) for maps, own in zip(methods, counts, strict=True))
    return [*found, *filter(None, inverted)]


def swapped_folders(dataset: FoundDataset) -> str | None:
    """The finding, if the folders' names show the wrong order. The pixels of black-and-white maps cannot."""
    [method, *others] = dataset.methods
    roles = [meaning(name).role for name in dataset.folder.parts[-2:]]
    if others or not roles or Role.MASKS in roles or Role.PHOTOS in roles:
        return None
    is_ground_truth = any(map(_GROUND_TRUTH.fullmatch, method.folder.parts[-2:]))
    if is_ground_truth or (roles[-1] is Role.MAPS and method.folder.name.lower() == "masks"):
        return (
            f"{dataset.folder} was given as the masks and {method.folder} as the maps. By their names, they seem to be "
            "in the wrong order. Pass the masks first."
        )
    return None


def _mostly(flags: Array | Sequence[bool]) -> bool:
    return bool(np.mean(flags) > 0.5)


def _faint(maps: Maps, has_object: Array) -> str | None:
    """Where there is no object, a faint map is the right answer."""
    highest = maps.peaks[has_object].max(initial=0)
    if not 0 < highest < _FAINT_PEAK:
        return None
    # A map that came in 8 bits has no peak.
    if maps.histograms[has_object][..., round(255 * _FAINT_PEAK) + 1 :].any():
        return None
    return (
        f"{maps.source}: the maps are all faint. On a scale of 0 to 1, none is above {highest:.2g}, so rounding to "
        f"8 bits leaves {counted(round(255 * highest) + 1, 'level')} of 256. Scale them so that the object is near "
        "white, such as by dividing each by its highest value."
    )


def _inverted(maps: Maps, counts: Counts, masks: str, area: float) -> str | None:
    areas = area_under_curve(counts)
    error = mean_absolute_error(counts).mean()
    margin = _STANDARD_ERRORS * max(areas.std(ddof=1), _LEAST_DEVIATION) / np.sqrt(len(areas))
    if areas.mean() > min(_INVERTED_AUC, _CHANCE_AUC - margin) or error < _INVERTED_MAE:
        return None
    darker = np.count_nonzero(areas < _CHANCE_AUC)
    seen = (
        f"are darker on the object than off it in {darker} of {len(areas)} images checked "
        f"(AUC {areas.mean():.2f}, where chance is {_CHANCE_AUC})"
    )
    if area > _MOST_OF_AN_IMAGE:
        return _inverted_masks(masks, area, f", and the maps {seen}")
    return f"{maps.source}: the maps seem inverted. They {seen}. Make the object bright, with 1 - p or 255 - level."


def _inverted_masks(source: str, area: float, more_evidence: str) -> str:
    return (
        f"{source}: the masks seem inverted. The typical object covers {area:.0%} of its image{more_evidence}. "
        "Make the object white and the background black."
    )


def _have_few_levels(counts: Counts) -> bool:
    by_level = np.sort(counts.histogram.sum(axis=1))
    return _mostly(by_level[:, -_MASK_LEVELS:].sum(axis=1) > _SHARE_IN_MASK_LEVELS * counts.area[:, 0])


def _is_shaded(mask: Mask) -> bool:
    step = max(round(max(mask.levels.shape) / _USUAL_SIDE), 1)
    levels = np.ascontiguousarray(mask.levels[::step, ::step])
    is_object = mask.foreground[::step, ::step]
    outline = np.count_nonzero(np.diff(is_object, axis=0)) + np.count_nonzero(np.diff(is_object, axis=1))
    fringe = np.sort(np.bincount(levels.ravel(), minlength=256))[:-_MASK_LEVELS].sum()
    if fringe > _WIDEST_FRINGE * outline:
        return True
    variation = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _HAZE_WINDOW)
    from_extreme = np.minimum(levels, 255 - levels)
    is_haze = (variation > 0) & (from_extreme > 0) & (np.maximum(variation, from_extreme) <= _HAZE_LEVELS)
    return bool(is_haze.mean() > _MOST_HAZE)
