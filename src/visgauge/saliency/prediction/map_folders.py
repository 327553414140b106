"""The folders that `predict` fills: which of their maps are kept, and which are still to make."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from visgauge._files.images import read_image, rgb_photo
from visgauge._files.journal import MAPS, Line, read_lines
from visgauge._files.outputs import Job, mark
from visgauge._files.paths import absolute, listing
from visgauge._runtime.resuming import is_unchanged
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.saliency.data.inventory import PhotoSet
from visgauge.saliency.prediction.own_models import OwnModel


class Predicted(NamedTuple):
    """One folder of maps.

    Attributes:
        folder: Where they are.
        written: How many were made now.
        reused: How many were kept from before.
        seconds_per_image: The mean time that one took, without reading and writing files.
    """

    folder: Path
    written: int
    reused: int
    seconds_per_image: float


class MadeMap(NamedTuple):
    content: bytes
    seconds: float
    traits: Sequence[float] = ()


class MapFolder:
    """One model's maps of one dataset. `digests` are those of the photos, by image. The folder must be locked."""

    def __init__(
        self, folder: Path, recipe: str, details: Mapping[str, str], photos: PhotoSet, digests: Mapping[str, str]
    ) -> None:
        self.job = Job(folder, MAPS, recipe, details=details)
        self.photos = photos.photos
        self._source = str(absolute(photos.folder))
        self._digests = digests
        self._earlier = read_lines(folder)
        self.job.check(map(_file, digests))
        self._is_model_changed = False
        self.lines: dict[str, Line] = {}
        for image, digest in digests.items():
            line = self._earlier.get(_file(image))
            if line is None or not (folder / line.name).exists():
                continue
            if line.input != digest and line.source != self._source:
                raise InputError(f"{folder / line.name}: was made from {line.source}; choose another output folder")
            if self.job.is_current(line, digest):
                self.lines[image] = line
        self._reused = len(self.lines)

    def missing(self) -> list[str]:
        return [image for image in self.photos if image not in self.lines]

    def keep_nothing(self) -> None:
        """The model gives other maps than before, although its recipe is the same."""
        self._is_model_changed = True
        self.lines = {}
        self._reused = 0

    def _outdated(self) -> list[Line]:
        return [line for line in self._earlier.values() if self._is_model_changed or line.recipe != self.job.recipe]

    def outdated_recipes(self) -> set[str]:
        return {line.recipe for line in self._outdated()}

    def make_room(self) -> None:
        """Remove the maps that are to be made again, and those that an earlier model made of other photos."""
        gone = {line.name for line in self._outdated()} | set(map(_file, self.missing()))
        self.job.keep_only(self._earlier.keys() - gone)

    def add(self, image: str, made: MadeMap) -> None:
        line = self.job.line(_file(image), made.content)._replace(
            input=self._digests[image], source=self._source, seconds=made.seconds, traits=made.traits
        )
        self.job.add(line, made.content)
        self.lines[image] = line

    def summary(self) -> Predicted:
        seconds = sum(line.seconds for line in self.lines.values()) / len(self.lines)
        return Predicted(self.job.folder, len(self.lines) - self._reused, self._reused, seconds)


def recheck(model: OwnModel, folders: Sequence[MapFolder]) -> None:
    """Keep a user's maps only if the model gives some of them again. One that differs puts all datasets out of date."""
    kept = [(folder, image) for folder in folders for image in folder.lines]

    def stored(item: tuple[MapFolder, str]) -> Array:
        folder, image = item
        return read_image(str(folder.job.folder / _file(image))).pixels

    def fresh(item: tuple[MapFolder, str]) -> Array:
        folder, image = item
        photo = rgb_photo(folder.photos[image])
        with blaming(folder.photos[image]):
            return model.predict([photo])[0]

    # The place in the run is a trait too, which spreads the checks over the datasets.
    traits = [[place, *folder.lines[image].traits] for place, (folder, image) in enumerate(kept)]
    if not is_unchanged(kept, stored, fresh, traits):
        for folder in folders:
            folder.keep_nothing()


def begin(folders: Sequence[MapFolder], home: Path) -> None:
    """Mark all of one model's folders as unfinished, and then remove what is out of date in any of them.

    So wherever the run is killed, old maps are never scored with new ones. The datasets in the model's `home` that
    this run leaves out stay marked, if the earlier model made their maps.
    """
    outdated = {recipe for folder in folders for recipe in folder.outdated_recipes()}
    for other in (home / name for name in listing(home).folders):
        if any(line.recipe in outdated for line in read_lines(other).values()):
            mark(other, finished=False)
    for folder in folders:
        mark(folder.job.folder, finished=False)
    for folder in folders:
        folder.make_room()


def _file(image: str) -> str:
    return f"{image}.png"
