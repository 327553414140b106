"""What is measured on one pair of images. Nothing here averages."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.distances.rows import Rows
from visgauge.hpatches.distances.spaces import Queries
from visgauge.hpatches.scenes.folders import SequenceFolder
from visgauge.hpatches.scenes.homographies import corner_error, project
from visgauge.hpatches.sequence_benchmark.estimators import ESTIMATORS
from visgauge.hpatches.sequence_benchmark.methods import Method
from visgauge.hpatches.sequence_benchmark.points import Features, Matches, strongest
from visgauge.hpatches.sequence_benchmark.protocols import Repeatability, Resize, Selection, SequenceProtocol
from visgauge.hpatches.sequence_benchmark.views import Photo, View

# Matches are counted at each of these errors, in pixels.
PIXELS = np.arange(1, 16)
SWAPPED_PIXELS = 3
RECORD = np.dtype(
    [
        ("features", np.float64, (2,)),
        ("matches", np.int64),
        ("correct", np.int64, PIXELS.shape),
        ("correct_both_ways", np.int64, PIXELS.shape),
        ("correct_if_swapped", np.int64),
        ("corner_error", np.float64),
        ("repeatability", np.float64),
    ]
)


class Seen(NamedTuple):
    """One photo in the protocol's view and, for repeatability, in a second one; with the features of each, if any."""

    views: list[View]
    features: list[Features]


class Pair(NamedTuple):
    first: Seen
    second: Seen
    matches: Matches | None

    def truth(self, view: int = 0) -> Array:
        first, second = self.first.views[view], self.second.views[view]
        homography = second.photo.sequence.homographies[second.photo.index - 1]
        return second.transform @ homography @ np.linalg.inv(first.transform)


def pairs_of(
    method: Method,
    sequences: Sequence[SequenceFolder],
    protocol: SequenceProtocol,
    workers: Workers,
    targets: Sequence[int] = range(1, IMAGES),
) -> Iterator[Pair]:
    """Each image is described once. Users' functions run in the calling thread, while the workers decode ahead."""
    stages: list[SequenceProtocol | Repeatability] = [protocol, *filter(None, [protocol.repeatability])]

    def described(views: list[View]) -> Seen:
        radii = [stage.keypoints.suppression for stage in stages]
        return Seen(views, method.features(views, radii) if method.extract else [])

    def start(photo: Photo) -> Seen:
        views = [View(photo, stage.resize) for stage in stages]
        if not method.is_stored or protocol.resize != Resize():
            _ = photo.pixels
        return described(views) if method.is_concurrent else Seen(views, [])

    started = workers.stream(start, (Photo(sequence, index) for sequence in sequences for index in (0, *targets)))
    images = (each if method.is_concurrent else described(each.views) for each in started)
    for first in images:
        for second in islice(images, len(targets)):
            yield Pair(first, second, method.matches(first.views[0], second.views[0]) if method.match else None)


def matched(pair: Pair, protocol: SequenceProtocol, distance: str | None) -> tuple[Matches, list[float]]:
    """The matches that the protocol keeps, and the number of features in each image."""
    matches, counts = pair.matches, [np.nan, np.nan]
    if matches is None:
        first, second = _selected(pair, 0, protocol.keypoints)
        matches, counts = _mutual(first, second, distance), [len(first.points), len(second.points)]
    return matches.only(strongest(matches, len(matches.firsts), protocol.match_limit)), counts


def misses(homography: Array, firsts: Array, seconds: Array) -> Array:
    """|H p1 - p2|. A point that maps to the horizon misses by infinity."""
    return np.nan_to_num(np.hypot(*(project(homography, firsts) - seconds).T), nan=np.inf, posinf=np.inf)


def measure(protocol: SequenceProtocol, distance: str | None, pair: Pair) -> Array:
    """One `RECORD`. A failed estimate has an infinite corner error, and what is not measured is NaN."""
    (firsts, seconds, _, _), counts = matched(pair, protocol, distance)
    truth, record = pair.truth(), np.zeros((), RECORD)
    forward = misses(truth, firsts, seconds)
    backward = misses(np.linalg.inv(truth), seconds, firsts)
    record["features"], record["matches"] = counts, len(firsts)
    record["correct"] = np.sort(forward).searchsorted(PIXELS, "right")
    record["correct_both_ways"] = np.sort((forward + backward) / 2).searchsorted(PIXELS, "left")
    record["corner_error"] = record["repeatability"] = np.nan
    record["correct_if_swapped"] = (misses(truth, firsts[:, ::-1], seconds[:, ::-1]) <= SWAPPED_PIXELS).sum()
    if protocol.estimator:
        record["corner_error"] = _corner_error(firsts, seconds, truth, pair.first.views[0].shape, protocol)
    if protocol.repeatability and pair.matches is None:
        record["repeatability"] = _repeatability(pair, protocol.repeatability)
    return record


def _selected(pair: Pair, view: int, selection: Selection) -> list[Features]:
    selected, truth = [], pair.truth(view)
    for own, other, homography in ((pair.first, pair.second, truth), (pair.second, pair.first, np.linalg.inv(truth))):
        features = own.features[view]
        if selection.shared_view:
            mapped = project(homography, features.points)
            features = features.only(((mapped >= 0) & (mapped < other.views[view].shape[::-1])).all(axis=1))
        if selection.limit:
            features = features.only(strongest(features, len(features.points), selection.limit))
        selected.append(features)
    return selected


def _mutual(first: Features, second: Features, distance: str | None) -> Matches:
    """Mutual nearest neighbours, scored by minus their distance. Of equally near ones, the first counts."""
    if not (first.rows and second.rows):
        return Matches(first.points[:0], second.points[:0], None, second.origin)
    (own, other), both = (first.rows.values, second.rows.values), (first.rows, second.rows)
    if own.shape[1] != other.shape[1]:
        raise InputError(
            f"{second.origin}: has descriptors of {other.shape[1]} columns, but {first.origin} has {own.shape[1]}"
        )
    rows = Rows(np.concatenate([own, other]), min(each.lowest for each in both), max(each.highest for each in both))
    with blaming(second.origin):
        space = rows.space(distance or rows.default_distance())
    queries, candidates = np.split(np.arange(len(rows.values), dtype=np.int32), [len(own)])
    firsts, seconds, distances = Queries(space, queries).mutual(candidates)
    return Matches(first.points[firsts], second.points[seconds], -distances, second.origin)


def _corner_error(
    firsts: Array, seconds: Array, truth: Array, shape: tuple[int, int], protocol: SequenceProtocol
) -> float:
    name, threshold = next(iter(protocol.thresholds.items()))
    if len(firsts) < 4 or (estimate := ESTIMATORS[name](firsts, seconds, threshold)) is None:
        return np.inf
    error = corner_error(estimate, truth, tuple(side + (protocol.far_corner == "edge") for side in shape))
    return np.inf if np.isnan(error) else error


def _repeatability(pair: Pair, settings: Repeatability) -> float:
    """(c1 + c2) / (n1 + n2), where c counts an image's points within the radius of one of the other's. From 0 to 1.

    Distances are in the second image, and need not pair points one to one. With no points it is NaN.
    DeTone et al., "SuperPoint", CVPR Workshops 2018.
    """
    first, second = _selected(pair, 1, settings.keypoints)
    gaps = project(pair.truth(1), first.points)[:, None] - second.points
    is_near = np.hypot(gaps[..., 0], gaps[..., 1]) <= settings.radius
    return (
        (is_near.any(axis=0).sum() + is_near.any(axis=1).sum()) / sum(is_near.shape) if any(is_near.shape) else np.nan
    )
