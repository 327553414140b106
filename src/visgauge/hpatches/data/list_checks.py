"""What the rows of task lists must satisfy, however the lists were made. Messages count the header as row 1."""

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.data.layouts import IMAGES, IMBALANCE

PAIR_COLUMNS = ("s1", "t1", "idx1", "s2", "t2", "idx2")
PATCH_COLUMNS = ("s", "idx")
SEQUENCE_COLUMNS = ("s", "s1", "s2")
_IMAGE_COLUMNS = ("t1", "t2")
_FIRST_ROW = 2
# The official generator draws some false negatives by chance. A list may have so many times that share, and this more.
_TIMES_CHANCE = 1.5
_MORE_THAN_CHANCE = 0.1


def check_ranges(rows: Array, columns: tuple[str, ...], sequences: int) -> None:
    if rows.ndim != 2 or rows.shape[1] != len(columns) or rows.dtype.kind not in "iu" or not len(rows):
        raise InputError(f"must be rows of whole numbers, with the columns {','.join(columns)}")
    limits = dict.fromkeys(SEQUENCE_COLUMNS, sequences) | dict.fromkeys(_IMAGE_COLUMNS, IMAGES)
    for column, numbers in zip(columns, rows.T, strict=True):
        limit = limits.get(column, np.inf)
        if numbers.min() < 0 or numbers.max() >= limit:
            row = int(((numbers < 0) | (numbers >= limit)).argmax())
            allowed = f"from 0 to {limit - 1}" if column in limits else "from 0"
            raise InputError(f"row {row + _FIRST_ROW} has {column} = {numbers[row]}, but it counts {allowed}")


def check_positives(pairs: Array) -> None:
    sequence, image, patch, other_sequence, other_image, other_patch = pairs.T
    faults = {
        "joins different patches": (sequence != other_sequence) | (patch != other_patch),
        "joins a patch with itself": image == other_image,
    }
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            raise InputError(
                f"row {is_faulty.argmax() + _FIRST_ROW} {fault} ({is_faulty.sum():,} of the {len(pairs):,} rows do). "
                "A positive pair is one patch in two images: s1 = s2, idx1 = idx2, and t1 is not t2"
            )
    if len(pairs) < IMBALANCE:
        raise InputError(f"has {len(pairs)} pairs, but the imbalanced score takes a fifth of them")


def check_negatives(pairs: Array, kind: str, positives: int, sequences: int) -> None:
    """`kind` is "intra" or "inter"."""
    if len(pairs) != positives:
        raise InputError(
            f"has {len(pairs):,} pairs, but there are {positives:,} positive ones. The three verification lists must "
            "be equally long, since the score depends on the share of negatives"
        )
    sequence, _, patch, other_sequence, _, other_patch = pairs.T
    is_within = sequence == other_sequence
    if kind == "inter" and sequences > 1:
        is_false = is_within
        rule = "patches of two sequences"
        chance = 1 / sequences
    else:
        is_false = ~is_within | (patch == other_patch)
        rule = "two different patches of one sequence"
        chance = 1 / (int(patch.max()) + 1)
    if is_false.mean() > _TIMES_CHANCE * chance + _MORE_THAN_CHANCE:
        raise InputError(
            f"must pair {rule}, but {is_false.sum():,} of its {len(pairs):,} rows do not. Are the lists swapped "
            "or mixed up?"
        )
