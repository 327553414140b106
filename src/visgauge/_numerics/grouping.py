"""Grouping things that are linked."""

import numpy as np

from visgauge.arrays import Array


def joined(firsts: Array, seconds: Array, count: int) -> Array:
    """Number the groups that some links make of `count` things."""
    # Imported here, since it would slow the start of the commands that group nothing.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    links = csr_array((np.ones(len(firsts), bool), (firsts, seconds)), shape=(count, count))
    return connected_components(links, directed=False)[1]
