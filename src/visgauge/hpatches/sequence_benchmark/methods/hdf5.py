"""Features and matches in HDF5 files, as hloc and glue-factory write them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, some_of
from visgauge.hpatches.sequence_benchmark.methods.points import (
    KNOWN_KEYS,
    Features,
    Matches,
    as_features,
    as_matches,
    normalised_axis,
)
from visgauge.hpatches.sequence_benchmark.views import Photo

SUFFIXES = (".h5", ".hdf5")
_FOR_MATCHES = "If these are a matcher's results, use --matches."
_FEATURES_FIRST = "The file of features comes first, as in FEATURES.h5+MATCHES.h5."


def read_features(path: Path, photo: Photo, in_columns: bool | None) -> Features:
    """hloc keeps a column for each keypoint, and others a row. `in_columns` is what the file's other images do."""
    with opened(path) as file:
        key = _first_key(file, _image_keys(photo))
        stored = _arrays(file[key])
        if "descriptors" in stored and "keypoints" in stored:
            with blaming(key):
                stored["descriptors"] = _in_rows(stored["descriptors"], len(stored["keypoints"]), in_columns)
    return as_features(stored, f"{path}: {key}")


def has_columns(path: Path, photos: Sequence[Photo]) -> bool | None:
    """Whether a file keeps a column for each keypoint, or None if all its descriptors are square."""
    with opened(path) as file:
        for photo in photos:
            group = file[_first_key(file, _image_keys(photo), _FOR_MATCHES)]
            if "descriptors" not in group:
                raise InputError(f"{group.name} holds no descriptors. {_FOR_MATCHES}")
            shape = group["descriptors"].shape
            count = len(group["keypoints"])
            if len(shape) == 2 and shape.count(count) == 1 and 0 not in shape:
                return shape[1] == count
    return None


def _in_rows(descriptors: Array, count: int, in_columns: bool | None) -> Array:
    if in_columns is None and descriptors.shape == (count, count) and count > 1:
        if (axis := normalised_axis(descriptors)) is None:
            raise InputError(
                f"has {count} keypoints and {count} x {count} descriptors, as every image has, and they are not "
                "normalised. So either rows or columns may be keypoints. Save them with numpy.savez, a row for each"
            )
        in_columns = axis == 0
    return descriptors.T if in_columns else descriptors


def read_indexed_matches(features: Path, matches: Path, first: Photo, second: Photo) -> Matches:
    """hloc's `matches0` has, for each keypoint of a pair's first image, the index of its match or -1."""
    with opened(features) as file:
        groups = [file[_first_key(file, _image_keys(photo), _FEATURES_FIRST)] for photo in (first, second)]
        keypoints = [group["keypoints"][()] for group in groups]
    with opened(matches) as file:
        key, is_reversed = _pair_key(file, first, second)
        stored = {"matches0": file[key]["matches0"][()]}
        if "matching_scores0" in file[key]:
            stored["matching_scores0"] = file[key]["matching_scores0"][()]
    stored["keypoints0"], stored["keypoints1"] = keypoints[::-1] if is_reversed else keypoints
    found = as_matches(stored, f"{matches}: {key}")
    if not is_reversed:
        return found
    # RANSAC depends on the order, which is always that of image 1's keypoints.
    in_first = stored["matches0"][stored["matches0"] >= 0]
    return _exchanged(found).only(np.argsort(in_first, kind="stable"))


def read_matches(path: Path, first: Photo, second: Photo) -> Matches:
    """From a file that holds the points too: glue-factory's predictions, or the matches of hloc's dense matchers."""
    with opened(path) as file:
        if is_glue_factory := _has_image(file, second):
            key = _first_key(file, _image_keys(second))
            is_reversed = False
        else:
            key, is_reversed = _pair_key(file, first, second)
        stored = _arrays(file[key])
        if "keypoints0" not in stored:
            raise InputError(
                f"{key} holds no matched points. hloc's matches index its features, so name both, as "
                "FEATURES.h5+MATCHES.h5"
            )
    if not is_glue_factory:
        # These index the rounded points in hloc's file of features.
        stored.pop("matches0", None)
        stored.pop("matching_scores0", None)
    found = as_matches(stored, f"{path}: {key}")
    return _exchanged(found) if is_reversed else found


def is_from_glue_factory(path: Path, target: Photo) -> bool:
    """It names a pair after its second image alone."""
    with opened(path) as file:
        return _has_image(file, target)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import h5py

    with blaming(path), h5py.File(path, "r", locking=False) as file:
        try:
            yield file
        except (AttributeError, IndexError, KeyError, MemoryError, TypeError) as error:
            raise InputError(f"does not have a layout that Visgauge reads ({error})") from None


def _arrays(group: Any) -> dict[str, Array]:
    return {name: group[name][()] for name in group if name in KNOWN_KEYS}


def _exchanged(matches: Matches) -> Matches:
    return matches._replace(firsts=matches.seconds, seconds=matches.firsts)


def _image_keys(photo: Photo, separator: str = "/") -> list[str]:
    return [f"{photo.sequence.name}{separator}{name}" for name in photo.names()]


def _has_image(file: Any, photo: Photo) -> bool:
    return photo.sequence.name in file and any(key in file for key in _image_keys(photo))


def _pair_key(file: Any, first: Photo, second: Photo) -> tuple[str, bool]:
    """hloc stores a pair either way round, and once joined its names by an underscore."""
    is_reversed = {}
    for own, other in zip(_image_keys(first, "-"), _image_keys(second, "-"), strict=True):
        for separator in "/_":
            is_reversed[f"{own}{separator}{other}"] = False
            is_reversed[f"{other}{separator}{own}"] = True
    key = _first_key(file, list(is_reversed))
    return key, is_reversed[key]


def _first_key(file: Any, keys: Sequence[str], advice: str = "") -> str:
    for key in keys:
        if key in file:
            return key
    parent = keys[0].partition("/")[0]
    present = [f"{parent}/{name}" for name in file[parent]] if parent in file else list(file)
    raise InputError(f"has no group {keys[0]}. It has {some_of(present, 3) or 'none'}. {advice}".strip())
