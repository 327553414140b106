"""Features and matches as methods give them, checked."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming, counted
from visgauge.hpatches.distances.rows import Rows, checked_rows

_FEATURE_KEYS = (("keypoints",), ("descriptors",), ("scores", "keypoint_scores"))
_MATCH_KEYS = (
    ("keypoints0",),
    ("keypoints1",),
    ("scores", "confidence", "matching_scores0", "matching_scores", "match_confidence", "mconf", "certainty"),
)
# Beside the indices of matches, these are a score for each point of the first image.
_SCORES_OF_POINTS = "matching_scores0"
_INDEX_KEYS = ("matches0", "matches")
KNOWN_KEYS = {name for names in (*_FEATURE_KEYS, *_MATCH_KEYS, _INDEX_KEYS) for name in names}
# Matching takes the square of this in time.
MAX_KEYPOINTS = 1_000_000
# A detector gives at most a few values for a point, such as its scale and angle.
_MOST_COLUMNS = 8
# Coordinates that run from -1 or 0 to 1 stay within this, but for the few that a dense matcher puts outside the image.
_NORMALISED_REACH = 1.5
_NORMALISED_SHARE = 0.9
_FIRST_POINTS = 16
# Normalised descriptors differ in length by less than this share, even when they were rounded to bytes.
_EQUAL_LENGTHS = 0.01
_CLEARLY_LESS_EQUAL = 5


class Features(NamedTuple):
    """`rows` is None where there are no keypoints. `origin` names the file or the call, for messages."""

    points: Array
    rows: Rows | None
    scores: Array | None
    origin: str

    def only(self, kept: Array) -> "Features":
        points = self.points[kept]
        rows = self.rows._replace(values=self.rows.values[kept]) if self.rows and len(points) else None
        return Features(points, rows, None if self.scores is None else self.scores[kept], self.origin)


class Matches(NamedTuple):
    """Matched points in corresponding rows. If they `are_neighbours`, their scores are minus their distances."""

    firsts: Array
    seconds: Array
    scores: Array | None
    origin: str
    are_neighbours: bool = False

    def only(self, kept: Array) -> "Matches":
        scores = None if self.scores is None else self.scores[kept]
        return self._replace(firsts=self.firsts[kept], seconds=self.seconds[kept], scores=scores)


def as_features(given: Any, origin: str) -> Features:
    """From (keypoints, descriptors[, scores]), or a mapping with those names. Keypoints may be OpenCV's."""
    with blaming(origin):
        keypoints, descriptors, scores = _parts(given, _FEATURE_KEYS)
        if isinstance(keypoints, Sequence) and keypoints and hasattr(keypoints[0], "pt"):
            scores = [each.response for each in keypoints] if scores is None else scores
            keypoints = [each.pt for each in keypoints]
        points = as_points(keypoints, "keypoints")
        with blaming("descriptors"):
            values = _unbatched([] if descriptors is None else descriptors)
        if len(points) == 0 and values.size == 0:
            return Features(points, None, None, origin)
        if values.shape[:1] != (len(points),):
            hint = "; they seem to be transposed" if values.shape[1:] == (len(points),) else ""
            raise InputError(f"has {counted(len(points), 'keypoint')}, but descriptors of shape {values.shape}{hint}")
        if values.shape == (len(points), len(points)) and normalised_axis(values) == 0:
            raise InputError("has square descriptors whose columns, not rows, are normalised; they are transposed")
        with blaming("descriptors"):
            # A function may hand out the same buffer each time.
            rows = checked_rows(values.copy())
        return Features(points, rows, _scores(scores, len(points)), origin)


def as_matches(given: Any, origin: str) -> Matches:
    """From (keypoints0, keypoints1[, scores]), or a mapping with those names and perhaps the indices of matches."""
    with blaming(origin):
        keypoints0, keypoints1, scores = _parts(given, _MATCH_KEYS)
        firsts = as_points(keypoints0, "keypoints0")
        seconds = as_points(keypoints1, "keypoints1")
        if isinstance(given, Mapping) and (key := _first_of(_INDEX_KEYS, given)):
            return _indexed(firsts, seconds, given, key, origin)
        if len(firsts) != len(seconds):
            raise InputError(
                f"has {counted(len(firsts), 'point')} in the first image, but {len(seconds):,} in the second"
            )
        return Matches(firsts, seconds, _scores(scores, len(firsts)), origin)


def _indexed(firsts: Array, seconds: Array, given: Mapping[str, Any], key: str, origin: str) -> Matches:
    """The indices are rows of two, or else each first point's partner, with -1 for none."""
    with blaming(key):
        indices = _unbatched(given[key])
    if not indices.size:
        return Matches(firsts[:0], seconds[:0], None, origin)
    are_rows = key == "matches" and indices.shape[1:] == (2,)
    if are_rows:
        own, other = indices.T
        is_complete = True
    else:
        other = indices[0] if indices.shape[:-1] == (1,) else indices
        own = np.arange(len(other))
        # hloc's dense matchers end the list at the last match.
        is_complete = other.ndim == 1 and (len(other) == len(firsts) or other[-1] >= 0)
    is_valid = indices.dtype.kind in "iu" and is_complete and own.min() >= 0 and other.min() >= -1
    if not (is_valid and own.max() < len(firsts) and other.max() < len(seconds)):
        raise InputError(f"{key} does not index the {len(firsts):,} and {len(seconds):,} keypoints")

    name = _first_of((_SCORES_OF_POINTS, *_MATCH_KEYS[-1]), given)
    if are_rows and name == _SCORES_OF_POINTS and _unbatched(given[name]).size == len(firsts):
        scores = _scores(_unbatched(given[name]).ravel()[own], len(own))
    else:
        scores = _scores(given[name] if name else None, len(own))
    is_matched = other >= 0
    kept_scores = None if scores is None else scores[is_matched]
    return Matches(firsts[own[is_matched]], seconds[other[is_matched]], kept_scores, origin)


