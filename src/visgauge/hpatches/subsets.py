"""Rescoring a result of either HPatches benchmark on some of its sequences."""

from collections.abc import Iterable

from visgauge.errors import InputError
from visgauge.hpatches.patch_benchmark.benchmark import PATCHES
from visgauge.hpatches.sequence_benchmark.benchmark import SEQUENCES
from visgauge.results import Result, subsets


def subset(result: Result, sequences: Iterable[str]) -> Result:
    """Recompute every score on some sequences, without reading any file.

    Args:
        result: Scores of patches or of full sequences.
        sequences: Their names. For full sequences, single pairs such as "v_bird 1-4" work too.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> result = hpatches.evaluate_sequences("v_coffee", "orb")
        >>> hpatches.subset(result, ["v_coffee 1-2"]).dataset().items
        ['v_coffee 1-2']
    """
    if result.benchmark not in (PATCHES.name, SEQUENCES.name):
        raise InputError(f"This is a result of {result.benchmark}, not of hpatches.")
    return subsets.subset(result, sequences)
