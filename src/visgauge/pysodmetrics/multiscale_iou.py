"""Multi-scale IoU."""

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.pysodmetrics.base import Metric, Value, over_images
from visgauge.saliency.measures import (
    multiscale_iou,
)
from visgauge.saliency.measures.tallies import Prediction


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
