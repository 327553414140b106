"""GU: how unlike the others each component of the image's colour mixture is."""

from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import places, stretched
from visgauge.saliency.blocks.mixtures import Mixture, monomials
from visgauge.saliency.blocks.palette import palette
from visgauge.saliency.blocks.picture import Picture

_TOP = 0.95
_LEAST_COVER = 0.01


class Components(NamedTuple):
    """`posteriors` has a row for each component and a column for each palette colour."""

    weights: Array
    colours: Array
    posteriors: Array
    variances: Array
    off_centre: Array


def spread(weights: Array) -> float:
    """The variance of x plus that of y, in pixels."""
    moments = cv2.moments(weights)
    return (moments["mu20"] + moments["mu02"]) / max(moments["m00"], 1e-12)


def components(picture: Picture) -> Components:
    table = picture.shared(palette)
    terms = monomials(table.colours)
    mixture = Mixture.build(terms, table.pixels, 15).refined(terms, table.pixels)
    logs = mixture.log_densities(terms) + np.log(mixture.weights)[:, None]
    posteriors = np.exp((logs - logs.max(axis=0)).clip(min=-60))
    posteriors /= posteriors.sum(axis=0)
    (x, y) = places(picture.shape)
    (height, width) = picture.shape
    radii = np.hypot(x / width - 0.5, y / height - 0.5)
    maps = (cv2.blur(table.painted(each), (3, 3)) for each in posteriors)
    variances, off_centre = np.array([(spread(each), np.average(radii, weights=each)) for each in maps]).T
    return Components(mixture.weights, colours.lab(mixture.means), posteriors, variances, off_centre)


def rendered(picture: Picture, cue: Array) -> Array:
    """Paint a value for each component, brightened until the top ones cover a hundredth of the image."""
    found = picture.shared(components)
    while found.weights[cue > _TOP].sum() < _LEAST_COVER:
        next_highest = cue[cue <= _TOP].max(initial=0)
        if not next_highest:
            break
        cue = (cue / next_highest).clip(max=1)
    by_colour = stretched(1 / (1 + np.exp(4 - 8 * stretched(cue @ found.posteriors))))
    return stretched(cv2.blur(picture.shared(palette).painted(by_colour), (3, 3)))


def saliency(picture: Picture) -> Array:
    found = picture.shared(components)
    gaps = distances(found.colours)
    uniqueness = (gaps @ found.weights) / gaps.max(axis=1).clip(min=1e-9)
    return rendered(picture, stretched(np.exp(-9 * found.off_centre**2) * uniqueness))
