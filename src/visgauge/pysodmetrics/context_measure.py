"""The context measures."""

from dataclasses import replace

from numpy.typing import ArrayLike

from visgauge._files.images import ImageLike, rgb_photo
from visgauge.errors import InputError
from visgauge.pysodmetrics.base import Metric, Value, over_images
from visgauge.pysodmetrics.pairs import counted
from visgauge.saliency.measures import (
    camouflage,
    context,
)
from visgauge.saliency.measures.tallies import Prediction, Scene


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
