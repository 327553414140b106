"""GC: GU's map, or that of how compact and central each colour component is, whichever is less spread out."""

from visgauge.arrays import Array
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.models import gu


def saliency(picture: Picture) -> Array:
    found = picture.shared(gu.components)
    distribution = stretched((1 - stretched(found.variances)) * (1 - stretched(found.off_centre)))
    return min(picture.shared(gu.saliency), gu.rendered(picture, distribution), key=gu.spread)
