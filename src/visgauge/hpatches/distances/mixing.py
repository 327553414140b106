"""Each method's distance, where binary features and those of numbers are scored in one call.

Bytes may be packed bits, as ORB's are, or numbers, as SIFT's are. The values of one image do not say which, but matches
do. Between matching numbers the lowest bits differ far more often than the highest. Packed bits all differ as often.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from visgauge.errors import InputError
from visgauge.hpatches.distances.choices import GivenDistances, choose_distances, parse_distances
from visgauge.hpatches.scenes.folders import SequenceFolder
from visgauge.hpatches.sequence_benchmark.methods.matching import joined_rows, neighbours
from visgauge.hpatches.sequence_benchmark.methods.method import FULL_SIZE, Method
from visgauge.hpatches.sequence_benchmark.methods.points import Features
from visgauge.hpatches.sequence_benchmark.protocols import Selection
from visgauge.hpatches.sequence_benchmark.views import Photo

_MOST_SEQUENCES = 3
# Of the mutual neighbours, this share, the nearest, are taken for true matches.
_TRUSTED = 0.25
# Between numbers, the lowest bits differ at least this many times as often as the highest, and in so many more places.
_NUMBERS_RATIO = 1.6
_NUMBERS_LEAD = 30
# Between packed bits, at most this many times as often. Fewer than this share differ, where half would by chance.
_BITS_RATIO = 1.3
_BITS_SHARE = 0.3


class Content(Enum):
    NUMBERS = auto()
    BITS = auto()
    UNCLEAR = auto()


def with_distances(methods: list[Method], given: GivenDistances, sequences: Sequence[SequenceFolder]) -> list[Method]:
    """Hamming's distance, unless it has a method's name, is not for numbers. Beside numbers, packed bits need none."""
    features = [method for method in methods if not method.is_matcher]
    if given and not features:
        raise InputError("A distance is for matching features, but every method is a matcher.")
    chosen = choose_distances(given, {method.name: method.distance for method in features})
    general, named = parse_distances(given)
    unsure = [method for method in features if method.distance is None and method.name not in named]
    if len(features) > 1 and general == "hamming":
        numbers = [method.name for method in unsure if _content(method, sequences) is Content.NUMBERS]
        if any(distance == "hamming" and name not in numbers for name, distance in chosen.items()):
            chosen |= dict.fromkeys(numbers, "l2")
    elif len(features) > 1 and general is None:
        # A function is left out, since it would have to run once more.
        packed = [method for method in unsure if method.kind == "stored" and _may_be_packed(method, sequences)]
        if len(packed) < len(features):
            chosen |= {method.name: "hamming" for method in packed if _content(method, sequences) is Content.BITS}
    return [replace(method, distance=chosen.get(method.name)) for method in methods]


def _features(method: Method, sequence: SequenceFolder, index: int) -> Features:
    seen = method.look_at(Photo(sequence, index), [FULL_SIZE])
    return method.describe(seen, [Selection()]).features[0]


def _may_be_packed(method: Method, sequences: Sequence[SequenceFolder]) -> bool:
    for sequence in sequences:
        if rows := _features(method, sequence, 0).rows:
            try:
                rows.default_distance()
            except InputError:
                return True
            return False
    return False


def _content(method: Method, sequences: Sequence[SequenceFolder]) -> Content:
    """From the first pair of a sequence, which is its easiest."""
    for sequence in sequences[:_MOST_SEQUENCES]:
        content = _content_of_pair(_features(method, sequence, 0), _features(method, sequence, 1))
        if content is not Content.UNCLEAR:
            return content
    return Content.UNCLEAR


def _content_of_pair(first: Features, second: Features) -> Content:
    if (rows := joined_rows(first, second)) is None:
        return Content.UNCLEAR
    try:
        space = rows.space("hamming")
    except InputError:
        return Content.NUMBERS
    if (packed := rows.packed("hamming")) is None:
        return Content.BITS
    own, other, distances = neighbours(space, len(first.points))
    is_trusted = distances <= np.quantile(distances, _TRUSTED)
    differences = packed[own[is_trusted]] ^ packed[len(first.points) + other[is_trusted]]
    # For each match and column, whether each bit differs, from the lowest to the highest.
    differs = np.unpackbits(differences, axis=1, bitorder="little").reshape(len(differences), rows.values.shape[1], -1)
    lowest, *_, highest = np.split(differs, 4, axis=2)
    low, high = np.count_nonzero(lowest), np.count_nonzero(highest)
    if low > _NUMBERS_RATIO * high + _NUMBERS_LEAD:
        return Content.NUMBERS
    if low <= _BITS_RATIO * high + _NUMBERS_LEAD and low < _BITS_SHARE * lowest.size:
        return Content.BITS
    return Content.UNCLEAR
