"""Finding the datasets and methods in users' folders, and checking that every map is there before any is read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from visgauge._files.paths import PathLike, absolute, distinct_names, given_folders, listing, natural_order
from visgauge.errors import InputError, blaming, counted, some_of
from visgauge.saliency.data.layouts import ANNOTATIONS, annotated, keywords, nested_files
from visgauge.saliency.data.pairing import image_files, mask_files, method_name, pair, stem

# Folder names that say "masks" rather than which dataset they belong to, alone or as in DUTS-TE-Mask.
_MASKS = re.compile(
    r"(?:^|[-_ ])(?:masks?|gts?|gt_object|ground[-_ ]?truths?(?:[-_ ]masks?)?|labels?|annotations?)$"
    r"|^pixelwisegt.*",
    re.I,
)
_MASKS_OF_2015, _MAPS_OF_2015 = "imgs", "Saliency"
# How far above its maps a dataset's folder may be, as in SOD/predictions/DSS.
_DEPTH = 2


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
    keywords: Sequence[str] = ()
    methods: list[Method] = field(default_factory=list)

    def mask_paths(self) -> list[str]:
        return [os.path.join(self.folder, self.masks[image]) for image in self.images]

    def is_named(self, name: str) -> bool:
        """In any letter case, `DUTS-TE-Mask` also goes by DUTS-TE, and `COD10K/Test` by COD10K."""
        own = _MASKS.sub("", self.name.rpartition("/")[2]).casefold()
        whole = _dataset_owner(absolute(self.folder)).parent.name.casefold() if own == "test" else own
        return _MASKS.sub("", name).casefold() in {own, whole} - {""}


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
    datasets = find_datasets(masks, notes)
    sources = _sources(given_folders(predictions, notes), datasets)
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


def find_datasets(masks: PathLike | Iterable[PathLike], notes: list[str]) -> list[DatasetFolder]:
    folders = []
    for root in given_folders(masks, notes):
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
        files = nested_files(folder, parts := keywords(folder))
        with blaming(folder):
            found = {image: files[file] for image, file in mask_files(list(files)).items()}
        found = found or {image: f"{image}/{ANNOTATIONS}" for image in annotated(folder)}
        if len(files) > 2 * len(found):
            notes.append(f"{folder}: {counted(len(files) - 2 * len(found), 'photo')} without a mask left out.")
        datasets.append(DatasetFolder(name, folder, found, sorted(found, key=natural_order), parts))
    return datasets


def _mask_folder(folder: Path) -> Path | None:
    """The folder itself if it holds images; else the one inside it that holds a dataset's masks."""
    files, folders = listing(folder)
    if image_files(files) or keywords(folder) or annotated(folder):
        return folder
    named = [name for name in folders if _MASKS.search(name)]
    named = named or [name for name in folders if name.casefold() == _MASKS_OF_2015]
    return folder / named[0] if len(named) == 1 and image_files(listing(folder / named[0]).files) else None


def _dataset_owner(folder: Path) -> Path:
    name = _MASKS.sub("", folder.name)
    return folder.parent if name.casefold() in ("", _MASKS_OF_2015) else folder.with_name(name)


def _sources(arguments: list[Path], datasets: list[DatasetFolder]) -> list[_Source]:
    """Find the folders of maps, the dataset that each is for, and the folder that names its method."""
    found = {
        absolute(folder): (folder, argument) for argument in arguments for folder in _map_folders(argument, datasets)
    }
    sources, by_dataset, unlabelled = [], False, []
    for path, (folder, argument) in found.items():
        # Datasets reuse file names, so among several only the path can say which one some maps are for.
        for depth, parent in enumerate([path, *path.parents][: _DEPTH + 1]):
            if len(named := [dataset for dataset in datasets if dataset.is_named(parent.name)]) == 1:
                sources.append(_Source(parent.parent / path.relative_to(parent), named[0], folder))
                by_dataset |= depth == 0 and folder != argument
                break
        else:
            sources.append(_Source(path, datasets[0], folder))
            unlabelled += [folder] if len(datasets) > 1 or folder != argument else []
    # Beside methods with a subfolder per dataset, a subfolder of another name is another dataset, not a method.
    if unlabelled and (by_dataset or len(datasets) > 1):
        wanted = some_of([dataset.name for dataset in datasets], 10)
        raise InputError(f"{unlabelled[0]}: which dataset are these maps for? Name their folder after it: {wanted}")
    return sources


def _map_folders(folder: Path, datasets: list[DatasetFolder], depth: int = 0) -> Iterator[Path]:
    """Descend through folders that are named after datasets or methods, to those that hold maps."""
    files, folders = listing(folder)
    inner = [name for name in folders if all(absolute(folder / name) != absolute(each.folder) for each in datasets)]
    named = [name for name in inner if any(dataset.is_named(name) for dataset in datasets)]
    if not named and (image_files(files) or any(set(dataset.keywords) & set(folders) for dataset in datasets)):
        yield folder
    elif inner and depth <= _DEPTH:
        for name in named or ([_MAPS_OF_2015] if _MAPS_OF_2015 in inner else inner):
            yield from _map_folders(folder / name, datasets, depth + 1)
    else:
        raise InputError(f"{folder}: holds no maps")


def _add_methods(source: _Source, owner: str, notes: list[str]) -> list[str]:
    """Add a folder's methods to its dataset. Give a message for each method that lacks maps."""
    dataset, paths = source.dataset, nested_files(source.folder, source.dataset.keywords)
    files = list(paths)
    with blaming(source.folder):
        if source.folder.samefile(dataset.folder):
            files = [name for name, path in paths.items() if path == dataset.masks.get(stem(name))]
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
        name = method_name(tail) if len(pairing.maps) > 1 else owner
        dataset.methods.append(Method(name, source.folder, {image: paths[file] for image, file in maps.items()}))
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
