"""Rescoring a result of either HPatches benchmark on some of its sequences."""

from collections.abc import Iterable

from visgauge.errors import InputError
from visgauge.hpatches.patch_benchmark.benchmark import PATCHES
from visgauge.hpatches.sequence_benchmark.benchmark import SEQUENCES
from visgauge.results import Result, subsets


def subset(result: Result, sequences: Iterable[str]) -> Result:
    """Recompute every score on some sequences, or on single pairs such as "v_bird 1-4", without reading any file."""
    if result.benchmark not in (PATCHES.name, SEQUENCES.name):
        raise InputError(f"This is a result of {result.benchmark}, not of hpatches.")
    return subsets.subset(result, sequences)
