"""A descriptor that is ready to run, and the contract that its function is held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import ArrayLike

from visgauge._runtime.plugins import one_at_a_time, users_code
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted
from visgauge.hpatches.data.layouts import PATCH_SIDE
from visgauge.hpatches.distances.choices import check_distance
from visgauge.hpatches.distances.rows import check_width
from visgauge.results import fingerprint

# Not a usual width, so that rows and columns swapped are noticed.
BATCH_SIZE = 250
_PROBES = 61
_CONTRACT = "A descriptor takes n patches and returns exactly one row of finite numbers for each, as (n, width)."


@dataclass(frozen=True)
class Descriptor:
    """A descriptor that is ready to run.

    Attributes:
        name: What tables and folders call it.
        function: Takes uint8 patches of shape (n, 65, 65), and gives rows of shape (n, width).
        distance: "l2", "l1" or "hamming", or None where nobody has said which it is.
        is_concurrent: Whether several threads may call the function at once.
        is_packed: Whether each column holds eight bits.
        batch_size: The most patches in one call.
        made_of: Lists digests of its code and weights.

    Examples:
        >>> corner = Descriptor("corner", lambda patches: patches[:, 0, :4], distance="l1")
        >>> corner.rows(np.zeros((3, 65, 65), np.uint8)).shape
        (3, 4)
    """

    name: str
    function: Callable[[Array], ArrayLike] = field(repr=False)
    distance: str | None = None
    is_concurrent: bool = False
    is_packed: bool = False
    batch_size: int = BATCH_SIZE
    made_of: Callable[[], Sequence[str]] = field(default=tuple, repr=False)

    def __post_init__(self) -> None:
        if self.distance is not None:
            check_distance(self.distance)

    def rows(self, patches: Array) -> Array:
        """One checked row for each patch."""
        with blaming(self.name):
            starts = range(0, len(patches), self.batch_size)
            parts = [self._batch(patches[start : start + self.batch_size]) for start in starts]
            if len(widths := {part.shape[1] for part in parts}) > 1:
                raise InputError(f"returned rows of {min(widths)} and of {max(widths)} columns. {_CONTRACT}")
            rows = np.concatenate(parts)
            if rows.dtype.kind == "f" and not (is_finite := np.isfinite(rows).all(axis=1)).all():
                raise InputError(f"returned NaN or infinity for patch {is_finite.argmin()} (from 0). {_CONTRACT}")
        return rows

    def recipe(self) -> str:
        """A digest that changes with the code, the weights or the settings.

        A function can take those from anywhere, so its answers to some fixed patches are part of the digest.
        An equal digest is no proof that it is unchanged.
        """
        with blaming(self.name):
            answers = self._batch(_probes())
        return fingerprint([str(self.distance), str(self.batch_size), *self.made_of()], answers)

    def _batch(self, patches: Array) -> Array:
        with users_code(), one_at_a_time(self.is_concurrent):
            # A user's function may work in place, and may hand out the same buffer each time.
            returned = self.function(patches if self.is_concurrent else patches.copy())
        try:
            rows = as_array(returned)
        except InputError as error:
            raise InputError(f"its output {error}. {_CONTRACT}") from None
        if rows.shape[:1] != patches.shape[:1] or sum(length > 1 for length in rows.shape[1:]) > 1:
            given = counted(len(patches), "patch", "patches")
            raise InputError(f"returned shape {rows.shape} for {given}. {_CONTRACT}")
        check_width(rows.size // len(rows))
        return rows.reshape(len(rows), -1).astype(np.uint8 if rows.dtype == np.bool_ else rows.dtype, order="C")


def _probes() -> Array:
    """Textures from coarse to fine, faint to saturated and dark to bright."""
    random = np.random.RandomState(0)
    textures = [
        cv2.resize(random.normal(random.uniform(20, 235), 2 ** random.uniform(2, 7), (side, side)), (PATCH_SIDE,) * 2)
        for side in np.geomspace(3, PATCH_SIDE, _PROBES).astype(int)
    ]
    return np.clip(textures, 0, 255).astype(np.uint8)
