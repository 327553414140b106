"""Making a segmentation coarser, by joining neighbouring regions of like mean colour."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array
from visgauge.saliency.blocks.regions import Regions, compacted, label_range, touching


def without_thin(regions: Regions, image: Array, side: int) -> Regions:
    """Join each region into which no square of an odd `side` fits to its most similar neighbour, until one fits all."""
    inner = np.s_[side // 2 : -(side // 2), side // 2 : -(side // 2)]
    while regions.count > 1:
        lowest, highest = label_range(regions.labels, side)
        is_thin = np.ones(regions.count, bool)
        is_thin[regions.labels[inner][lowest[inner] == highest[inner]]] = False
        if not is_thin.any():
            break
        by_area = np.argsort(regions.areas, kind="stable")
        firsts, seconds = touching(regions.labels)
        starts = firsts.searchsorted(np.arange(regions.count + 1))
        areas = regions.areas.astype(np.float64)
        owners = _absorb(by_area[is_thin[by_area]], starts, seconds, regions.means(image), areas)
        regions = Regions(compacted(owners).take(regions.labels))
    return regions


def without_alike(regions: Regions, image: Array, limit: float) -> Regions:
    """Join the two most similar neighbours, for as long as their mean colours are less than `limit` apart."""
    firsts, seconds = touching(regions.labels)
    once = firsts < seconds
    owners = _join_closest(firsts[once], seconds[once], regions.means(image), regions.areas.astype(np.float64), limit)
    return Regions(compacted(owners).take(regions.labels))


@kernel((reads("int64"), reads("int64"), reads("int64"), writes("float64", 2), writes("float64")))
def _absorb(thin: Array, starts: Array, neighbours: Array, colours: Array, areas: Array) -> Array:
    """Gives the region that each ends up in. One that has grown stays, since it may no longer be thin."""
    owners = np.arange(len(areas))
    has_grown = np.zeros(len(areas), np.bool_)
    for region in thin:
        if has_grown[region]:
            continue
        best = region
        least = np.inf
        for neighbour in neighbours[starts[region] : starts[region + 1]]:
            gap = _squared_gap(colours, region, owners[neighbour])
            if gap < least:
                best = owners[neighbour]
                least = gap
        _mix(colours, areas, best, region)
        owners[region] = best
        has_grown[best] = True
    return owners


@kernel((writes("int64"), writes("int64"), writes("float64", 2), writes("float64"), "float64"))
def _join_closest(firsts: Array, seconds: Array, colours: Array, areas: Array, limit: float) -> Array:
    """Gives the region that each ends up in."""
    owners = np.arange(len(areas))
    while True:
        kept = -1
        gone = -1
        least = limit**2
        for link in range(len(firsts)):
            firsts[link] = owners[firsts[link]]
            seconds[link] = owners[seconds[link]]
            if firsts[link] != seconds[link]:
                gap = _squared_gap(colours, firsts[link], seconds[link])
                if gap < least:
                    kept = firsts[link]
                    gone = seconds[link]
                    least = gap
        if kept < 0:
            return owners
        _mix(colours, areas, kept, gone)
        for region in range(len(owners)):
            if owners[region] == gone:
                owners[region] = kept


@helper
def _squared_gap(colours: Array, one: int, two: int) -> float:
    total = 0.0
    for channel in range(3):
        total += (colours[one, channel] - colours[two, channel]) ** 2
    return total


@helper
def _mix(colours: Array, areas: Array, kept: int, gone: int) -> None:
    areas[kept] += areas[gone]
    for channel in range(3):
        colours[kept, channel] += (colours[gone, channel] - colours[kept, channel]) * areas[gone] / areas[kept]
