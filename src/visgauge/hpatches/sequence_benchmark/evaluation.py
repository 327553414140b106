"""Scoring features and matchers on a folder of sequences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers, parallel
from visgauge.errors import InputError, counted, refuse_implausible
from visgauge.hpatches.distances.choices import GivenDistances
from visgauge.hpatches.scenes.folders import SequenceFolder, find_sequences
from visgauge.hpatches.sequence_benchmark import estimators, pairs, summary
from visgauge.hpatches.sequence_benchmark.dataset import find_dataset, pair_name
from visgauge.hpatches.sequence_benchmark.entries import entries_of, row_name, time_per_call
from visgauge.hpatches.sequence_benchmark.measures import each_measure
from visgauge.hpatches.sequence_benchmark.methods.finding import GivenFolders, GivenMethods, find_methods
from visgauge.hpatches.sequence_benchmark.methods.running import Method, Pair, Seen
from visgauge.hpatches.sequence_benchmark.options import Numbers, Options, choose_options
from visgauge.hpatches.sequence_benchmark.plausibility.inspection import Inspection
from visgauge.hpatches.sequence_benchmark.protocols import Repeatability, SequenceProtocol
from visgauge.hpatches.sequence_benchmark.views import Photo
from visgauge.results import AS_IS, Entry, Heading, MatchedPair, Result, versions


def evaluate_sequences(
    sequences: PathLike,
    features: GivenMethods = None,
    *,
    matches: GivenMethods = None,
    protocol: str | SequenceProtocol = "d2net",
    measures: str | Iterable[str] | None = None,
    stored_in: GivenFolders = None,
    distance: GivenDistances = None,
    max_keypoints: Numbers | None = None,
    ratio: float | None = None,
    estimator: str | None = None,
    threshold: Numbers | None = None,
    repeats: int = 1,
    per_pair: bool = False,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Score features and matchers on the pairs (1, k) of image sequences.

    Args:
        sequences: The folder of one sequence, or a folder of them.
        features: One method, a list, or `{name: method}`. Each is "sift", "rootsift" or "orb"; the NAME of files
            `<image>.NAME`, or their folder; an HDF5 file; or a function from an RGB image of shape (height, width, 3)
            to keypoints (n, 2), descriptors (n, width) and scores (n,). With no method at all, it is "sift".
        matches: Likewise for matchers: the NAME or folder of such files; an HDF5 file; "FEATURES.h5+MATCHES.h5"; or a
            function from two images to the matched points in each, of shape (n, 2), and their scores.
        protocol: "d2net", "superpoint", "loftr", "glue-factory", "dkm", or your own.
        measures: Such as "mma@3,homography_auc@5", in place of the protocol's.
        stored_in: The folder that holds `<sequence>/<image>.NAME`, or `{method: folder}`. Default: beside the images.
        distance: "l2", "l1" or "hamming" for your own descriptors, or `{method: distance}`.
        max_keypoints: Keep this many of each image's strongest. Several numbers give a row each.
        ratio: Keep a match only if it is nearer than this times the second nearest.
        estimator: "opencv", "magsac", "poselib" or "dlt".
        threshold: The estimator's, in pixels. Several give a row each. "best" tunes it on the test pairs.
        repeats: Estimate from this many orders of the matches, and give the mean and the standard deviation.
        per_pair: Whether to add each pair as a subset.
        as_is: Whether to score input that would be refused as implausible.
        workers: How many cores to use. Default: all.
        progress: Whether to show a progress bar.

    Returns:
        The scores of every method, overall and for each kind of change, with what was measured on each pair.

    Raises:
        InputError: If a file, an option or what a function returns cannot be scored, or is implausible.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> result = hpatches.evaluate_sequences("v_coffee", "orb", protocol="loftr")
        >>> list(result.scores())
        ['homography_auc@3', 'homography_auc@5', 'homography_auc@10']
    """
    options = choose_options(
        protocol,
        measures=measures,
        max_keypoints=max_keypoints,
        ratio=ratio,
        estimator=estimator,
        threshold=threshold,
        repeats=repeats,
    )
    libraries = estimators.libraries(options.estimator)
    notes: list[str] = []
    used, dataset = find_dataset(Path(sequences), options.protocol, notes)
    methods = find_methods(features, matches, used, stored_in, distance)
    _check_for_matchers(methods, max_keypoints, ratio)

    entries: list[Entry] = []
    inspection = Inspection()
    with parallel(workers, progress=progress) as pool:
        for method in methods:
            records = []
            measured = _measured(method, used, options, pool, inspection)
            for own, findings in pool.track(measured, len(used), method.name):
                notes += refuse_implausible(findings, as_is=as_is)
                records += own
            notes += refuse_implausible(inspection.conclude(method.name), as_is=as_is)
            entries += entries_of(method, records, options, dataset.name)
            if method.kind == "built-in":
                notes.append(f"{method.name} took {time_per_call(method, entries[-1].per_item['seconds'])}.")

    shown = each_measure(options.measures, repeatability=options.has_repeatability)
    result = summary.scored(
        Result(
            benchmark=summary.BENCHMARK,
            protocol=options.name,
            settings=_settings(options, per_pair=per_pair, as_is=as_is),
            item_name="pair",
            measures={measure.key: Heading(measure.label) for measure in shown},
            datasets={dataset.name: dataset},
            entries=entries,
            notes=notes,
            versions=versions() | libraries,
        )
    )
    return replace(result, notes=[*notes, *_notes_on_failures(result)])


