"""The measures that give each object the same weight, whatever its size."""

from visgauge.pysodmetrics.base import Value, over_images
from visgauge.pysodmetrics.fmeasurev2 import FmeasureV2, Handler
from visgauge.pysodmetrics.sod_metrics import MAE
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import size_invariant
from visgauge.saliency.measures.tallies import Prediction


class SizeInvarianceMAE(MAE):
    """Size-invariant mean absolute error. `maes` holds each image's."""

    _is_spatial = True

    def _add(self, prediction: Prediction) -> None:
        self.maes.append(size_invariant.size_invariant_error(prediction))

    def get_results(self) -> dict[str, Value]:
        """`{"si_mae": score}`."""
        return {"si_mae": over_images(self.maes)}


class SizeInvarianceFmeasureV2(FmeasureV2):
    """As `FmeasureV2`, but scored in each object's box.

    With a `sample_based` handler, the "dynamic" result is a list with an array of shape (boxes, 256) for each image.
    With any other, it is the mean of all boxes' curves.
    """

    _is_spatial = True

    def _counts(self, prediction: Prediction) -> Counts:
        return prediction.shared(size_invariant.box_counts)

    def _keeps_boxes(self, handler: Handler) -> bool:
        return handler.sample_based
