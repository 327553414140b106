"""Two published datasets that are not one folder of masks.

THUR15K has a folder for each keyword, with photos and masks together in its `Src`. SED2 has a folder for each image,
with the photo in `src_color` and several people's annotations in `human_seg`.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from visgauge._files.images import Image, read_image
from visgauge._files.paths import listing
from visgauge.errors import InputError, blaming
from visgauge.saliency.data.pairing import image_files
from visgauge.saliency.data.values import Mask, as_mask

ANNOTATIONS, SOURCE_PHOTO = "human_seg", "src_color"
_INNER = ("src", "saliency")


def keywords(folder: Path) -> list[str]:
    """The keyword folders, if this is a dataset like THUR15K."""
    files, folders = listing(folder)
    if image_files(files):
        return []
    found = [name for name in folders if (folder / name / "Src").is_dir()]
    if found or not folder.name.upper().startswith("THUR"):
        return found
    return [name for name in folders if image_files(listing(folder / name).files)]


def nested_files(folder: Path, parts: Iterable[str]) -> dict[str, str]:
    """The path within `folder` of each "keyword/file". With no keywords, that of each of the folder's own images."""
    found = {} if parts else {name: name for name in image_files(listing(folder).files)}
    for part in (part for part in parts if (folder / part).is_dir()):
        files, folders = listing(folder / part)
        named = [] if image_files(files) else [name for name in folders if name.lower() in _INNER]
        inner = "/".join([part, *named[:1]])
        found |= {f"{part}/{name}": f"{inner}/{name}" for name in image_files(listing(folder / inner).files)}
    return found


def annotated(folder: Path) -> list[str]:
    """The images' folders, if this is a dataset like SED2."""
    return [name for name in listing(folder).folders if (folder / name / ANNOTATIONS).is_dir()]


def source_photo(folder: Path) -> Path:
    if len(names := image_files(listing(folder / SOURCE_PHOTO).files)) != 1:
        raise InputError(f"{folder / SOURCE_PHOTO}: must hold one photo, not {len(names)}")
    return folder / SOURCE_PHOTO / names[0]


def read_mask(path: str) -> Mask:
    """A mask's file; or a folder of annotations, where the object is what more than half of them mark."""
    if not path.endswith(ANNOTATIONS):
        with blaming(path):
            return as_mask(*read_image(path))
    images = [_read(os.path.join(path, name)) for name in image_files(listing(Path(path)).files)]
    if len({each.pixels.shape[:2] for each in images}) != 1:
        raise InputError(f"{path}: must hold annotations, all of one size")
    # SED's annotators painted each object in a pure colour over the grey photo.
    votes = [np.ptp(np.atleast_3d(each.pixels)[:, :, :3], axis=2) > 128 for each in images]
    with blaming(path):
        votes = votes if np.any(votes) else [as_mask(*each).foreground for each in images]
    return as_mask(2 * np.sum(votes, axis=0) > len(votes))


def _read(path: str) -> Image:
    with blaming(path):
        return read_image(path)
