"""Stored features and matches: D2-Net's archives beside the images, and hloc's HDF5 files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from visgauge.arrays import Array, as_array, read_npz
from visgauge.errors import InputError, blaming, some_of
from visgauge.hpatches.scenes.folders import IMAGE_SUFFIXES
from visgauge.hpatches.sequence_benchmark.points import (
    FEATURE_KEYS,
    MATCH_KEYS,
    Features,
    Matches,
    as_features,
    as_matches,
    as_points,
)
from visgauge.hpatches.sequence_benchmark.views import Photo

HDF5_SUFFIXES = (".h5", ".hdf5")
_LARGEST_ARCHIVE = 2**32
_WANTED = {name for names in (*FEATURE_KEYS, *MATCH_KEYS) for name in names} | {"matches", "matches0"}


def _names(photo: Photo) -> list[str]:
    """Features stay valid when an image is converted to another format."""
    return list(dict.fromkeys([photo.path.name, *(photo.path.stem + suffix for suffix in IMAGE_SUFFIXES)]))


def find_archive(photo: Photo, name: str, root: Path | None) -> Path:
    """`<image>.<name>`, with or without the `.npz` that NumPy adds. If there is none, the path that it would have."""
    folder = photo.sequence.folder if root is None else root / photo.sequence.name
    paths = [folder / f"{image}.{name}{ending}" for image in _names(photo) for ending in ("", ".npz")]
    first, *others = [path for path in paths if path.is_file()] or paths[:1]
    if others:
        raise InputError(f"{others[0]}: clashes with {first.name} beside it; keep the one that is current")
    return first


def read_archive(path: Path) -> dict[str, Array]:
    return read_npz(path, _WANTED, _LARGEST_ARCHIVE)


def hloc_features(path: Path, photo: Photo) -> Features:
    with _opened(path) as file:
        key = _image_key(file, photo)
        stored = {name: values[()] for name, values in file[key].items() if name in _WANTED}
    if "descriptors" in stored:
        # hloc keeps a column for each keypoint.
        stored["descriptors"] = stored["descriptors"].T
    return as_features(stored, f"{path}: {key}")


def hloc_matches(features: Path, matches: Path, first: Photo, second: Photo) -> Matches:
    """`matches0` has, for each keypoint of a pair's first image, the index of its match or -1."""
    with _opened(features) as file:
        keys = [_image_key(file, photo) for photo in (first, second)]
        points = [as_points(file[key]["keypoints"][()], f"{key}: keypoints") for key in keys]
    names = [key.replace("/", "-") for key in keys]
    orders = {separator.join(names[::step]): step for separator in "/_" for step in (1, -1)}
    with _opened(matches) as file:
        key = _first_key(file, list(orders))
        partners = as_array(file[key]["matches0"][()], may_be_empty=True)
        scores = file[key].get("matching_scores0")
        own, other = points[:: orders[key]]
        is_whole = partners.dtype.kind in "iu" and partners.shape == (len(own),)
        if not (is_whole and ((partners >= -1) & (partners < len(other))).all()):
            raise InputError(
                f"{key}: matches0 does not index the {len(own):,} and {len(other):,} keypoints in {features}"
            )
        is_matched = partners >= 0
        both = [own[is_matched], other[partners[is_matched]]][:: orders[key]]
        return as_matches([*both, None if scores is None else scores[()][is_matched]], f"{matches}: {key}")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    with blaming(path), h5py.File(path, "r", locking=False) as file:
        try:
            yield file
        except (AttributeError, IndexError, KeyError, MemoryError, TypeError) as error:
            raise InputError(f"does not have hloc's layout ({error})") from None


def _image_key(file: Any, photo: Photo) -> str:
    return _first_key(file, [f"{photo.sequence.name}/{name}" for name in _names(photo)])


def _first_key(file: Any, keys: Sequence[str]) -> str:
    if (key := next((key for key in keys if key in file), None)) is None:
        raise InputError(f"has no group {keys[0]}. It has {some_of(list(file), 3)}")
    return key
