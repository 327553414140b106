"""HPatches: build patch datasets, describe the patches, and score descriptors."""

from visgauge.hpatches.annotating import annotate
from visgauge.hpatches.building import build, extract_patches
from visgauge.hpatches.describing import describe, describe_folder
from visgauge.hpatches.descriptors import DESCRIPTORS, load_descriptor
from visgauge.hpatches.drawing import draw_folder
from visgauge.hpatches.evaluation import evaluate
from visgauge.hpatches.image_matching.evaluation import evaluate_sequences, match_pair
from visgauge.hpatches.image_matching.protocols import SEQUENCE_PROTOCOLS, SequenceProtocol
from visgauge.hpatches.layouts import STACKS
from visgauge.hpatches.normalisation import Normalisation
from visgauge.hpatches.pictures import draw_overlay, draw_patches, draw_regions
from visgauge.hpatches.protocols import PROTOCOLS, Protocol, average_precision
from visgauge.hpatches.samplers import Pairs, Triplets
from visgauge.hpatches.sequences.folders import read_sequence
from visgauge.hpatches.sequences.homographies import corner_error
from visgauge.hpatches.sequences.sequence import ImageSequence
from visgauge.hpatches.sequences.synthetic import make_sequence
from visgauge.hpatches.splits import OFFICIAL_SPLITS, Split
from visgauge.hpatches.summary import subset
from visgauge.hpatches.task_lists import TaskLists, read_task_lists

__all__ = [
    "DESCRIPTORS",
    "OFFICIAL_SPLITS",
    "PROTOCOLS",
    "SEQUENCE_PROTOCOLS",
    "STACKS",
    "ImageSequence",
    "Normalisation",
    "Pairs",
    "Protocol",
    "SequenceProtocol",
    "Split",
    "TaskLists",
    "Triplets",
    "annotate",
    "average_precision",
    "build",
    "corner_error",
    "describe",
    "describe_folder",
    "draw_folder",
    "draw_overlay",
    "draw_patches",
    "draw_regions",
    "evaluate",
    "evaluate_sequences",
    "extract_patches",
    "load_descriptor",
    "make_sequence",
    "match_pair",
    "read_sequence",
    "read_task_lists",
    "subset",
]
