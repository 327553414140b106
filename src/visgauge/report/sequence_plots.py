"""Figures of the full-sequence benchmark."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from visgauge.errors import printable
from visgauge.report.plotting import PAGE, look, panels, styled
from visgauge.results import MatchedPair, Result

_LARGEST_ERROR = 10
_LINES = 150
_BY_ERROR = LinearSegmentedColormap.from_list("error", ["#0050A0", "#56B4E9", "#E69F00", "#C03000"])
_CURVES = {"mma": "Overall", "mma_illumination": "Illumination", "mma_viewpoint": "Viewpoint"}


@styled()
def mma_figure(result: Result) -> Figure:
    """Mean matching accuracy from 1 to 10 pixels: overall, and for each kind of change."""
    curves = {key: title for key, title in _CURVES.items() if key in result.entries[0].curves}
    figure, axes = panels(len(curves), [entry.method for entry in result.entries])
    pixels = np.arange(1, _LARGEST_ERROR + 1)
    for panel, (key, title) in zip(axes, curves.items(), strict=True):
        for index, entry in enumerate(result.entries):
            panel.plot(pixels, entry.curves[key][: len(pixels)], markevery=(index % 3, 3), clip_on=False, **look(index))
        panel.set(title=title, xlabel="Threshold (px)", xticks=pixels, xlim=(1, _LARGEST_ERROR), ylim=(0, 1))
    axes[0].set_ylabel(printable(f"MMA ({result.protocol})"))
    return figure


@styled()
def corner_error_figure(result: Result) -> Figure:
    """The share of pairs whose estimate is within each corner error. Failures never come within it."""
    figure, [panel] = panels(1, [entry.method for entry in result.entries])
    pixels = np.linspace(0, _LARGEST_ERROR, 501)
    for index, entry in enumerate(result.entries):
        errors = np.sort(entry.per_item["corner_error"])
        shares = errors.searchsorted(pixels, "right") / len(errors)
        panel.plot(pixels, shares, markevery=(25 + 37 * index % 100, 100), clip_on=False, **look(index))
    title = printable(f"{result.protocol}, {result.entries[0].details['estimator']}")
    panel.set(
        title=title, xlabel="Mean corner error (px)", ylabel="Share of pairs", xlim=(0, _LARGEST_ERROR), ylim=(0, 1)
    )
    return figure


@styled()
def matches_figure(pair: MatchedPair) -> Figure:
    """The two images side by side. Every match is a dot in each, and an even sample of them are joined by lines."""
    (first, second), gap = pair.images, pair.images[0].shape[1] // 50
    offset = first.shape[1] + gap
    width, height = offset + second.shape[1], max(len(first), len(second))
    canvas = np.full((height, width, 3), 255, np.uint8)
    canvas[: len(first), : first.shape[1]], canvas[: len(second), offset:] = first, second
    figure = Figure((PAGE, min(PAGE * height / width, PAGE) + 0.8))
    panel = figure.subplots()
    panel.imshow(canvas.mean(axis=2), cmap="gray", vmin=-60, vmax=255)
    ends, errors = (
        np.stack([pair.points[0], pair.points[1] + (offset, 0)], axis=1),
        pair.errors.clip(max=2 * _LARGEST_ERROR),
    )
    scale, step = Normalize(0, _LARGEST_ERROR), len(errors) // _LINES + 1
    panel.add_collection(
        LineCollection(list(ends[::step]), array=errors[::step], cmap=_BY_ERROR, norm=scale, linewidths=0.4)
    )
    x, y = ends.reshape(-1, 2).T
    dots = panel.scatter(x, y, s=2, c=errors.repeat(2), cmap=_BY_ERROR, norm=scale, linewidths=0)
    title = f"{pair.method} on {pair.name}: {(errors <= 3).sum():,} of {len(errors):,} matches within 3 px"
    panel.set(title=printable(title), xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    panel.set_axis_off()
    figure.colorbar(
        dots, ax=panel, location="bottom", label="Error (px)", extend="max", shrink=0.4, aspect=30, pad=0.02
    )
    return figure


def sequence_figures(result: Result) -> dict[str, Figure]:
    """The figures that a result has the numbers for."""
    return {"mma": mma_figure(result)} | (
        {"corner-error": corner_error_figure(result)} if result.settings["thresholds"] else {}
    )
