"""Salient object detection: run models, score their maps against masks, and analyse the datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from visgauge.saliency.analyses import analyze
from visgauge.saliency.comparisons import breakdown, extremes, rank
from visgauge.saliency.cut import saliency_cut
from visgauge.saliency.evaluation import evaluate
from visgauge.saliency.meter import Meter, score
from visgauge.saliency.models import MODELS
from visgauge.saliency.predicting import predict, predict_folder
from visgauge.saliency.protocols import PROTOCOLS, Protocol
from visgauge.saliency.summary import subset

if TYPE_CHECKING:
    from visgauge.saliency.training import train

__all__ = [
    "MODELS",
    "PROTOCOLS",
    "Meter",
    "Protocol",
    "analyze",
    "breakdown",
    "evaluate",
    "extremes",
    "predict",
    "predict_folder",
    "rank",
    "saliency_cut",
    "score",
    "subset",
    "train",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, since it imports much of SciPy.
    if name == "train":
        return import_module(f"{__name__}.training").train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
