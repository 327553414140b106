"""Finding the datasets and methods in users' folders, and checking that every map is there before any is read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.paths import PathLike, absolute, distinct_names, given_folders, listing, natural_order
from visgauge.saliency.pairing import image_files, mask_files, method_name, pair

# Folder names that say "masks" rather than which dataset they belong to, alone or as in DUTS-TE-Mask.
_MASKS = re.compile(
    r"(?:^|[-_ ])(?:masks?|gts?|gt_object|ground[-_ ]?truths?(?:[-_ ]masks?)?|labels?|annotations?)$", re.I
)
_PHOTOS_AND_MASKS = "imgs"


class Method(NamedTuple):
    """A method's maps for one dataset: the file name of each, by image."""

    name: str
    folder: Path
    maps: dict[str, str]


@dataclass
class DatasetFolder:
    """A folder of masks, the images to score, and the methods to score on them."""

    name: str
    folder: Path
    masks: dict[str, str]
    images: list[str]
    methods: list[Method] = field(default_factory=list)

    def is_named(self, name: str) -> bool:
        """A dataset in `DUTS-TE-Mask` goes by that name and by DUTS-TE, in any letter case."""
        return _MASKS.sub("", name).casefold() == _MASKS.sub("", self.name.rpartition("/")[2]).casefold() != ""


class _Source(NamedTuple):
    owner: Path  # the folder that names the method
    dataset: DatasetFolder
    folder: Path


def find(
    masks: PathLike | Iterable[PathLike],
    predictions: PathLike | Iterable[PathLike],
    allow_missing: bool,
    notes: list[str],
) -> list[DatasetFolder]:
    """Pair every method's maps with every dataset's masks."""
    datasets = _datasets(given_folders(masks, notes), notes)
    found = (source for folder in given_folders(predictions, notes) for source in _sources(folder, datasets))
    sources = list({(source.dataset.name, absolute(source.folder)): source for source in found}.values())
    faults = []
    for source, owner in zip(sources, distinct_names([source.owner for source in sources]), strict=True):
        faults += _add_methods(source, owner, notes)
    for dataset in datasets:
        uses = Counter(method.name for method in dataset.methods)
        dataset.methods = [
            method._replace(name=f"{method.name} ({method.folder})") if uses[method.name] > 1 else method
            for method in dataset.methods
        ]
    notes += [f"No method has maps for {each.name}, so it was left out." for each in datasets if not each.methods]
    datasets = [dataset for dataset in datasets if dataset.methods]
    faults += _absent_methods(datasets)
    if faults and not allow_missing:
        raise InputError("\n".join([*faults, "To score all methods on what they all have, pass --allow-missing."]))
    notes += faults
    for dataset in datasets:
        dataset.images = [image for image in dataset.images if all(image in each.maps for each in dataset.methods)]
        if not dataset.images:
            raise InputError("\n".join([*faults, f"{dataset.name}: no image has a map from every method."]))
        if len(dataset.images) < len(dataset.masks):
            notes.append(f"{dataset.name}: scored on {len(dataset.images):,} of its {len(dataset.masks):,} images.")
    return datasets


def _datasets(roots: list[Path], notes: list[str]) -> list[DatasetFolder]:
    folders = []
    for root in roots:
        if own := _mask_folder(root):
            folders.append(own)
            continue
        children = {root / name: _mask_folder(root / name) for name in listing(root).folders}
        if not any(children.values()):
            raise InputError(f"{root}: holds no masks, and no folders of masks")
        folders += [folder for folder in children.values() if folder]
        notes += [f"{child} holds no masks and was left out." for child, folder in children.items() if not folder]
    folders = list(dict.fromkeys(folders))
    owners = [_dataset_owner(absolute(folder)) for folder in folders]
    names = distinct_names(owners if len(set(owners)) == len(owners) else list(map(absolute, folders)))
    datasets = []
    for name, folder in zip(names, folders, strict=True):
        files = image_files(listing(folder).files)
        with blaming(folder):
            masks = mask_files(files)
        if len(files) > 2 * len(masks):
            notes.append(f"{folder}: {counted(len(files) - 2 * len(masks), 'photo')} without a mask left out.")
        datasets.append(DatasetFolder(name, folder, masks, sorted(masks, key=natural_order)))
    return datasets


