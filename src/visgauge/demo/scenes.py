"""A saliency dataset of sharp cut-outs on blurred photos, and the maps of six of the models."""

from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from visgauge import saliency
from visgauge._files.images import encode
from visgauge._files.outputs import write_new
from visgauge.arrays import Array
from visgauge.demo import PHOTOS, photo


def write(root: Path) -> tuple[Path, list[Path]]:
    """Write the photos, masks and maps. Give the folder of masks and those of the methods."""
    random = np.random.default_rng(0)
    for back, front in permutations(PHOTOS, 2):
        mask = _blob(random, photo(back).shape[:2])
        scene = np.where(mask[:, :, None], photo(front), cv2.GaussianBlur(photo(back), (0, 0), 3))
        for folder, pixels in {"images": scene, "masks": mask * np.uint8(255)}.items():
            write_new(root / "generated" / folder / f"{front}-on-{back}.png", encode(pixels))
    masks = root / "generated" / "masks"
    return masks, [
        each.folder
        for each in saliency.predict_folder(masks.parent, "RBD,GMR,RC,FT,SR,AAM", root / "maps", masks=masks)
    ]


def _blob(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    rows, columns = np.indices(shape) - (random.uniform(0.35, 0.65, 2) * shape)[:, None, None]
    angles = np.arctan2(rows, columns)
    ripple = sum(np.sin(lobes * angles + random.uniform(0, 2 * np.pi)) / lobes for lobes in (2, 3, 5))
    return np.hypot(rows, columns) < random.uniform(70, 110) * (1 + 0.4 * ripple)
