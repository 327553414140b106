"""Images that reach a meter twice: as a sampler's padding, or because `reset` was forgotten."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.scoring.records import MAP_RECORD, MASK_RECORD

# Steps of an irrational share of the image fall on no pattern of rows or columns.
_SAMPLED_PLACES = np.arange(1, 65) * (5**0.5 - 1) / 2 % 1
# Another batch size or device moves a level by about one; after a threshold, it flips a few pixels altogether.
_ROUNDING_LEVELS = 2
_FLIPPED_SHARE = 0.1
_MEAN_SHIFT = 1
_FEWEST_MASKS = 3


class Kept(NamedTuple):
    """All that a meter keeps of an image. Bytes take less memory than arrays, and travel faster."""

    name: str | None
    group: str | None
    mask: bytes  # a MASK_RECORD
    map: bytes  # a map_record, which begins with a MAP_RECORD's histogram
    sample: bytes
    peak: float


def sample_of(levels: Array) -> bytes:
    """A few of a map's pixels, which tell it from another map with the same histogram."""
    return levels.flat[(_SAMPLED_PLACES * levels.size).astype(int)].tobytes()


def is_repeat(first: Kept, second: Kept) -> bool:
    """Whether the masks are the same, and the maps differ by no more than rounding."""
    if (first.group, first.mask) != (second.group, second.mask):
        return False
    one, other = (np.frombuffer(each.sample, np.uint8).astype(int) for each in (first, second))
    if np.mean(np.abs(one - other) > _ROUNDING_LEVELS) > _FLIPPED_SHARE:
        return False
    one, other = (np.frombuffer(each.map, MAP_RECORD["histogram"], 1)[0].astype(int) for each in (first, second))
    # The least number of levels by which the pixels must move, in all, to turn one histogram into the other.
    moved = np.abs((one - other).cumsum(axis=1)).sum()
    return bool(moved <= _MEAN_SHIFT * one.sum())


def without_padding(shares: Sequence[Sequence[Kept]]) -> list[Kept]:
    """Join the images that a distributed sampler dealt out to some processes, and that have no ids.

    To give all processes equally many, the sampler deals its first few images again after its last.
    """
    dealt = [image for turn in zip_longest(*shares) for image in turn if image]
    if not dealt or any(len(share) != len(shares[0]) for share in shares):
        return dealt
    # Without such a sampler, every process has every image.
    if all(all(map(is_repeat, shares[0], share)) for share in shares[1:]):
        return list(shares[0])
    for padding in range(len(shares) - 1, 0, -1):
        if all(map(is_repeat, dealt[:padding], dealt[-padding:])):
            return dealt[:-padding]
    return dealt


def second_epoch(images: Sequence[Kept]) -> list[str]:
    """The finding, if every mask that has an object came more than once."""
    records = np.frombuffer(b"".join(image.mask for image in images), MASK_RECORD)
    uses = Counter(digest.tobytes() for digest in records["digest"][~records["empty"] & ~records["full"]])
    if len(uses) < _FEWEST_MASKS or min(uses.values()) < 2:
        return []
    return [
        f"Each of the {len(uses):,} masks was added {min(uses.values())} times or more, so the scores seem to mix "
        "several epochs. Call reset() before each epoch."
    ]
