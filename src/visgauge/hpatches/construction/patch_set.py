"""The patches of one sequence, in memory."""

from hashlib import sha256

import numpy as np

from visgauge._files.pixels import grey
from visgauge._numerics.seeds import generator
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.construction.detection import detect
from visgauge.hpatches.construction.frames import jittered, one_per_cluster, oriented, stay_inside
from visgauge.hpatches.data.layouts import IMAGES, PATCH_SIDE, STACKS, TARGETS
from visgauge.hpatches.scenes.homographies import in_view
from visgauge.hpatches.scenes.sampling import Pyramid
from visgauge.hpatches.scenes.sequence import ImageSequence

REGIONS = 2000
# libpng refuses images over a million pixels high.
MAX_REGIONS = 15_000
_REGIONS_AT_ONCE = 1000


def check_regions(regions: int) -> None:
    if not 1 <= regions <= MAX_REGIONS:
        raise InputError(f"The number of regions must be from 1 to {MAX_REGIONS:,}, not {regions:,}.")


class PatchSet:
    """`frames`, of shape (16, n, 2, 3), places every patch in the reference image. Stacks are cut on request."""

    def __init__(self, sequence: ImageSequence, seed: int, regions: int) -> None:
        check_regions(regions)
        if len(sequence.images) != IMAGES:
            raise InputError(f"Patches are built from six images, not {len(sequence.images)}.")
        images = [grey(image) for image in sequence.images]
        self._pyramids = [Pyramid(image) for image in images]
        self._homographies = [np.eye(3), *sequence.homographies]
        # The pixels, unlike the name, tell sequences apart however they are filed.
        random = generator(seed, int.from_bytes(sha256(images[0].data).digest()[:4]))
        self.frames = self._choose_frames(np.concatenate(list(detect(images[0]).values())), regions, random)

    def stack(self, index: int) -> Array:
        image = 0 if index == 0 else (index - 1) % TARGETS + 1
        return self._pyramids[image].patches(self.frames[index], self._homographies[image], PATCH_SIDE)

    def _choose_frames(self, detected: Array, limit: int, random: np.random.Generator) -> Array:
        if not len(detected):
            raise InputError("no region was detected: the first image is too small, or has too little contrast")
        candidates = one_per_cluster(detected, random)
        shapes = [pyramid.shape for pyramid in self._pyramids]
        for homography, shape in zip(self._homographies, shapes, strict=True):
            candidates = candidates[in_view(homography, candidates[:, :2], shape)]
        kept = np.empty((len(STACKS), 0, 2, 3))
        for start in range(0, len(candidates), _REGIONS_AT_ONCE):
            frames = jittered(oriented(candidates[start : start + _REGIONS_AT_ONCE], self._pyramids[0]), random)
            kept = np.concatenate([kept, frames[:, stay_inside(frames, self._homographies[1:], shapes)]], axis=1)
            if kept.shape[1] >= limit:
                break
        if not kept.size:
            raise InputError("no region stays inside all six images. Each homography must map image 1 into its image")
        return np.ascontiguousarray(kept[:, :limit])
