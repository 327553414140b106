"""A sequence with exact homographies, made from one photo."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from visgauge._files.images import given_photo
from visgauge._files.paths import PathLike
from visgauge._numerics.seeds import generator
from visgauge.arrays import Array
from visgauge.errors import choose
from visgauge.hpatches.data.layouts import TARGETS
from visgauge.hpatches.scenes.homographies import resizing
from visgauge.hpatches.scenes.sequence import ImageSequence

_STEEPEST_TILT = np.radians(55)
_LARGEST_ROLL = np.radians(25)
_NOISE = 1.5


def make_sequence(photo: PathLike | ArrayLike, change: str = "viewpoint", *, seed: int = 0) -> ImageSequence:
    """A photo and five views of it that differ more and more, with exact homographies and a little sensor noise.

    Args:
        photo: A path, or an array of shape (height, width) or (height, width, 3).
        change: Under "viewpoint" the photo is a flat picture on black, and the camera tilts by up to 55 degrees, rolls
            and backs away. Under "illumination" the exposure, gamma, colour and direction of the light change.
        seed: Decides the movements, the light and the noise.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> sequence = hpatches.make_sequence(demo.photo("coffee"), "illumination")
        >>> len(sequence.images), len(sequence.homographies)
        (6, 5)
    """
    view = choose("change", change, {"viewpoint": _moved, "illumination": _relit})
    reference = given_photo(photo, "photo")
    random = generator(seed)
    images = [reference]
    homographies = []
    for strength in np.arange(1, TARGETS + 1) / TARGETS:
        image, homography = view(reference.astype(np.float32), strength, random)
        image += _NOISE * random.standard_normal(image.shape, np.float32)
        images.append(np.rint(image).clip(0, 255).astype(np.uint8))
        homographies.append(homography)
    return ImageSequence(images, homographies)


def _moved(photo: Array, strength: float, random: np.random.Generator) -> tuple[Array, Array]:
    height, width = photo.shape[:2]
    focal = 1.2 * max(height, width)
    camera = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    axis = random.uniform(0, 2 * np.pi)
    roll = strength * _LARGEST_ROLL * random.uniform(-1, 1)
    tilt = cv2.Rodrigues(strength * _STEEPEST_TILT * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    pose = cv2.Rodrigues(np.array([0, 0, roll]))[0] @ tilt
    # The photo lies in the plane z = 0, so the third column is free for the camera's distance.
    pose[:, 2] = 0, 0, 1 + strength * random.uniform(0, 0.3)
    homography = camera @ pose @ np.linalg.inv(camera)
    # Rendering at twice the size keeps the far side from aliasing.
    finer = resizing((height, width), (2 * height, 2 * width)) @ homography
    rendered = cv2.warpPerspective(photo, finer, (2 * width, 2 * height), flags=cv2.INTER_CUBIC)
    return cv2.resize(rendered, (width, height), interpolation=cv2.INTER_AREA), homography / homography[2, 2]


def _relit(photo: Array, strength: float, random: np.random.Generator) -> tuple[Array, Array]:
    height, width = photo.shape[:2]
    lamps = cv2.resize(random.normal(0, 0.7, (4, 5)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    stops = np.add.outer(lamps, random.normal(-0.7, 0.25, photo.shape[2:]).astype(np.float32))
    gamma = float(2 ** (strength * random.choice([-0.8, 0.8])))
    return 255 * (photo / 255) ** gamma * np.exp2(float(strength) * stops), np.eye(3)
