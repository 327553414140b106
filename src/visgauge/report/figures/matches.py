"""A figure of one pair's matches."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from visgauge.report.figures.style import literal, styled
from visgauge.results import MatchedPair

_LINES = 150
# In inches, and in pixels.
_WIDTH, _LARGEST_ERROR = 6.875, 10
_BY_ERROR = LinearSegmentedColormap.from_list("error", ["#0050A0", "#56B4E9", "#E69F00", "#C03000"])


@styled()
def matches_figure(pair: MatchedPair) -> Figure:
    """The two images side by side. Every match is a dot in each, and an even sample of them are joined by lines.

    Args:
        pair: One method's matches, from `hpatches.match_pair`.

    Examples:
        >>> from visgauge import demo, hpatches, report
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> [pair] = hpatches.match_pair("v_coffee", 3, "orb")
        >>> report.matches_figure(pair).savefig("matches.png")
    """
    (first, second), gap = pair.images, pair.images[0].shape[1] // 50
    offset = first.shape[1] + gap
    width, height = offset + second.shape[1], max(len(first), len(second))
    canvas = np.full((height, width, 3), 255, np.uint8)
    canvas[: len(first), : first.shape[1]], canvas[: len(second), offset:] = first, second
    figure = Figure((_WIDTH, min(_WIDTH * height / width, _WIDTH) + 0.8), layout="constrained")
    panel = figure.subplots()
    panel.imshow(canvas.mean(axis=2), cmap="gray", vmin=-60, vmax=255)
    ends = np.stack([pair.points[0], pair.points[1] + (offset, 0)], axis=1)
    errors = pair.errors.clip(max=2 * _LARGEST_ERROR)
    scale, step = Normalize(0, _LARGEST_ERROR), len(errors) // _LINES + 1
    panel.add_collection(
        LineCollection(list(ends[::step]), array=errors[::step], cmap=_BY_ERROR, norm=scale, linewidths=0.4)
    )
    x, y = ends.reshape(-1, 2).T
    dots = panel.scatter(x, y, s=2, c=errors.repeat(2), cmap=_BY_ERROR, norm=scale, linewidths=0)
    title = f"{pair.method} on {pair.name}: {(errors <= 3).sum():,} of {len(errors):,} matches within 3 px"
    panel.set(title=literal(title), xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    panel.set_axis_off()
    figure.colorbar(
        dots, ax=panel, location="bottom", label="Error (px)", extend="max", shrink=0.4, aspect=30, pad=0.02
    )
    return figure
