"""The cases that the page can show, the most telling first, until its allowance of bytes is spent."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import cv2
import numpy as np

from visgauge._files.images import encode, rgb_photo
from visgauge._files.pixels import fitted_into
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.report.page.items import ItemScores
from visgauge.report.page.packing import as_text
from visgauge.report.tables.scores import Scores
from visgauge.results import Entry
from visgauge.results.charts import MapCases, MatchCases

# Pictures get the longest of these sides that leaves room for about so many cases.
_SIDES, _WANTED_CASES = (480, 400, 320, 240, 180), 16
_BYTES_OF_A_PIXEL = 0.07
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 70, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
# After so many cases in a row with no picture, the files have moved.
_PATIENCE = 20


def embedded(board: Scores, item_scores: ItemScores, allowance: int) -> tuple[dict[str, Any], int]:
    """The cases by item, each with every method's picture, and the bytes that they take."""
    study, [dataset] = board.study, board.datasets
    cases = study.cases(dataset)
    entries = [study.members(method, dataset)[0] for method in board.methods]
    if isinstance(cases, MapCases):
        pictures = (len(entries) + 3) * min(_WANTED_CASES, len(study.result.datasets[dataset].items))
        side = next((each for each in _SIDES if pictures * each**2 * _BYTES_OF_A_PIXEL <= allowance), _SIDES[-1])
        make = partial(_map_case, cases, entries, side, study.workers)
    else:
        assert cases is not None
        make = partial(_match_case, cases, entries, _SIDES[0])

    order = list(_most_telling(board, item_scores)) if allowance else []
    found: dict[int, Any] = {}
    spent = misses = 0
    is_full = not allowance
    for item in order:
        if (case := make(item)) is None:
            misses += 1
            if misses > _PATIENCE:
                break
            continue
        size = len(json.dumps(case))
        if is_full := spent + size > allowance:
            break
        found[item] = case
        spent += size
        misses = 0
    return {"cases": found, "areCasesLimited": is_full}, spent


def _most_telling(board: Scores, item_scores: ItemScores) -> Iterator[int]:
    """In turn: the worst of the user's own method, its largest losses and gains, and the worst of each other one."""
    for heading, by_method in item_scores.items():
        direction = heading.direction
        merits = {method: direction * by_method[method] for method in board.methods if method in by_method}
        if not merits:
            continue
        own = merits.pop(board.reference if board.reference in merits else next(iter(merits)))
        worst = np.argsort(own, kind="stable")
        turns = [worst[::2], worst[1::2]]
        if merits:
            gains = own - np.fmax.reduce(list(merits.values()))
            others = np.argsort(list(merits.values()), axis=1, kind="stable").T.ravel()
            turns += [np.argsort(gains), np.argsort(-gains), others[::2], others[1::2]]
        items = (item for turn in zip_longest(*(each.tolist() for each in turns)) for item in turn)
        yield from (item for item in dict.fromkeys(items) if item is not None)
        return


def _jpeg(picture: Array | None, side: int) -> str | None:
    if picture is None:
        return None
    if max(picture.shape[:2]) > side:
        picture = fitted_into(picture, (side, side))
    return f"data:image/jpeg;base64,{as_text(encode(picture, '.jpg', _QUALITY))}"


def _map_case(
    cases: MapCases, entries: Sequence[Entry], side: int, workers: Workers, item: int
) -> dict[str, Any] | None:
    if (mask := cases.mask(item)) is None:
        return None
    if max(mask.shape) > side:
        mask = fitted_into(mask, (side, side))
    two_levels = encode(np.where(mask > 127, 255, 0).astype(np.uint8), ".png", (cv2.IMWRITE_PNG_BILEVEL, 1))
    return {
        "photo": _jpeg(cases.photo(item), side),
        "mask": f"data:image/png;base64,{as_text(two_levels)}",
        "maps": list(workers.map(lambda entry: _jpeg(cases.map(entry, item), side), entries)),
    }


def _match_case(cases: MatchCases, entries: Sequence[Entry], side: int, item: int) -> dict[str, Any] | None:
    matches = [cases.matches(entry, item) if entry.per_item else None for entry in entries]
    if not (files := cases.files(item)) or all(each is None for each in matches):
        return None
    with suppress(InputError):
        images = [rgb_photo(path) for path in files]
        return {
            "images": [_jpeg(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), side) for image in images],
            "sizes": [image.shape[1::-1] for image in images],
            "matches": [None if each is None else each.astype(float).round(1).tolist() for each in matches],
        }
    return None
