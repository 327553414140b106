"""CA: patches whose most similar patches, at several scales, are still unlike them or far away."""

from visgauge.arrays import Array
from visgauge.saliency.blocks import distinctness
from visgauge.saliency.blocks.filters import resized
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture


def saliency(picture: Picture) -> Array:
    return stretched(resized(distinctness.near_foci(picture.shared(distinctness.within)), picture.shape))
