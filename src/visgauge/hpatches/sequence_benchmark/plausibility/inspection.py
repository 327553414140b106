"""From the evidence of the pairs to findings, each of which says what was seen and how to mend it."""

from collections.abc import Sequence
from pathlib import Path

from visgauge.arrays import Array
from visgauge.hpatches.scenes.geometry import misfit
from visgauge.hpatches.sequence_benchmark.plausibility import sizes
from visgauge.hpatches.sequence_benchmark.plausibility.evidence import FAR, Evidence, Verdict
from visgauge.hpatches.sequence_benchmark.views import View

# The first images whose points are kept, in case no pair shows in which pixels a method's points are.
_KEPT_IMAGES = 4
_SWAPPED = "Points must be (x, y), not (row, column)."
_SLIPS = {
    Verdict.SWAPPED: f"once x and y are swapped. {_SWAPPED}",
    Verdict.INVERTED: (
        "once it is inverted. It must map image 1 into the other image, and a matcher's first points are in image 1."
    ),
    Verdict.TRANSPOSED: "once it is transposed. It must map the column (x, y, 1), and so ends in the line h31 h32 h33.",
}


class Inspection:
    """One run's search for implausible input. It reports one finding for the sequences, and one for each method."""

    def __init__(self) -> None:
        self._checked: set[Path] = set()
        self._has_checked_blindly = False
        self._has_misfit = False
        self._start_method()

    def _start_method(self) -> None:
        self._has_finding = False
        self._has_followed_camera = False
        self._doubted: list[tuple[Array, View]] = []

    def examine(self, method: str, sequence: Sequence[Evidence]) -> list[str]:
        """The findings on one sequence's pairs."""
        if self._has_misfit:
            return []
        if finding := self._misfit(sequence):
            self._has_misfit = True
            return [finding]
        if self._has_finding:
            return []
        if finding := _slip(sequence):
            self._has_finding = True
            return [f"{method}: {finding}"]
        first = sequence[0]
        if any(each.moves and each.verdict is Verdict.CONFIRMED for each in sequence):
            self._has_followed_camera = True
        elif len(self._doubted) < _KEPT_IMAGES:
            self._doubted.append((first.given[0], first.frames[0]))
        return []

    def conclude(self, method: str) -> list[str]:
        """The findings that need all of a method's sequences. With a fixed camera, only the images can show a slip."""
        is_settled = self._has_misfit or self._has_finding or self._has_followed_camera
        doubted = [] if is_settled else self._doubted
        self._start_method()
        for points, frame in doubted:
            if sizes.falls_short_or_beyond(points, frame) and (reading := sizes.reading_from_corners(points, frame)):
                is_swapped, scale = reading
                cause = f"once x and y are swapped. {_SWAPPED}" if is_swapped else _resized(scale, frame)
                return [f"{method}: its points lie on the corners of {frame.photo.path} only {cause}"]
        return []

    def _misfit(self, sequence: Sequence[Evidence]) -> str | None:
        """Compare the images of the pairs whose matches are elsewhere, or else perhaps of one doubtful pair."""
        suspects = [each for each in sequence if each.miss > FAR]
        # Without a lead, a run reads the images of only one pair. More would slow every bad method.
        if not suspects and not self._has_checked_blindly:
            suspects = _doubtful(sequence)[:1]
            self._has_checked_blindly = bool(suspects)
        for each in suspects:
            first, second = (frame.photo for frame in each.frames)
            path = second.sequence.homography_files[second.index - 1]
            if path not in self._checked:
                self._checked.add(path)
                if cause := misfit(first.decode(), second.decode(), second.sequence.homographies[second.index - 1]):
                    return f"{path}: {cause}"
        return None


def _doubtful(sequence: Sequence[Evidence]) -> list[Evidence]:
    """The pairs in which the camera moves, and whose matches cannot vouch for the homography and the images."""
    moving = [each for each in sequence if each.moves]
    unknown = [each for each in moving if each.verdict is Verdict.UNKNOWN]
    first = sequence[0]
    # Stored points may fit the homographies of images that were resized later. That matters where sizes are used.
    if not unknown and first.is_scaled and sizes.falls_short_or_beyond(first.given[0], first.frames[0]):
        return moving[::-1]
    return unknown


def _slip(sequence: Sequence[Evidence]) -> str | None:
    for each in sequence:
        if each.verdict in _SLIPS:
            photo = each.frames[1].photo
            path = photo.sequence.homography_files[photo.index - 1]
            return f"its matches miss {path} by {each.miss:,.0f} px, but fit it {_SLIPS[each.verdict]}"
    if (scale := sizes.scale_from_matches(sequence)) is None:
        return None
    frame = sequence[0].frames[0]
    return f"its matches fit the homographies of {frame.photo.sequence.folder} only {_resized(scale, frame)}"


def _resized(scale: Array, frame: View) -> str:
    height, width = frame.shape
    return (
        f"as if image 1 had about {width * scale[0]:,.0f} x {height * scale[1]:,.0f} pixels, but it has {width:,} x "
        f"{height:,}. Scale the points back: stored ones to the original image, a function's to the image that it gets."
    )
