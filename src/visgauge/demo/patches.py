"""Four pretend HPatches sequences of jittered patches, and the output of three toy descriptors."""

import io
from pathlib import Path

import cv2
import numpy as np

from visgauge.arrays import Array
from visgauge.demo import PHOTOS, photo
from visgauge.hpatches.layouts import STACKS
from visgauge.outputs import write_new

_SIDE = 32
_PATCHES = 120
_JITTER = {"r": 0.0, "e": 0.08, "h": 0.16, "t": 0.24}


def write(root: Path) -> list[Path]:
    """Write each descriptor as a folder in the official layout, and give those folders."""
    random = np.random.default_rng(0)
    descriptors = {"pixels": _pixels, "signs": _signs, "gradients": _gradients}
    for name, change in zip(PHOTOS, "iivv", strict=True):
        grey = cv2.cvtColor(photo(name), cv2.COLOR_RGB2GRAY).astype(np.float32)
        corners = cv2.goodFeaturesToTrack(grey, _PATCHES, 0.002, 10).reshape(-1, 2)
        for stack in STACKS:
            image = 255 * (grey / 255) ** random.uniform(0.5, 2) if change == "i" else grey
            jitter = _JITTER[stack[0]] * (1.3 if change == "v" else 1)
            patches = np.array([_patch(image, corner, jitter, random) for corner in corners])
            for descriptor, describe in descriptors.items():
                text = io.BytesIO()
                np.savetxt(text, describe(patches), "%.4g", ",")
                write_new(root / "descriptors" / descriptor / f"{change}_{name}" / f"{stack}.csv", text.getvalue())
    return [root / "descriptors" / descriptor for descriptor in descriptors]


def _patch(image: Array, corner: Array, jitter: float, random: np.random.Generator) -> Array:
    linear = np.eye(2) + random.normal(0, jitter, (2, 2))
    shift = corner + random.normal(0, 12 * jitter, 2) - linear @ (_SIDE / 2, _SIDE / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, np.column_stack([linear, shift]), (_SIDE, _SIDE), None, flags, cv2.BORDER_REFLECT)


def _pooled(planes: Array, cells: int) -> Array:
    """Average over a grid of cells, and flatten each patch."""
    grid = planes.reshape(len(planes), -1, cells, _SIDE // cells, cells, _SIDE // cells)
    return grid.mean(axis=(3, 5)).reshape(len(planes), -1)


def _unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def _pixels(patches: Array) -> Array:
    return _unit(_pooled(patches - patches.mean(axis=(1, 2), keepdims=True), 8))


def _signs(patches: Array) -> Array:
    return _pixels(patches) > 0


def _gradients(patches: Array) -> Array:
    down, across = np.gradient(patches, axis=(1, 2))
    return _unit(np.sqrt(_pooled(np.stack([down, -down, across, -across], axis=1).clip(min=0), 4)))
