"""Analyses of methods. They read stored per-image counts, and no map."""

from dataclasses import replace

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, some_of
from visgauge.results import Dataset, Entry, Heading, Result, Score
from visgauge.saliency.analysis.datasets import BENCHMARK
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures.f_measure import f_curve
from visgauge.saliency.scoring.summary import GRADE, check_is_saliency, in_headline, subset

OFF_CENTRE = 0.247
SUM_OF_RANKS = "sum of ranks"
THIRDS = {
    "centre_distance": ("most central third", "middle third by distance", "least central third"),
    "object_size": ("smallest third", "middle third by size", "largest third"),
    "background_superpixels": ("simplest third", "middle third by complexity", "most complex third"),
}
_BACKGROUND_ONLY = "background-only"
_IMAGES_AT_ONCE = 256
_THRESHOLD_STEP = 5


def rank(result: Result) -> Result:
    """For each measure: rank the methods in each dataset, add up the ranks, and rank the sums. 1 is best.

    As in the 2015 benchmark's code, ties go to the method that is listed first, and measures are not combined.

    Args:
        result: Every method on every dataset. Only the headline scores are read, so entries may hold nothing else.

    Returns:
        An entry for each method, with the measures `<measure>_rank`. The subset "all" has the final rank, "sum of
        ranks" the sum, and a subset named after each dataset the rank there. A measure that some entry lacks has no
        ranks, and a note says so.

    Examples:
        >>> from visgauge import merge, saliency
        >>> good, bad = saliency.Meter(measures="mae"), saliency.Meter(measures="mae")
        >>> good.update([[[0.0, 1.0]]], [[[0, 1]]])
        >>> bad.update([[[1.0, 0.0]]], [[[0, 1]]])
        >>> saliency.rank(merge([bad.result("bad"), good.result("good")])).scores("good")
        {'mae_rank': 1}
    """
    methods = result.methods()
    names = list(result.datasets)
    if absent := missing_entries(result):
        raise InputError(f"Ranks can be added up only if every method has every dataset. Missing: {some_of(absent)}.")
    headlines = [[result.scores(method, name) for method in methods] for name in names]
    scores: dict[str, list[Score]] = {method: [] for method in methods}
    notes = []
    for measure, heading in result.measures.items():
        values = np.array([[own.get(measure, np.nan) for own in row] for row in headlines])
        if gaps := [f"{methods[column]} on {names[row]}" for row, column in np.argwhere(np.isnan(values))]:
            notes.append(f"{heading.label} is not ranked, since it is missing for {some_of(gaps)}.")
            continue
        ranks = _ranks(-values if heading.higher_is_better else values)
        rows = {"all": _ranks(ranks.sum(axis=0)), SUM_OF_RANKS: ranks.sum(axis=0)}
        for name, own in zip(names, ranks, strict=True):
            rows[f"{name} (dataset)" if name in rows else name] = own
        for name, row in rows.items():
            for method, value in zip(methods, row.tolist(), strict=True):
                scores[method].append(Score(f"{measure}_rank", name, value, len(methods)))
    return replace(
        result,
        benchmark=f"{result.benchmark}-ranks",
        item_name="dataset",
        measures={f"{name}_rank": Heading(heading.label, False, 0) for name, heading in result.measures.items()},
        datasets={"all": Dataset("all", f"Ranks over {some_of(names, 10)}", None, "", names)},
        entries=[Entry(method, "all", None, own, details=_grades(result, method)) for method, own in scores.items()],
        notes=notes,
    )


def _grades(result: Result, method: str) -> dict[str, str]:
    """A method keeps its grade in its ranks, even if only some of its maps came with one."""
    for entry in result.entries:
        if entry.method == method and GRADE in entry.details:
            return {GRADE: entry.details[GRADE]}
    return {}


def missing_entries(result: Result) -> list[str]:
    present = {(entry.method, entry.dataset) for entry in result.entries}
    methods = result.methods()
    return [f"{method} on {name}" for name in result.datasets for method in methods if (method, name) not in present]


def _ranks(values: Array) -> Array:
    return values.argsort(axis=-1, kind="stable").argsort(axis=-1) + 1


def breakdown(result: Result, analysis: Result) -> Result:
    """Each method's scores on thirds of each dataset, by centre distance, object size and the background's superpixels.

    Args:
        result: A saliency result. Entries that hold only scores are left out, with a note.
        analysis: What `analyze` gave for the same masks.

    Returns:
        The same entries, with a subset for each third, "centred", and "off-centre" for a centre distance above 0.247.
        Images without an object are in none of those; they get "background-only", with the MAE of the unstretched maps.

    Examples:
        >>> from pathlib import Path
        >>> from visgauge import saliency
        >>> from visgauge.demo import scenes
        >>> masks, maps = scenes.write(Path("demo"))
        >>> parts = saliency.breakdown(saliency.evaluate(masks, maps), saliency.analyze(masks, superpixels=False))
        >>> 0 < parts.scores("AAM", subset="smallest third")["max_f"] < 1
        True
    """
    result = _with_counts(result)
    scores: dict[tuple[str, str], list[Score]] = {(entry.method, entry.dataset): [] for entry in result.entries}
    measures = dict(result.measures)
    for dataset in result.datasets.values():
        # Each part is scored as a whole of its own: none of its images is set aside, and labels do not divide it.
        kept = {name: values for name, values in dataset.per_item.items() if name not in ("labels", "set_aside")}
        whole = replace(result, datasets={dataset.name: replace(dataset, per_item=kept)})
        for name, members in _parts(dataset, analysis).items():
            chosen = ["background_mae"] if name == _BACKGROUND_ONLY else None
            if chosen and "own_measures" in result.settings:
                continue
            part = subset(whole, np.array(dataset.items)[members], dataset.name, measures=chosen)
            measures |= part.measures
            tallies = {"images": float(len(members))}
            for entry in part.entries:
                scores[entry.method, entry.dataset] += [
                    replace(each, subset=name, details=tallies) for each in entry.scores if each.subset == "all"
                ]
    entries = [_with_scores(entry, scores[entry.method, entry.dataset]) for entry in result.entries]
    return replace(result, benchmark="saliency-breakdown", measures=measures, entries=entries)


