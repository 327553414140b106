"""Size-invariant scores, which weigh each object's bounding box equally. Li et al., ICML 2024."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.runs import component_boxes
from visgauge.saliency.counts import Confusion, Counts
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.absolute_error import mean_absolute_error
from visgauge.saliency.measures.count_family import FAMILIES, FORMS, F, Family
from visgauge.saliency.measures.tallies import Box, Column, Prediction, Scene, Tally

SMALLEST_OBJECT = 50
_WHOLE = (slice(None), slice(None))


def objects(scene: Scene) -> tuple[Array, Array]:
    """Each 4-connected component's (left, top, width, height, area), and its centre."""
    return component_boxes(scene.mask.foreground)


def object_boxes(scene: Scene) -> list[Box]:
    """Of the components with at least 50 pixels, or else of the largest ones."""
    boxes = scene.shared(objects)[0]
    areas = boxes[:, cv2.CC_STAT_AREA]
    kept = boxes[areas >= min(SMALLEST_OBJECT, areas.max(initial=0))]
    return [(slice(top, top + height), slice(left, left + width)) for left, top, width, height, _ in kept.tolist()]


def _scored_boxes(scene: Scene) -> list[Box]:
    """With no object, the one box is the image."""
    return scene.shared(object_boxes) or [_WHOLE]


def size_invariant_error(prediction: Prediction) -> float:
    """(sum of the MAE in each of K boxes + a x the MAE outside them all) / (K + a), for a = area outside / area inside.

    From 0 (best) to 1. With nothing outside, that term is dropped. An empty mask has its ordinary MAE.
    """
    boxes = _scored_boxes(prediction.scene)
    errors = np.array([prediction.total_error(box) for box in boxes])
    areas = np.array([prediction.levels[box].size for box in boxes])
    if len(boxes) == 1:
        error_inside = errors[0]
        area_inside = areas[0]
    else:
        # Boxes may overlap.
        covered = np.zeros(prediction.levels.shape, np.uint8)
        for box in boxes:
            covered[box] = 1
        error_inside = prediction.total_error(_WHOLE, covered)
        area_inside = np.count_nonzero(covered)
    area = prediction.levels.size
    error_outside = max(mean_absolute_error(prediction.counts)[0, 0] * area - error_inside, 0)
    weight_outside = (area - area_inside) / area_inside
    return float(((errors / areas).sum() + error_outside / area_inside) / (len(boxes) + weight_outside))


def box_counts(prediction: Prediction) -> Counts:
    return prediction.within(_scored_boxes(prediction.scene))


@dataclass(frozen=True)
class _OverBoxes:
    """A score in each form, averaged over the boxes. Each curve is reduced first; errors outside them are free."""

    score: Callable[[Confusion], Array]

    def __call__(self, prediction: Prediction) -> list[float]:
        counts = prediction.shared(box_counts)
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
