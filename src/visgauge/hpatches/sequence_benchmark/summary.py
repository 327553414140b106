"""From what was measured on each pair to scores and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import CHANGES, groups
from visgauge.hpatches.sequence_benchmark.measures import PIXELS, Measure, PerPair, each_measure, matching_accuracy
from visgauge.hpatches.sequence_benchmark.protocols import DEFINITION, SEQUENCE_PROTOCOLS
from visgauge.results import DEVIATION, Dataset, Entry, Groups, Result, Score

BENCHMARK = "hpatches-sequences"
# How an entry's `details["threshold"]` ends if the threshold was chosen on the pairs that were scored.
TUNED = "tuned on the test pairs"
# The details of an entry that was scored under definition 1.
_EARLIER = {"definition": "earlier"}


def described_pairs(sequences: Sequence[str], images: Sequence[int]) -> dict[str, Array]:
    """A dataset's per-item arrays: each pair's sequence, its kind of change or "", and the number of its image k."""
    changes = np.full(len(sequences), "", object)
    for change, members in groups(sequences).items():
        if change in CHANGES:
            changes[members] = change
    return {"sequence": np.array(sequences), "change": changes.astype(str), "image": np.array(images)}


def sequences(dataset: Dataset) -> Groups:
    """The pairs of a sequence share an image, so they are drawn together."""
    return Groups.of("sequence", dataset.per_item["sequence"])


def summarised(result: Result) -> Result:
    """The result with every score and curve worked out afresh, on pairs that are not the protocol's whole set."""
    whole = result.dataset()
    counts = {"sequences": len(sequences(whole).names), "pairs": len(whole.items)}
    part = replace(whole, counts=counts, details={"official": False})
    return scored(replace(result, datasets={part.name: part}))


def scored(result: Result) -> Result:
    """Give each entry its scores, curves and counts, from its per-item arrays."""
    dataset = result.dataset()
    measures = _measures(result)
    subsets = {"all": np.arange(len(dataset.items))}
    for change in CHANGES:
        if len(members := np.flatnonzero(dataset.per_item["change"] == change)):
            subsets[change] = members
    curved = {"mma" if name == "all" else f"mma_{name}": members for name, members in subsets.items()}
    if result.settings["per_pair"]:
        subsets |= {item: np.array([index]) for index, item in enumerate(dataset.items)}

    entries = []
    for entry in result.entries:
        scores = []
        for name, members in subsets.items():
            per_pair = {key: values[members] for key, values in entry.per_item.items()}
            tallies = _tallies(per_pair, dataset.per_item["sequence"][members], entry)
            scores += _scores(per_pair, measures, name, tallies)
        shares = np.column_stack([matching_accuracy(entry.per_item, pixels) for pixels in PIXELS])
        curves = {name: shares[members].mean(axis=0) for name, members in curved.items()}
        counts = {
            "without_matches": int((entry.per_item["matches"] == 0).sum()),
            "failed_estimates": int(np.isinf(entry.per_item["corner_error"]).sum()),
        }
        entries.append(replace(entry, scores=scores, curves=curves, counts=counts))
    return replace(result, entries=entries)


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    """Each measure, for many draws of the pairs."""
    return {each.key: each.of_repeats(entry.per_item, weights).mean(axis=0) for each in _measures(result)}


def _measures(result: Result) -> list[Measure]:
    listed = each_measure(result.settings["measures"], repeatability=True)
    return [measure for measure in listed if measure.key in result.measures]


def _scores(per_pair: PerPair, measures: list[Measure], subset: str, tallies: dict[str, float]) -> list[Score]:
    """A matcher has no repeatability, and so no score for it."""
    once = np.ones((1, len(per_pair["matches"])))
    scores = []
    for measure in measures:
        repeats = measure.of_repeats(per_pair, once)[:, 0]
        details = tallies | {DEVIATION: float(repeats.std(ddof=1))} if len(repeats) > 1 else tallies
        values = np.atleast_2d(measure.family.of_pairs(per_pair, measure.pixels))
        if count := int(np.count_nonzero(~np.isnan(values[0]))):
            scores.append(Score(measure.key, subset, float(repeats.mean()), count, details))
    return scores


def _tallies(per_pair: PerPair, sequence_names: Array, entry: Entry) -> dict[str, float]:
    """The mean numbers of features in an image, and of matches and inliers in a pair."""
    means = {"features": per_pair["features"].mean()}
    if not _EARLIER.items() <= entry.details.items():
        # Image 1 is in all its sequence's pairs, but counts once.
        names, numbers, sizes = np.unique(sequence_names, return_inverse=True, return_counts=True)
        firsts, seconds = per_pair["features"].T
        means["features"] = ((np.bincount(numbers, firsts) / sizes).sum() + seconds.sum()) / (len(names) + len(seconds))
    means |= {name: per_pair[name].mean() for name in ("matches", "inliers") if name in per_pair}
    return {name: float(mean) for name, mean in means.items() if not np.isnan(mean)}


def qualifiers(result: Result) -> list[str]:
    """What a caption must say beside the protocol's name."""
    return [] if result.settings["definition"] == DEFINITION else ["earlier definition"]


def upgraded(result: Result, version: int) -> Result:
    """Up to version 2, the protocols that resize gave other scores, and image 1's features counted once in each pair.

    The stored scores stay as they are, and are marked.
    """
    datasets = {}
    for name, dataset in result.datasets.items():
        # Those versions kept a pair's sequence and image only in its name, "<sequence> 1-<image>".
        parts = [item.rpartition(" 1-") for item in dataset.items]
        per_item = described_pairs([part[0] for part in parts], [int(part[2]) for part in parts])
        datasets[name] = replace(dataset, per_item=per_item)
    settings, details = _upgraded_settings(result.protocol, result.settings)
    entries = [replace(entry, details=entry.details | details) for entry in result.entries]
    return replace(result, settings=settings, datasets=datasets, entries=entries)


def _upgraded_settings(name: str, stored: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings, and the details of every entry. d2net's scores have not changed, so its runs still merge."""
    limit = stored["keypoints"]["limit"]
    if name not in ("d2net", f"d2net-top{limit}"):
        return {**stored, "base_protocol": name, "definition": 1}, _EARLIER
    settings = SEQUENCE_PROTOCOLS["d2net"].settings() | {key: stored[key] for key in ("measures", "per_pair")}
    return settings, _EARLIER if limit is None else _EARLIER | {"budget": f"top {limit}"}
