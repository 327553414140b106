"""From what was measured on each pair to scores and curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import groups
from visgauge.results import Heading, Result, Score, fingerprint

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
