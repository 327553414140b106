"""SR: what is left of the image when its amplitude spectrum is flattened."""

import cv2

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import resized, spectral_residual
from visgauge.saliency.blocks.maps import binomial, stretched
from visgauge.saliency.blocks.picture import Picture

_SIZE = (64, 64)


def saliency(picture: Picture) -> Array:
    small = cv2.resize(cv2.cvtColor(picture.rgb(), cv2.COLOR_RGB2GRAY), _SIZE, interpolation=cv2.INTER_AREA)
    return resized(stretched(binomial(spectral_residual(small))), picture.shape)
