"""The definition of the full-sequence benchmark."""

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from visgauge._files.paths import PathLike
from visgauge.arrays import Array
from visgauge.hpatches.data.layouts import CHANGES, CITATION
from visgauge.hpatches.sequence_benchmark import charts, summary
from visgauge.hpatches.sequence_benchmark.measures import FAMILIES, PIXELS, Measure, each_measure, matching_accuracy
from visgauge.results import ALL, Dataset, Entry, Groups, Heading, Result
from visgauge.results.benchmark import Benchmark, Notation
from visgauge.results.charts import Chart, MatchCases

_D2_NET = 'Dusmanu et al., "D2-Net: A Trainable CNN for Joint Description and Detection of Local Features", CVPR 2019'
_SUPERPOINT = (
    'DeTone et al., "SuperPoint: Self-Supervised Interest Point Detection and Description", CVPR Workshops 2018'
)
_LOFTR = 'Sun et al., "LoFTR: Detector-Free Local Feature Matching with Transformers", CVPR 2021'
_LIGHTGLUE = 'Lindenberger et al., "LightGlue: Local Feature Matching at Light Speed", ICCV 2023'
_DKM = 'Edstedt et al., "DKM: Dense Kernelized Feature Matching for Geometry Estimation", CVPR 2023'
_POSFEAT = 'Li et al., "Decoupling Makes Weakly Supervised Local Feature Better", CVPR 2022'
# What each protocol does, and what to cite for it.
_PROTOCOLS = {
    "d2net": ("the images keep their size, and a match is right if it is within some pixels of the truth", _D2_NET),
    "superpoint": ("the images are brought to 480 by 640, and a homography is estimated from the matches", _SUPERPOINT),
    "loftr": ("the short side is brought down to 480, and a homography is estimated from the matches", _LOFTR),
    "dkm": ("a homography is estimated from the matches, and its error is scaled to a short side of 480", _DKM),
    "glue-factory": ("the short side is brought to 480, and a homography is estimated from the matches", _LIGHTGLUE),
}
# Each family's short heading, and its source.
_FAMILIES = {
    FAMILIES["mma"]: ("MMA", _D2_NET),
    FAMILIES["mma_score"]: ("MMAScore", _POSFEAT),
    FAMILIES["homography_accuracy"]: ("Acc.", _SUPERPOINT),
    FAMILIES["homography_auc"]: ("AUC", _LOFTR),
    FAMILIES["median_precision"]: ("Prec.", _LIGHTGLUE),
}
_CONDITIONS = {
    "estimator": "Estimator",
    "budget": "Keypoints",
    "ratio": "Ratio test",
    "points": "Points",
    "definition": "Definition",
}
# Of a whole MMA curve, a table shows these thresholds.
_WHOLE_CURVE, _USUAL_THRESHOLDS = 10, (1, 3, 5, 10)
# In pixels.
_LARGEST_CORNER_ERROR, _RIGHT_WITHIN = 50, 3


def _measures(result: Result) -> dict[str, Measure]:
    """The result's own, and every other at a usual threshold."""
    usual = {name: PIXELS if family.has_threshold else () for name, family in FAMILIES.items()}
    listed = [*each_measure(usual, repeatability=True), *each_measure(result.settings["measures"])]
    return {measure.key: measure for measure in listed}


