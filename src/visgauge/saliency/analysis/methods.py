"""Analyses of methods. They read stored per-image counts, and no map."""

from dataclasses import replace

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.results import Dataset, Entry, Heading, Result, Score
from visgauge.saliency.analysis.datasets import BENCHMARK
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures.f_measure import f_curve
from visgauge.saliency.scoring.summary import check_is_saliency, subset

OFF_CENTRE = 0.247
_THIRDS = {
    "centre_distance": ("most central third", "middle third by distance", "least central third"),
    "object_size": ("smallest third", "middle third by size", "largest third"),
    "background_superpixels": ("simplest third", "middle third by complexity", "most complex third"),
}


def rank(result: Result) -> Result:
    """For each measure: rank the methods in each dataset, add up the ranks, and rank the sums. 1 is best.

    As in the 2015 benchmark's code, ties go to the method that is listed first, and measures are not combined.
    The subsets hold the sums and each dataset's ranks.
    """
    methods = result.methods()
    if absent := [
        f"{method} on {name}"
        for name in result.datasets
        for method in methods
        if not any((each.method, each.dataset) == (method, name) for each in result.entries)
    ]:
        raise InputError(f"Ranks can be added up only if every method has every dataset. Missing: {some_of(absent)}.")
    scores: dict[str, list[Score]] = {method: [] for method in methods}
    for measure, heading in result.measures.items():
        values = np.array(
            [[result.scores(method, name).get(measure, np.nan) for method in methods] for name in result.datasets]
        )
        if np.isnan(values).any():
            continue
        ranks = _ranks(-values if heading.higher_is_better else values)
        rows = {"all": _ranks(ranks.sum(axis=0)), "sum of ranks": ranks.sum(axis=0)}
        rows |= {f"on {name.replace('/', ' ')}": own for name, own in zip(result.datasets, ranks, strict=True)}
        for name, row in rows.items():
            for method, value in zip(methods, row.tolist(), strict=True):
                scores[method].append(Score(f"{measure}_rank", name, value, len(methods)))
    names = list(result.datasets)
    return replace(
        result,
        benchmark=f"{result.benchmark}-ranks",
        item_name="dataset",
        measures={f"{name}_rank": Heading(heading.label, False, 0) for name, heading in result.measures.items()},
        datasets={"all": Dataset("all", f"Ranks over {some_of(names, 10)}", None, "", names)},
        entries=[Entry(method, "all", None, own) for method, own in scores.items()],
        notes=[],
    )


def _ranks(values: Array) -> Array:
    return values.argsort(axis=-1, kind="stable").argsort(axis=-1) + 1


def breakdown(result: Result, analysis: Result) -> Result:
    """Each method's scores on thirds of each dataset, by centre distance, object size and the background's superpixels.

    `analysis` is what `analyze` gave for the same masks. The subset "off-centre" has a centre distance above 0.247.
    Images without an object are in none of those; they get "background-only", with the MAE of the unstretched maps.
    """
    check_is_saliency(result)
    scores: dict[tuple[str, str], list[Score]] = {(entry.method, entry.dataset): [] for entry in result.entries}
    measures = dict(result.measures)
    for dataset in result.datasets.values():
        for name, members in _groups(dataset, analysis).items():
            chosen = ["background_mae"] if name == "background-only" else None
            part = subset(result, np.array(dataset.items)[members], dataset.name, measures=chosen)
            measures |= part.measures
            for entry in part.entries:
                tallies = {"images": float(len(members))}
                scores[entry.method, entry.dataset] += [
                    replace(each, subset=name, details=tallies) for each in entry.scores
                ]
    entries = [
        Entry(entry.method, entry.dataset, entry.path, scores[entry.method, entry.dataset]) for entry in result.entries
    ]
    return replace(result, benchmark="saliency-breakdown", measures=measures, entries=entries, notes=[])


def _groups(dataset: Dataset, analysis: Result) -> dict[str, Array]:
    statistics = _statistics(dataset, analysis)
    distances = statistics["centre_distance"]
    groups = {"all": np.arange(len(distances))}
    groups |= {"centred": np.flatnonzero(distances <= OFF_CENTRE), "off-centre": np.flatnonzero(distances > OFF_CENTRE)}
    for key, names in _THIRDS.items():
        order = np.argsort(statistics[key], kind="stable")[: np.count_nonzero(~np.isnan(statistics[key]))]
        groups |= dict(zip(names, np.array_split(order, 3), strict=True)) if len(order) >= 3 else {}
    groups["background-only"] = np.flatnonzero(dataset.per_item["empty"])
    return {name: members for name, members in groups.items() if len(members)}


def _statistics(dataset: Dataset, analysis: Result) -> dict[str, Array]:
    """Masks are recognised by their pixels, so the analysis may name its datasets and images otherwise."""
    if analysis.benchmark != BENCHMARK:
        raise InputError(f"A breakdown needs the result of analyze, not one of {analysis.benchmark}.")
    wanted = [digest.tobytes() for digest in dataset.per_item["digest"]]
    for analysed in analysis.datasets.values():
        digests = [digest.tobytes() for digest in analysed.per_item["digest"]]
        by_pixels = {digest: index for index, digest in enumerate(digests)}
        by_both = {key: index for index, key in enumerate(zip(digests, analysed.items, strict=True))}
        if by_pixels.keys() >= set(wanted):
            positions = [by_both.get(key, by_pixels[key[0]]) for key in zip(wanted, dataset.items, strict=True)]
            return {key: analysis.entry(None, analysed.name).per_item[key][positions] for key in _THIRDS}
    raise InputError(f"{dataset.name} was scored against other masks than those of {some_of(analysis.datasets)}.")


def image_difficulty(entry: Entry) -> Array:
    """Each image's mean F over the thresholds 0, 5 ... 255 of its stretched map, as the paper picks its examples."""
    histograms = entry.per_item["histogram"]
    batches = (
        Counts({"histogram": histograms[start : start + 256]}, "round") for start in range(0, len(histograms), 256)
    )
    return np.concatenate([f_curve(counts)[:, ::5].mean(axis=1) for counts in batches])


def extremes(result: Result, count: int = 3) -> Result:
    """Each method's easiest and hardest images that have an object, as subsets such as "hardest 1: 0042"."""
    check_is_saliency(result)
    entries = []
    for entry in result.entries:
        dataset, values = result.datasets[entry.dataset], image_difficulty(entry)
        order = [index for index in np.argsort(values, kind="stable") if not dataset.per_item["empty"][index]]
        scores = [
            Score("image_f", f"{end} {place}: {dataset.items[index]}", float(values[index]), 1)
            for end, indices in (("easiest", order[::-1]), ("hardest", order))
            for place, index in enumerate(indices[:count], 1)
        ]
        entries.append(Entry(entry.method, entry.dataset, entry.path, scores))
    measures = {"image_f": Heading("Mean F of the image")}
    return replace(result, benchmark="saliency-extremes", measures=measures, entries=entries, notes=[])
