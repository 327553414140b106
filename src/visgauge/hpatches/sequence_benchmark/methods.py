"""The methods to score, from their names: built-in, stored or the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from visgauge._runtime.plugins import check_names, is_plugin, named_methods, plugin, users_code
from visgauge.errors import InputError, blaming
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.scenes.folders import SequenceFolder
from visgauge.hpatches.sequence_benchmark import files
from visgauge.hpatches.sequence_benchmark.extractors import EXTRACTORS, unsuppressed
from visgauge.hpatches.sequence_benchmark.points import Features, Matches, as_features, as_matches
from visgauge.hpatches.sequence_benchmark.views import Photo, View


@dataclass(frozen=True)
class Method:
    """It has `extract`, for one image, or `match`, for a pair. Stored points are in original pixels, others the view's.

    Only a method that `is_concurrent` is called from other threads.
    """

    name: str
    extract: Callable[[Any], Features] | None = None
    match: Callable[[Any, Any], Matches] | None = None
    is_stored: bool = False
    is_built_in: bool = False
    distance: str | None = None
    path: Path | None = None

    @property
    def is_concurrent(self) -> bool:
        return self.is_stored or self.is_built_in

    def features(self, views: Sequence[View], suppressions: Sequence[int]) -> list[Features]:
        """The features in each view of one photo."""
        assert self.extract
        if self.is_stored:
            stored = self.extract(views[0].photo)
            placed = (view.placed(stored.points) for view in views)
            return [stored._replace(points=points).only(is_kept) for points, is_kept in placed]
        found = [self.extract(view) for view in views]
        return [
            each.only(unsuppressed(each.points, each.scores, radius))
            if self.is_built_in and radius and each.scores is not None
            else each
            for each, radius in zip(found, suppressions, strict=True)
        ]

    def matches(self, first: View, second: View) -> Matches:
        assert self.match
        if not self.is_stored:
            return self.match(first, second)
        stored = self.match(first.photo, second.photo)
        firsts, in_first = first.placed(stored.firsts)
        seconds, in_second = second.placed(stored.seconds)
        return stored._replace(firsts=firsts, seconds=seconds).only(in_first & in_second)


def find_methods(features: Any, matches: Any, sequences: Sequence[SequenceFolder], root: Path | None) -> list[Method]:
    """Every file that is needed must be there. With no method named, it is the built-in SIFT."""
    photos = [Photo(sequence, index) for sequence in sequences for index in range(IMAGES)]
    methods = []
    for given, find in ((features, _extractor), (matches, _matcher)):
        for name, each in [] if given is None else named_methods(given):
            method = find(each, photos, root)
            methods.append(replace(method, name=name or method.name))
    check_names([method.name for method in methods])
    return methods or [_extractor("built-in/sift", photos, root)]


def _extractor(given: Any, photos: list[Photo], root: Path | None) -> Method:
    if is_plugin(given):
        name, function, _ = plugin(given)
        return Method(name, lambda view: as_features(*_called(name, function, view)))
    if (text := str(given)).lower().endswith(files.HDF5_SUFFIXES):
        path = _existing(Path(text))
        return Method(path.stem, lambda photo: files.hloc_features(path, photo), is_stored=True, path=path)
    kind, _, name = text.rpartition("/")
    if name.lower() in EXTRACTORS and kind in ("", "built-in"):
        if not kind and (path := files.find_archive(photos[0], name, root)).exists():
            raise InputError(f"{name} is built in, but {path} exists too. Say built-in/{name} or stored/{name}.")
        built_in, distance = EXTRACTORS[name.lower()]
        return Method(
            name.lower(), lambda view: as_features(*_called(name, built_in, view)), is_built_in=True, distance=distance
        )
    name, paths = _archives(text, photos, root, f"The built-in features are {', '.join(EXTRACTORS)}.")
    return Method(name, lambda photo: as_features(*_read(paths[photo.path])), is_stored=True, path=root)


def _matcher(given: Any, photos: list[Photo], root: Path | None) -> Method:
    if is_plugin(given):
        name, function, _ = plugin(given)
        return Method(name, match=lambda *views: as_matches(*_called(name, function, *views)))
    if (text := str(given)).lower().endswith(files.HDF5_SUFFIXES):
        cuts = [
            found + len(suffix) for suffix in files.HDF5_SUFFIXES if (found := text.lower().find(f"{suffix}+")) >= 0
        ]
        if not cuts:
            raise InputError(f"{text}: hloc's matches index its features, so name both, as FEATURES.h5+MATCHES.h5")
        features, matches = _existing(Path(text[: cuts[0]])), _existing(Path(text[cuts[0] + 1 :]))
        return Method(
            matches.stem, match=lambda *pair: files.hloc_matches(features, matches, *pair), is_stored=True, path=matches
        )
    name, paths = _archives(
        text, [photo for photo in photos if photo.index], root, "It holds the matches from image 1."
    )
    return Method(name, match=lambda _, photo: as_matches(*_read(paths[photo.path])), is_stored=True, path=root)


def _archives(text: str, photos: list[Photo], root: Path | None, advice: str) -> tuple[str, dict[Path, Path]]:
    name = text.removeprefix("stored/")
    paths = {photo.path: files.find_archive(photo, name, root) for photo in photos}
    if missing := [path for path in paths.values() if not path.exists()]:
        advice = f" {advice}" if len(missing) == len(paths) else ""
        raise InputError(
            f"{missing[0]}: no such file ({len(missing):,} of the {len(paths):,} of {name} are missing).{advice}"
        )
    return name, paths


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return path


def _read(path: Path) -> tuple[Any, str]:
    return files.read_archive(path), str(path)


def _called(name: str, function: Callable[..., Any], *views: View) -> tuple[Any, str]:
    origin, images = f"{name} on {views[-1].photo.path}", [view.image() for view in views]
    with blaming(origin), users_code():
        return function(*images), origin
