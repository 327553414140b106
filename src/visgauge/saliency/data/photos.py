"""The earlier calls for finding photos, until their last users have moved to `finding`."""

from visgauge.saliency.data.finding import Places, find_again
from visgauge.saliency.data.found import FoundDataset


def has_twins(dataset: FoundDataset) -> bool:
    return bool(dataset.photos)


def find_photos(dataset: FoundDataset, root: Places | None, among_several: bool) -> list[str]:
    """The earlier call, until its last users have moved to `finding`."""
    files = [dataset.masks[image] for image in dataset.images]
    found = find_again(dataset.name, dataset.folder, dataset.images, files, images=root, among_several=among_several)
    return [found.photos[image] for image in dataset.images]
