"""Each method's distance, where binary descriptors and those of numbers are scored in one call.

Bytes may be packed bits, as ORB's are, or numbers, as SIFT's are. The values of one image do not say which, but matches
do. Between matching numbers the lowest bits differ far more often than the highest. Packed bits all differ as often.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum, auto
from itertools import islice

import numpy as np

from visgauge.errors import InputError
from visgauge.hpatches.distances.choices import assign_distances
from visgauge.hpatches.distances.rows import Rows
from visgauge.hpatches.distances.search import mutual_rows

_MOST_SAMPLES = 3
# Of the mutual neighbours, this share, the nearest, are taken for true matches.
_TRUSTED = 0.25
# The lowest and the highest of so many equal parts of a word are compared. Counts within this of each other are equal.
_PARTS = 4
_BY_CHANCE = 30
# Between numbers, the lowest bits differ at least this many times as often as the highest.
_NUMBERS_RATIO = 1.6
# Between packed bits, at most this many times as often. Fewer than this share differ, where half would by chance.
_BITS_RATIO = 1.3
_BITS_SHARE = 0.3

# For some of a method's sequences: its rows for two images that are much alike.
Samples = Iterable[tuple[Rows, Rows]]


class Content(Enum):
    NUMBERS = auto()
    BITS = auto()
    UNCLEAR = auto()


def settle_distances(
    general: str | None,
    named: Mapping[str, str],
    known: Mapping[str, str | None],
    sample: Callable[[str], Samples],
    stored: Collection[str],
) -> dict[str, str | None]:
    """Like `choose_distances`, but beside bits "hamming" is not for numbers, and beside numbers bits need none.

    Without a distance only the `stored` methods are sampled, so that no function has to run once more.
    """
    chosen = assign_distances(general, named, known)
    if len(known) == 1:
        return chosen
    unsure = [method for method, own in known.items() if own is None and method not in named]
    if general == "hamming":
        numbers = [method for method in unsure if _content(sample(method)) is Content.NUMBERS]
        if any(distance == "hamming" and method not in numbers for method, distance in chosen.items()):
            chosen |= dict.fromkeys(numbers, "l2")
    elif general is None:
        doubtful = [method for method in unsure if method in stored and _needs_distance(sample(method))]
        if len(doubtful) < len(known):
            chosen |= {method: "hamming" for method in doubtful if _content(sample(method)) is Content.BITS}
    return chosen


def _needs_distance(samples: Samples) -> bool:
    return any(first.needs_distance for first, _ in islice(samples, 1))


def _content(samples: Samples) -> Content:
    for first, second in islice(samples, _MOST_SAMPLES):
        if (content := _content_of_pair(first, second)) is not Content.UNCLEAR:
            return content
    return Content.UNCLEAR


def _content_of_pair(first: Rows, second: Rows) -> Content:
    if first.width != second.width:
        return Content.UNCLEAR
    rows = first.joined(second)
    count = len(first.values)
    try:
        space = rows.space("hamming")
    except InputError:
        return Content.NUMBERS
    if (packed := rows.packed("hamming")) is None:
        return Content.BITS
    own, other, distances = mutual_rows(space, count)
    is_trusted = distances <= np.quantile(distances, _TRUSTED)
    differences = packed[own[is_trusted]] ^ packed[count + other[is_trusted]]
    # For each match and column, whether each bit differs, from the lowest to the highest.
    differs = np.unpackbits(differences, axis=1, bitorder="little").reshape(len(differences), rows.width, -1)
    lowest, *_, highest = np.split(differs, _PARTS, axis=2)
    low = np.count_nonzero(lowest)
    high = np.count_nonzero(highest)
    if low > _NUMBERS_RATIO * high + _BY_CHANCE:
        return Content.NUMBERS
    if low <= _BITS_RATIO * high + _BY_CHANCE and low < _BITS_SHARE * lowest.size:
        return Content.BITS
    return Content.UNCLEAR
