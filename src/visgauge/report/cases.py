"""Single images, sequences and pairs: each method's scores on them, and which are worth showing."""

from itertools import permutations

import cv2
import numpy as np

from visgauge._files.images import encode
from visgauge._files.pixels import fitted_into
from visgauge._runtime.workers import Workers
from visgauge.arrays import Array
from visgauge.hpatches.sequence_benchmark.summary import FAMILIES
from visgauge.report.figures.method_plots import GRID_CELL
from visgauge.report.page import ItemScores
from visgauge.results import Dataset, Entry, Heading, Result
from visgauge.results.statistics import ratio_or_nan
from visgauge.saliency.scoring.examples import Examples

# A dataset's max F is not the mean of its images', so those are not offered.
_FOR_IMAGES = ("mean_f", "mae", "s_measure", "weighted_f")
_LARGEST_CORNER_ERROR = 50
_CASES, _TILE, _GRID_ROWS = 4, (84, 112), 4
Tile = tuple[int, str | int]


def item_scores(result: Result, dataset: Dataset, entries: list[Entry]) -> list[ItemScores]:
    """The most telling measure comes first."""
    rows = [_of_items(result, dataset, entry.per_item) for entry in entries]
    return [
        ItemScores(heading, np.array([own[heading] for own in rows], np.float32))
        for heading in rows[0]
        if all(heading in own for own in rows)
    ]


def _of_items(result: Result, dataset: Dataset, kept: dict[str, Array]) -> dict[Heading, Array]:
    if result.benchmark == "saliency":
        names = [name for name in _FOR_IMAGES if name in result.measures] or list(result.measures)[:2]
        # An empty mask scores F = 0 whatever the map, which says nothing about a method.
        return {
            result.measures[name]: np.where(dataset.per_item["empty"] & name.endswith("_f"), np.nan, kept[name])
            for name in names
        }
    found = {}
    if "matching_ap" in kept:
        found[Heading("Matching mAP")] = kept["matching_ap"].mean(axis=(1, 2))
    if "retrieval_queries" in kept:
        sums = kept["retrieval_ap_sums"][:, :, -1].mean(axis=1)
        found[Heading("Retrieval mAP")] = ratio_or_nan(sums, kept["retrieval_queries"])
    if result.settings.get("thresholds"):
        heading = Heading(f"Corner error (px, up to {_LARGEST_CORNER_ERROR})", False)
        found[heading] = kept["corner_error"].clip(max=_LARGEST_CORNER_ERROR)
    if "correct" in kept:
        found[Heading("Share of matches within 3 px")] = FAMILIES["mma"].of_pairs(kept, 3)
    return found


def tiles(
    examples: Examples, entries: list[Entry], scores: list[ItemScores], budget: int, workers: Workers
) -> dict[Tile, bytes]:
    """Small pictures of each method's worst cases, and of where pairs differ most, until `budget` bytes are spent."""

    def content(tile: Tile) -> bytes | None:
        picture = _picture(examples, entries, tile, _TILE)
        return None if picture is None else encode(picture, ".webp", (cv2.IMWRITE_WEBP_QUALITY, 60))

    # Hardly any picture takes under 500 bytes.
    wanted, found = _wanted(scores, budget // 500), dict[Tile, bytes]()
    for tile, made in zip(wanted, workers.stream(content, wanted), strict=True):
        if (budget := budget - len(made or b"")) < 0:
            break
        found |= {tile: made} if made else {}
    return found


def _wanted(scores: list[ItemScores], limit: int) -> list[Tile]:
    wanted: dict[Tile, None] = {}
    for heading, values in scores:
        merits = values * (1 if heading.higher_is_better else -1)
        worst = [((method,), _highest(-row)) for method, row in enumerate(merits)]
        leads = [((one, two), _highest(merits[one] - merits[two])) for one, two in permutations(range(len(merits)), 2)]
        for cases in (worst, leads):
            for rank in range(_CASES):
                for methods, items in cases:
                    wanted |= dict.fromkeys(
                        (item, column) for item in items[rank : rank + 1] for column in ("photo", "mask", *methods)
                    )
        if len(wanted) >= limit:
            break
    return list(wanted)[:limit]


def _highest(values: Array) -> list[int]:
    top = np.argpartition(-values, min(_CASES, len(values)) - 1)[:_CASES]
    return top[np.argsort(-values[top])].tolist()


def grid(
    examples: Examples, dataset: Dataset, entries: list[Entry], scores: ItemScores
) -> tuple[dict[str, list[Array | None]], list[str]]:
    """Columns of pictures, and the images' names. Those are evenly spaced in the mean score, to favour no method."""
    means = scores.values.mean(axis=0) * (-1 if scores.heading.higher_is_better else 1)
    order = np.argsort(means)[: np.count_nonzero(~np.isnan(means))]
    chosen = [part[len(part) // 2] for part in np.array_split(order, _GRID_ROWS) if len(part)]
    titles: dict[str | int, str] = {
        "photo": "Photo ",
        "mask": "Mask ",
        **{index: entry.method for index, entry in enumerate(entries)},
    }
    columns = {
        title: [_picture(examples, entries, (item, column), GRID_CELL) for item in chosen]
        for column, title in titles.items()
    }
    shown = {title: pictures for title, pictures in columns.items() if any(each is not None for each in pictures)}
    return shown, [dataset.items[item] for item in chosen]


def _picture(examples: Examples, entries: list[Entry], tile: Tile, box: tuple[int, int]) -> Array | None:
    item, column = tile
    picture = examples.map(entries[column], item) if isinstance(column, int) else getattr(examples, column)(item)
    return None if picture is None else fitted_into(picture, box)
