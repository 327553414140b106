"""SUN: the self-information of each patch's independent components, given their densities in natural images."""

from collections.abc import Mapping

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import patch_responses, resized
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

SIDE = 11
COMPONENTS = 362


def standardised(picture: Picture) -> Array:
    return picture.rgb() / max(float(picture.rgb().std()), 1e-6)


def saliency(picture: Picture, learned: Mapping[str, Array]) -> Array:
    """The filters are stored over their densities' widths, so a response r adds |r|^shape."""
    rows = []
    ones = np.ones(len(learned["shapes"]), np.float32)
    for part in patch_responses(standardised(picture), learned["filters"]):
        # In place, since these arrays are large.
        sizes = np.abs(part, out=part).clip(min=1e-20, out=part)
        logs = np.log(sizes, out=sizes)
        logs *= learned["shapes"]
        rows.append(np.exp(logs, out=logs) @ ones)
    # The benchmark divides by 255 and clips, which suits only the scale of the original filters.
    return stretched(resized(np.vstack(rows), picture.shape))
