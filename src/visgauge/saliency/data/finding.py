"""Finding the datasets and methods in users' folders, and checking that every map is there before any is read."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from visgauge._files.paths import PathLike, given_folders, listing, natural_order
from visgauge.errors import InputError, some_of
from visgauge.saliency.data import folders
from visgauge.saliency.data.found import Found, FoundDataset, FoundMethod, PhotoSet
from visgauge.saliency.data.layouts import keywords
from visgauge.saliency.data.pairing import stem
from visgauge.saliency.data.photos import find_photos, has_twins, photo_files, photo_folder

Places: TypeAlias = PathLike | Iterable[PathLike] | Mapping[str, PathLike]
Aliases: TypeAlias = str | Iterable[str] | Mapping[str, str]


def find(
    masks: Places,
    predictions: Places | None = None,
    *,
    images: PathLike | None = None,
    aliases: Aliases = (),
    average: str | None = None,
    allow_missing: bool = False,
    allow_missing_datasets: bool = False,
    check: bool = True,
) -> Found:
    """Pair every method's maps, and the photos, with every dataset's masks."""
    notes: list[str] = []
    if predictions is None:
        old = folders.find_datasets(masks, notes)
    else:
        old = folders.find(masks, predictions, allow_missing, notes)
    datasets = []
    for each in old:
        dataset = FoundDataset(each.name, each.folder, each.masks, each.images)
        dataset.methods = [FoundMethod(*method) for method in each.methods]
        dataset.groups = {image: image.partition("/")[0] for image in each.masks if each.keywords}
        if images is not None or has_twins(each):
            dataset.photos = dict(zip(each.images, find_photos(each, images, len(old) > 1), strict=True))
        datasets.append(dataset)
    return Found(datasets, notes)


def find_named(masks: Places, name: str | None) -> FoundDataset:
    """The dataset of this name among some masks, or the only one if `name` is None."""
    found = folders.find_datasets(masks, [])
    if len(fitting := [each for each in found if name is None or each.is_named(name)]) != 1:
        raise InputError(f"needs masks of {name or 'one dataset'}, not {some_of([each.name for each in found])}")
    return FoundDataset(fitting[0].name, fitting[0].folder, fitting[0].masks, fitting[0].images)


def find_photo_sets(images: Places, notes: list[str]) -> list[PhotoSet]:
    """The photos of each dataset, where no masks say which are wanted."""
    [root] = given_folders(images, notes)
    places: dict[str | None, Path] = {None: photo_folder(root)}
    if not photo_files(places[None], keywords(places[None])):
        places = {name: photo_folder(root / name) for name in listing(root).folders}
    sets = []
    for name, folder in places.items():
        files, folded = photo_files(folder, keywords(folder)), dict[str, str]()
        for file in files:
            if (first := folded.setdefault(stem(file).casefold(), file)) != file:
                raise InputError(f"{folder}: {first} and {file} would have one map; rename one of them")
        if files:
            sets.append(PhotoSet(name, folder, {stem(file): files[file] for file in sorted(files, key=natural_order)}))
    if not sets:
        raise InputError(f"{root}: holds no photos, and no folders of photos")
    return sets


def find_again(
    name: str,
    folder: PathLike,
    items: Sequence[str],
    files: Sequence[str] | None,
    *,
    images: PathLike | None = None,
    among_several: bool = False,
) -> FoundDataset:
    """The masks and photos of a saved dataset, as far as they are still there."""
    dataset = FoundDataset(name, Path(folder), {}, [])
    with suppress(InputError, ValueError):
        [old] = folders.find_datasets(folder, [])
        old.name, old.images = name, [item for item in items if item in old.masks]
        dataset.masks, dataset.images = old.masks, old.images
    if dataset.masks:
        with suppress(*(() if images else (InputError,))):
            root = images or (None if has_twins(old) else old.folder.parent)
            dataset.photos = dict(zip(old.images, find_photos(old, root, among_several and bool(images)), strict=True))
    return dataset
