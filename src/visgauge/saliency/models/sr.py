"""SR: what is left of the image when its amplitude spectrum is flattened."""

from visgauge.arrays import Array
from visgauge.saliency.blocks.filters import blurred, resized, scaled_shape, spectral_residual
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    small = resized(picture.grey(), scaled_shape(picture.shape, 64 / picture.shape[1]))
    return resized(stretched(blurred(spectral_residual(small), 2.5, 10)), picture.shape)
