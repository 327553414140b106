"""Tables of scores."""

from visgauge.results.printing import render

__all__ = ["render"]
