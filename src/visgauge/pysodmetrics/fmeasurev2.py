"""`FmeasureV2`, which scores binary maps, and the handlers that say by which scores."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.pysodmetrics.base import Metric, Value, over_images
from visgauge.saliency.counts import Confusion, Counts, ratio
from visgauge.saliency.measures import count_family, f_measure
from visgauge.saliency.measures.tallies import Prediction


class Handler:
    """One score for `FmeasureV2`, and the values that it has collected.

    Args:
        with_dynamic: Keep the curve, over the thresholds from 255 down to 0.
        with_adaptive: Score the map cut at twice its mean.
        with_binary: Score the map cut at > 0.5.
        sample_based: Average the images' binary scores. If false, score the counts of all images together.
    """

    _score: Callable[[Confusion], Array]
    divide = staticmethod(ratio)

    def __init__(
        self, with_dynamic: bool, with_adaptive: bool, *, with_binary: bool = False, sample_based: bool = True
    ) -> None:
        self.sample_based = sample_based
        self.dynamic_results: list[Array] | None = [] if with_dynamic else None
        self.adaptive_results: list[float] | None = [] if with_adaptive else None
        self.binary_results: list[float] | dict[str, int] | None = None
        if with_binary:
            self.binary_results = [] if sample_based else {"tp": 0, "fp": 0, "tn": 0, "fn": 0}

    def __call__(self, tp: ArrayLike, fp: ArrayLike, tn: ArrayLike, fn: ArrayLike) -> Array:
        """The score of these true and false positives and negatives."""
        found = np.asarray(tp, np.float64)
        extra = np.asarray(fp, np.float64)
        return self._score(Confusion(found, extra, np.add(found, fn), np.add(extra, tn)))


class PrecisionHandler(Handler):
    """TP / (TP + FP)."""

    _score = staticmethod(f_measure.precision)


class RecallHandler(Handler):
    """TP / (TP + FN)."""

    _score = staticmethod(f_measure.recall)


class FmeasureHandler(Handler):
    """F of precision and recall. `beta` is the square of its beta."""

    def __init__(
        self,
        with_dynamic: bool,
        with_adaptive: bool,
        *,
        with_binary: bool = False,
        sample_based: bool = True,
        beta: float = f_measure.BETA_SQUARED,
    ) -> None:
        super().__init__(with_dynamic, with_adaptive, with_binary=with_binary, sample_based=sample_based)
        self.beta = beta

    def _score(self, confusion: Confusion) -> Array:
        return f_measure.f_score(confusion, self.beta)


class IOUHandler(Handler):
    """TP / (TP + FP + FN)."""

    _score = staticmethod(count_family.intersection_over_union)


class DICEHandler(Handler):
    """2 TP / (2 TP + FP + FN)."""

    _score = staticmethod(count_family.dice)


class SpecificityHandler(Handler):
    """TN / (TN + FP)."""

    _score = staticmethod(count_family.specificity)


class FPRHandler(Handler):
    """FP / (TN + FP)."""

    _score = staticmethod(count_family.false_positive_rate)


class BERHandler(Handler):
    """The balanced error rate."""

    _score = staticmethod(count_family.balanced_error)


class OverallAccuracyHandler(Handler):
    """(TP + TN) / N."""

    _score = staticmethod(count_family.accuracy)


class KappaHandler(Handler):
    """Cohen's kappa. PySODMetrics 1.6.2 has a slip in its chance term, so its numbers differ."""

    _score = staticmethod(count_family.kappa)


TPRHandler = RecallHandler
SensitivityHandler = RecallHandler
TNRHandler = SpecificityHandler


def _statistics(confusion: Confusion) -> dict[str, Array]:
    """Counts in the form that handlers take."""
    found, extra, foreground, background = confusion
    return {"tp": found, "fp": extra, "tn": background - extra, "fn": foreground - found}


class FmeasureV2(Metric):
    """Any scores of binary maps, one for each handler.

    Args:
        metric_handlers: Handlers such as `IOUHandler`, by the names that their results are to have.

    Examples:
        >>> import numpy as np
        >>> metric = FmeasureV2({"iou": IOUHandler(with_dynamic=True, with_adaptive=False)})
        >>> metric.step(np.uint8([[0, 51, 255, 255]]), np.uint8([[0, 0, 255, 255]]))
        >>> print(metric.get_results()["iou"]["dynamic"].max())
        1.0
    """

    _is_spatial = False

    def __init__(self, metric_handlers: Mapping[str, Handler] | None = None) -> None:
        self._metric_handlers = dict(metric_handlers or {})

    def add_handler(self, handler_name: str, metric_handler: Handler) -> None:
        """Add a score, for the images from now on."""
        self._metric_handlers[handler_name] = metric_handler

    def _add(self, prediction: Prediction) -> None:
        if not self._metric_handlers:
            raise InputError("There is no handler to score with. Call add_handler() before step().")
        counts = self._counts(prediction)
        sweep, adaptive, binary = map(_statistics, (counts.sweep, counts.adaptive, counts.binary))
        for handler in self._metric_handlers.values():
            if handler.dynamic_results is not None:
                curves = handler(**sweep)[:, ::-1]
                handler.dynamic_results.extend([curves] if self._keeps_boxes(handler) else curves)
            if handler.adaptive_results is not None:
                handler.adaptive_results.append(handler(**adaptive).mean())
            if isinstance(handler.binary_results, dict):
                for kind, pixels in binary.items():
                    handler.binary_results[kind] += int(pixels.sum())
            elif handler.binary_results is not None:
                handler.binary_results.append(handler(**binary).mean())

    def _counts(self, prediction: Prediction) -> Counts:
        return prediction.counts

    def _keeps_boxes(self, handler: Handler) -> bool:
        return False

    def get_results(self) -> dict[str, dict[str, Value | list[Array]]]:
        """For each handler, `{"dynamic": (256,), "adaptive": score, "binary": score}`, with only its own forms."""
        return {name: self._results(handler) for name, handler in self._metric_handlers.items()}

    def _results(self, handler: Handler) -> dict[str, Value | list[Array]]:
        results: dict[str, Value | list[Array]] = {}
        if (curves := handler.dynamic_results) is not None:
            results["dynamic"] = list(curves) if self._keeps_boxes(handler) else over_images(curves)
        if handler.adaptive_results is not None:
            results["adaptive"] = over_images(handler.adaptive_results)
        if isinstance(handler.binary_results, dict):
            results["binary"] = np.float64(handler(**handler.binary_results))
        elif handler.binary_results is not None:
            results["binary"] = over_images(handler.binary_results)
        return results
