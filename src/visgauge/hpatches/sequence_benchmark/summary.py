"""From what was measured on each pair to scores and curves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import groups
from visgauge.results import Dataset, Entry, Groups, Heading, Result, Score
from visgauge.results.statistics import weighted_means

BENCHMARK = "hpatches-sequences"
PerPair = Mapping[str, Array]


def _shares(per_pair: PerPair, counted: str) -> Array:
    return per_pair[counted] / per_pair["matches"].clip(min=1)[:, None]


def matching_accuracy(per_pair: PerPair, pixels: int) -> Array:
    """The share of matches with |H p1 - p2| <= t, or 0 without matches. MMA is its mean over pairs, from 0 to 1.

    Dusmanu et al., "D2-Net", CVPR 2019.
    """
    return _shares(per_pair, "correct")[:, pixels - 1]


def symmetric_precision(per_pair: PerPair, pixels: int) -> Array:
    """The share of matches whose forward and backward errors average under t, or 0 without matches. From 0 to 1.

    Its median over pairs is glue-factory's `mprec`.
    """
    return _shares(per_pair, "correct_both_ways")[:, pixels - 1]


def is_accurate(per_pair: PerPair, pixels: int) -> Array:
    """1 if the mean corner error is <= t, and 0 if not or if the estimate failed. Homography accuracy is its mean.

    DeTone et al., "SuperPoint", CVPR Workshops 2018.
    """
    return (per_pair["corner_error"] <= pixels).astype(np.float64)


def area_under_accuracy(errors: Array, pixels: int) -> float:
    """The area under accuracy against corner error, up to t, over t. From 0 to 1; failed estimates stay in the count.

    Straight lines join (0, 0) and (i-th smallest error, i / n) for the errors under t, and the curve then runs flat.
    Sun et al., "LoFTR", CVPR 2021.
    """
    under = np.sort(errors[errors < pixels])
    # Each trapezoid starts halfway back to the error before.
    return float(len(under) * pixels - under.sum() + under.max(initial=0) / 2) / (len(errors) * pixels)


def mean_of(values: Array, pixels: int) -> float:
    return float(values.mean())


class Family(NamedTuple):
    label: str
    of_pairs: Callable[[PerPair, int], Array]
    reduce: Callable[[Array, int], float] = mean_of


FAMILIES = {
    "mma": Family("MMA", matching_accuracy),
    "homography_accuracy": Family("Homography accuracy", is_accurate),
    "homography_auc": Family("Homography AUC", lambda per_pair, _: per_pair["corner_error"], area_under_accuracy),
    "median_precision": Family("Median precision", symmetric_precision, lambda values, _: float(np.median(values))),
}


def headings(settings: Mapping[str, Any]) -> dict[str, Heading]:
    listed = {
        f"{name}@{each}": Heading(f"{FAMILIES[name].label}@{each}")
        for name, pixels in settings["measures"].items()
        for each in pixels
    }
    return listed | ({"repeatability": Heading("Repeatability")} if settings["repeatability"] else {})


def sequence_of(item: str) -> str:
    return item.rpartition(" ")[0]


def summarise(
    per_pair: PerPair, items: Sequence[str], settings: Mapping[str, Any]
) -> tuple[list[Score], dict[str, Array]]:
    by_group = groups(items)
    singles = {item: np.array([index]) for index, item in enumerate(items) if settings["per_pair"]}
    scores = [
        score
        for name, members in (by_group | singles).items()
        for score in _scores({key: values[members] for key, values in per_pair.items()}, name, settings)
    ]
    shares = _shares(per_pair, "correct")
    return scores, {
        "mma" if name == "all" else f"mma_{name}": shares[members].mean(axis=0) for name, members in by_group.items()
    }


def _scores(per_pair: PerPair, subset: str, settings: Mapping[str, Any]) -> list[Score]:
    tallies = {name: float(mean) for name in ("features", "matches") if not np.isnan(mean := per_pair[name].mean())}
    scores = [
        Score(
            f"{name}@{each}",
            subset,
            FAMILIES[name].reduce(FAMILIES[name].of_pairs(per_pair, each), each),
            len(per_pair["matches"]),
            tallies,
        )
        for name, pixels in settings["measures"].items()
        for each in pixels
    ]
    if len(repeated := per_pair["repeatability"][~np.isnan(per_pair["repeatability"])]):
        scores.append(Score("repeatability", subset, float(repeated.mean()), len(repeated), tallies))
    return scores


def sequences(dataset: Dataset) -> Groups:
    """The five pairs of a sequence share an image, so they are drawn together."""
    return Groups.of("sequence", np.array(list(map(sequence_of, dataset.items))))


def summarised(result: Result) -> Result:
    whole = result.dataset()
    counts = {"sequences": len(sequences(whole).names), "pairs": len(whole.items)}
    part = replace(whole, counts=counts, details={"official": False})
    entries = []
    for entry in result.entries:
        scores, curves = summarise(entry.per_item, part.items, result.settings)
        entries.append(replace(entry, scores=scores, curves=curves))
    return replace(result, datasets={part.name: part}, entries=entries)


def qualifiers(result: Result) -> list[str]:
    return []


def upgraded(result: Result, version: int) -> Result:
    return result


def resampled(result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
    kept = entry.per_item
    scores = {"repeatability": weighted_means(weights, kept["repeatability"][:, None])[:, 0]}
    for name, thresholds in result.settings["measures"].items():
        family = FAMILIES[name]
        for pixels in thresholds:
            values = family.of_pairs(kept, pixels)
            if family.reduce is mean_of:
                scores[f"{name}@{pixels}"] = weighted_means(weights, values[:, None])[:, 0]
            else:
                scores[f"{name}@{pixels}"] = np.array(
                    [family.reduce(values.repeat(row), pixels) for row in weights.astype(int)]
                )
    return scores
