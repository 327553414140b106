"""The skeleton that scikit-image's `skeletonize` gives, but visiting only the outline in each pass."""

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array

_AROUND = {
    "n": (-1, 0),
    "ne": (-1, 1),
    "e": (0, 1),
    "se": (1, 1),
    "s": (1, 0),
    "sw": (1, -1),
    "w": (0, -1),
    "nw": (-1, -1),
}
# Where scikit-image is observed to depart from the published rule: the passes that remove a pixel, by its neighbours.
_DEPARTURES = {
    0b00: "se s, w nw",
    0b01: "n ne, ne e, n ne e, n ne w, n sw w, n ne sw w, n nw, n e nw, n w nw, s w nw",
    0b10: "e se, n e se, e se s, s sw, e s sw, ne e s sw, se s w, sw w, s sw w",
    0b11: "n e, e s, n w, s w",
}


def _passes(code: int) -> int:
    """A bit for each of the two passes that removes a pixel with these neighbours. Zhang and Suen, CACM 1984."""
    is_set = [code >> bit & 1 for bit in range(8)]
    names = " ".join(name for name, present in zip(_AROUND, is_set, strict=True) if present)
    for passes, patterns in _DEPARTURES.items():
        if names in patterns.split(", "):
            return passes
    if not 2 <= sum(is_set) <= 6 or sum(is_set[bit - 1] < is_set[bit] for bit in range(8)) != 1:
        return 0
    north, east, south, west = is_set[::2]
    passes = 0
    if not (east and south and (north or west)):
        passes |= 0b01
    if not (north and west and (east or south)):
        passes |= 0b10
    return passes


_REMOVED_IN = np.array([_passes(code) for code in range(256)], np.uint8)


def skeleton(mask: Array) -> Array:
    padded = np.pad(mask, 1)
    outline = np.argwhere(mask & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]))
    strides = np.array([padded.shape[1], 1])
    _thin(padded.view(np.uint8).ravel(), (outline + 1) @ strides, np.array([*_AROUND.values()]) @ strides, _REMOVED_IN)
    return padded[1:-1, 1:-1]


@kernel((writes("uint8"), reads("int64"), reads("int64"), reads("uint8")))
def _thin(pixels: Array, outline: Array, steps: Array, removed_in: Array) -> None:
    """A pixel is looked at again only in the two passes after a neighbour has gone."""
    waiting = np.empty(len(pixels), np.int32)
    removed = np.empty(len(pixels), np.int32)
    looks = np.zeros(len(pixels), np.uint8)
    count = len(outline)
    current = 0b01
    for index in range(count):
        waiting[index] = outline[index]
        looks[outline[index]] = 2
    while count:
        kept = 0
        gone = 0
        for index in range(count):
            pixel = waiting[index]
            code = 0
            for bit in range(8):
                code |= pixels[np.uint64(pixel + steps[bit])] << bit
            looks[pixel] -= 1
            if removed_in[code] & current:
                removed[gone] = pixel
                gone = gone + 1
            elif looks[pixel]:
                waiting[kept] = pixel
                kept = kept + 1
        for index in range(gone):
            pixels[removed[index]] = 0
        for index in range(gone):
            for bit in range(8):
                other = np.uint64(removed[index] + steps[bit])
                if pixels[other]:
                    if not looks[other]:
                        waiting[kept] = other
                        kept = kept + 1
                    looks[other] = 2
        count = kept
        current = current ^ 0b11
