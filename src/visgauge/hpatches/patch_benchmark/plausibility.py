"""Whether descriptors that may be either bytes or packed bits are compared as what they are."""

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.distances.rows import Rows
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.patch_benchmark.loading import Table

# Easy matches may be right under either distance, and tough ones under neither.
TELLING_LEVEL = "hard"
# Under a sign test, so many gains among so few losses come by chance less than once in 100,000 times.
_FEWEST_GAINS = 60
_GAINS_PER_LOSS = 3


def misread(table: Table) -> list[str]:
    """Match the longest sequence both ways, if the method's distance was only assumed. A bad method fails in both."""
    if not (table.method.is_assumed and table.may_be_packed()):
        return []
    rows = table.of_sequence(int(table.layout.patches.argmax()))
    other = "l2" if table.distance == "hamming" else "hamming"
    is_right = _right_matches(rows, table.distance)
    would_be_right = _right_matches(rows, other)
    gains = (would_be_right & ~is_right).sum()
    losses = (is_right & ~would_be_right).sum()
    if gains < max(_FEWEST_GAINS, _GAINS_PER_LOSS * losses):
        return []
    name = table.method.source.name
    kind = "packed bits" if other == "hamming" else "numbers, not packed bits"
    return [
        f"{name}: its rows seem to be {kind}. In one sequence, {is_right.mean():.0%} of the hard matches are right by "
        f"{table.distance}, and {would_be_right.mean():.0%} by {other}. Pass --distance {name}={other}."
    ]


def _right_matches(rows: Rows, distance: str) -> Array:
    search = Search(rows.space(distance))
    references, *targets = np.arange(len(rows.values), dtype=np.int32).reshape(IMAGES, -1)
    return np.array([search.nearest(references, target)[0] == references for target in targets])
