"""From a mask and its maps to the counts that every measure is a function of."""

from hashlib import sha256

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency import kernels
from visgauge.saliency.inputs import Mask, fitted

# What is kept of each map. The last axis of `weighted_errors`, and those of length 2 elsewhere, are
# (background, foreground).
MAP_RECORD = np.dtype(
    [
        ("histogram", np.uint32, (2, 256)),
        ("moments", np.int64, (4, 2, 3)),
        ("weighted_errors", np.float64, (2,)),
        ("resized", np.bool_),
    ],
    align=True,
)
MASK_RECORD = np.dtype(
    [("digest", np.uint8, (16,)), ("empty", np.bool_), ("full", np.bool_), ("grey", np.bool_), ("faint", np.bool_)]
)


def mask_record(mask: Mask) -> Array:
    area = np.count_nonzero(mask.foreground)
    digest = sha256(repr(mask.foreground.shape).encode() + np.packbits(mask.foreground).tobytes()).digest()[:16]
    facts = (area == 0, area == mask.foreground.size, mask.has_grey_levels, mask.is_faint)
    return np.array([(np.frombuffer(digest, np.uint8), *facts)], MASK_RECORD)


class Counter:
    """Counts maps against one mask. `weighted` adds the distance transform and blur that only weighted F needs."""

    def __init__(self, foreground: Array, *, weighted: bool, stretched: bool) -> None:
        foreground = np.ascontiguousarray(foreground)
        self._weighted, self._stretched = weighted, stretched
        self._zones = np.empty(foreground.shape, np.uint8)
        kernels.label_zones(foreground, self._zones)
        if weighted:
            offsets = np.empty(foreground.shape, np.int32)
            self._spans = np.empty((len(foreground), 2), np.int32)
            kernels.scan_columns(foreground, offsets, self._spans)
            self._weights = np.empty(foreground.shape, np.uint32)
            self._border = kernels.weigh_background(offsets, kernels.WEIGHTS, self._weights)

    def count(self, levels: Array, records: Array, index: int) -> None:
        """Fill the zeroed `records[index]` for an 8-bit map, which is resized to the mask if need be."""
        records["resized"][index] = levels.shape != self._zones.shape
        levels = fitted(levels, self._zones.shape)
        low, high = kernels.count_levels(
            levels.ravel(), self._zones.ravel(), records["histogram"][index], records["moments"][index]
        )
        if self._weighted:
            if low == high or not self._stretched:
                low, high = 0, 255
            errors = kernels.weigh_errors(levels, self._weights, self._spans, self._border, low, high)
            records["weighted_errors"][index] = errors
