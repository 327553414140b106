"""A table of descriptors with their distance. "l2" is the squared distance throughout, which ranks the same."""

from dataclasses import dataclass

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.distances import kernels


def pack_bits(values: Array, *, one_per_column: bool) -> Array:
    """Pack rows of bits, or of bytes, into 64-bit words."""
    packed = np.packbits(values, axis=1) if one_per_column else values
    padding = -packed.shape[1] % np.dtype(np.uint64).itemsize
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, padding)])).view(np.uint64)


@dataclass(frozen=True)
class Space:
    """`table` holds uint8, float32 or float64, or for "hamming" 64-bit words. Rows are named by int32 arrays.

    Where bits stand in for other values, `worth` is what one differing bit adds to the distance of those.
    """

    table: Array
    distance: str
    worth: float = 1.0

    @property
    def is_whole(self) -> bool:
        """Whether the rows are bits or bytes."""
        return self.table.dtype.kind == "u"

    def between(self, firsts: Array, seconds: Array) -> Array:
        """The exact distance of each pair of rows."""
        out = np.empty(len(firsts))
        if self.distance == "hamming":
            kernels.pair_hamming(self.table, firsts, seconds, out)
        else:
            kernels.pair_distances(self.table, firsts, seconds, self.distance == "l2", out)
        return out
