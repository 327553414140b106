"""FES: how unlike a pixel is to eight others on a circle around it, with a learned preference for the centre."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.filters import blurred, resized
from visgauge.saliency.blocks.graphs import gaussian
from visgauge.saliency.blocks.maps import places, squared_lengths, stretched
from visgauge.saliency.blocks.picture import Picture

_SHAPE = (128, 171)


def saliency(picture: Picture) -> Array:
    lab = resized(picture.lab(colours.linear), _SHAPE)
    x, y = places(_SHAPE)
    total = np.zeros(_SHAPE)
    prior = 0.069 + 0.234 * gaussian(y - 61, 27.4) * gaussian(x - 84, 40.7)
    for radius in (13, 25, 38):
        padded = np.pad(lab, [(radius, radius), (radius, radius), (0, 0)], mode="edge")
        turns = np.arange(8) * np.pi / 4
        corners = np.rint(radius * (1 + np.column_stack([np.sin(turns), np.cos(turns)]))).astype(int)
        gaps = [np.sqrt(squared_lengths(padded[top:, left:][: _SHAPE[0], : _SHAPE[1]] - lab)) for top, left in corners]
        posterior = 1 / (1 + gaussian(np.array(gaps), 10).sum(axis=0) * (1 - prior) / (80 * prior))
        total += blurred(posterior.astype(np.float64), 5.2, 26) ** 30
    return resized(stretched(total), picture.shape)