class Sequences(Benchmark):
    name = summary.BENCHMARK
    title = "HPatches sequences"
    citation = CITATION
    requests = ("per_pair", "measures")
    percent = True
    decimals = 1
    subset_labels = MappingProxyType({ALL: "Overall"} | {name: name.capitalize() for name in CHANGES})
    published = MappingProxyType({"sequences-mma": Path(__file__).with_name("sequences-mma.json")})

    def groups(self, result: Result, dataset: Dataset) -> Groups:
        return summary.sequences(dataset)

    def summarise(self, result: Result) -> Result:
        return summary.summarised(result)

    def rescore(self, result: Result, entry: Entry, weights: Array) -> dict[str, Array]:
        return summary.resampled(result, entry, weights)

    def qualifiers(self, result: Result) -> list[str]:
        return summary.qualifiers(result)

    def upgraded(self, result: Result, version: int) -> Result:
        return summary.upgraded(result, version)

    def merged_settings(self, results: Sequence[Result]) -> dict[str, Any]:
        measures: dict[str, list[float]] = {}
        for result in results:
            for family, thresholds in result.settings["measures"].items():
                measures[family] = list(dict.fromkeys([*measures.get(family, ()), *thresholds]))
        return results[0].settings | {"measures": measures}

    def protocol_family(self, result: Result) -> str:
        return result.settings["base_protocol"]

    def conditions(self, entry: Entry) -> dict[str, str]:
        found = {heading: entry.details[key] for key, heading in _CONDITIONS.items() if key in entry.details}
        # The estimator's text has its threshold.
        for heading in self.tuned_conditions(entry):
            found[heading] += ", tuned"
        if "repeats" in entry.details:
            found["Averaged over"] = f"{entry.details['repeats']} repeats"
        return found

    def tuned_conditions(self, entry: Entry) -> list[str]:
        return [_CONDITIONS["estimator"]] if entry.details.get("threshold", "").endswith(summary.TUNED) else []

    def caveat(self, entry: Entry) -> str | None:
        return f"the estimator's threshold was {summary.TUNED}" if self.tuned_conditions(entry) else None

    def explain(self, result: Result) -> str:
        start = "The first image of each sequence is matched with each of the others."
        if known := _PROTOCOLS.get(self.protocol_family(result)):
            return f"{start} Under the {result.protocol} protocol, {known[0]}."
        return f"{start} The protocol, {result.protocol}, is not a published one."

    def references(self, result: Result) -> list[str]:
        known = _PROTOCOLS.get(self.protocol_family(result))
        return [CITATION, known[1]] if known else [CITATION]

    def known_measures(self, result: Result) -> dict[str, Heading]:
        return {key: Heading(measure.label) for key, measure in _measures(result).items()} | result.measures

    def notation(self, result: Result, measure: str) -> Notation:
        own = _measures(result)[measure]
        short, citation = _FAMILIES.get(own.family, ("Rep.", _SUPERPOINT))
        if not own.family.has_threshold:
            return Notation(short, citation)
        return Notation(f"{short}@{own.pixels:g}", citation, parts=(short, f"@{own.pixels:g}"))

    def headline(self, result: Result, dataset: Dataset) -> tuple[list[str], list[str]]:
        measures = _measures(result)
        curve = [key for key in result.measures if measures[key].family is FAMILIES["mma"]]
        between = [key for key in curve if len(curve) >= _WHOLE_CURVE and measures[key].pixels not in _USUAL_THRESHOLDS]
        return [*(key for key in result.measures if key not in between), "features", "matches"], [*CHANGES, ALL]

    def charts(self, result: Result, dataset: Dataset) -> dict[str, Chart]:
        return charts.charts(result, dataset)

    def item_scores(self, result: Result, entry: Entry) -> dict[Heading, Array]:
        scores = {}
        if "estimator" in entry.details:
            heading = Heading(f"Corner error (px, up to {_LARGEST_CORNER_ERROR})", False, 2)
            scores[heading] = entry.per_item["corner_error"].clip(max=_LARGEST_CORNER_ERROR)
        scores[Heading(f"Share of matches within {_RIGHT_WITHIN} px")] = matching_accuracy(
            entry.per_item, _RIGHT_WITHIN
        )
        scores[Heading("Matches", decimals=0)] = entry.per_item["matches"].astype(float)
        return scores

    def cases(self, result: Result, dataset: Dataset, images: PathLike | None) -> MatchCases:
        return charts.Cases(dataset)


SEQUENCES = Sequences()
