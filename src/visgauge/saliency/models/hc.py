"""HC: each palette colour's mean distance from all the pixels."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import binomial, stretched
from visgauge.saliency.blocks.palette import palette
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    table = picture.shared(palette)
    contrasts = table.smoothed(table.gaps @ table.pixels, 0.25, np.ones(len(table.pixels)))
    return stretched(binomial(table.painted(contrasts)))
