"""From a mask and its maps to the counts that every measure is a function of."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.counts import Counts
from visgauge.saliency.data.values import Mask
from visgauge.saliency.measures.tallies import Prediction, Scene, Tally
from visgauge.saliency.protocols import Protocol
from visgauge.saliency.scoring import kernels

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


@cache
def map_record(tallies: tuple[Tally, ...]) -> np.dtype[np.void]:
    own = [(name, MAP_RECORD[name]) for name in MAP_RECORD.names or ()]
    return np.dtype([*own, *((tally.name, np.float64, (tally.size,)) for tally in tallies)], align=True)


def count_maps(
    scene: Scene, maps: Array, protocol: Protocol, then: Callable[[int, Prediction], None] | None = None
) -> Array:
    """Give a record for each of some 8-bit maps of the mask's shape. All of them share the work on the mask.

    `then` is shown each map's position, and whatever its tallies have worked out.
    """
    foreground = np.ascontiguousarray(scene.mask.foreground)
    maps = np.ascontiguousarray(maps)
    records = np.zeros(len(maps), map_record(protocol.tallies))
    records["histogram"], records["moments"], ranges = kernels.level_counts(foreground, maps)
    if "weighted_errors" in protocol.needs:
        stretched = protocol.stretch != "none"
        spans = [(low, high) if stretched and low < high else (0, 255) for low, high in ranges.tolist()]
        records["weighted_errors"] = kernels.weighted_level_errors(foreground, maps, spans)
    for index, levels in enumerate(maps if protocol.tallies else ()):
        prediction = Prediction(scene, levels, Counts(records[index : index + 1], protocol.stretch))
        for tally in protocol.tallies:
            records[tally.name][index] = tally.count(prediction)
        if then:
            then(index, prediction)
    return records
