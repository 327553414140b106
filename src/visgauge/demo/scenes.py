"""Saliency datasets of sharp cut-outs on blurred photos: still images, and short videos."""

from functools import cache
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from visgauge import saliency
from visgauge._files.images import encode
from visgauge._files.outputs import write_new
from visgauge.arrays import Array
from visgauge.demo import PHOTOS, photo

MODELS = "RBD,GMR,RC,FT,SR,AAM"
_SMALLER_SHAPE = (240, 320)
# For each dataset: how many objects an image has, and the range of their radii in pixels.
_DATASETS = {"Large": (1, 55, 80), "Small": (1, 25, 40), "Double": (2, 30, 50)}
# For each dataset: how far the object goes in one frame, as a share of the width, and how much it grows.
_VIDEOS = {"Drift": (0.04, 1.0), "Zoom": (0.0, 1.08)}
_FRAMES = 7
# A background's levels are multiplied by the first, and the second is added.
_CONTRAST = 0.72
_LIFT = 55


def write(root: Path) -> tuple[Path, list[Path]]:
    """Write the dataset `generated`, and six models' maps of it. Give the folder of masks and those of the methods."""
    masks = write_scenes(root / "generated")
    return masks, [each.folder for each in saliency.predict_folder(masks.parent, MODELS, root / "maps", masks=masks)]


def write_scenes(dataset: Path) -> Path:
    """Write twelve photos and their masks. Give the folder of masks."""
    random = np.random.default_rng(0)
    for back, front in permutations(PHOTOS, 2):
        shape = photo(back).shape[:2]
        centre = random.uniform(0.35, 0.65, 2)
        phases = _phases(random)
        mask = _blob(shape, centre, random.uniform(70, 110), phases)
        _write_scene(dataset, f"{front}-on-{back}", cv2.GaussianBlur(photo(back), (0, 0), 3), photo(front), mask)
    return dataset / "masks"


def write_datasets(root: Path) -> None:
    """Write three datasets of twelve photos, which differ in the size and the number of their objects."""
    random = np.random.default_rng(1)
    for dataset, (objects, smallest, largest) in _DATASETS.items():
        for number, (back, front) in enumerate(permutations(PHOTOS, 2), 1):
            mask = np.zeros(_SMALLER_SHAPE, bool)
            for place in range(objects):
                # Each object has its own part of the width.
                centre = np.array([random.uniform(0.35, 0.65), (place + random.uniform(0.35, 0.65)) / objects])
                mask |= _blob(_SMALLER_SHAPE, centre, random.uniform(smallest, largest), _phases(random))
            _write_scene(root / dataset, f"{number:02}", _faded(back), _smaller(front), mask)


def write_videos(root: Path) -> None:
    """Write two datasets of four videos. In one the object drifts sideways, and in the other it grows."""
    random = np.random.default_rng(2)
    for dataset, (step, growth) in _VIDEOS.items():
        for back, front in zip(PHOTOS, np.roll(PHOTOS, 1).tolist(), strict=True):
            start = random.uniform(0.35, 0.5, 2)
            phases = _phases(random)
            for frame in range(_FRAMES):
                mask = _blob(_SMALLER_SHAPE, start + np.array([0, frame * step]), 45 * growth**frame, phases)
                _write_scene(root / dataset / front, f"{frame:02}", _faded(back), _smaller(front), mask)


def _smaller(name: str) -> Array:
    return cv2.resize(photo(name), _SMALLER_SHAPE[::-1], interpolation=cv2.INTER_AREA)


@cache
def _faded(name: str) -> Array:
    """A photo that is blurred and pale, so that a cut-out on it stands out."""
    return cv2.convertScaleAbs(cv2.GaussianBlur(_smaller(name), (0, 0), 5), alpha=_CONTRAST, beta=_LIFT)


def _write_scene(folder: Path, name: str, behind: Array, ahead: Array, mask: Array) -> None:
    scene = np.where(mask[:, :, None], ahead, behind)
    write_new(folder / "images" / f"{name}.png", encode(scene))
    write_new(folder / "masks" / f"{name}.png", encode(np.where(mask, np.uint8(255), np.uint8(0))))


def _phases(random: np.random.Generator) -> dict[int, float]:
    """An outline is a sum of waves. This gives each wave's turn, by its number of lobes."""
    return {lobes: random.uniform(0, 2 * np.pi) for lobes in (2, 3, 5)}


def _blob(shape: tuple[int, ...], centre: Array, radius: float, phases: dict[int, float]) -> Array:
    """A mask with a wavy outline. `centre` is in shares of the height and the width."""
    rows, columns = np.indices(shape) - (centre * shape)[:, None, None]
    angles = np.arctan2(rows, columns)
    ripple = sum(np.sin(lobes * angles + phase) / lobes for lobes, phase in phases.items())
    return np.hypot(rows, columns) < radius * (1 + 0.4 * ripple)
