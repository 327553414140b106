"""Multi-scale IoU, which compares outlines."""

import cv2
import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes
from visgauge.saliency.counts import Counts, first_selected
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.count_family import FORMS
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally

_SCALES = 10
_WORDS = 4
_LARGEST_HALF = 65504
# Row v + 1 has a bit for each threshold that level v reaches. Row 0 stands for the outside, which reaches none.
_REACHED = np.packbits(np.arange(256) < np.arange(257)[:, None], axis=1, bitorder="little").view(np.uint64)
# Each of the 64 single bits, times this de Bruijn sequence, has other top six bits, from which its index is looked up.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_TO_TOP_SIX = np.uint64(64 - 6)
_BIT_INDICES = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> _TO_TOP_SIX)


def _marked_cells(scene: Scene) -> tuple[Array, Array, Array]:
    """The cells that the mask's edges mark, scale after scale; where each scale starts; and the ratios' divisors.

    The images are turned round, since the cells are aligned with the bottom right corner.
    """
    mask = as_bytes(scene.mask.foreground[::-1, ::-1])
    across, down = (cv2.Sobel(mask, cv2.CV_16S, *axis, borderType=cv2.BORDER_CONSTANT) for axis in ((1, 0), (0, 1)))
    grids = [(across != 0) | (down != 0)]
    for _ in range(_SCALES - 1):
        even = np.pad(grids[-1], [(0, side % 2) for side in grids[-1].shape])
        rows = even[::2] | even[1::2]
        grids.append(rows[:, ::2] | rows[:, 1::2])
    starts = np.cumsum([0, *(grid.size for grid in grids)])
    totals = np.array([np.count_nonzero(grid) for grid in grids])
    # PySODMetrics counts in float16, which moves the field's numbers a little. Past its range, we are exact.
    divisors = np.where(
        totals <= _LARGEST_HALF, totals.clip(max=_LARGEST_HALF).astype(np.float16) + np.float16(1), totals + 1.0
    )
    return np.concatenate(grids, axis=None), starts, divisors


def by_level(levels: Array, scene: Scene, scales: int = _SCALES) -> Array:
    """The score of the binary map `level >= t`, for t = 0..256. From 0 to 1 (best); 1 for an empty mask.

    An edge is where a zero-padded Sobel filter responds. For cells of 1, 2, 4 ... 512 pixels, the ratio is
    (cells with an edge in both + 1) / (cells with an edge of the mask + 1), and the score is their trapezoid mean.
    Another number of `scales` is spread evenly over those ten. Ahmadzadeh et al., "Multiscale IoU", ICIP 2021.
    """
    marked, starts, divisors = scene.shared(_marked_cells)
    changes = np.zeros((_SCALES, 257), np.int64)
    _count_cells(np.pad(levels[::-1, ::-1] + np.uint16(1), 1), _REACHED, marked, starts, changes)
    ratios = (changes.cumsum(axis=1) + 1) / divisors[:, None]
    return np.trapezoid(ratios[np.linspace(0, _SCALES - 1, scales, dtype=int)], axis=0) / (scales - 1)


def _by_raw_level(prediction: Prediction) -> Array:
    return by_level(prediction.levels, prediction.scene)


@kernel((reads("uint16", 2), reads("uint64", 2), reads("boolean"), reads("int64"), writes("int64", 2)))
def _count_cells(padded: Array, reached: Array, marked: Array, starts: Array, changes: Array) -> None:
    """All 256 thresholds at once, a bit for each. A row of cells is counted, and passed up, when it is complete."""
    height = padded.shape[0] - 2
    width = padded.shape[1] - 2
    cells = np.zeros((_SCALES + 1, _WORDS, width), np.uint64)
    bits = np.zeros((_WORDS, 3, width + 2), np.uint64)
    for line in range(height + 2):
        for word in range(_WORDS):
            levels = padded[line]
            loaded = bits[word, line % 3]
            for column in range(width + 2):
                loaded[column] = reached[levels[column], word]
        row = line - 2
        if row < 0:
            continue
        for word in range(_WORDS):
            above = bits[word, row % 3]
            own = bits[word, (row + 1) % 3]
            below = bits[word, line % 3]
            edges = cells[0, word]
            for left in range(width):
                middle = left + 1
                right = left + 2
                down = _differ(above[left], above[middle], above[right], below[left], below[middle], below[right])
                across = _differ(above[left], own[left], below[left], above[right], own[right], below[right])
                edges[left] = down | across
        for scale in range(_SCALES):
            is_complete = (row + 1) % (1 << scale) == 0 or row + 1 == height
            if not is_complete:
                break
            columns = ((width - 1) >> scale) + 1
            is_marked = marked[starts[scale] + (row >> scale) * columns :]
            for word in range(_WORDS):
                edges = cells[scale, word]
                coarser = cells[scale + 1, word]
                for column in range(columns):
                    if is_marked[column]:
                        _add_runs(edges[column], changes[scale, 64 * word :])
                    coarser[column >> 1] |= edges[column]
                edges[:columns] = 0


@helper
def _differ(
    one: np.uint64, two: np.uint64, three: np.uint64, four: np.uint64, five: np.uint64, six: np.uint64
) -> np.uint64:
    """Bit by bit, whether one + 2 two + three differs from four + 2 five + six."""
    first = one & three
    second = four & six
    return (one ^ three ^ four ^ six) | (two ^ first ^ five ^ second) | ((two & first) ^ (five & second))


@helper
def _add_runs(word: np.uint64, changes: Array) -> None:
    """Add 1 where each run of set bits starts, and take 1 away after its end."""
    one = np.uint64(1)
    for ends, offset, sign in ((word & ~(word << one), 0, 1), (word & ~(word >> one), 1, -1)):
        while ends:
            lowest = ends & ~(ends - one)
            changes[_BIT_INDICES[(lowest * _DE_BRUIJN) >> _TO_TOP_SIX] + offset] += sign
            ends ^= lowest


_TALLY = Tally("msiou_by_level", 257, _by_raw_level)


def curve(counts: Counts) -> Array:
    """The score at the thresholds 0..256 of the stretched map. Each selects the raw levels from some level on."""
    firsts = np.array([row.searchsorted(np.arange(257)) for row in counts.eight_bit])
    return np.take_along_axis(_TALLY(counts), firsts, axis=1)


def adaptive(counts: Counts) -> Array:
    return np.take_along_axis(_TALLY(counts), first_selected(counts.adaptive_levels), axis=1)


def binary(counts: Counts) -> Array:
    return np.take_along_axis(_TALLY(counts), first_selected(counts.binary_levels), axis=1)


_CITATION = (
    'Ahmadzadeh, Kempton, Chen and Angryk, "Multiscale IoU: A Metric for Evaluation of Salient Object Detection with '
    'Fine Structures", ICIP 2021'
)
MEASURES = {
    f"{name}_msiou": Measure(
        f"{name.capitalize()} MSIoU",
        _CITATION,
        (term,),
        FORMS[name].reduce,
        tally=_TALLY,
        latex=FORMS[name].heading(r"\mathrm{MSIoU}"),
    )
    for name, term in {"max": curve, "mean": curve, "adaptive": adaptive, "binary": binary}.items()
}
