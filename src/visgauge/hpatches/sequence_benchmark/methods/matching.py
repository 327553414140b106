"""Matching two images' features."""

from visgauge.errors import InputError, blaming
from visgauge.hpatches.distances.search import mutual_rows
from visgauge.hpatches.sequence_benchmark.methods.points import Features, Matches


def mutual_neighbours(first: Features, second: Features, distance: str | None, ratio: float | None) -> Matches:
    """Mutual nearest neighbours, in the order of the first image's features. Of equally near ones, the first counts.

    With a `ratio`, a match must also be nearer than that times the second nearest feature of the second image. Lowe,
    IJCV 2004.
    """
    if not (first.rows and second.rows):
        return Matches(first.points[:0], second.points[:0], None, second.origin)
    if first.rows.width != second.rows.width:
        raise InputError(
            f"{second.origin}: has descriptors of {second.rows.width} columns, "
            f"but {first.origin} has {first.rows.width}"
        )
    rows = first.rows.joined(second.rows)
    with blaming(second.origin):
        distance = distance or rows.default_distance()
        space = rows.space(distance)
    if ratio is not None and distance == "l2":
        # A space's L2 distances are squared.
        ratio = ratio**2
    own, other, distances = mutual_rows(space, len(first.points), ratio)
    return Matches(first.points[own], second.points[other], -distances, second.origin, are_neighbours=True)
