"""Task lists for splits that have none, drawn from a fixed seed."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMAGES, Layout
from visgauge.hpatches.data.splits import Split
from visgauge.hpatches.data.task_lists import TaskLists, narrowest

_SEED = 2017
_OFFICIAL_PAIRS = 1_000_000
_OFFICIAL_PATCHES = 30_000
_PAIRS_PER_PATCH = 20
_PATCHES_PER_QUERY = 3
_IMAGE_PAIRS = np.array(list(combinations(range(IMAGES), 2)), np.int32)
# Two are usually enough. A sequence of three patches takes dozens, and one of two runs out of pairs.
_MOST_REDRAWS = 200


def generate_lists(split: Split, patches: Array) -> TaskLists:
    """Draw lists in the manner of the official ones, but from all six images and with no false negatives.

    No pair comes twice, in either order, while there are unused ones. A *point* is a row of the reference image.
    """
    # Unlike the newer generators, this one's stream is frozen across NumPy releases.
    random = np.random.RandomState(_SEED)
    layout = Layout(patches)
    sequence_of = np.repeat(np.arange(len(patches), dtype=np.int32), patches)
    patch_of = np.arange(layout.total, dtype=np.int32) - layout.starts[sequence_of]

    def below(limits: Array) -> Array:
        return (random.random_sample(len(limits)) * limits).astype(np.int32)

    def another(values: Array, limits: Array) -> Array:
        return (values + 1 + below(limits - 1)) % limits

    def within_sequence(points: Array) -> Array:
        sequences = sequence_of[points]
        return layout.rows(sequences, another(patch_of[points], patches[sequences]))

    def in_another_sequence(points: Array) -> Array:
        sequences = another(sequence_of[points], np.full(len(points), len(patches)))
        return layout.rows(sequences, below(patches[sequences]))

    points, firsts, seconds = _positives(sequence_of, random)
    lists = {}
    for name, draw in (
        ("verif_pos", None),
        ("verif_neg_intra", within_sequence),
        ("verif_neg_inter", in_another_sequence),
    ):
        others = _partners(points, firsts, seconds, layout.total, draw) if draw else points
        columns = sequence_of[points], firsts, patch_of[points], sequence_of[others], seconds, patch_of[others]
        lists[name] = np.array(columns).T
    # A lone patch has no intra negatives, and a lone sequence no inter ones.
    lists["verif_neg_intra"] = lists["verif_neg_intra"][patches[sequence_of[points]] > 1]
    if len(patches) == 1:
        lists["verif_neg_inter"] = lists["verif_neg_inter"][:0]

    chosen = random.permutation(layout.total)[:_OFFICIAL_PATCHES]
    listed = np.column_stack([sequence_of[chosen], patch_of[chosen]])
    lists["retr_queries"], lists["retr_distractors"] = np.split(listed, [max(len(chosen) // _PATCHES_PER_QUERY, 1)])
    return TaskLists(split, {name: narrowest(rows) for name, rows in lists.items()}, is_generated=True)


def _positives(sequence_of: Array, random: np.random.RandomState) -> tuple[Array, Array, Array]:
    """Each pair's point and its two images. Once all 15 pairs of every point are used, they come again reversed."""
    possible = len(sequence_of) * len(_IMAGE_PAIRS)
    count = min(_OFFICIAL_PAIRS, _PAIRS_PER_PATCH * len(sequence_of))
    points, pairs = np.divmod(np.resize(random.permutation(possible), count), len(_IMAGE_PAIRS))
    # Within a sequence, two images keep one order until then, so that no negative is the mirror of another.
    is_reversed = (random.random_sample((sequence_of[-1] + 1, len(_IMAGE_PAIRS))) < 0.5)[sequence_of[points], pairs]
    is_reversed[possible:] = ~is_reversed[possible:]
    earlier, later = _IMAGE_PAIRS.T[:, pairs]
    return points.astype(np.int32), np.where(is_reversed, later, earlier), np.where(is_reversed, earlier, later)


def _partners(points: Array, firsts: Array, seconds: Array, total: int, draw: Callable[[Array], Array]) -> Array:
    """Another point for each positive. Only a mirror image could repeat a pair, and those are drawn again."""
    partners = draw(points)
    chosen = np.full((total, IMAGES, IMAGES), -1, np.int32)
    chosen[points, firsts, seconds] = partners
    for _ in range(_MOST_REDRAWS):
        mirrored = np.flatnonzero((chosen[partners, seconds, firsts] == points) & (partners != points))
        if not len(mirrored):
            break
        partners[mirrored] = draw(points[mirrored])
        chosen[points[mirrored], firsts[mirrored], seconds[mirrored]] = partners[mirrored]
    return partners
