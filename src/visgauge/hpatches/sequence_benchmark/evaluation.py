"""Scoring features and matchers on a folder of sequences."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from visgauge._files.paths import PathLike, absolute
from visgauge._runtime.workers import SERIAL, threads
from visgauge.arrays import Array
from visgauge.errors import InputError, choose, counted
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.distances.spaces import DISTANCES
from visgauge.hpatches.scenes.folders import SequenceFolder, find_sequences
from visgauge.hpatches.sequence_benchmark import pairs, summary
from visgauge.hpatches.sequence_benchmark.estimators import library
from visgauge.hpatches.sequence_benchmark.methods import Method, find_methods
from visgauge.hpatches.sequence_benchmark.protocols import SEQUENCE_PROTOCOLS, Resize, SequenceProtocol
from visgauge.results import Dataset, Entry, MatchedPair, Result, fingerprint, versions


def evaluate_sequences(
    sequences: PathLike,
    features: Any = None,
    *,
    matches: Any = None,
    protocol: str | SequenceProtocol = "d2net",
    stored_in: PathLike | None = None,
    distance: str | None = None,
    max_keypoints: int | None = None,
    estimator: str | None = None,
    per_pair: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Score methods on the pairs (1, k) of one sequence, or of a folder of them.

    `features` and `matches` each take one method, a list, or `{name: method}`. Features are a built-in's name, the
    NAME of files `<image>.NAME`, an hloc file, or a function of one image. Matches are the NAME of such files,
    "FEATURES.h5+MATCHES.h5", or a function of two images. `stored_in` holds the files, if they are not by the images.
    """
    chosen = _protocol(protocol, max_keypoints, estimator, distance)
    found = find_sequences(sequences)
    used = [each for each in found if each.name not in chosen.left_out]
    if not used:
        raise InputError(f"{sequences}: the {chosen.name} protocol leaves out {', '.join(each.name for each in found)}")
    methods = find_methods(features, matches, used, None if stored_in is None else Path(stored_in))
    notes: list[str] = []
    dataset = _dataset(Path(sequences), found, used, chosen, notes)
    settings = _settings(chosen, per_pair)
    entries = []
    with threads(workers, progress=progress) as pool, threadpool_limits(1, "blas"):
        for method in methods:
            own = method.distance or distance
            measured = pool.stream(partial(pairs.measure, chosen, own), pairs.pairs_of(method, used, chosen, pool))
            records = np.array(list(pool.track(measured, len(dataset.items), method.name)))
            entries.append(_entry(method, own, records, dataset, chosen, settings, notes))
    libraries = {"opencv": cv2.__version__} | {name: library(name).__version__ for name in chosen.thresholds}
    measures, datasets = summary.headings(settings), {dataset.name: dataset}
    return Result(
        summary.BENCHMARK, chosen.name, settings, "pair", measures, datasets, entries, notes, versions() | libraries
    )


def match_pair(
    sequence: PathLike,
    image: int,
    features: Any = None,
    *,
    matches: Any = None,
    protocol: str | SequenceProtocol = "d2net",
    stored_in: PathLike | None = None,
    distance: str | None = None,
    max_keypoints: int | None = None,
) -> list[MatchedPair]:
    """Each method's matches from image 1 to image number `image` of one sequence, exactly as they are scored."""
    chosen = _protocol(protocol, max_keypoints, None, distance)
    found, *others = find_sequences(sequence)
    if others or not 2 <= image <= IMAGES:
        raise InputError(f"A pair is the folder of one sequence and an image from 2 to 6, not {sequence} and {image}.")
    shown = []
    for method in find_methods(features, matches, [found], None if stored_in is None else Path(stored_in)):
        [pair] = pairs.pairs_of(method, [found], chosen, SERIAL, [image - 1])
        points = pairs.matched(pair, chosen, method.distance or distance)[0][:2]
        images = [each.views[0].image() for each in (pair.first, pair.second)]
        shown.append(
            MatchedPair(method.name, f"{found.name} 1-{image}", images, points, pairs.misses(pair.truth(), *points))
        )
    return shown


