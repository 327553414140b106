"""LBI: patches that are rare both in their own photo and in the most similar photos of a corpus."""

from visgauge.arrays import Array
from visgauge.saliency.blocks import distinctness
from visgauge.saliency.blocks.corpus import Corpus
from visgauge.saliency.blocks.filters import resized
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture

_SIMILAR_PHOTOS = 20


def saliency(picture: Picture, corpus: Corpus) -> Array:
    beyond = distinctness.among(picture, corpus.nearest(picture.pixels, _SIMILAR_PHOTOS))
    values = distinctness.near_foci((picture.shared(distinctness.within) + beyond) / 2)
    regions = picture.segments(0.5, 100, 50)
    return regions.painted(stretched(regions.means(resized(values, picture.shape))))
