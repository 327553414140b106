"""Matching two images' features."""

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.distances.rows import Rows
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space
from visgauge.hpatches.sequence_benchmark.methods.points import Features, Matches


def mutual_neighbours(first: Features, second: Features, distance: str | None, ratio: float | None) -> Matches:
    """Mutual nearest neighbours, in the order of the first image's features. Of equally near ones, the first counts.

    With a `ratio`, a match must also be nearer than that times the second nearest feature of the second image. Lowe,
    IJCV 2004.
    """
    if (rows := joined_rows(first, second)) is None:
        return Matches(first.points[:0], second.points[:0], None, second.origin)
    with blaming(second.origin):
        distance = distance or rows.default_distance()
        space = rows.space(distance)
    if ratio is not None and distance == "l2":
        # A space's L2 distances are squared.
        ratio = ratio**2
    own, other, distances = neighbours(space, len(first.points), ratio)
    return Matches(first.points[own], second.points[other], -distances, second.origin, are_neighbours=True)


def joined_rows(first: Features, second: Features) -> Rows | None:
    """The first image's descriptors and then the second's, or None if either has none."""
    if not (first.rows and second.rows):
        return None
    own, other = first.rows.values, second.rows.values
    if own.shape[1] != other.shape[1]:
        raise InputError(
            f"{second.origin}: has descriptors of {other.shape[1]} columns, but {first.origin} has {own.shape[1]}"
        )
    lowest, highest = min(first.rows.lowest, second.rows.lowest), max(first.rows.highest, second.rows.highest)
    return Rows(np.concatenate([own, other]), lowest, highest)


def neighbours(space: Space, count: int, ratio: float | None = None) -> tuple[Array, Array, Array]:
    """Between a space's first `count` rows and the rest: the positions of mutual neighbours in each, and distances."""
    search = Search(space)
    queries = np.arange(count, dtype=np.int32)
    candidates = np.arange(count, len(space.table), dtype=np.int32)
    own, other, distances = search.mutual(queries, candidates)
    if ratio is None:
        return own, other, distances
    _, rivals = search.nearest(queries[own], candidates, skipped=other)
    is_clear = distances < ratio * rivals
    return own[is_clear], other[is_clear], distances[is_clear]
