"""A saliency dataset of sharp cut-outs on blurred photos, and the maps of three toy methods."""

from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.demo import PHOTOS, photo
from visgauge.images import encode
from visgauge.outputs import write_new


def write(root: Path) -> tuple[Path, list[Path]]:
    """Write the photos, masks and maps. Give the folder of masks and those of the methods."""
    random = np.random.default_rng(0)
    methods = {"centre": _centre, "colour": _colour, "sharpness": _sharpness}
    for back, front in permutations(PHOTOS, 2):
        mask = _blob(random, photo(back).shape[:2])
        scene = np.where(mask[:, :, None], photo(front), cv2.GaussianBlur(photo(back), (0, 0), 3))
        pictures = {"generated/images": scene, "generated/masks": mask * 255}
        for name, method in methods.items():
            values = method(scene.astype(np.float32))
            pictures[f"predictions/{name}"] = np.rint(255 * values / values.max())
        for folder, pixels in pictures.items():
            write_new(root / folder / f"{front}-on-{back}.png", encode(pixels.astype(np.uint8)))
    return root / "generated" / "masks", [root / "predictions" / name for name in methods]


def _blob(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    rows, columns = np.indices(shape) - (random.uniform(0.35, 0.65, 2) * shape)[:, None, None]
    angles = np.arctan2(rows, columns)
    ripple = sum(np.sin(lobes * angles + random.uniform(0, 2 * np.pi)) / lobes for lobes in (2, 3, 5))
    return np.hypot(rows, columns) < random.uniform(70, 110) * (1 + 0.4 * ripple)


def _centre(scene: Array) -> Array:
    rows, columns = (np.linspace(-1, 1, side) for side in scene.shape[:2])
    return np.exp(-4 * (rows[:, None] ** 2 + columns**2))


def _colour(scene: Array) -> Array:
    lab = cv2.cvtColor(cv2.GaussianBlur(scene, (0, 0), 2) / 255, cv2.COLOR_RGB2Lab)
    return np.linalg.norm(lab - np.median(lab, axis=(0, 1)), axis=2)


def _sharpness(scene: Array) -> Array:
    detail = np.abs(cv2.Laplacian(scene.mean(axis=2), -1))
    return cv2.GaussianBlur(np.minimum(detail, 6), (0, 0), 6) ** 2
