"""From what was measured on each pair to scores and curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.layouts import groups
from visgauge.results import Heading, Result, Score, fingerprint

BENCHMARK = "hpatches-sequences"
PerPair = Mapping[str, Array]


def _shares(per_pair: PerPair, counted: str) -> Array:
    return per_pair[counted] / per_pair["matches"].clip(min=1)[:, None]


def mean_matching_accuracy(per_pair: PerPair, pixels: int) -> float:
    """The mean over pairs of the share of matches with |H p1 - p2| <= t. From 0 to 1; a pair without matches scores 0.

    Dusmanu et al., "D2-Net", CVPR 2019.
    """
    return _shares(per_pair, "correct")[:, pixels - 1].mean()


def median_precision(per_pair: PerPair, pixels: int) -> float:
    """The median over pairs of the share of matches whose forward and backward errors average under t. From 0 to 1.

    A pair without matches scores 0. This is glue-factory's `mprec`.
    """
    return float(np.median(_shares(per_pair, "correct_both_ways")[:, pixels - 1]))


def homography_accuracy(per_pair: PerPair, pixels: int) -> float:
    """The share of pairs whose mean corner error is <= t. From 0 to 1; a failed estimate is wrong.

    DeTone et al., "SuperPoint", CVPR Workshops 2018.
    """
    return (per_pair["corner_error"] <= pixels).mean()


def homography_auc(per_pair: PerPair, pixels: int) -> float:
    """The area under accuracy against corner error, up to t, over t. From 0 to 1; failed estimates stay in the count.

    Straight lines join (0, 0) and (i-th smallest error, i / n) for the errors under t, and the curve then runs flat.
    Sun et al., "LoFTR", CVPR 2021.
    """
    errors = np.sort(per_pair["corner_error"])
    under = int(errors.searchsorted(pixels))
    return np.trapezoid(np.r_[: under + 1, under] / len(errors), np.r_[0, errors[:under], pixels]) / pixels


class Family(NamedTuple):
    label: str
    reduce: Callable[[PerPair, int], float]


FAMILIES = {
    "mma": Family("MMA", mean_matching_accuracy),
    "homography_accuracy": Family("Homography accuracy", homography_accuracy),
    "homography_auc": Family("Homography AUC", homography_auc),
    "median_precision": Family("Median precision", median_precision),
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
        Score(f"{name}@{each}", subset, float(FAMILIES[name].reduce(per_pair, each)), len(per_pair["matches"]), tallies)
        for name, pixels in settings["measures"].items()
        for each in pixels
    ]
    if len(repeated := per_pair["repeatability"][~np.isnan(per_pair["repeatability"])]):
        scores.append(Score("repeatability", subset, float(repeated.mean()), len(repeated), tallies))
    return scores


def subset(result: Result, names: Iterable[str]) -> Result:
    """Recompute every score on some sequences, or on single pairs such as "v_bird 1-4"."""
    whole = result.dataset()
    by_sequence: dict[str, list[str]] = {}
    for item in whole.items:
        by_sequence.setdefault(sequence_of(item), []).append(item)
    chosen = whole.positions(
        item for name in ([names] if isinstance(names, str) else names) for item in by_sequence.get(name, [name])
    )
    items = [whole.items[index] for index in chosen]
    part = replace(
        whole,
        label=f"A subset of {whole.label}",
        fingerprint=fingerprint([whole.fingerprint, *sorted(items)]),
        items=items,
        counts={"sequences": len(set(map(sequence_of, items))), "pairs": len(items)},
        details={"official": False},
    )
    entries = []
    for entry in result.entries:
        kept = {name: values[chosen] for name, values in entry.per_item.items()}
        scores, curves = summarise(kept, items, result.settings)
        entries.append(replace(entry, scores=scores, curves=curves, per_item=kept))
    return replace(result, datasets={part.name: part}, entries=entries)
