"""Each method's scores on single images, sequences or pairs."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.report.page.packing import as_text, spelt
from visgauge.report.tables.grid import Text
from visgauge.report.tables.scores import Scores
from visgauge.results import Heading

ItemScores = Mapping[Heading, Mapping[str, Array]]
_MOST_DECIMALS = 3
# Two bytes hold each score in units of its last digit. The lowest code stands for no score.
_NAN_CODE, _LARGEST_CODE = -(2**15), 2**15 - 1


def item_data(board: Scores, item_scores: ItemScores, most: int) -> dict[str, Any]:
    """A large run keeps only the `most` telling of its measures."""
    result = board.study.result
    return {
        "itemName": result.item_name,
        "items": list(map(spelt, result.datasets[board.datasets[0]].items)),
        "itemScores": [_measure(heading, each, board.methods) for heading, each in islice(item_scores.items(), most)],
    }


def _measure(heading: Heading, by_method: Mapping[str, Array], methods: list[str]) -> dict[str, Any]:
    largest = max(float(np.abs(each[np.isfinite(each)]).max(initial=0)) for each in by_method.values())
    decimals = min(heading.decimals, _MOST_DECIMALS)
    while largest * 10.0**decimals > _LARGEST_CODE:
        decimals -= 1

    def codes(values: Array) -> str:
        rounded = np.where(np.isfinite(values), np.rint(values * 10.0**decimals), _NAN_CODE)
        return as_text(rounded.astype("<i2").tobytes())

    direction = heading.direction
    return {
        "name": spelt(Text.of(heading.label)._replace(arrow=direction)),
        "direction": direction,
        "decimals": decimals,
        "codes": [codes(by_method[method]) if method in by_method else None for method in methods],
    }
