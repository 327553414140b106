"""Finding the photo that belongs to each mask."""

import re
from collections.abc import Sequence
from pathlib import Path

from visgauge._files.paths import PathLike, given_folders, listing
from visgauge.errors import InputError, blaming, some_of
from visgauge.saliency.data.folders import DatasetFolder
from visgauge.saliency.data.layouts import annotated, nested_files, source_photo
from visgauge.saliency.data.pairing import image_files, mask_files, pair

# Folder names that say "photos", alone or as in DUTS-TE-Image.
_PHOTOS = re.compile(r"(?:^|[-_ ])(?:im|imgs?|images?|photos?|src)$", re.IGNORECASE)


def has_twins(dataset: DatasetFolder) -> bool:
    """Whether the photos lie beside the masks, as in the 2015 layout, THUR15K and SED2."""
    return len(nested_files(dataset.folder, dataset.keywords)) > len(dataset.masks) or bool(annotated(dataset.folder))


def photo_files(folder: Path, parts: Sequence[str] = ()) -> dict[str, Path]:
    """The images in a folder, or in its keywords' folders, by name. In the 2015 layout the masks are left out."""
    if not (files := {name: folder / path for name, path in nested_files(folder, parts).items()}):
        return {f"{name}.png": source_photo(folder / name) for name in annotated(folder)}
    with blaming(folder):
        masks = set(mask_files(list(files)).values())
    return {name: path for name, path in files.items() if name not in masks} or files


def photo_folder(folder: Path) -> Path:
    """The folder itself if it holds images; else the one inside it that holds a dataset's photos."""
    files, folders = listing(folder)
    named = [name for name in folders if _PHOTOS.search(name)]
    return folder / named[0] if len(named) == 1 and not image_files(files) else folder


def find_photos(dataset: DatasetFolder, root: PathLike | None, among_several: bool) -> list[str]:
    """The path of each image's photo: in `root`, in a folder there that is named after the dataset, or by the masks."""
    [folder] = given_folders(dataset.folder if root is None else root, [])
    if root is not None:
        named = [name for name in listing(folder).folders if dataset.is_named(_PHOTOS.sub("", name))]
        named = [name for name in named if _PHOTOS.search(name)] or named
        if among_several and not named:
            raise InputError(f"{folder}: has no folder named {dataset.name}, for that dataset's photos")
        folder = photo_folder(folder / named[0] if named else folder)
    if folder.samefile(dataset.folder) and not has_twins(dataset):
        raise InputError(f"{folder}: holds the masks, and no photos")
    files = photo_files(folder, dataset.keywords)
    with blaming(folder):
        found, *others = [*pair(dataset.images, list(files)).maps.values()] or [{}]
        if others:
            examples = [next(iter(each.values())) for each in (found, others[0])]
            raise InputError(f"holds several files for each mask, such as {some_of(examples)}")
        if missing := [image for image in dataset.images if image not in found]:
            raise InputError(f"{len(missing):,} of {len(dataset.images):,} photos are missing: {some_of(missing)}")
    return [str(files[found[image]]) for image in dataset.images]