def _with_scores(entry: Entry, scores: list[Score], **per_item: Array) -> Entry:
    return Entry(entry.method, entry.dataset, entry.path, scores, details=entry.details, per_item=per_item)


def _with_counts(result: Result) -> Result:
    """The part of a result that has per-image counts, with a note on the rest as its only one."""
    check_is_saliency(result)
    entries = [entry for entry in result.entries if entry.per_item]
    if not entries:
        raise InputError("This analysis needs the values of each image, and the result has only scores.")
    notes = []
    if others := [f"{entry.method} on {entry.dataset}" for entry in result.entries if not entry.per_item]:
        notes.append(f"Left out, as they have only scores: {some_of(others)}.")
    datasets = {entry.dataset: result.datasets[entry.dataset] for entry in entries}
    return replace(result, datasets=datasets, entries=entries, notes=notes)


def _parts(dataset: Dataset, analysis: Result) -> dict[str, Array]:
    """The positions of the images in each part that has any."""
    is_counted = in_headline(dataset)
    statistics = {key: np.where(is_counted, values, np.nan) for key, values in _statistics(dataset, analysis).items()}
    distances = statistics["centre_distance"]
    parts = {
        "all": np.flatnonzero(is_counted),
        "centred": np.flatnonzero(distances <= OFF_CENTRE),
        "off-centre": np.flatnonzero(distances > OFF_CENTRE),
    }
    for key, names in THIRDS.items():
        known = np.count_nonzero(~np.isnan(statistics[key]))
        if known >= len(names):
            order = np.argsort(statistics[key], kind="stable")[:known]
            parts |= dict(zip(names, np.array_split(order, len(names)), strict=True))
    parts[_BACKGROUND_ONLY] = np.flatnonzero(dataset.per_item["empty"])
    return {name: members for name, members in parts.items() if len(members)}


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
            return {key: analysis.entry(None, analysed.name).per_item[key][positions] for key in THIRDS}
    raise InputError(f"{dataset.name} was scored against other masks than those of {some_of(analysis.datasets)}.")


def image_difficulty(entry: Entry) -> Array:
    """Each image's mean F over the thresholds 0, 5 ... 255 of its stretched map, as the paper picks its examples."""
    histograms = entry.per_item["histogram"]
    starts = range(0, len(histograms), _IMAGES_AT_ONCE)
    batches = (Counts({"histogram": histograms[start : start + _IMAGES_AT_ONCE]}, "round") for start in starts)
    return np.concatenate([f_curve(counts)[:, ::_THRESHOLD_STEP].mean(axis=1) for counts in batches])


def extremes(result: Result, count: int = 3) -> Result:
    """Each method's easiest and hardest images, among those that have an object.

    Args:
        result: A saliency result. Entries that hold only scores are left out, with a note.
        count: How many images to give from each end.

    Returns:
        The same entries. `per_item["image_f"]` has every image's mean F, in the order of the dataset's `items`, and
        NaN where there is no object. The extremes are scores of that measure, labelled as in "hardest 1: 0042".

    Examples:
        >>> from visgauge import saliency
        >>> meter = saliency.Meter(measures="mae")
        >>> meter.update([[[0.0, 1.0]], [[1.0, 0.0]]], [[[0, 1]], [[0, 1]]], ids=["right", "wrong"])
        >>> [score.subset for score in saliency.extremes(meter.result(), count=1).entry().scores]
        ['easiest 1: right', 'hardest 1: wrong']
    """
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}.")
    result = _with_counts(result)
    entries = []
    for entry in result.entries:
        dataset = result.datasets[entry.dataset]
        values = np.where(dataset.per_item["empty"], np.nan, image_difficulty(entry))
        order = hardest_first(values)
        scores = [
            Score("image_f", f"{end} {place}: {dataset.items[index]}", float(values[index]), 1)
            for end, indices in (("easiest", order[::-1]), ("hardest", order))
            for place, index in enumerate(indices[:count], 1)
        ]
        entries.append(_with_scores(entry, scores, image_f=values))
    measures = {"image_f": Heading("Mean F of the image")}
    return replace(result, benchmark="saliency-extremes", measures=measures, entries=entries)


def hardest_first(values: Array) -> Array:
    """The positions of the images that have a value, from the lowest to the highest."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