def match_pair(
    sequence: PathLike,
    image: int,
    features: GivenMethods = None,
    *,
    matches: GivenMethods = None,
    protocol: str | SequenceProtocol = "d2net",
    stored_in: GivenFolders = None,
    distance: GivenDistances = None,
    max_keypoints: Numbers | None = None,
    ratio: float | None = None,
) -> list[MatchedPair]:
    """Each method's matches between two images of a sequence, exactly as they are scored.

    Args:
        sequence: The folder of one sequence.
        image: The number of the image that image 1 is matched with, from 2.
        features: This and the other arguments are those of `evaluate_sequences`.

    Returns:
        For each method, the two images as it saw them, its points in each, of shape (n, 2), and their errors (n,).

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> [pair] = hpatches.match_pair("v_coffee", 2, "orb")
        >>> pair.name, bool((pair.errors <= 3).mean() > 0.5)
        ('v_coffee 1-2', True)
    """
    options = choose_options(protocol, max_keypoints=max_keypoints, ratio=ratio)
    found, *others = find_sequences(sequence)
    if others or not 2 <= image <= len(found.images):
        raise InputError(
            f"A pair is the folder of one sequence and an image from 2 to {len(found.images)}, "
            f"not {sequence} and {image}."
        )
    methods = find_methods(features, matches, [found], stored_in, distance)
    _check_for_matchers(methods, max_keypoints, ratio)
    shown = []
    for method in methods:
        both = [method.look_at(Photo(found, index), [options.protocol.resize]) for index in (0, image - 1)]
        pair = method.pair(*(method.describe(seen, [options.protocol.keypoints]) for seen in both))
        images = [seen.views[0].image() for seen in both]
        for budget in options.budgets:
            kept, errors, _ = pairs.matched(pair, options, method.distance, budget)
            name = row_name(method, options, budget, options.usual_threshold)
            shown.append(MatchedPair(name, pair_name(found.name, image), images, (kept.firsts, kept.seconds), errors))
    return shown


def _settings(options: Options, *, per_pair: bool, as_is: bool) -> dict[str, Any]:
    settings = options.protocol.settings()
    settings["measures"] = {name: list(thresholds) for name, thresholds in options.measures.items()}
    settings["per_pair"] = per_pair
    if as_is:
        settings[AS_IS] = True
    return settings


def _notes_on_failures(result: Result) -> Iterator[str]:
    for entry in result.entries:
        if failed := max(entry.counts.values()):
            yield f"{entry.method}: no matches or no homography on {counted(failed, 'pair')}, scored as failures."


def _check_for_matchers(methods: Sequence[Method], max_keypoints: Numbers | None, ratio: float | None) -> None:
    matchers = [method.name for method in methods if method.is_matcher]
    for option, value in (("--max-keypoints", max_keypoints), ("--ratio", ratio)):
        if matchers and value is not None:
            raise InputError(
                f"{option} applies to features before they are matched, but {matchers[0]} gives finished matches. "
                "Set it in the matcher, and score the features in a run of their own."
            )


def _measured(
    method: Method, sequences: Sequence[SequenceFolder], options: Options, workers: Workers, inspection: Inspection
) -> Iterator[tuple[list[list[pairs.Record]], list[str]]]:
    """For each sequence: its pairs' records for each budget, and whatever in it is implausible."""

    def measure(pair: Pair) -> tuple[list[pairs.Record], tuple[Pair, pairs.Matched]]:
        found = [pairs.matched(pair, options, method.distance, budget) for budget in options.budgets]
        fullest = max(found, key=lambda each: len(each.errors))
        return [pairs.measure(pair, options, each) for each in found], (pair, fullest)

    measured = workers.stream(measure, _pairs(method, sequences, options, workers))
    for sequence in sequences:
        records, matched = zip(*islice(measured, len(sequence.homographies)), strict=True)
        yield list(records), inspection.examine(method.name, matched)


def _pairs(method: Method, sequences: Sequence[SequenceFolder], options: Options, workers: Workers) -> Iterator[Pair]:
    """Each image is described once. Users' functions run in the calling thread, while the workers decode ahead."""
    stages: list[SequenceProtocol | Repeatability] = [options.protocol]
    if options.has_repeatability and options.protocol.repeatability:
        stages.append(options.protocol.repeatability)
    resizes = [stage.resize for stage in stages]
    selections = [stage.keypoints for stage in stages]

    def start(photo: Photo) -> Seen:
        seen = method.look_at(photo, resizes)
        return seen if method.kind == "function" else method.describe(seen, selections)

    photos = (Photo(sequence, index) for sequence in sequences for index in range(len(sequence.images)))
    images = workers.stream(start, photos)
    if method.kind == "function":
        images = (method.describe(seen, selections) for seen in images)
    for sequence in sequences:
        first = next(images)
        for second in islice(images, len(sequence.homographies)):
            yield method.pair(first, second)
