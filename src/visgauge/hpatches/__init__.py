"""HPatches: score local descriptors on verification, matching and retrieval."""

from visgauge.hpatches.evaluation import evaluate
from visgauge.hpatches.protocols import PROTOCOLS, Protocol, average_precision
from visgauge.hpatches.splits import OFFICIAL_SPLITS, Split
from visgauge.hpatches.summary import subset
from visgauge.hpatches.task_lists import TaskLists, read_task_lists

__all__ = [
    "OFFICIAL_SPLITS",
    "PROTOCOLS",
    "Protocol",
    "Split",
    "TaskLists",
    "average_precision",
    "evaluate",
    "read_task_lists",
    "subset",
]
