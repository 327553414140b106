"""The four protocols in use on the full images. Each is data, and every result stores its own."""

from dataclasses import dataclass, field
from typing import Literal

HIGH_RESOLUTION = (
    *("i_contruction", "i_crownnight", "i_dc", "i_pencils", "i_whitebuilding"),
    *("v_artisans", "v_astronautis", "v_talent"),
)


@dataclass(frozen=True)
class Resize:
    """The images that methods see, and the frame in which errors are measured.

    With `cover`, a (height, width), an image is scaled to cover that and cropped to its centre. With `short_side`, it
    is scaled to that, and its sides are floored to a `multiple`. With neither, it stays as it is.
    """

    cover: tuple[int, int] | None = None
    short_side: int | None = None
    enlarge: bool = True
    multiple: int = 1
    antialias: bool = False


@dataclass(frozen=True)
class Selection:
    """Which keypoints of an image count: the `limit` strongest, of those in the other image's view if `shared_view`.

    `suppression` is the radius within which a built-in detector keeps only its strongest point.
    """

    limit: int | None = None
    shared_view: bool = False
    suppression: int = 0


@dataclass(frozen=True)
class Repeatability:
    resize: Resize
    keypoints: Selection
    radius: float


@dataclass(frozen=True)
class SequenceProtocol:
    """`thresholds` gives the RANSAC threshold for each estimator that the protocol allows, the default first.

    `far_corner` is "pixel" for (w - 1, h - 1) and "edge" for (w, h). `measures` lists, for each family in
    `summary.FAMILIES`, the distances in pixels at which it is reported.
    """

    name: str
    measures: dict[str, tuple[int, ...]]
    left_out: tuple[str, ...] = HIGH_RESOLUTION
    resize: Resize = Resize()
    keypoints: Selection = Selection()
    match_limit: int | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    far_corner: Literal["pixel", "edge"] = "pixel"
    repeatability: Repeatability | None = None

    @property
    def estimator(self) -> str | None:
        return next(iter(self.thresholds), None)


SEQUENCE_PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        SequenceProtocol("d2net", {"mma": tuple(range(1, 11))}),
        SequenceProtocol(
            "superpoint",
            {"homography_accuracy": (1, 3, 5)},
            left_out=(),
            resize=Resize(cover=(480, 640)),
            keypoints=Selection(1000, shared_view=True, suppression=8),
            match_limit=1000,
            thresholds={"opencv": 3.0},
            repeatability=Repeatability(Resize(cover=(240, 320)), Selection(300, shared_view=True, suppression=4), 3),
        ),
        SequenceProtocol(
            "loftr",
            {"homography_auc": (3, 5, 10)},
            resize=Resize(short_side=480, enlarge=False, multiple=8),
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
        ),
    )
}
