"""A method, and what it finds in the views of a photo or of a pair."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from visgauge._runtime.plugins import users_code
from visgauge.arrays import Array
from visgauge.errors import blaming
from visgauge.hpatches.sequence_benchmark.methods.built_in import unsuppressed
from visgauge.hpatches.sequence_benchmark.methods.points import Features, Matches, as_features, as_matches
from visgauge.hpatches.sequence_benchmark.protocols import Resize, Selection
from visgauge.hpatches.sequence_benchmark.views import Photo, View

Found = TypeVar("Found", Features, Matches)
FULL_SIZE = Resize()


class Seen(NamedTuple):
    """One photo in the protocol's view and, for repeatability, in a second one; with the features of each, if any.

    `given` are the points as the method gave them, in the pixels of `frame`. `seconds` is how long its call took.
    """

    views: list[View]
    frame: View
    features: Sequence[Features] = ()
    given: Array = np.empty((0, 2))
    seconds: float = np.nan


class Pair(NamedTuple):
    """Image 1 and another, with a matcher's matches between their first views."""

    first: Seen
    second: Seen
    matches: Matches | None = None


@dataclass(frozen=True)
class Method:
    """Features or a matcher.

    A stored `source` takes a photo or two, and gives `Features` or `Matches` in their original pixels. Any other takes
    the images of their views. `found_under` is the resizing under which stored points were found, as far as is known.
    """

    name: str
    kind: Literal["stored", "built-in", "function"]
    source: Callable[..., Any]
    is_matcher: bool = False
    distance: str | None = None
    path: Path | None = None
    found_under: Resize = FULL_SIZE

    def look_at(self, photo: Photo, resizes: Sequence[Resize]) -> Seen:
        """Read of a photo what the method will need."""
        if self.kind != "stored":
            photo.decode()
        views = [View(photo, resize) for resize in resizes]
        return Seen(views, View(photo, FULL_SIZE) if self.kind == "stored" else views[0])

    def describe(self, seen: Seen, selections: Sequence[Selection]) -> Seen:
        """Add the features in each view."""
        if self.is_matcher:
            return seen
        if self.kind == "stored":
            stored = self.source(seen.frame.photo)
            return seen._replace(features=[_placed(stored, view) for view in seen.views], given=stored.points)
        calls = [self._call(as_features, view) for view in seen.views]
        features = [self._thinned(found, each.suppression) for (found, _), each in zip(calls, selections, strict=True)]
        return seen._replace(features=features, given=features[0].points, seconds=calls[0][1])

    def at_full_size(self, photo: Photo) -> Features:
        """The features under no protocol."""
        return self.describe(self.look_at(photo, [FULL_SIZE]), [Selection()]).features[0]

    def pair(self, first: Seen, second: Seen) -> Pair:
        """Add a matcher's matches."""
        if not self.is_matcher:
            return Pair(first, second)
        own = first.views[0]
        other = second.views[0]
        if self.kind == "stored":
            given = self.source(own.photo, other.photo)
            seconds = np.nan
            matches = given._replace(firsts=own.placed(given.firsts), seconds=other.placed(given.seconds))
            if own.resize.cover:
                matches = matches.only(own.escapes_crop(matches.firsts) & other.escapes_crop(matches.seconds))
        else:
            given, seconds = self._call(as_matches, own, other)
            matches = given
        return Pair(first._replace(given=given.firsts), second._replace(given=given.seconds, seconds=seconds), matches)

    def _call(self, check: Callable[[Any, str], Found], *views: View) -> tuple[Found, float]:
        """The time includes the check, since only fetching a result waits for a GPU."""
        origin = f"{self.name} on {views[-1].photo.path}"
        images = [view.image() for view in views]
        began = time.perf_counter()
        with blaming(origin), users_code():
            returned = self.source(*images)
        return check(returned, origin), time.perf_counter() - began

    def _thinned(self, features: Features, radius: int) -> Features:
        if self.kind == "built-in" and radius and features.scores is not None:
            return features.only(unsuppressed(features.points, features.scores, radius))
        return features


def _placed(features: Features, view: View) -> Features:
    if not view.resize.changes_images:
        return features
    placed = features._replace(points=view.placed(features.points))
    return placed.only(view.escapes_crop(placed.points)) if view.resize.cover else placed
