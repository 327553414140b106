"""How each method's line looks, and what part of the axes is shown. The figures and the page both use these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visgauge.arrays import Array
from visgauge.report.study import Study
from visgauge.results.benchmark import LARGEST_FRACTION

# Okabe and Ito's palette, which colour-blind readers can tell apart, less its yellow; then some of Tol's muted one.
# Vermilion and black are kept for the user's own methods.
COLOURS = ("#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288", "#999933", "#882255", "#777777")
# Further methods get those colours darker, and then lighter: a level of grey, and how much of it is mixed in.
_SHADES = ((0, 0.0), (0, 0.45), (255, 0.4))
HIGHLIGHT_COLOURS = ("#D55E00", "#000000")
# Lengths of dashes and gaps, in line widths. With the colours, seven patterns give 189 different lines.
_DASHES = ((5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (), (2.5, 1.5), (4, 1, 1, 1, 1, 1), (9, 2))
_MARKERS = "s^Dv<P>X"
# A curve with no more points is shown whole. Of a longer one, the lowest share of its width may be out of view.
_FEW_POINTS, _SHARE_CUT_OFF = 25, 0.15
_MARGIN = 0.05


class Look(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str
    is_highlighted: bool = False


def plain_look(index: int) -> Look:
    turn, place = divmod(index, len(COLOURS))
    colour = _blended(COLOURS[place], *_SHADES[turn % len(_SHADES)])
    return Look(colour, _DASHES[index % len(_DASHES)], _MARKERS[index % len(_MARKERS)])


def _blended(colour: str, grey: int, share: float) -> str:
    levels = (round((1 - share) * level + share * grey) for level in bytes.fromhex(colour.removeprefix("#")))
    return f"#{bytes(levels).hex().upper()}"


def looks_of(study: Study, first: Sequence[str] = ()) -> dict[str, Look]:
    """The methods that come `first`, those of the figures, get the looks that differ most."""
    methods = list(dict.fromkeys([*first, *study.methods, *study.result.methods()]))
    highlighted = [method for method in methods if study.options(method).highlight]
    others = [method for method in methods if method not in highlighted]
    looks = {method: plain_look(index) for index, method in enumerate(others)}
    for index, method in enumerate(highlighted):
        turn, place = divmod(index, len(HIGHLIGHT_COLOURS))
        looks[method] = Look(HIGHLIGHT_COLOURS[place], plain_look(turn - 1).dashes if turn else (), "o", True)
    return {method: look._replace(colour=study.options(method).colour or look.colour) for method, look in looks.items()}


def fitted_range(lines: Sequence[Array]) -> tuple[float, float]:
    """The y range for some curves. Good methods lie in a thin band and plunge at one end, so those ends are cut off."""
    lows = []
    for x, y in lines:
        if len(x) <= _FEW_POINTS:
            lows.append(y.min())
            continue
        order = np.argsort(x, kind="stable")
        evenly = np.interp(np.linspace(x.min(), x.max(), 101), x[order], y[order])
        lows.append(np.quantile(evenly, _SHARE_CUT_OFF))
    low, high = float(min(lows)), float(max(y.max() for _, y in lines))
    # A flat curve far below 1 gets room too, or its noise would fill the plot.
    margin = _MARGIN * max(high - low, 1 - high) or _MARGIN
    # Beyond 0 there is no margin, and beyond 1 only enough for a line and its markers.
    bottom = max(low - 2 * margin, min(low, 0))
    top = min(high + margin, max(high, 1) + margin / 2) if high <= LARGEST_FRACTION else high + margin
    return bottom, top
