"""Boundary IoU, in the form for grey maps that BiRefNet's evaluation code gives it."""

import math

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, surroundings
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.count_family import FORMS
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_SHARE_OF_DIAGONAL = 0.02
_WORD = 8


def _depth(shape: tuple[int, ...]) -> int:
    return max(1, round(_SHARE_OF_DIAGONAL * math.sqrt(shape[0] ** 2 + shape[1] ** 2)))


def _eroded(levels: Array, depth: int) -> Array:
    """The least level in the square of side 2 depth + 1 around each pixel, with zeros outside the image."""
    height, width = levels.shape
    side = 2 * depth + 1
    if side > min(height, width):
        return np.zeros(levels.shape, np.uint8)
    # Each pass doubles the window that starts at each pixel: along the rows, and then down the columns.
    least = levels.ravel()
    buffer, spare = np.empty(levels.size, np.uint8), np.empty(levels.size, np.uint8)
    for stride in (1, width):
        covered = 1
        while covered < side:
            step = min(covered, side - covered)
            shift = step * stride
            least = np.minimum(least[:-shift], least[shift:], out=buffer[: len(least) - shift])
            buffer, spare = spare, buffer
            covered += step
    centre = depth * width + depth
    buffer[centre : centre + len(least)] = least
    eroded = buffer.reshape(height, width)
    eroded[:depth] = 0
    eroded[-depth:] = 0
    eroded[:, :depth] = 0
    eroded[:, -depth:] = 0
    return eroded


def _true_boundary(scene: Scene) -> tuple[Array, int]:
    foreground = scene.mask.foreground
    crop = surroundings(foreground, 0)
    within = as_bytes(foreground[crop])
    boundary = np.zeros(foreground.shape, np.uint8)
    boundary[crop] = within - _eroded(within, _depth(foreground.shape))
    return boundary, int(np.count_nonzero(boundary))


def boundary_iou(prediction: Prediction) -> Array:
    """IoU = TP / (max(|B|, 1) + FP) of the map's boundary, cut at >= 0..255, and the mask's boundary B.

    The boundary of an image is itself less its erosion by a square of side 2d + 1, with zeros outside, for
    d = max(1, round(0.02 x the diagonal)). The map is first stretched and truncated to 8 bits.
    From 0 to 1 (best); 0 for an empty mask. Cheng et al., "Boundary IoU", CVPR 2021.
    """
    truth, true_area = prediction.scene.shared(_true_boundary)
    levels = prediction.levels
    # The stretch keeps the levels in order, so it can come after the erosion.
    eroded = _eroded(levels, _depth(levels.shape))
    histograms = np.zeros((_WORD, 2, 256), np.uint32)
    _count_boundary(levels.ravel(), eroded.ravel(), truth.ravel(), prediction.counts.eight_bit[0], histograms)
    false_positives, true_positives = histograms.sum(axis=0, dtype=np.int64)[:, ::-1].cumsum(axis=1)[:, ::-1]
    # The lowest threshold selects every pixel, including those that the kernel passed over.
    true_positives[0] = true_area
    false_positives[0] = levels.size - true_area
    return true_positives / (max(true_area, 1) + false_positives)


@kernel((reads("uint8"), reads("uint8"), reads("uint8"), reads("intp"), writes("uint32", 3)))
def _count_boundary(levels: Array, eroded: Array, truth: Array, stretch: Array, histograms: Array) -> None:
    """Count the levels of the map's boundary, off and on the mask's. Eight pixels with no boundary are passed over.

    Neighbouring pixels go to different copies of the histogram, so that equal levels do not wait on one counter.
    """
    whole = len(levels) // _WORD * _WORD
    level_words, eroded_words = levels[:whole].view(np.uint64), eroded[:whole].view(np.uint64)
    slots = histograms.ravel()
    for word in range(len(level_words)):
        if level_words[word] != eroded_words[word]:
            for copy in range(_WORD):
                pixel = np.uint64(_WORD * word + copy)
                height = stretch[levels[pixel]] - stretch[eroded[pixel]]
                slots[np.uint64(512 * copy + 256 * truth[pixel] + height)] += 1
    for last in range(whole, len(levels)):
        histograms[0, truth[last], stretch[levels[last]] - stretch[eroded[last]]] += 1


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
