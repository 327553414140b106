"""Boundary IoU, in the form for grey maps that BiRefNet's evaluation code gives it."""

import math

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.count_family import FORMS
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_SHARE_OF_DIAGONAL = 0.02
_WORD = 8
_SLOTS = 2 * 256


def _depth(shape: tuple[int, ...]) -> int:
    return max(1, round(_SHARE_OF_DIAGONAL * math.sqrt(shape[0] ** 2 + shape[1] ** 2)))


def _eroded(levels: Array, depth: int) -> Array:
    """The least level in the square of side 2 depth + 1 around each pixel, with zeros outside the image."""
    if 2 * depth >= min(levels.shape):
        return np.zeros(levels.shape, np.uint8)
    eroded = np.empty(levels.shape, np.uint8)
    _erode(np.ascontiguousarray(levels), depth, eroded)
    eroded[:depth] = 0
    eroded[-depth:] = 0
    eroded[:, :depth] = 0
    eroded[:, -depth:] = 0
    return eroded


@kernel((reads("uint8", 2), "int64", writes("uint8", 2)))
def _erode(levels: Array, depth: int, eroded: Array) -> None:
    """Right only for the pixels whose square lies in the image.

    The image is one long row here. Each pass makes the window of each pixel up to four times as long: first along
    the image's rows, and then down its columns. Both take as many passes, so the last one ends in `eroded`.
    """
    width = levels.shape[1]
    side = 2 * depth + 1
    centred = eroded.ravel()[depth * width + depth :]
    source = levels.ravel()
    target = np.empty(len(source), np.uint8)
    spare = eroded.ravel()
    for stride in (1, width):
        covered = 1
        while covered < side:
            reach = min(3 * covered, side - covered)
            second = source[min(covered, reach) * stride :]
            third = source[min(2 * covered, reach) * stride :]
            fourth = source[reach * stride :]
            covered += reach
            if stride == width and covered == side:
                target = centred
            for index in range(len(fourth)):
                target[index] = min(min(source[index], second[index]), min(third[index], fourth[index]))
            source = target[: len(fourth)]
            target, spare = spare, target


def _true_boundary(scene: Scene) -> tuple[Array, int]:
    foreground = scene.mask.foreground
    crop = surroundings(foreground, 0)
    within = as_bytes(foreground[crop])
    rim = _eroded(within, _depth(foreground.shape))
    rim ^= within
    boundary = np.zeros(foreground.shape, np.uint8)
    boundary[crop] = rim
    return boundary, int(np.count_nonzero(rim.view(bool)))


def boundary_iou(prediction: Prediction) -> Array:
    """IoU = TP / (max(|B|, 1) + FP) of the map's boundary, cut at >= 0..255, and the mask's boundary B.

    The boundary of an image is itself less its erosion by a square of side 2d + 1, with zeros outside, for
    d = max(1, round(0.02 x the diagonal)). The map is first stretched and truncated to 8 bits.
    From 0 to 1 (best); 0 for an empty mask. Cheng et al., "Boundary IoU", CVPR 2021.
    """
    truth, true_area = prediction.scene.shared(_true_boundary)
    levels = prediction.eight_bit()
    eroded = _eroded(levels, _depth(levels.shape))
    histograms = np.zeros((_WORD, 2, 256), np.uint32)
    _count_boundary(levels.ravel(), eroded.ravel(), truth.ravel(), histograms)
    false_positives, true_positives = histograms.sum(axis=0, dtype=np.int64)[:, ::-1].cumsum(axis=1)[:, ::-1]
    # The lowest threshold selects every pixel, including those that the kernel passed over.
    true_positives[0] = true_area
    false_positives[0] = levels.size - true_area
    return true_positives / (max(true_area, 1) + false_positives)


@kernel((reads("uint8"), reads("uint8"), reads("uint8"), writes("uint32", 3)))
def _count_boundary(levels: Array, eroded: Array, truth: Array, histograms: Array) -> None:
    """Count the levels of the map's boundary, off and on the mask's, eight pixels at a time. Zeros may be passed over.

    Neighbouring pixels go to different copies of the histogram, so that equal levels do not wait on one counter.
    """
    whole = len(levels) // _WORD * _WORD
    level_words = levels[:whole].view(np.uint64)
    eroded_words = eroded[:whole].view(np.uint64)
    truth_words = truth[:whole].view(np.uint64)
    slots = histograms.ravel()
    for word in range(len(level_words)):
        # No byte borrows from the next, since an erosion never raises a level.
        heights = level_words[word] - eroded_words[word]
        sides = truth_words[word]
        if heights == 0:
            continue
        if sides == 0:
            for copy in range(_WORD):
                slots[np.uint64(_SLOTS * copy) + _byte(heights, copy)] += 1
        else:
            for copy in range(_WORD):
                slots[np.uint64(_SLOTS * copy) + np.uint64(256) * _byte(sides, copy) + _byte(heights, copy)] += 1
    for last in range(whole, len(levels)):
        histograms[0, truth[last], levels[last] - eroded[last]] += 1


@helper
def _byte(word: np.uint64, index: int) -> np.uint64:
    return (word >> np.uint64(8 * index)) & np.uint64(255)


_CITATION = (
    'Cheng, Girshick, Dollár, Berg and Kirillov, "Boundary IoU: Improving Object-Centric Image Segmentation '
    'Evaluation", CVPR 2021'
)
_TALLY = Tally("boundary_iou_curve", 256, boundary_iou)
MEASURES = {
    f"{name}_boundary_iou": Measure(
        f"{name.capitalize()} boundary IoU",
        _CITATION,
        (_TALLY,),
        FORMS[name].reduce,
        tally=_TALLY,
        latex=FORMS[name].heading(r"\mathrm{BIoU}"),
    )
    for name in ("max", "mean")
}
