"""Salient object detection: score maps against masks, from arrays or from folders."""

from visgauge.saliency.evaluation import evaluate
from visgauge.saliency.meter import Meter, score
from visgauge.saliency.protocols import PROTOCOLS, Protocol
from visgauge.saliency.summary import subset

__all__ = ["PROTOCOLS", "Meter", "Protocol", "evaluate", "score", "subset"]
