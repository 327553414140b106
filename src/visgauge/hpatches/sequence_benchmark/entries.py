"""A method's rows in a result: one for each keypoint budget and threshold, with all that tells them apart."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from visgauge._files.paths import absolute
from visgauge.arrays import Array
from visgauge.hpatches.sequence_benchmark.measures import Measure, each_measure
from visgauge.hpatches.sequence_benchmark.methods.running import Method
from visgauge.hpatches.sequence_benchmark.options import Options
from visgauge.hpatches.sequence_benchmark.pairs import Record
from visgauge.hpatches.sequence_benchmark.summary import TUNED
from visgauge.results import Entry


def entries_of(method: Method, records: Sequence[Sequence[Record]], options: Options, dataset: str) -> Iterator[Entry]:
    """The entries, as yet without scores. `records` holds, for each pair, a record for each budget."""
    path = str(absolute(method.path)) if method.path else None
    for budget, own in zip(options.budgets, zip(*records, strict=True), strict=True):
        per_pair = {key: np.array([record[key] for record in own]) for key in own[0]}
        errors = per_pair.pop("corner_errors")
        inliers = per_pair.pop("inliers")
        shown = [_best_threshold(errors, options)] if options.is_tuned else range(len(options.thresholds))
        for index in shown:
            estimated = {"corner_error": errors[:, index, 0], "inliers": inliers[:, index].mean(axis=1)}
            if options.repeats > 1:
                estimated["repeated_corner_errors"] = errors[:, index]
            if options.is_tuned:
                estimated["swept_corner_errors"] = errors[:, :, 0]
            threshold = options.thresholds[index]
            details = _details(method, options, budget, threshold)
            if method.kind == "function":
                details["time"] = time_per_call(method, per_pair["seconds"])
            name = row_name(method, options, budget, threshold)
            yield Entry(name, dataset, path, [], details=details, per_item=per_pair | estimated)


def row_name(method: Method, options: Options, budget: int | None, threshold: float) -> str:
    """The method's name, with whatever varies within the run."""
    varied = []
    if len(options.budgets) > 1:
        varied.append(f"top {budget}")
    if len(options.thresholds) > 1 and not options.is_tuned:
        varied.append(f"{threshold:g} px")
    return f"{method.name} ({', '.join(varied)})" if varied else method.name


def time_per_call(method: Method, seconds: Array) -> str:
    """The median, which a slow first call does not move."""
    milliseconds = 1000 * np.median(seconds)
    shown = f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.1f}"
    return f"{shown} ms per {'pair' if method.is_matcher else 'image'}"


def _best_threshold(errors: Array, options: Options) -> int:
    """The first with the highest mean of the homography scores, as in glue-factory.

    The protocol's own measures decide if it has any, so that showing others does not change the choice.
    """
    deciding = _homography_measures(options.protocol.measures) or _homography_measures(options.measures)
    once = np.ones((1, len(errors)))
    merits = [
        np.mean([each.of_repeats({"repeated_corner_errors": errors[:, index]}, once) for each in deciding])
        for index in range(len(options.thresholds))
    ]
    return int(np.argmax(merits))


def _homography_measures(thresholds: Mapping[str, Sequence[float]]) -> list[Measure]:
    return [each for each in each_measure(thresholds) if each.family.needs_estimate]


def _details(method: Method, options: Options, budget: int | None, threshold: float) -> dict[str, str]:
    protocol = options.protocol
    details = {"distance": "-" if method.is_matcher else method.distance or "l2"}
    if options.estimator:
        details["estimator"] = f"{options.estimator} {threshold:g} px" if options.has_threshold else options.estimator
    if options.is_tuned:
        details["threshold"] = f"{threshold:g} px, {TUNED}"
    elif options.thresholds != (options.usual_threshold,):
        details["threshold"] = f"{threshold:g} px"
    if options.repeats > 1:
        details["repeats"] = str(options.repeats)
    if options.budgets != (protocol.keypoints.limit,):
        details["budget"] = f"top {budget}"
    if options.ratio is not None:
        details["ratio"] = f"{options.ratio:g}"
    if method.kind == "stored" and protocol.resize.changes_images and protocol.resize != method.found_under:
        was_resized = method.found_under.changes_images
        details["points"] = "scaled from another size" if was_resized else "scaled from full size"
    return details
