"""Finding the datasets and methods in users' folders, and checking that every map is there before any is read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from visgauge._files.outputs import check_finished
from visgauge._files.paths import PathLike
from visgauge._files.patterns import Pattern
from visgauge._files.patterns import Places as Places
from visgauge.errors import InputError, choose, counted, some_of
from visgauge.saliency.data.averages import AVERAGES, inner_frames
from visgauge.saliency.data.discovery import names, photos
from visgauge.saliency.data.discovery.maps import add_methods
from visgauge.saliency.data.discovery.masks import Index, find_masks, saved_masks
from visgauge.saliency.data.discovery.matching import datasets_named
from visgauge.saliency.data.discovery.names import Aliases as Aliases
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.showing import shown_patterns
from visgauge.saliency.data.inventory import Found, FoundDataset, FoundMethod, PhotoSet
from visgauge.saliency.data.layouts import KEYWORD_SOURCES, outside_headline


def find(
    masks: Places,
    predictions: Places | None = None,
    *,
    images: Places | None = None,
    aliases: Aliases | None = (),
    average: str | None = None,
    allow_missing: bool = False,
    allow_missing_datasets: bool = False,
    check: bool = True,
) -> Found:
    """Pair every method's maps, and the photos, with every dataset's masks, as `evaluate` does. No pixel is read.

    Args:
        masks: A folder, a pattern or "NAME=PATH"; a list of those; or a dict from names to folders or patterns.
        predictions: The maps, in the same forms.
        images: The photos. Those that lie beside their masks are found without it.
        aliases: Other spellings of datasets, as "OTHER=NAME" or `{other: name}`.
        average: "images", "groups" or "videos" says that the innermost folders are groups. With "videos", each
            group's first and last mask are left out.
        allow_missing: Keep the images that all of a dataset's methods have, and let a method lack a dataset.
        allow_missing_datasets: Only let a method lack a dataset.
        check: If False, missing maps are not an error, but are listed in the result's `faults`.

    Returns:
        What was found. Printed, it is what `--dry-run` shows.

    Examples:
        >>> from pathlib import Path
        >>> from visgauge.demo import scenes
        >>> masks, maps = scenes.write(Path("demo"))
        >>> [dataset] = find(masks, maps).datasets
        >>> all(image in method.maps for method in dataset.methods for image in dataset.images)
        True
    """
    if average is not None:
        choose("average", average, AVERAGES)
    search = Search(names.Spellings(aliases))
    try:
        every = find_masks(search, masks, in_groups=average is not None)
        _note_unused_aliases(search, every)
        indices = every
        faults = []
        if predictions is not None:
            doubts = add_methods(search, predictions, every)
            indices = [index for index in every if index.dataset.methods]
            faults += _lacking_datasets(indices, doubts, allow_missing, allow_missing_datasets, search.notes)
    except InputError:
        _refuse_unfinished(search)
        raise
    for index in indices:
        index.dataset.short_names = index.short_names()
        faults += _choose_images(index, average, allow_missing, search.notes)
    if faults:
        _refuse_unfinished(search)
    for index in every:
        if images is None or index not in indices:
            photos.add_photos_beside_masks(search, index)
    if images is not None and not faults:
        photos.add_photos(search, images, indices, among_several=len(every) > 1)
    for name in (index.dataset.name for index in every if index not in indices):
        search.notes.append(f"No method has maps for {name}, so it was left out. For another spelling, pass --alias.")
    search.account()
    found = Found([index.dataset for index in indices], search.notes, faults, shown_patterns(indices), search.left_over)
    if check:
        found.check()
    return found


def find_named(masks: Places, name: str | None) -> FoundDataset:
    """The dataset of this name among some masks, or the only one if `name` is None."""
    search = Search()
    indices = find_masks(search, masks, in_groups=False)
    if len(fitting := indices if name is None else datasets_named(search, indices, name)) != 1:
        found = some_of([index.dataset.name for index in indices])
        raise InputError(f"needs masks of {name or 'one dataset'}, not {found}")
    return fitting[0].dataset


def find_photo_sets(images: Places, notes: list[str]) -> list[PhotoSet]:
    """The photos of each dataset, where no masks say which are wanted."""
    search = Search(notes=notes)
    sets = photos.photo_sets(search, images)
    if not sets:
        raise InputError("None of the folders holds photos.")
    search.account()
    return sets


def find_again(
    name: str,
    folder: PathLike | None,
    items: Sequence[str],
    files: Iterable[str] | None,
    *,
    images: Places | None = None,
    among_several: bool = False,
) -> FoundDataset:
    """The masks and photos of a saved dataset, as far as they are still there. Older runs have not stored `files`.

    Photos that were asked for, as `images`, must be there. Otherwise they are looked for near the masks.
    """
    search = Search()
    masks = {}
    if folder is not None and files is not None:
        masks = dict(zip(items, map(str, files), strict=True))
    elif folder is not None:
        with suppress(InputError):
            earlier = find_named(Path(folder), None)
            folder = earlier.folder
            masks = {item: earlier.masks[item] for item in items if item in earlier.masks}
    index = saved_masks(search, name, Path(folder or ""), masks)
    if index is None:
        return FoundDataset(name, Path(folder or ""), {}, [])
    if images is not None:
        photos.add_photos(search, images, [index], among_several=among_several)
        return index.dataset
    photos.add_photos_beside_masks(search, index)
    with suppress(InputError):
        for nearby in photos.nearby_folders(search, index):
            if not index.dataset.photos:
                with suppress(InputError):
                    photos.add_photos(search, nearby, [index], among_several=False)
    return index.dataset


def _refuse_unfinished(search: Search) -> None:
    """Where files are missing, a run that was cut short is the cause to name."""
    for folder in search.tree:
        check_finished(folder)


def _note_unused_aliases(search: Search, indices: Sequence[Index]) -> None:
    for name in search.spellings.targets():
        if all(names.key(name) not in index.spellings for index in indices):
            known = some_of([index.dataset.name for index in indices], 10)
            search.notes.append(f"The alias for {name} was not used: the datasets are {known}.")


def _lacking_datasets(
    indices: Sequence[Index], doubts: list[str], allow_missing: bool, allow_missing_datasets: bool, notes: list[str]
) -> list[str]:
    """Note the methods that may lack a dataset. Return what forbids scoring."""
    absent = list(_absent_methods([index.dataset for index in indices]))
    if allow_missing_datasets:
        notes += doubts + absent
        return []
    if allow_missing:
        notes += absent
        return doubts
    if not doubts and not absent:
        return []
    return [
        *doubts,
        *absent,
        "To let a method lack a dataset, pass --allow-missing-datasets; for another spelling, --alias.",
    ]


def _absent_methods(datasets: Sequence[FoundDataset]) -> Iterator[str]:
    everyone = dict.fromkeys(method.name for dataset in datasets for method in dataset.methods)
    for dataset in datasets:
        present = {method.name for method in dataset.methods}
        if absent := [name for name in everyone if name not in present]:
            yield f"{dataset.name} ({dataset.folder}): all maps missing from {some_of(absent)}."


def _choose_images(index: Index, average: str | None, allow_missing: bool, notes: list[str]) -> list[str]:
    """Narrow a dataset's images to those that will be scored. Return what forbids scoring it."""
    dataset = index.dataset
    if fault := _averaging_fault(index, average):
        return [fault]
    if average == "videos":
        dataset.images = _inner_frames(dataset, notes)
        if not dataset.images:
            return [f"{dataset.name}: no video has more than its first and last mask, which --average videos drops."]
    _set_aside(dataset, notes)
    wanted = set(dataset.images)
    gaps = [(method, wanted.difference(method.maps)) for method in dataset.methods]
    messages = [_missing(index, method, missing) for method, missing in gaps if missing]
    if not messages:
        return []
    if not allow_missing:
        return [*messages, "To score all methods on what they all have, pass --allow-missing."]
    lost = set().union(*(missing for _, missing in gaps))
    dataset.images = [image for image in dataset.images if image not in lost]
    if len(dataset.images) == len(dataset.outside_headline):
        return [*messages, f"{dataset.name}: no image has a map from every method."]
    notes += [*messages, f"{dataset.name}: scored on {len(dataset.images):,} of its {len(wanted):,} images."]
    return []


