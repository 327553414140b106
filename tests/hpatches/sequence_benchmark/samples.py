"""Blank sequences, and features whose errors on a sequence are known."""

import cv2
import numpy as np

from visgauge import hpatches
from visgauge._files.images import photo_shape

SHAPES = [(700, 900), (600, 1000), (901, 650), (400, 500), (700, 900), (480, 640)]


def write_scene(folder):
    """Six blank images of unlike shapes, each a stretched copy of the first."""
    scales = [np.diag([shape[1] / 900, shape[0] / 700, 1]) for shape in SHAPES[1:]]
    hpatches.ImageSequence([np.zeros(shape, np.uint8) for shape in SHAPES], scales).save(folder)
    return folder


def exact(folder, shift=lambda image: 0, count=200):
    """For each image, the same points and descriptors in another order. Only the targets' points are shifted."""
    sequence, random = hpatches.read_sequence(folder), np.random.default_rng(0)
    points = random.uniform(0.15, 0.85, (count, 2)) * sequence.images[0].shape[1::-1]
    rows, scores = random.normal(size=(count, 16)) * random.uniform(1, 9, (count, 1)), random.random(count)
    for image, homography in enumerate([np.eye(3), *sequence.homographies], 1):
        own = cv2.perspectiveTransform(points[None], homography)[0] + (shift(image) if image > 1 else 0)
        order = np.random.default_rng(image).permutation(count)
        yield image, {"keypoints": own[order], "descriptors": rows[order], "scores": scores[order]}


def save(path, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def store(root, name="ours", out=None, change=lambda features: features, **options):
    for folder in root.iterdir():
        for image, features in exact(folder, **options):
            save((out or root) / folder.name / f"{image}.ppm.{name}", **change(features))


def learned(data, out, name, change=lambda features, shape: features, sequences="*"):
    """Store the real learned features again, changed. `shape` is that of their image."""
    for path in (data / "hpatches/features").glob(f"{sequences}/*.npz"):
        [image] = (data / "hpatches/sequences" / path.parent.name).glob(f"{path.name[0]}.p??")
        save(out / path.parent.name / f"{image.name}.{name}", **change(dict(np.load(path)), photo_shape(image)))