def as_points(given: Any, name: str) -> Array:
    with blaming(name):
        points = _unbatched(given)
        if not points.size:
            return np.empty((0, 2))
        is_transposed = points.ndim == 2 and len(points) <= 3 and points.shape[1] > _MOST_COLUMNS
        if points.ndim != 2 or points.shape[1] < 2 or is_transposed:
            raise InputError(f"have shape {points.shape}, but need a row for each point, with x and y first")
        if len(points) > MAX_KEYPOINTS:
            raise InputError(f"number {len(points):,}; the limit is {MAX_KEYPOINTS:,}")
        points = _finite(points[:, :2])
        _refuse_normalised(points)
        return points


def _refuse_normalised(points: Array) -> None:
    """All such points would lie within a pixel or two of each other, and so every match would be correct."""
    # One look at a few points settles nearly every case.
    if np.abs(points[:_FIRST_POINTS]).min() > _NORMALISED_REACH:
        return
    is_small = np.abs(points) <= _NORMALISED_REACH
    if np.count_nonzero(is_small) < _NORMALISED_SHARE * points.size:
        return
    if (points != points[0]).any() and (points != points.round()).any():
        raise InputError(
            f"lie between {points[is_small].min():.2f} and {points[is_small].max():.2f}, so they are normalised, and "
            "not in pixels. From -1...1, x becomes (x + 1) * width / 2 - 0.5; from 0...1, x * width - 0.5; y likewise"
        )


def normalised_axis(square: Array) -> int | None:
    """The axis along which all descriptors have one length: 1 for rows, 0 for columns, or None if that is unclear."""
    if len(square) <= _MOST_COLUMNS or not np.isfinite(square).all():
        return None
    lengths = [np.linalg.norm(square.astype(np.float64), axis=axis) for axis in (0, 1)]
    spreads = [each.std() / each.mean() if each.any() else 0.0 for each in lengths]
    axis = int(np.argmin(spreads))
    is_clear = spreads[axis] < _EQUAL_LENGTHS < spreads[1 - axis]
    return axis if is_clear and spreads[1 - axis] > _CLEARLY_LESS_EQUAL * spreads[axis] else None


def strongest(found: Features | Matches, limit: int | None, *, rising: bool = False) -> Array:
    """The positions of the `limit` highest scores: in their own order, or else in that of `rising` score."""
    count = len(found.points if isinstance(found, Features) else found.firsts)
    kept = count if limit is None else min(limit, count)
    if found.scores is None and kept < count:
        raise InputError(
            f"{found.origin}: has no scores, but the protocol keeps only the best {limit:,} of its {count:,} points"
        )
    if found.scores is not None and rising:
        return np.argsort(found.scores, kind="stable")[count - kept :]
    if found.scores is not None and kept < count:
        return np.sort(np.argsort(-found.scores, kind="stable")[:kept])
    return np.arange(count)


def _first_of(names: Sequence[str], given: Mapping[str, Any]) -> str | None:
    return next((name for name in names if name in given), None)


def _parts(given: Any, keys: Sequence[tuple[str, ...]]) -> list[Any]:
    first = keys[0][0]
    second = keys[1][0]
    if isinstance(given, Mapping) and first in given and second in given:
        return [given.get(_first_of(names, given)) for names in keys]
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        return [*given, None][:3]
    found = f"the names {', '.join(map(str, given))}" if isinstance(given, Mapping) else f"a {type(given).__name__}"
    raise InputError(f"must hold {first}, {second} and optionally scores, by name or in that order, but has {found}")


def _scores(given: Any, count: int) -> Array | None:
    if given is None:
        return None
    with blaming("scores"):
        scores = _unbatched(given).ravel()
        if len(scores) != count:
            raise InputError(f"number {len(scores):,}, but there are {counted(count, 'point')}")
        return _finite(scores)


def _finite(values: Array) -> Array:
    if not (is_finite := np.isfinite(values)).all():
        raise InputError(f"row {np.argwhere(~is_finite)[0, 0] + 1} holds NaN or infinity")
    return values.astype(np.float64)


def _unbatched(given: Any) -> Array:
    """A batch of one is an axis, or else a list that holds one tensor."""
    if isinstance(given, list) and len(given) == 1 and hasattr(given[0], "detach"):
        given = given[0][None]
    values = as_array(given, may_be_empty=True)
    return values[0] if values.ndim == 3 and len(values) == 1 else values
