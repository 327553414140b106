"""The usual measures of salient object detection, and human correction effort."""

from visgauge.arrays import Array
from visgauge.pysodmetrics.base import Metric, Value, over_images
from visgauge.saliency.measures import (
    absolute_error,
    correction_effort,
    e_measure,
    f_measure,
    s_measure,
    weighted_f,
)
from visgauge.saliency.measures.tallies import Prediction


class MAE(Metric):
    """Mean absolute error. `maes` holds each image's."""

    _is_spatial = False

    def __init__(self) -> None:
        self.maes: list[float] = []

    def _add(self, prediction: Prediction) -> None:
        self.maes.append(absolute_error.mean_absolute_error(prediction.counts)[0, 0])

    def get_results(self) -> dict[str, Value]:
        """`{"mae": score}`."""
        return {"mae": over_images(self.maes)}


class Fmeasure(Metric):
    """F, precision and recall.

    Args:
        beta: The square of F's beta.
    """

    _is_spatial = False

    def __init__(self, beta: float = f_measure.BETA_SQUARED) -> None:
        self.beta = beta
        self.precisions: list[Array] = []
        self.recalls: list[Array] = []
        self.adaptive_fms: list[float] = []
        self.changeable_fms: list[Array] = []

    def _add(self, prediction: Prediction) -> None:
        precisions = f_measure.precision_curve(prediction.counts)[0, ::-1]
        recalls = f_measure.recall_curve(prediction.counts)[0, ::-1]
        self.precisions.append(precisions)
        self.recalls.append(recalls)
        self.changeable_fms.append(f_measure.f_measure(precisions, recalls, self.beta))
        self.adaptive_fms.append(f_measure.f_score(prediction.counts.adaptive, self.beta)[0, 0])

    def get_results(self) -> dict[str, dict[str, Value]]:
        """`{"fm": {"adp": score, "curve": (256,)}, "pr": {"p": (256,), "r": (256,)}}`."""
        return {
            "fm": {"adp": over_images(self.adaptive_fms), "curve": over_images(self.changeable_fms)},
            "pr": {"p": over_images(self.precisions), "r": over_images(self.recalls)},
        }


class Smeasure(Metric):
    """The structure measure. `sms` holds each image's.

    Args:
        alpha: The weight of the object score. The region score has the rest.
    """

    def __init__(self, alpha: float = 0.5) -> None:
        self.alpha = alpha
        self.sms: list[float] = []

    def _add(self, prediction: Prediction) -> None:
        self.sms.append(s_measure.s_measure(prediction.counts, self.alpha)[0, 0])

    def get_results(self) -> dict[str, Value]:
        """`{"sm": score}`."""
        return {"sm": over_images(self.sms)}


class Emeasure(Metric):
    """The enhanced-alignment measure."""

    _is_spatial = False

    def __init__(self) -> None:
        self.adaptive_ems: list[float] = []
        self.changeable_ems: list[Array] = []

    def _add(self, prediction: Prediction) -> None:
        self.adaptive_ems.append(e_measure.adaptive_e(prediction.counts)[0, 0])
        self.changeable_ems.append(e_measure.e_curve(prediction.counts)[0, ::-1])

    def get_results(self) -> dict[str, dict[str, Value]]:
        """`{"em": {"adp": score, "curve": (256,)}}`."""
        return {"em": {"adp": over_images(self.adaptive_ems), "curve": over_images(self.changeable_ems)}}


class WeightedFmeasure(Metric):
    """The weighted F-measure. `weighted_fms` holds each image's.

    Args:
        beta: The square of F's beta.
    """

    _is_weighted = True

    def __init__(self, beta: float = 1) -> None:
        self.beta = beta
        self.weighted_fms: list[float] = []

    def _add(self, prediction: Prediction) -> None:
        self.weighted_fms.append(weighted_f.weighted_f(prediction.counts, self.beta)[0, 0])

    def get_results(self) -> dict[str, Value]:
        """`{"wfm": score}`."""
        return {"wfm": over_images(self.weighted_fms)}


class HumanCorrectionEffortMeasure(Metric):
    """Human correction effort, in clicks. `hces` holds each image's.

    Args:
        relax: Errors that this many erosions remove are forgiven.
        epsilon: How far a polygon may be from the outline that it redraws, in pixels.
    """

    def __init__(self, relax: int = correction_effort.RELAXATION, epsilon: float = correction_effort.TOLERANCE) -> None:
        self.relax = relax
        self.epsilon = epsilon
        self.hces: list[int] = []

    def _add(self, prediction: Prediction) -> None:
        self.hces.append(correction_effort.effort(prediction.binary(), prediction.scene, self.relax, self.epsilon))

    def get_results(self) -> dict[str, Value]:
        """`{"hce": score}`."""
        return {"hce": over_images(self.hces)}
