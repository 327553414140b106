"""The five protocols in use on the full images. Each is data, checked when it is made and stored in its results."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.sequence_benchmark.measures import FAMILIES

HIGH_RESOLUTION = (
    *("i_contruction", "i_crownnight", "i_dc", "i_pencils", "i_whitebuilding"),
    *("v_artisans", "v_astronautis", "v_talent"),
)
# Each estimator, and whether it takes a threshold.
ESTIMATORS = {"opencv": True, "magsac": True, "poselib": True, "dlt": False}
# Raised when a protocol comes to give other scores. Results of format versions 1 and 2 have definition 1.
DEFINITION = 2


def check_count(what: str, count: object, least: int = 1) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {count!r}.")


def check_pixels(what: str, pixels: object, *, may_be_zero: bool = False) -> None:
    is_number = isinstance(pixels, Real) and not isinstance(pixels, bool) and 0 <= float(pixels) < math.inf
    if not is_number or (pixels == 0 and not may_be_zero):
        raise InputError(f"{what} must be a number of pixels {'from' if may_be_zero else 'above'} 0, not {pixels!r}.")


def checked_measures(measures: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
    """The thresholds of each family of measures, as plain numbers and each once."""
    checked = {}
    for name, given in measures.items():
        family = choose("measure", name, FAMILIES)
        thresholds = tuple(given) if isinstance(given, Iterable) else (given,)
        if family.has_threshold and not thresholds:
            raise InputError(f"The measure {name} needs a threshold in pixels, as in {name}@3.")
        if thresholds and not family.has_threshold:
            raise InputError(f"The measure {name} takes no threshold.")
        for pixels in thresholds:
            # An area up to 0 pixels would be 0 / 0.
            check_pixels(f"The threshold of {name}", pixels, may_be_zero=name != "homography_auc")
        checked[name] = tuple(dict.fromkeys(map(_plain, thresholds)))
    return checked


def _plain(number: float) -> float:
    return int(number) if number == int(number) else float(number)


@dataclass(frozen=True)
class Resize:
    """The images that methods see, and the frame in which errors are measured. By default they stay as they are.

    Attributes:
        cover: A (height, width). An image is scaled to cover that, and cropped to its centre.
        short_side: An image is scaled so that its shorter side has this length.
        enlarge: Whether an image with a shorter side than that is scaled too.
        multiple: The sides are then floored to a multiple of this.
        antialias: Whether an image is blurred before it is shrunk, as kornia does.
        rounds: Whether the longer side is rounded to whole pixels, and not truncated.
    """

    cover: tuple[int, int] | None = None
    short_side: int | None = None
    enlarge: bool = True
    multiple: int = 1
    antialias: bool = False
    rounds: bool = False

    def __post_init__(self) -> None:
        check_count("The multiple", self.multiple)
        if self.short_side is not None:
            check_count("The short side", self.short_side)
        if self.cover is None:
            return
        if self.short_side is not None or self.multiple != 1:
            raise InputError("An image is resized either to `cover`, or by `short_side` and `multiple`.")
        if not isinstance(self.cover, tuple | list) or len(self.cover) != 2:
            raise InputError(f"`cover` is a height and a width, not {self.cover!r}.")
        for side in self.cover:
            check_count("A side to cover", side)

    @property
    def changes_images(self) -> bool:
        return bool(self.cover or self.short_side or self.multiple > 1)


@dataclass(frozen=True)
class Selection:
    """Which keypoints of an image count. By default all do.

    Attributes:
        limit: Only this many of the strongest are kept.
        shared_view: Whether only those count that the other image shows.
        suppression: The radius within which a built-in detector keeps only its strongest point.
        rising: Whether the kept points are sorted by rising score. RANSAC depends on their order.
    """

    limit: int | None = None
    shared_view: bool = False
    suppression: int = 0
    rising: bool = False

    def __post_init__(self) -> None:
        if self.limit is not None:
            check_count("The number of keypoints", self.limit)
        check_count("The radius of suppression", self.suppression, least=0)


@dataclass(frozen=True)
class Repeatability:
    """The images and keypoints on which repeatability is measured, and the distance within which a point repeats."""

    resize: Resize
    keypoints: Selection
    radius: float

    def __post_init__(self) -> None:
        check_pixels("The radius of repeatability", self.radius, may_be_zero=True)


@dataclass(frozen=True)
class SequenceProtocol:
    """How pairs of full images are scored. Make your own from one of `SEQUENCE_PROTOCOLS`, under a new name.

    Attributes:
        name: What tables call it.
        measures: For each family, such as "mma" or "homography_auc", its thresholds in pixels.
        left_out: The sequences that are not scored.
        resize: The images that methods see.
        keypoints: Which keypoints are matched.
        match_limit: Only this many of the best matches are kept.
        thresholds: Estimators, the default first, and their thresholds in pixels. Any other takes the first's.
        far_corner: "pixel" for (w - 1, h - 1), or "edge" for (w, h).
        repeatability: How repeatability is measured, if it is.
        iterations: The most samples that `opencv` and `magsac` try.
        confidence: How sure those two must be of their result to stop earlier.
        single_precision: Whether the estimator gets its points as float32.
        unit_side: If given, thresholds and corner errors are in units of image k's shorter side over this.

    Raises:
        InputError: If the settings cannot give a score.

    Examples:
        >>> from dataclasses import replace
        >>> from visgauge import hpatches
        >>> strict = replace(hpatches.SEQUENCE_PROTOCOLS["d2net"], name="strict", measures={"mma": (0.5, 1)})
        >>> strict.measures
        {'mma': (0.5, 1)}
    """

    name: str
    measures: dict[str, tuple[float, ...]]
    left_out: tuple[str, ...] = HIGH_RESOLUTION
    resize: Resize = field(default_factory=Resize)
    keypoints: Selection = field(default_factory=Selection)
    match_limit: int | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    far_corner: Literal["pixel", "edge"] = "pixel"
    repeatability: Repeatability | None = None
    iterations: int = 2000
    confidence: float = 0.995
    single_precision: bool = False
    unit_side: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A protocol needs a name, not {self.name!r}.")
        with blaming(f"The protocol {self.name}"):
            object.__setattr__(self, "measures", checked_measures(self.measures))
            self._check_parts()
            self._check_estimation()
        object.__setattr__(self, "left_out", tuple(self.left_out))

    def _check_parts(self) -> None:
        if not self.measures and not self.repeatability:
            raise InputError("It has no measure.")
        if isinstance(self.left_out, str):
            raise InputError(f"`left_out` is a tuple of names, such as {(self.left_out,)}.")
        kinds = {"resize": Resize, "keypoints": Selection}
        if self.repeatability is not None:
            kinds["repeatability"] = Repeatability
        for name, kind in kinds.items():
            if not isinstance(getattr(self, name), kind):
                raise InputError(f"`{name}` is a {kind.__name__}, not {getattr(self, name)!r}.")
        if self.match_limit is not None:
            check_count("The number of matches", self.match_limit)

    def _check_estimation(self) -> None:
        needing = [name for name in self.measures if FAMILIES[name].needs_estimate]
        if needing and not self.thresholds:
            raise InputError(f'{needing[0]} needs an estimator and its threshold, as in thresholds={{"opencv": 3}}.')
        for estimator, threshold in self.thresholds.items():
            choose("estimator", estimator, ESTIMATORS)
            check_pixels(f"The threshold of {estimator}", threshold)
        choose("far corner", self.far_corner, dict.fromkeys(("pixel", "edge")))
        check_count("The number of iterations", self.iterations)
        if not 0 < self.confidence < 1:
            raise InputError(f"The confidence must lie between 0 and 1, not {self.confidence!r}.")
        if self.unit_side is not None:
            check_count("`unit_side`", self.unit_side)

    @property
    def estimator(self) -> str | None:
        """The default estimator, if homographies are estimated."""
        return next(iter(self.thresholds), None)

    def settings(self) -> dict[str, Any]:
        """What runs must agree in to share a table, in the types that they have once they are saved and loaded."""
        settings = asdict(self)
        settings["base_protocol"] = settings.pop("name")
        settings["definition"] = DEFINITION
        settings["error_frame"] = "resized" if self.resize.changes_images else "original"
        return json.loads(json.dumps(settings, default=lambda number: number.item()))


SEQUENCE_PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        SequenceProtocol("d2net", {"mma": tuple(range(1, 11)), "mma_score": ()}),
        SequenceProtocol(
            "superpoint",
            {"homography_accuracy": (1, 3, 5)},
            left_out=(),
            resize=Resize(cover=(480, 640)),
            keypoints=Selection(1000, shared_view=True, suppression=8, rising=True),
            match_limit=1000,
            thresholds={"opencv": 3.0},
            repeatability=Repeatability(
                Resize(cover=(240, 320)), Selection(300, shared_view=True, suppression=4, rising=True), 3
            ),
        ),
        SequenceProtocol(
            "loftr",
            {"homography_auc": (3, 5, 10)},
            resize=Resize(short_side=480, enlarge=False, multiple=8, rounds=True),
            match_limit=1024,
            thresholds={"opencv": 3.0},
        ),
        SequenceProtocol(
            "glue-factory",
            {"homography_auc": (1, 3, 5), "median_precision": (1, 3)},
            resize=Resize(short_side=480, antialias=True),
            keypoints=Selection(1024),
            thresholds={"opencv": 0.5, "poselib": 1.0},
            far_corner="edge",
            iterations=3000,
            single_precision=True,
        ),
        SequenceProtocol(
            "dkm",
            {"homography_auc": (3, 5, 10)},
            match_limit=5000,
            thresholds={"opencv": 3.0},
            confidence=0.99999,
            unit_side=480,
        ),
    )
}
