"""RC: each region's colour contrast with the others, the nearer and larger counting more."""

import numpy as np

from visgauge.arrays import Array
from visgauge.saliency.blocks.graphs import distances
from visgauge.saliency.blocks.maps import binomial, frame, stretched
from visgauge.saliency.blocks.palette import palette
from visgauge.saliency.blocks.picture import Picture
from visgauge.saliency.blocks.regions import Regions
from visgauge.saliency.blocks.segments import PixelGraph


def saliency(picture: Picture) -> Array:
    table = picture.shared(palette)
    if len(table.pixels) <= 2:
        return table.painted(np.arange(len(table.pixels)))
    regions = Regions(PixelGraph(picture.lab(), 0.5).segments(50, 200))
    shares = regions.histograms(table.entries, len(table.pixels))
    spreads = [regions.along(axis) for axis in (0, 1)]
    contrasts = shares @ table.gaps @ shares.T
    np.fill_diagonal(contrasts, 0)
    offsets = np.array([spread @ np.abs(np.arange(spread.shape[1]) / spread.shape[1] - 0.5) for spread in spreads])
    nearness = np.exp(-(distances(regions.positions) ** 2) / 0.4)
    values = stretched(np.exp(-9 * (offsets**2).sum(axis=0)) * ((contrasts * nearness) @ regions.areas))
    is_border = _border(regions, spreads)
    inner = np.where(is_border, 0, regions.painted(values))
    by_colour = stretched(np.bincount(table.entries.ravel(), inner.ravel()) / table.pixels)
    by_region = stretched(shares @ table.smoothed(by_colour, 0.1, table.pixels))
    return binomial(np.where(is_border, 0, regions.painted(by_region)))


def _border(regions: Regions, spreads: list[Array]) -> Array:
    """The outer bands, and the regions that lie along them."""
    bands = [max(int(0.02 * spread.shape[1] + 0.5), 1) for spread in spreads]
    columns, rows = bands
    inside = [
        regions.areas * (spread[:, :band].sum(axis=1) + spread[:, -band:].sum(axis=1))
        for spread, band in zip(spreads, bands, strict=True)
    ]
    across, down = (
        np.vecdot(spread, np.abs(np.arange(spread.shape[1]) - centre[:, None])) + 1e-9
        for spread, centre in zip(spreads, regions.centres.T, strict=True)
    )
    is_along = inside[0] / (4 * rows * down) + inside[1] / (4 * columns * across) > 0.4
    return frame(regions.labels.shape, rows, columns) | is_along[regions.labels]
