"""SS: the image rebuilt from the signs of its cosine transform."""

import numpy as np
from scipy.fft import dctn, idctn

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import blurred, resized, scaled_shape
from visgauge.saliency.blocks.maps import squared_lengths, stretched
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    lab = colours.lab(resized(picture.rgb(), scaled_shape(picture.shape, 64 / picture.shape[1])).clip(0, 1))
    rebuilt = idctn(np.sign(dctn(lab, axes=(0, 1), norm="ortho")), axes=(0, 1), norm="ortho")
    return resized(stretched(blurred(squared_lengths(rebuilt), 2.88, 12)), picture.shape)
