"""Salient object detection: score maps against masks, from arrays or from folders."""

from visgauge.saliency.analyses import analyze
from visgauge.saliency.comparisons import breakdown, extremes, rank
from visgauge.saliency.cut import saliency_cut
from visgauge.saliency.evaluation import evaluate
from visgauge.saliency.meter import Meter, score
from visgauge.saliency.protocols import PROTOCOLS, Protocol
from visgauge.saliency.summary import subset

__all__ = [
    "PROTOCOLS",
    "Meter",
    "Protocol",
    "analyze",
    "breakdown",
    "evaluate",
    "extremes",
    "rank",
    "saliency_cut",
    "score",
    "subset",
]
