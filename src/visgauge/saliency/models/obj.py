"""OBJ: the summed scores of the windows most likely to hold an object."""

from collections.abc import Mapping

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.windows import sampled, unsuppressed

_DRAWN = 100_000
_KEPT = 1000


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    windows = sampled(picture, _DRAWN)
    scores = windows.objectness(learned)
    order = np.argsort(-scores, kind="stable")
    kept = order[unsuppressed(windows.boxes[order], _KEPT)]
    return stretched(windows._replace(boxes=windows.boxes[kept]).covering(scores[kept], picture.shape))
