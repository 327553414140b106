"""What is measured on one pair of images. Nothing here averages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from visgauge._numerics.seeds import generator
from visgauge.arrays import Array
from visgauge.hpatches.scenes.homographies import corner_error, misses, project
from visgauge.hpatches.sequence_benchmark.estimators import estimate
from visgauge.hpatches.sequence_benchmark.measures import PIXELS, at
from visgauge.hpatches.sequence_benchmark.methods.matching import mutual_neighbours
from visgauge.hpatches.sequence_benchmark.methods.points import Features, Matches, strongest
from visgauge.hpatches.sequence_benchmark.methods.running import Pair
from visgauge.hpatches.sequence_benchmark.options import Options
from visgauge.hpatches.sequence_benchmark.protocols import Repeatability, Selection
from visgauge.hpatches.sequence_benchmark.views import true_homography

# A result keeps this many of each pair's matches, for pictures.
_SAMPLED_MATCHES = 100

Record = dict[str, Any]


class Matched(NamedTuple):
    """The matches that the protocol keeps, their errors, and the number of features in each image."""

    matches: Matches
    errors: Array
    features: tuple[float, float]


def matched(pair: Pair, options: Options, distance: str | None, budget: int | None) -> Matched:
    protocol = options.protocol
    matches = pair.matches
    counts = (np.nan, np.nan)
    if matches is None:
        first, second = _selected(pair, 0, replace(protocol.keypoints, limit=budget))
        matches = mutual_neighbours(first, second, distance, options.ratio)
        counts = len(first.points), len(second.points)
    if protocol.match_limit is not None:
        matches = matches.only(strongest(matches, protocol.match_limit))
    return Matched(matches, misses(_truth(pair), matches.firsts, matches.seconds), counts)


def measure(pair: Pair, options: Options, found: Matched) -> Record:
    """A failed estimate has an infinite corner error, and what is not measured is NaN.

    `corner_errors` and `inliers` have the shape (thresholds, repeats).
    """
    matches = found.matches
    backward = misses(np.linalg.inv(_truth(pair)), matches.seconds, matches.firsts)
    record: Record = {
        "features": np.array(found.features, float),
        "matches": len(matches.firsts),
        "repeatability": np.nan,
        "seconds": pair.second.seconds,
    }
    record |= _counts("correct", found.errors, options.measures.get("mma", ()), "right")
    both_ways = (found.errors + backward) / 2
    record |= _counts("correct_both_ways", both_ways, options.measures.get("median_precision", ()), "left")
    record["corner_errors"], record["inliers"] = _estimates(pair, options, matches)
    record["sample_points"], record["sample_errors"] = _sample(pair, found)
    if options.has_repeatability and options.protocol.repeatability and pair.matches is None:
        record["repeatability"] = _repeatability(pair, options.protocol.repeatability)
    return record


def _counts(name: str, errors: Array, thresholds: Sequence[float], side: Literal["left", "right"]) -> Record:
    """How many errors are under each threshold, or on the "right" side, also equal to it."""
    ordered = np.sort(errors)
    others = {at(name, pixels): ordered.searchsorted(pixels, side) for pixels in thresholds if pixels not in PIXELS}
    return {name: ordered.searchsorted(PIXELS, side), **others}


def _truth(pair: Pair, view: int = 0) -> Array:
    return true_homography(pair.first.views[view], pair.second.views[view])


def _selected(pair: Pair, view: int, selection: Selection) -> tuple[Features, Features]:
    first = pair.first.features[view]
    second = pair.second.features[view]
    if selection.shared_view:
        truth = _truth(pair, view)
        first = _shown(first, truth, pair.second.views[view].shape)
        second = _shown(second, np.linalg.inv(truth), pair.first.views[view].shape)
    if selection.limit is None and not selection.rising:
        return first, second
    return (
        first.only(strongest(first, selection.limit, rising=selection.rising)),
        second.only(strongest(second, selection.limit, rising=selection.rising)),
    )


def _shown(features: Features, homography: Array, shape: tuple[int, int]) -> Features:
    """The features that land in the other image."""
    mapped = project(homography, features.points)
    return features.only(np.flatnonzero(((mapped >= 0) & (mapped < shape[::-1])).all(axis=1)))


def _estimates(pair: Pair, options: Options, matches: Matches) -> tuple[Array, Array]:
    """The corner errors, and how many matches each estimate maps to within its threshold."""
    errors = np.full((len(options.thresholds), options.repeats), np.nan)
    inliers = errors.copy()
    if options.estimator is None:
        return errors, inliers
    protocol = options.protocol
    truth = _truth(pair)
    height, width = pair.first.views[0].shape
    shape = (height + 1, width + 1) if protocol.far_corner == "edge" else (height, width)
    unit = min(pair.second.views[0].shape) / protocol.unit_side if protocol.unit_side else 1.0
    thresholds = [unit * threshold for threshold in options.thresholds]
    for repeat in range(options.repeats):
        # The first order is the protocol's own. No other depends on which pairs or methods are scored beside this.
        ordered = matches
        if repeat > 0:
            ordered = matches.only(generator(repeat).permutation(len(matches.firsts)))
        for index, homography in enumerate(estimate(options.estimator, ordered, thresholds, protocol)):
            if homography is None:
                errors[index, repeat] = np.inf
                inliers[index, repeat] = 0
                continue
            errors[index, repeat] = corner_error(homography, truth, shape) / unit
            inliers[index, repeat] = (misses(homography, matches.firsts, matches.seconds) <= thresholds[index]).sum()
    if not options.has_threshold:
        inliers[:] = np.nan
    return errors, inliers


def _sample(pair: Pair, found: Matched) -> tuple[Array, Array]:
    """Evenly spaced matches, as rows of x and y in each original image, and their errors. NaN fills the rest."""
    count = min(len(found.errors), _SAMPLED_MATCHES)
    chosen = np.arange(count) * len(found.errors) // max(count, 1)
    firsts = pair.first.views[0].original(found.matches.firsts[chosen])
    seconds = pair.second.views[0].original(found.matches.seconds[chosen])
    points = np.full((_SAMPLED_MATCHES, 4), np.nan, np.float32)
    errors = np.full(_SAMPLED_MATCHES, np.nan, np.float32)
    with np.errstate(over="ignore"):
        points[:count] = np.hstack([firsts, seconds])
        errors[:count] = found.errors[chosen]
    return points, errors


def _repeatability(pair: Pair, settings: Repeatability) -> float:
    """(c1 + c2) / (n1 + n2), where c counts an image's points within the radius of one of the other's. From 0 to 1.

    Distances are in the second image, and need not pair points one to one. With no points it is NaN.
    DeTone et al., "SuperPoint", CVPR Workshops 2018.
    """
    first, second = _selected(pair, 1, settings.keypoints)
    count = len(first.points) + len(second.points)
    if not count:
        return np.nan
    x, y = project(_truth(pair, 1), first.points).T
    is_near = (x[:, None] - second.points[:, 0]) ** 2 + (y[:, None] - second.points[:, 1]) ** 2 <= settings.radius**2
    return (is_near.any(axis=0).sum() + is_near.any(axis=1).sum()) / count
