"""GS: each region's geodesic distance from the background along the border."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.graphs import distances, geodesics
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.models import rbd


def saliency(picture: Picture) -> Array:
    found = picture.shared(rbd.graph)
    seeds = np.flatnonzero(found.is_border)
    count = found.regions.count
    if len(seeds) > 1:
        among = found.gaps[np.ix_(seeds, seeds)] / (1 + 3 * distances(found.regions.positions[seeds]))
        oddness = np.sort(among, axis=1)[:, 1 : 1 + max(round(count / 40), 1)].mean(axis=1)
        if np.ptp(oddness) > 1:
            seeds = seeds[stretched(oddness) <= 0.5]
    lengths = geodesics(found.costs, found.links, seeds)
    return found.regions.painted(lengths / max(np.sort(lengths)[-max(round(0.02 * count), 1)], 1e-6))
