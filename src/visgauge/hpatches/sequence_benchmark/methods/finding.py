"""From what users name to methods: built in, stored or their own, each with its folder and distance."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from visgauge._files.paths import PathLike, absolute
from visgauge._runtime.plugins import check_names, is_plugin, named_methods, plugin
from visgauge.errors import InputError, choose, some_of
from visgauge.hpatches.distances.choices import GivenDistances, parse_distances
from visgauge.hpatches.distances.mixing import Samples, settle_distances
from visgauge.hpatches.scenes.folders import SequenceFolder
from visgauge.hpatches.sequence_benchmark.methods import files, hdf5
from visgauge.hpatches.sequence_benchmark.methods.built_in import BUILT_IN
from visgauge.hpatches.sequence_benchmark.methods.points import as_features, as_matches
from visgauge.hpatches.sequence_benchmark.methods.running import Method
from visgauge.hpatches.sequence_benchmark.protocols import SEQUENCE_PROTOCOLS
from visgauge.hpatches.sequence_benchmark.views import Photo

GivenMethod: TypeAlias = PathLike | Callable[..., object]
GivenMethods: TypeAlias = GivenMethod | Iterable[GivenMethod] | Mapping[str, GivenMethod] | None
# A folder, "mine=folder", a list of those, or {"mine": folder}.
GivenFolders: TypeAlias = PathLike | Iterable[PathLike] | Mapping[str, PathLike] | None


def find_methods(
    features: GivenMethods,
    matches: GivenMethods,
    sequences: Sequence[SequenceFolder],
    stored_in: GivenFolders,
    distance: GivenDistances,
) -> list[Method]:
    """Every file that is needed must be there. With no method named, it is the built-in SIFT."""
    photos = [Photo(sequence, index) for sequence in sequences for index in range(len(sequence.images))]
    roots = _roots(stored_in)
    if features is None and matches is None:
        features = "built-in/sift"
    methods = []
    for given, find in ((features, _features), (matches, _matcher)):
        if given is None:
            continue
        for name, each in named_methods(given):
            root = roots.get(name or str(each).removeprefix("stored/"), roots.get(""))
            method = find(each, photos, root)
            methods.append(replace(method, name=name or method.name))
    if not methods:
        raise InputError(f"No method was named. The built-in features are {', '.join(BUILT_IN)}.")
    check_names([method.name for method in methods])
    for name in filter(None, roots):
        choose("stored method", name, {method.name: method for method in methods if method.kind == "stored"})
    return _with_distances(methods, distance, sequences)


def _roots(given: GivenFolders) -> dict[str, Path]:
    """Each method's folder. That for all others is under the empty name."""
    if isinstance(given, Mapping):
        return {str(name): Path(folder) for name, folder in given.items()}
    roots: dict[str, Path] = {}
    if isinstance(given, str | os.PathLike):
        given = [given]
    for each in given or ():
        name = ""
        folder = os.fspath(each)
        if "=" in folder and not os.path.exists(folder):
            name, _, folder = folder.partition("=")
        if roots.setdefault(name, Path(folder)) != Path(folder):
            raise InputError(
                f"Both {roots[name]} and {folder} were given as the folder of {name or 'every method'}. "
                "Give each method one, as in --stored-in NAME=DIR."
            )
    return roots


def _with_distances(methods: list[Method], given: GivenDistances, sequences: Sequence[SequenceFolder]) -> list[Method]:
    features = {method.name: method for method in methods if not method.is_matcher}
    if given and not features:
        raise InputError("A distance is for matching features, but every method is a matcher.")

    def sample(name: str) -> Samples:
        for sequence in sequences:
            first, second = (features[name].at_full_size(Photo(sequence, index)).rows for index in (0, 1))
            if first and second:
                yield first, second

    known = {name: method.distance for name, method in features.items()}
    stored = [name for name, method in features.items() if method.kind == "stored"]
    chosen = settle_distances(*parse_distances(given), known, sample, stored)
    return [replace(method, distance=chosen.get(method.name)) for method in methods]


def _features(given: Any, photos: list[Photo], root: Path | None) -> Method:
    if is_plugin(given):
        found = plugin(given)
        return Method(found.name, "function", found.function)
    if (text := str(given)).lower().endswith(hdf5.SUFFIXES):
        path = _existing(text, root)
        read = partial(hdf5.read_features, path, in_columns=hdf5.has_columns(path, photos))
        return Method(path.stem, "stored", read, path=path)
    kind, _, name = text.rpartition("/")
    if name.lower() in BUILT_IN and kind in ("", "built-in"):
        if not kind and (stored := files.find_files(photos[:1], name, root)[photos[0].path]):
            raise InputError(f"{name} is built in, but {stored} exists too. Say built-in/{name} or stored/{name}.")
        function, distance = BUILT_IN[name.lower()]
        return Method(name.lower(), "built-in", function, distance=distance)
    return _in_files(text, photos, root, as_features, f"The built-in features are {', '.join(BUILT_IN)}.")


def _matcher(given: Any, photos: list[Photo], root: Path | None) -> Method:
    if is_plugin(given):
        found = plugin(given)
        return Method(found.name, "function", found.function, is_matcher=True)
    targets = [photo for photo in photos if photo.index]
    if not (text := str(given)).lower().endswith(hdf5.SUFFIXES):
        method = _in_files(text, targets, root, as_matches, "It holds the matches from image 1.")
        return replace(method, is_matcher=True)
    for suffix in hdf5.SUFFIXES:
        if (start := text.lower().find(f"{suffix}+")) >= 0:
            cut = start + len(suffix)
            features = _existing(text[:cut], root)
            path = _existing(text[cut + 1 :], root)
            read = partial(hdf5.read_indexed_matches, features, path)
            return Method(path.stem, "stored", read, is_matcher=True, path=path)
    path = _existing(text, root)
    method = Method(path.stem, "stored", partial(hdf5.read_matches, path), is_matcher=True, path=path)
    if not hdf5.is_from_glue_factory(path, targets[0]):
        return method
    # It gives every file the same name, in a folder named after the experiment.
    name = absolute(path).parent.name if path.stem == "predictions" else path.stem
    return replace(method, name=name, found_under=SEQUENCE_PROTOCOLS["glue-factory"].resize)


def _in_files(
    text: str, photos: list[Photo], root: Path | None, check: Callable[[Any, str], object], advice: str
) -> Method:
    """`text` is the NAME of the files, or else a folder that holds one method's."""
    name = text.removeprefix("stored/")
    label = name
    paths = files.find_files(photos, name, root)
    if not any(paths.values()) and (folder := Path(root or "", text)).is_dir():
        root = folder
        label = absolute(folder).name
        name = files.only_name(photos[0], root)
        paths = files.find_files(photos, name, root)
    if missing := [photo for photo in photos if paths[photo.path] is None]:
        expected = files.folder_of(missing[0], root) / f"{missing[0].path.name}.{name}"
        message = f"{expected}: no such file ({len(missing):,} of the {len(paths):,} of {name} are missing)."
        if len(missing) < len(paths):
            raise InputError(message)
        if others := files.names_of(missing[0], root):
            message += f" The files there have the NAME {some_of(others)}."
        raise InputError(f"{message} {advice}")
    found = {image: path for image, path in paths.items() if path}

    def read(*shown: Photo) -> object:
        path = found[shown[-1].path]
        return check(files.read_file(path), str(path))

    return Method(label, "stored", read, path=root)


def _existing(text: str, root: Path | None) -> Path:
    path = root / text if root and (root / text).is_file() else Path(text)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return path
