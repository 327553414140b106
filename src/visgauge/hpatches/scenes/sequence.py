"""A sequence in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from visgauge._files.images import encode, given_photo
from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge._files.pixels import coloured
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.scenes.homographies import as_homography, homography_text


@dataclass(frozen=True, eq=False)
class ImageSequence:
    """Images of one scene, and how they map onto each other.

    Attributes:
        images: Each of shape (height, width) or (height, width, 3). They may differ in size.
        homographies: Each of shape (3, 3). Number k maps pixels (x, y, 1) of the first image into `images[k + 1]`.

    Examples:
        >>> import numpy as np
        >>> from visgauge import demo, hpatches
        >>> photo = demo.photo("coffee")
        >>> hpatches.ImageSequence([photo, photo // 2], [np.eye(3)]).save("i_coffee")
    """

    images: Sequence[Array] = field(repr=False)
    homographies: Sequence[Array] = field(repr=False)

    def __post_init__(self) -> None:
        if not 0 < len(self.homographies) == len(self.images) - 1:
            raise InputError(
                f"A sequence has a homography for each image after the first, "
                f"not {len(self.homographies)} for {len(self.images)} images."
            )
        images = [given_photo(image, f"image {number}") for number, image in enumerate(self.images, 1)]
        homographies = []
        for number, homography in enumerate(self.homographies, 2):
            with blaming(f"the homography to image {number}"):
                homographies.append(as_homography(homography))
        object.__setattr__(self, "images", images)
        object.__setattr__(self, "homographies", homographies)

    def files(self) -> dict[str, bytes]:
        """The sequence in the HPatches layout."""
        images = {f"{number}.ppm": encode(coloured(image), ".ppm") for number, image in enumerate(self.images, 1)}
        return images | {f"H_1_{number}": homography_text(each) for number, each in enumerate(self.homographies, 2)}

    def save(self, folder: PathLike) -> None:
        """Write the HPatches layout, in place of any sequence that Visgauge saved there before."""
        Job(Path(folder), "a sequence").write(self.files())