def _averaging_fault(index: Index, average: str | None) -> str | None:
    dataset = index.dataset
    if not dataset.groups:
        if average in (None, "images"):
            return None
        return (
            f"{dataset.name} has no groups to average by: its masks are {index.patterns[0]}. "
            "If the files' names say the group, give a pattern such as 'masks/{group}_{image}.png'."
        )
    # THUR15K has always been scored as one set of images.
    is_thur = names.key(dataset.name).startswith("thur") or index.matches[0].folder.name == KEYWORD_SOURCES
    if average is not None or is_thur:
        return None
    groups = list(dict.fromkeys(dataset.groups.values()))
    as_datasets = Pattern(index.patterns[0].text.replace("{dataset}", "*").replace("{group}", "{dataset}"))
    return (
        f"{dataset.name}: its masks are in {counted(len(groups), 'group')} ({some_of(groups, 3)}), so say how to "
        "average: pass --average images (all images count equally, as in co-saliency), --average groups (all groups "
        "do) or --average videos (as groups, without each video's first and last mask). "
        f"If these folders are datasets, pass the masks as {as_datasets}"
    )


def _inner_frames(dataset: FoundDataset, notes: list[str]) -> list[str]:
    inner, short = inner_frames(dataset.images, lambda image: dataset.groups[image])
    if short:
        notes.append(
            f"{dataset.name}: left out {counted(len(short), 'video')} with no mask between the first and the last: "
            f"{some_of(short)}."
        )
    return inner


def _set_aside(dataset: FoundDataset, notes: list[str]) -> None:
    """The images outside the headline need no maps. They are scored only if every method has all of them."""
    outside = outside_headline(dataset.masks)
    if not outside:
        return
    if all(method.maps.keys() >= outside for method in dataset.methods):
        dataset.outside_headline = [image for image in dataset.images if image in outside]
        return
    dataset.images = [image for image in dataset.images if image not in outside]
    notes.append(
        f"{dataset.name}: scored on its {counted(len(dataset.images), 'image')} with an object, as in the papers. "
        f"The other {len(outside):,} are left out, since not every method has maps for them."
    )


def _missing(index: Index, method: FoundMethod, missing: set[str]) -> str:
    """Name the missing files as they would be called, where a map that is there shows how."""
    image, file = next(iter(method.maps.items()))
    dataset = index.dataset
    lacking = next(used.lacking for used in index.used if used.method == method.name)
    before, found, after = os.path.basename(file).partition(lacking.image(os.path.basename(image)))
    shown = []
    for image in (image for image in dataset.images if image in missing):
        group, own = os.path.split(image)
        shown.append(os.path.join(group, before + lacking.image(own) + after) if found else image)
    return f"{method.folder}: {len(missing):,} of {len(dataset.images):,} maps missing: {some_of(shown)}."
