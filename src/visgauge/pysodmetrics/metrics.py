"""The classes that each compute one measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from visgauge._files.images import ImageLike, rgb_photo
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.pysodmetrics.pairs import counted
from visgauge.saliency.measures import (
    absolute_error,
    camouflage,
    context,
    correction_effort,
    e_measure,
    f_measure,
    multiscale_iou,
    s_measure,
    size_invariant,
    weighted_f,
)
from visgauge.saliency.measures.tallies import Prediction, Scene

# One number, or a curve.
Value: TypeAlias = np.float64 | Array


def over_images(values: Sequence[ArrayLike]) -> Value:
    """The mean of each image's score or curve."""
    mean: Value = np.mean(np.array(values, np.float64), axis=0)
    return mean


class Metric:
    """What the classes share: each adds an image's counts to its own lists."""

    _is_spatial: ClassVar[bool] = True
    _is_weighted: ClassVar[bool] = False

    def step(self, pred: ArrayLike, gt: ArrayLike, normalize: bool = True) -> None:
        """Score one image.

        Args:
            pred: The map, of shape (height, width), with levels from 0 to 255. It is stretched to 0..1.
            gt: The mask, of the same shape. Levels above 128 are the object; in a mask of 0 and 1, the ones are.
            normalize: If false, `pred` holds floats in 0..1 and is not stretched, and `gt` is boolean.
        """
        self._add(counted(pred, gt, normalize, is_spatial=self._is_spatial, weighted=self._is_weighted))

    def _add(self, prediction: Prediction) -> None:
        raise NotImplementedError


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


class MSIoU(Metric):
    """Multi-scale IoU of the outlines.

    Args:
        with_dynamic: Keep the curve, which has the 257 thresholds from 0 up to 256.
        with_adaptive: Score the map cut at twice its mean.
        with_binary: Score the map cut at > 0.5.
        num_levels: The number of cell sizes, from 1 to 512 pixels.
    """

    def __init__(
        self, with_dynamic: bool, with_adaptive: bool, *, with_binary: bool = False, num_levels: int = 10
    ) -> None:
        if num_levels < 2:
            raise InputError(f"num_levels must be at least 2, not {num_levels}.")
        self._scales = num_levels
        self.dynamic_results: list[Array] | None = [] if with_dynamic else None
        self.adaptive_results: list[float] | None = [] if with_adaptive else None
        self.binary_results: list[float] | None = [] if with_binary else None

    def _add(self, prediction: Prediction) -> None:
        if self.dynamic_results is not None:
            self.dynamic_results.append(multiscale_iou.by_level(prediction.eight_bit(), prediction.scene, self._scales))
        for results, cut in ((self.adaptive_results, prediction.adaptive), (self.binary_results, prediction.binary)):
            if results is not None:
                results.append(multiscale_iou.by_level(cut(), prediction.scene, self._scales)[1])

    def get_results(self) -> dict[str, Value]:
        """`{"dynamic": (257,), "adaptive": score, "binary": score}`, with only the forms that were asked for."""
        forms = {"dynamic": self.dynamic_results, "adaptive": self.adaptive_results, "binary": self.binary_results}
        return {form: over_images(results) for form, results in forms.items() if results is not None}


class SizeInvarianceMAE(MAE):
    """Size-invariant mean absolute error. `maes` holds each image's."""

    _is_spatial = True

    def _add(self, prediction: Prediction) -> None:
        self.maes.append(size_invariant.size_invariant_error(prediction))

    def get_results(self) -> dict[str, Value]:
        """`{"si_mae": score}`."""
        return {"si_mae": over_images(self.maes)}


class ContextMeasure(Metric):
    """The context measure. `scores` holds each image's.

    Args:
        beta2: The square of F's beta.
        alpha: The size of the Gaussian kernel: its two variances add up to the square of this.
    """

    def __init__(self, beta2: float = 1.0, alpha: float = context.SPREAD) -> None:
        self.beta2 = beta2
        self.alpha = alpha
        self.scores: list[float] = []

    def _add(self, prediction: Prediction) -> None:
        self.scores.append(context.context_measure(prediction, self.beta2, self.alpha))

    def get_results(self) -> dict[str, Value]:
        """`{"cm": score}`."""
        return {"cm": over_images(self.scores)}


class CamouflageContextMeasure(ContextMeasure):
    """The context measure, with more weight on the well hidden parts of the object.

    Args:
        beta2: The square of F's beta.
        alpha: The size of the Gaussian kernel.
        gamma: How steeply the weight rises with likeness to the background.
        lambda_spatial: The weight of position, against colour, when patches are compared.
    """

    def __init__(
        self,
        beta2: float = context.CAMOUFLAGE_BETA_SQUARED,
        alpha: float = context.SPREAD,
        gamma: float = camouflage.STEEPNESS,
        lambda_spatial: float = camouflage.POSITION_WEIGHT,
    ) -> None:
        super().__init__(beta2, alpha)
        self.gamma = gamma
        self.lambda_spatial = lambda_spatial

    def step(self, pred: ArrayLike, gt: ArrayLike, *, img: ImageLike, normalize: bool = True) -> None:  # type: ignore[override]
        """Score one image, as the other classes do. `img` is its RGB photo, of shape (height, width, 3)."""
        shared = counted(pred, gt, normalize, is_spatial=True, weighted=False)
        photo = rgb_photo(img, "img")
        if photo.shape[:2] != shared.levels.shape:
            raise InputError(f"img has shape {photo.shape} but gt has shape {shared.levels.shape}.")
        # The next caller may bring the same pair with another photo.
        own = replace(shared, scene=Scene(shared.scene.mask, photo))
        self.scores.append(
            context.camouflage_context_measure(own, self.beta2, self.alpha, self.gamma, self.lambda_spatial)
        )

    def get_results(self) -> dict[str, Value]:
        """`{"ccm": score}`."""
        return {"ccm": over_images(self.scores)}
