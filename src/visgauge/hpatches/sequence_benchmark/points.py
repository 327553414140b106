"""Features and matches as methods give them, checked."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted
from visgauge.hpatches.distances.rows import Rows, checked_rows

FEATURE_KEYS = (("keypoints",), ("descriptors",), ("scores", "keypoint_scores"))
MATCH_KEYS = (("keypoints0",), ("keypoints1",), ("scores", "confidence"))
# Matching takes the square of this in time.
MAX_KEYPOINTS = 1_000_000


class Features(NamedTuple):
    """`rows` is None where there are no keypoints. `origin` names the file or the call, for messages."""

    points: Array
    rows: Rows | None
    scores: Array | None
    origin: str

    def only(self, kept: Any) -> "Features":
        points = self.points[kept]
        rows = self.rows._replace(values=self.rows.values[kept]) if self.rows and len(points) else None
        return Features(points, rows, None if self.scores is None else self.scores[kept], self.origin)


class Matches(NamedTuple):
    firsts: Array
    seconds: Array
    scores: Array | None
    origin: str

    def only(self, kept: Array) -> "Matches":
        return Matches(
            self.firsts[kept], self.seconds[kept], None if self.scores is None else self.scores[kept], self.origin
        )


def as_features(given: Any, origin: str) -> Features:
    """From (keypoints, descriptors[, scores]), or a mapping with those names. Keypoints may be OpenCV's."""
    with blaming(origin):
        keypoints, descriptors, scores = _parts(given, FEATURE_KEYS)
        if isinstance(keypoints, Sequence) and keypoints and hasattr(keypoints[0], "pt"):
            scores = [each.response for each in keypoints] if scores is None else scores
            keypoints = [each.pt for each in keypoints]
        points = as_points(keypoints, "keypoints")
        with blaming("descriptors"):
            values = _unbatched([] if descriptors is None else descriptors)
        if len(points) == 0 == values.size:
            return Features(points, None, None, origin)
        if values.shape[:1] != (len(points),):
            hint = "; they seem to be transposed" if values.shape[1:] == (len(points),) else ""
            raise InputError(f"has {counted(len(points), 'keypoint')}, but descriptors of shape {values.shape}{hint}")
        with blaming("descriptors"):
            # A function may hand out the same buffer each time.
            rows = checked_rows(as_array(values).copy())
        return Features(points, rows, _scores(scores, len(points)), origin)


def as_matches(given: Any, origin: str) -> Matches:
    """From (keypoints0, keypoints1[, scores]), or a mapping with those names."""
    with blaming(origin):
        *both, scores = _parts(given, MATCH_KEYS)
        if isinstance(given, Mapping) and {"matches", "matches0"} & set(given):
            raise InputError("holds indices of matches. Give only the matched points, in corresponding rows")
        firsts, seconds = (as_points(each, name) for each, (name,) in zip(both, MATCH_KEYS, strict=False))
        if len(firsts) != len(seconds):
            raise InputError(
                f"has {counted(len(firsts), 'point')} in the first image, but {len(seconds):,} in the second"
            )
        return Matches(firsts, seconds, _scores(scores, len(firsts)), origin)


def as_points(given: Any, name: str) -> Array:
    with blaming(name):
        points = _unbatched(given)
        if not points.size:
            return np.empty((0, 2))
        if points.ndim != 2 or points.shape[1] < 2 or (len(points) <= 3 and points.shape[1] > 8):
            raise InputError(f"have shape {points.shape}, but need a row for each point, with x and y first")
        if len(points) > MAX_KEYPOINTS:
            raise InputError(f"number {len(points):,}; the limit is {MAX_KEYPOINTS:,}")
        return _finite(points[:, :2])


def strongest(found: Features | Matches, count: int, limit: int | None) -> Array:
    """The positions of the `limit` highest scores among `count`, in their own order. Of equal ones, the first."""
    if limit is None or count <= limit:
        return np.arange(count)
    if found.scores is None:
        raise InputError(
            f"{found.origin}: has no scores, but the protocol keeps only the best {limit:,} of its {count:,} points"
        )
    return np.sort(np.argsort(-found.scores, kind="stable")[:limit])


def _parts(given: Any, keys: Sequence[tuple[str, ...]]) -> list[Any]:
    first, second = keys[0][0], keys[1][0]
    if isinstance(given, Mapping) and first in given and second in given:
        return [next((given[name] for name in names if name in given), None) for names in keys]
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        return [*given, None][:3]
    found = f"the names {', '.join(map(str, given))}" if isinstance(given, Mapping) else f"a {type(given).__name__}"
    raise InputError(f"must hold {first}, {second} and optionally scores, by name or in that order, but has {found}")


def _scores(given: Any, count: int) -> Array | None:
    if given is None:
        return None
    with blaming("scores"):
        scores = as_array(given, may_be_empty=True).ravel()
        if len(scores) != count:
            raise InputError(f"number {len(scores):,}, but there are {counted(count, 'point')}")
        return _finite(scores)


def _finite(values: Array) -> Array:
    if not (is_finite := np.isfinite(values)).all():
        raise InputError(f"row {np.argwhere(~is_finite)[0, 0] + 1} holds NaN or infinity")
    return values.astype(np.float64)


def _unbatched(given: Any) -> Array:
    values = as_array(given, may_be_empty=True)
    return values[0] if values.ndim == 3 and len(values) == 1 else values
