"""What all the classes share."""

from collections.abc import Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import Array
from visgauge.pysodmetrics.pairs import counted
from visgauge.saliency.measures.tallies import Prediction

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
