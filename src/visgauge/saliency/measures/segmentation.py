"""The 2015 benchmark's scores of binary masks: given ones, SaliencyCut's, and those of its adaptive threshold.

Each is F(mean P, mean R), from 0 to 1 (best), with the ground truth cut at >= 128. P is 0 where nothing is selected,
and R where the ground truth is empty. Borji et al., IEEE TIP 2015.
"""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.mean_shift import mean_shift_regions
from visgauge.saliency.blocks.regions import means
from visgauge.saliency.cut import cut_out
from visgauge.saliency.data.values import MASK_CUT
from visgauge.saliency.measures import Measure
from visgauge.saliency.measures.averaged_curves import CITATION, mean_f
from visgauge.saliency.measures.tallies import Column, Prediction, Scene, Tally


def _precision_and_recall(selected: Array, scene: Scene) -> tuple[float, float]:
    truth = scene.mask.levels >= MASK_CUT
    found = np.count_nonzero(selected & truth)
    if found == 0:
        return 0.0, 0.0
    return float(found / np.count_nonzero(selected)), float(found / np.count_nonzero(truth))


def binary(prediction: Prediction) -> tuple[float, float]:
    """The map as it is, cut at >= 128. In a map of only 0 and 1, the ones are selected."""
    lowest = 1 if prediction.levels.max() == 1 else MASK_CUT
    return _precision_and_recall(prediction.levels >= lowest, prediction.scene)


def cut_of(prediction: Prediction) -> Array:
    return cut_out(prediction.scene.photo, prediction.levels)


def saliency_cut(prediction: Prediction) -> tuple[float, float]:
    return _precision_and_recall(prediction.shared(cut_of), prediction.scene)


def _regions(scene: Scene) -> tuple[Array, Array]:
    labels = mean_shift_regions(scene.photo)
    return labels, np.bincount(labels.ravel())


def region_adaptive(prediction: Prediction) -> tuple[float, float]:
    """Average the map over the photo's mean-shift regions, stretch it, and cut at twice its mean, with no cap."""
    labels, areas = prediction.scene.shared(_regions)
    values = stretched(means(labels, prediction.levels, areas))
    return _precision_and_recall((values >= 2 * np.average(values, weights=areas))[labels], prediction.scene)


def _measure(label: str, superscript: str, tally: Tally) -> Measure:
    latex = rf"F_\beta^{{\mathrm{{{superscript}}}}}"
    return Measure(label, CITATION, (Column(tally, 0), Column(tally, 1)), mean_f, tally=tally, latex=latex)


MEASURES = {
    "binary_f": _measure("Binary F", "mask", Tally("binary_precision_recall", 2, binary)),
    "salcut_f": _measure("SaliencyCut F", "SCut", Tally("salcut_precision_recall", 2, saliency_cut, needs_photo=True)),
    "region_adaptive_f": _measure(
        "Region-adaptive F", "AdpT", Tally("region_precision_recall", 2, region_adaptive, needs_photo=True)
    ),
}
