"""Size-invariant scores, which weigh each object's bounding box equally. Li et al., ICML 2024."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import as_bytes, components, surroundings
from visgauge.saliency.counts import Confusion, Counts
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.count_family import FAMILIES, FORMS, F, Family
from visgauge.saliency.measures.tallies import Column, Prediction, Scene, Tally

SMALLEST_OBJECT = 50
Box = tuple[slice, slice]


def objects(scene: Scene) -> tuple[Array, Array]:
    """Each 4-connected component's (left, top, width, height, area), and its centre."""
    rows, columns = crop = surroundings(scene.mask.foreground, 1)
    _, boxes, centres = components(scene.mask.foreground[crop])
    return boxes + np.array([columns.start, rows.start, 0, 0, 0]), centres + np.array([columns.start, rows.start])


def object_boxes(scene: Scene) -> list[Box]:
    """Of the components with at least 50 pixels, or else of the largest ones."""
    boxes = scene.shared(objects)[0]
    kept = boxes[boxes[:, 4] >= min(SMALLEST_OBJECT, boxes[:, 4].max(initial=0))]
    return [(slice(top, top + height), slice(left, left + width)) for left, top, width, height, _ in kept.tolist()]


def _histogram(levels: Array, foreground: Array, where: Array | None = None) -> Array:
    return cv2.calcHist([as_bytes(foreground), levels], [0, 1], where, [2, 256], [0, 2, 0, 256]).astype(np.int64)


def _box_histograms(prediction: Prediction) -> Array:
    """With no object, the one box is the image."""
    boxes, foreground = prediction.scene.shared(object_boxes), prediction.scene.mask.foreground
    return np.array(
        [_histogram(prediction.levels[box], foreground[box]) for box in boxes] or prediction.counts.histogram
    )


def size_invariant_error(prediction: Prediction) -> float:
    """(sum of the MAE in each of K boxes + a x the MAE outside them all) / (K + a), for a = area outside / area inside.

    From 0 (best) to 1. With nothing outside, that term is dropped. An empty mask has its ordinary MAE.
    """
    boxes = prediction.scene.shared(object_boxes)
    histograms = prediction.shared(_box_histograms)
    counts = prediction.counts
    inside = histograms[0]
    if len(boxes) > 1:
        covered = np.zeros(prediction.levels.shape, np.uint8)
        for box in boxes:
            covered[box] = 1
        inside = _histogram(prediction.levels, prediction.scene.mask.foreground, covered)
    errors, outside = np.abs(counts.values - [[0], [1]]), counts.histogram[0] - inside
    by_box = (histograms * errors).sum(axis=(1, 2)) / histograms.sum(axis=(1, 2))
    return (by_box.sum() + (outside * errors).sum() / inside.sum()) / (len(by_box) + outside.sum() / inside.sum())


def _box_counts(prediction: Prediction) -> Counts:
    """Each box as an image of the full size, in which map and mask are 0 outside it."""
    histograms, whole = prediction.shared(_box_histograms).copy(), prediction.counts
    histograms[:, 0, whole.low[0, 0]] += prediction.levels.size - histograms.sum(axis=(1, 2))
    return Counts({"histogram": histograms}, whole.stretch, like=whole)


@dataclass(frozen=True)
class _OverBoxes:
    """A score in each form, averaged over the boxes. Each curve is reduced first; errors outside them are free."""

    score: Callable[[Confusion], Array]

    def __call__(self, prediction: Prediction) -> list[float]:
        counts = prediction.shared(_box_counts)
        return [form.reduce(self.score(form.thresholds(counts))).mean() for form in FORMS.values()]


_CITATION = (
    'Li, Xu, Bao, Yang, Cong, Cao and Huang, "Size-invariance Matters: Rethinking Metrics and Losses for Imbalanced '
    'Multi-object Salient Object Detection", ICML 2024'
)
_PREFIX = r"\mathrm{SI}\,"


def _forms(name: str, family: Family) -> dict[str, Measure]:
    tally = Tally(f"si_{name}_forms", len(FORMS), _OverBoxes(family.score))
    return {
        f"si_{prefix}_{name}": Measure(
            f"SI {prefix} {family.label}",
            _CITATION,
            (Column(tally, index),),
            higher_is_better=family.higher_is_better,
            tally=tally,
            latex=form.heading(_PREFIX + family.symbol),
        )
        for index, (prefix, form) in enumerate(FORMS.items())
    }


_ERROR = Tally("si_error", 1, size_invariant_error)
MEASURES = {
    "si_mae": Measure(
        "SI-MAE", _CITATION, (_ERROR,), higher_is_better=False, tally=_ERROR, latex=_PREFIX + r"\mathrm{MAE}"
    ),
    **{key: measure for name, family in ({"f": F} | FAMILIES).items() for key, measure in _forms(name, family).items()},
}
