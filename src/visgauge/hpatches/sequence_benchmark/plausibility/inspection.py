"""From the evidence of the pairs to findings, each of which says what was seen and how to mend it."""

from collections.abc import Sequence
from pathlib import Path

from visgauge.arrays import Array
from visgauge.hpatches.scenes.geometry import misfit
from visgauge.hpatches.sequence_benchmark.methods.running import Pair
from visgauge.hpatches.sequence_benchmark.pairs import Matched
from visgauge.hpatches.sequence_benchmark.plausibility.corners import falls_short_or_beyond, reading_from_corners
from visgauge.hpatches.sequence_benchmark.plausibility.evidence import FAR, Evidence, Verdict, weigh
from visgauge.hpatches.sequence_benchmark.plausibility.resizing import Reading, astray, reading_from_matches, size_of
from visgauge.hpatches.sequence_benchmark.views import View

# So many images' points are kept, in case no pair shows in which pixels a method's points are.
_KEPT_IMAGES = 6
# Resizing shows in any sequence, so it is sought in only so many of those whose matches are astray.
_FITTED_SEQUENCES = 4
# After so many pairs in a row whose matches agree with nothing, the search is made only on one pair in so many.
_HOPELESS = 20
_NOW_AND_THEN = 11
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
        self._fitted = 0
        self._unknown_in_a_row = 0
        self._doubted: list[tuple[Array, View]] = []

    def examine(self, method: str, pairs: Sequence[tuple[Pair, Matched]]) -> list[str]:
        """The findings on one sequence's pairs."""
        if self._has_misfit:
            return []
        sequence = [self._weighed(pair, found) for pair, found in pairs]
        if finding := self._misfit(sequence):
            self._has_misfit = True
            return [finding]
        if self._has_finding:
            return []
        if finding := _slip(sequence) or self._resizing(sequence):
            self._has_finding = True
            return [f"{method}: {finding}"]
        if any(each.moves and each.verdict is Verdict.CONFIRMED for each in sequence):
            self._has_followed_camera = True
        elif len(self._doubted) < _KEPT_IMAGES:
            self._doubted += zip(sequence[0].given, sequence[0].frames, strict=True)
        return []

    def conclude(self, method: str) -> list[str]:
        """The findings that need all of a method's sequences. With a fixed camera, only the images can show a slip."""
        is_settled = self._has_misfit or self._has_finding or self._has_followed_camera
        doubted = [] if is_settled else self._doubted
        self._start_method()
        for points, frame in doubted:
            if reading := reading_from_corners(points, frame):
                return [f"{method}: its points lie on the corners of {frame.photo.path} only {_cause(reading, frame)}"]
        return []

    def _weighed(self, pair: Pair, found: Matched) -> Evidence:
        may_search = self._unknown_in_a_row < _HOPELESS or self._unknown_in_a_row % _NOW_AND_THEN == 0
        evidence = weigh(pair, found, may_search=may_search)
        if evidence.verdict is Verdict.UNKNOWN:
            self._unknown_in_a_row += 1
        else:
            self._unknown_in_a_row = 0
        return evidence

    def _resizing(self, sequence: Sequence[Evidence]) -> str | None:
        pairs = astray(sequence)
        if not pairs or self._fitted == _FITTED_SEQUENCES:
            return None
        self._fitted += 1
        if (reading := reading_from_matches(pairs)) is None:
            return None
        frame = pairs[0].frames[0]
        return f"its matches fit the homographies of {frame.photo.sequence.folder} only {_cause(reading, frame)}"

    def _misfit(self, sequence: Sequence[Evidence]) -> str | None:
        """Compare the images of the pairs whose matches are elsewhere, or else perhaps of one doubtful pair."""
        suspects = [each for each in sequence if each.miss > FAR]
        # Without a lead, a run reads the images of only one pair. More would slow every bad method.
        if not suspects and not self._has_checked_blindly:
            suspects = _doubtful(sequence)[:1]
            self._has_checked_blindly = bool(suspects)
        for each in suspects:
            first, second = (frame.photo for frame in each.frames)
            path = second.homography_file
            if path not in self._checked:
                self._checked.add(path)
                if cause := misfit(first.decode(), second.decode(), second.homography):
                    return f"{path}: {cause}"
        return None


def _doubtful(sequence: Sequence[Evidence]) -> list[Evidence]:
    """The pairs whose matches cannot vouch for the homography and the images, unless the camera is plainly fixed."""
    moving = [each for each in sequence if each.moves]
    unknown = [each for each in sequence if each.verdict is Verdict.UNKNOWN]
    if not moving:
        return [each for each in unknown if each.frames[0].shape != each.frames[1].shape]
    first = sequence[0]
    # Stored points may fit the homographies of images that were resized later. That matters where sizes are used.
    if not unknown and first.is_scaled and falls_short_or_beyond(first.given[0], first.frames[0]):
        return moving[::-1]
    return unknown


def _slip(sequence: Sequence[Evidence]) -> str | None:
    for each in sequence:
        if each.verdict in _SLIPS:
            path = each.frames[1].photo.homography_file
            return f"its matches miss {path} by {each.miss:,.0f} px, but fit it {_SLIPS[each.verdict]}"
    return None


def _cause(reading: Reading, frame: View) -> str:
    if (reading.scales == 1).all():
        return _SLIPS[Verdict.SWAPPED]
    height, width = frame.shape
    seen_width, seen_height = reading.scales * size_of(frame)
    cause = (
        f"as if image {frame.photo.index + 1} had about {seen_width:,.0f} x {seen_height:,.0f} pixels, but it has "
        f"{width:,} x {height:,}. Undo your resizing, cropping and padding: stored points must be in the original "
        "image, and a function's in the image that it gets."
    )
    return f"{cause} Also, x and y are swapped. {_SWAPPED}" if reading.is_swapped else cause
