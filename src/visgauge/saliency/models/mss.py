"""MSS: as FT, but against the mean of the largest window that is centred on the pixel."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.surrounds import surround_contrast
from visgauge.saliency.models.ft import softened


def saliency(picture: Picture) -> Array:
    down, across = (np.minimum(np.arange(side), side - np.arange(side)) for side in picture.shape)
    return stretched(surround_contrast(picture.shared(softened), picture.lab(), [(down, across)]))
