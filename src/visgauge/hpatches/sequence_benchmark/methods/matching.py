"""Matching two images' features."""

import numpy as np

from visgauge.errors import InputError, blaming
from visgauge.hpatches.distances.rows import Rows
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.sequence_benchmark.methods.points import Features, Matches


def mutual_neighbours(first: Features, second: Features, distance: str | None, ratio: float | None) -> Matches:
    """Mutual nearest neighbours, in the order of the first image's features. Of equally near ones, the first counts.

    With a `ratio`, a match must also be nearer than that times the second nearest feature of the second image. Lowe,
    IJCV 2004.
    """
    if not (first.rows and second.rows):
        return Matches(first.points[:0], second.points[:0], None, second.origin)
    own, other = first.rows.values, second.rows.values
    if own.shape[1] != other.shape[1]:
        raise InputError(
            f"{second.origin}: has descriptors of {other.shape[1]} columns, but {first.origin} has {own.shape[1]}"
        )
    lowest, highest = min(first.rows.lowest, second.rows.lowest), max(first.rows.highest, second.rows.highest)
    rows = Rows(np.concatenate([own, other]), lowest, highest)
    with blaming(second.origin):
        distance = distance or rows.default_distance()
        search = Search(rows.space(distance))
    queries = np.arange(len(own), dtype=np.int32)
    candidates = np.arange(len(own), len(rows.values), dtype=np.int32)
    firsts, seconds, distances = search.mutual(queries, candidates)
    matches = Matches(first.points[firsts], second.points[seconds], -distances, second.origin, are_neighbours=True)
    if ratio is None:
        return matches
    _, rivals = search.nearest(queries[firsts], candidates, skipped=seconds)
    if distance == "l2":
        distances, rivals = np.sqrt(distances), np.sqrt(rivals)
    return matches.only(distances < ratio * rivals)
