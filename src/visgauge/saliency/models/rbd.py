"""RBD: regions that are well connected to the border are background; the rest follows by least squares."""

from typing import NamedTuple

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks import colours
from visgauge.saliency.blocks.graphs import distances, gaussian, geodesics, laplacian, two_hop, with_clique
from visgauge.saliency.blocks.maps import stretched
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions


class Graph(NamedTuple):
    """`touches` counts 2 where each of two regions lies above or left of the other. `costs` are for geodesics."""

    regions: Regions
    gaps: Array
    touches: Array
    is_border: Array
    costs: Array
    geodesic_sigma: float
    neighbour_sigma: float

    @property
    def links(self) -> Array:
        return with_clique(self.touches > 0, self.is_border)


def graph(picture: Picture) -> Graph:
    regions = picture.superpixels(round(picture.area / 600), 20)
    gaps = distances(regions.colours(picture.pixels, colours.rec709))
    contacts = np.sign(regions.contacts(diagonal=False))
    adjacency = contacts + contacts.T > 0
    nearest, nearest_in_two = (
        gaps.min(axis=1, where=links, initial=gaps.max()).mean() for links in (adjacency, two_hop(adjacency))
    )
    between = np.sort(gaps[np.triu(adjacency)])[::-1]
    largest = between[: max(round(len(between) / 100), 1)].mean() if len(between) else 0
    geodesic_sigma = max(5, min(10, 3 * nearest, largest / 10))
    neighbour_sigma = max(min(3 * nearest, 0.2 * largest, 20), 1e-6)
    costs = (gaps - nearest_in_two).clip(min=0)
    return Graph(regions, gaps, contacts + contacts.T, regions.at_border(8), costs, geodesic_sigma, neighbour_sigma)


def _near(gaps: Array, sigma: float) -> Array:
    return np.where(gaps <= 3 * sigma, gaussian(gaps, sigma), 0)


def saliency(picture: Picture) -> Array:
    found = picture.shared(graph)
    reach = _near(geodesics(found.costs, found.links), found.geodesic_sigma)
    connectivity = reach[:, found.is_border].sum(axis=1) / np.sqrt(reach.sum(axis=1))
    background = 1 - np.exp(-(connectivity**2) / 2)
    foreground = stretched((found.gaps * _near(distances(found.regions.positions), 0.4)) @ background)
    threshold, _ = cv2.threshold(np.rint(255 * foreground).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    foreground[255 * foreground < threshold] = 0
    links = with_clique(two_hop(found.touches > 0), found.is_border)
    smoothness = np.where(links, _near(found.gaps, found.neighbour_sigma), 0) + 0.1 * found.touches
    background[connectivity > 3] = 1000
    values = np.linalg.solve(laplacian(smoothness) + np.diag(5 * background + foreground), foreground)
    return found.regions.painted(stretched(values))