def _mask_folder(folder: Path) -> Path | None:
    """The folder itself if it holds images; else the one inside it that holds a dataset's masks."""
    files, folders = listing(folder)
    if image_files(files):
        return folder
    named = [name for name in folders if _MASKS.search(name)]
    named = named or [name for name in folders if name.casefold() == _PHOTOS_AND_MASKS]
    return folder / named[0] if len(named) == 1 and image_files(listing(folder / named[0]).files) else None


def _dataset_owner(folder: Path) -> Path:
    name = _MASKS.sub("", folder.name)
    return folder.parent if name.casefold() in ("", _PHOTOS_AND_MASKS) else folder.with_name(name)


def _sources(folder: Path, datasets: list[DatasetFolder], nested: bool = False) -> Iterator[_Source]:
    """Resolve one argument: a folder of maps, a method with a subfolder per dataset, or a folder of either."""
    files, folders = listing(folder)
    owner = absolute(folder)
    by_dataset = [
        _Source(owner, dataset, _maps_in(folder / name))
        for dataset in datasets
        for name in folders
        if dataset.is_named(name) and absolute(folder / name) != absolute(dataset.folder)
    ]
    if by_dataset:
        for source in by_dataset:
            inner = listing(source.folder)
            is_folder_of_methods = not nested and inner.folders and not image_files(inner.files)
            yield from _sources(source.folder, [source.dataset], True) if is_folder_of_methods else [source]
    elif image_files(files):
        dataset = _dataset_of(folder, datasets)
        yield _Source(owner.parent if dataset.is_named(owner.name) else owner, dataset, folder)
    elif folders and not nested:
        for name in folders:
            yield from _sources(folder / name, datasets, nested=True)
    else:
        wanted = some_of([dataset.name for dataset in datasets])
        raise InputError(f"{folder}: holds no maps, and no subfolder named after a dataset ({wanted})")


def _maps_in(folder: Path) -> Path:
    """The 2015 layout keeps a dataset's maps in its `Saliency` folder."""
    return folder / "Saliency" if (folder / "Saliency").is_dir() else folder


def _dataset_of(folder: Path, datasets: list[DatasetFolder]) -> DatasetFolder:
    """Datasets reuse file names, so among several only the path can say which one some maps are for."""
    if len(datasets) == 1:
        return datasets[0]
    for part in reversed(absolute(folder).parts[-3:]):
        named = [dataset for dataset in datasets if dataset.is_named(part)]
        if len(named) == 1:
            return named[0]
    raise InputError(
        f"{folder}: which dataset are these maps for? Put them in a subfolder named after it: "
        + some_of([dataset.name for dataset in datasets], 10)
    )


def _add_methods(source: _Source, owner: str, notes: list[str]) -> list[str]:
    """Add a folder's methods to its dataset. Give a message for each method that lacks maps."""
    dataset, files = source.dataset, image_files(listing(source.folder).files)
    with blaming(source.folder):
        if source.folder.samefile(dataset.folder):
            files = sorted(dataset.masks.values())
        pairing = pair(dataset.images, files)
        if not pairing.maps:
            raise InputError(
                f"no file is named after a mask. It has {some_of(files, 3) or 'no images'}; "
                f"{dataset.folder} has {some_of(dataset.masks.values(), 3)}"
            )
    if pairing.unmatched:
        left_out = f"{counted(len(pairing.unmatched), 'map')} without a mask ({some_of(pairing.unmatched, 3)})"
        notes.append(f"{source.folder}: left out {left_out}.")
    faults = []
    for tail, maps in pairing.maps.items():
        dataset.methods.append(Method(method_name(tail) if len(pairing.maps) > 1 else owner, source.folder, maps))
        suffix = Path(next(iter(maps.values()))).suffix
        if missing := [pairing.bare_names[image] + tail + suffix for image in dataset.images if image not in maps]:
            faults.append(
                f"{source.folder}: {len(missing):,} of {len(dataset.images):,} maps missing: {some_of(missing)}."
            )
    return faults


def _absent_methods(datasets: list[DatasetFolder]) -> Iterator[str]:
    everyone = dict.fromkeys(method.name for dataset in datasets for method in dataset.methods)
    for dataset in datasets:
        present = {method.name for method in dataset.methods}
        if absent := [name for name in everyone if name not in present]:
            yield f"{dataset.name} ({dataset.folder}): all maps missing from {some_of(absent)}."