def _protocol(
    given: str | SequenceProtocol, max_keypoints: int | None, estimator: str | None, distance: str | None
) -> SequenceProtocol:
    """A published name never stands for other settings."""
    if distance is not None:
        choose("distance", distance, DISTANCES)
    protocol = choose("protocol", given, SEQUENCE_PROTOCOLS) if isinstance(given, str) else given
    if SEQUENCE_PROTOCOLS.get(protocol.name, protocol) != protocol:
        raise InputError(f"These are not the settings of {protocol.name}; give your protocol a name of its own.")
    if max_keypoints is not None and max_keypoints != protocol.keypoints.limit:
        if max_keypoints < 1:
            raise InputError(f"The number of keypoints must be at least 1, not {max_keypoints}.")
        keypoints = replace(protocol.keypoints, limit=max_keypoints)
        protocol = replace(protocol, name=f"{protocol.name}-top{max_keypoints}", keypoints=keypoints)
    if estimator is not None and not protocol.thresholds:
        raise InputError(f"The {protocol.name} protocol estimates no homography, so it takes no estimator.")
    if name := estimator or protocol.estimator:
        protocol = replace(
            protocol, thresholds={name: choose(f"estimator for {protocol.name}", name, protocol.thresholds)}
        )
        library(name)
    return protocol


def _settings(protocol: SequenceProtocol, per_pair: bool) -> dict[str, Any]:
    """In the types that they have once they are saved and loaded."""
    frame = "original" if protocol.resize == Resize() else "resized"
    settings = {key: value for key, value in asdict(protocol).items() if key != "name"}
    return json.loads(json.dumps(settings | {"error_frame": frame, "per_pair": per_pair}))


def _dataset(
    path: Path,
    found: Sequence[SequenceFolder],
    used: Sequence[SequenceFolder],
    protocol: SequenceProtocol,
    notes: list[str],
) -> Dataset:
    names = [each.name for each in used]
    expected = set(OFFICIAL_SPLITS["full"].test) - set(protocol.left_out)
    left_out = [each.name for each in found if each.name not in names]
    notes.append(f"Used {counted(len(names), 'sequence')}: {', '.join(names)}.")
    notes.append(f"Left out by the protocol: {', '.join(left_out) or 'none'}.")
    if not (is_official := set(names) == expected):
        notes.append(
            f"These are not the protocol's {len(expected)} sequences, so do not compare with published scores."
        )
    items = [f"{name} 1-{image}" for name in names for image in range(2, IMAGES + 1)]
    return Dataset(
        name=absolute(path).name,
        label=counted(len(names), "HPatches sequence")
        if is_official
        else f"{counted(len(names), 'sequence')} (not the official set)",
        path=str(absolute(path)),
        fingerprint=fingerprint(names, np.array([each.homographies for each in used])),
        items=items,
        counts={"sequences": len(names), "pairs": len(items), "left_out": len(left_out)},
        details={"official": is_official},
    )


def _entry(
    method: Method,
    distance: str | None,
    records: Array,
    dataset: Dataset,
    protocol: SequenceProtocol,
    settings: dict[str, Any],
    notes: list[str],
) -> Entry:
    per_pair = {name: records[name].copy() for name in pairs.RECORD.names or ()}
    own = per_pair["correct"][:, pairs.SWAPPED_PIXELS - 1]
    swapped = per_pair.pop("correct_if_swapped")
    better, worse = (
        ((one > 3 * two) & (one >= 4) & (one > per_pair["matches"] / 20)).sum()
        for one, two in ((swapped, own), (own, swapped))
    )
    if better > worse:
        notes.append(
            f"{method.name}: swapping x and y fits far better on {counted(better, 'pair')}. "
            "Points must be (x, y), not (row, column)."
        )
    counts = {
        "without_matches": int((per_pair["matches"] == 0).sum()),
        "failed_estimates": int(np.isinf(per_pair["corner_error"]).sum()),
    }
    if failed := max(counts.values()):
        notes.append(f"{method.name}: no matches or no homography on {counted(failed, 'pair')}, scored as failures.")
    details = {"distance": (distance or "l2") if method.extract else "-"}
    if protocol.estimator:
        details["estimator"] = f"{protocol.estimator} {protocol.thresholds[protocol.estimator]:g} px"
    scores, curves = summary.summarise(per_pair, dataset.items, settings)
    return Entry(
        method.name,
        dataset.name,
        str(absolute(method.path)) if method.path else None,
        scores,
        counts,
        details,
        curves,
        per_pair,
    )
