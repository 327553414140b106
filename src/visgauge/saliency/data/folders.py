"""The earlier calls for finding masks, until their last users have moved to `finding`."""

from visgauge._files.patterns import Places
from visgauge.saliency.data.finding import find
from visgauge.saliency.data.found import FoundDataset


def find_datasets(masks: Places, notes: list[str]) -> list[FoundDataset]:
    return find(masks, check=False).datasets
