"""The names and sizes of the HPatches release."""

from collections.abc import Sequence

import numpy as np

from visgauge.arrays import Array

CITATION = (
    'Balntas, Lenc, Vedaldi and Mikolajczyk, "HPatches: A benchmark and evaluation of handcrafted and learned local '
    'descriptors", CVPR 2017'
)
PATCH_SIDE = 65
LEVELS = ("easy", "hard", "tough")
TARGETS = 5
IMAGES = 1 + TARGETS
REFERENCE = "ref"
TARGET_STACKS = {level: tuple(f"{level[0]}{target + 1}" for target in range(TARGETS)) for level in LEVELS}
STACKS = (REFERENCE, *(stack for stacks in TARGET_STACKS.values() for stack in stacks))
FRAMES = "frames.npy"
# Imbalanced verification keeps one positive pair in five.
IMBALANCE = 5
CHANGES = {"illumination": "i_", "viewpoint": "v_"}


class Layout:
    """Where a level's descriptors lie in one table: by image, the reference first; then by sequence; then by patch."""

    def __init__(self, patches: Array) -> None:
        self.patches = patches
        self.starts = (patches.cumsum() - patches).astype(np.int32)
        self.total = int(patches.sum())

    def span(self, sequence: int) -> slice:
        """A sequence's rows within one image."""
        return slice(self.starts[sequence], self.starts[sequence] + self.patches[sequence])

    def rows(self, sequences: Array | int, patches: Array) -> Array:
        """The rows of some patches in the reference image."""
        return (self.starts.take(sequences) + patches).astype(np.int32, copy=False)

    def in_all_images(self, sequence: int) -> Array:
        """A sequence's rows, image after image."""
        references = self.rows(sequence, np.arange(self.patches[sequence]))
        return np.concatenate([self.in_image(references, image) for image in range(IMAGES)])

    def in_image(self, rows: Array, images: Array | int) -> Array:
        return rows + images * np.int32(self.total)


def groups(sequences: Sequence[str]) -> dict[str, Array]:
    """The positions of all the sequences, then of those of each kind of change that occurs."""
    by_change = {
        change: np.flatnonzero([name.lower().startswith(prefix) for name in sequences])
        for change, prefix in CHANGES.items()
    }
    return {"all": np.arange(len(sequences))} | {change: found for change, found in by_change.items() if len(found)}
