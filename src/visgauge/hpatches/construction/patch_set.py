"""The patches of one sequence, in memory."""

from hashlib import sha256

import numpy as np

from visgauge._files.pixels import grey
from visgauge._numerics.seeds import generator
from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.hpatches.construction.detection import detect
from visgauge.hpatches.construction.frames import jittered, one_per_cluster, oriented, outlines, stay_inside
from visgauge.hpatches.construction.sampling import Pyramid
from visgauge.hpatches.data.layouts import IMAGES, PATCH_SIDE, STACKS, TARGETS
from visgauge.hpatches.scenes.homographies import in_view
from visgauge.hpatches.scenes.sequence import ImageSequence

REGIONS = 2000
# libpng refuses images over a million pixels high.
MAX_REGIONS = 15_000
_REGIONS_AT_ONCE = 1000
_CHECKED_REGIONS, _CHECKED_SIDE = 300, 17
_CHANCE_CORRELATION = 0.1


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
        image = index and (index - 1) % TARGETS + 1
        return self._pyramids[image].patches(self.frames[index], self._homographies[image], PATCH_SIDE)

    def check_homography(self, image: int) -> None:
        """Fail if a target does not show the reference's regions where its homography puts them."""
        homography = self._homographies[image]
        own, inverse = (self._correlation(image, each) for each in (homography, np.linalg.inv(homography)))
        if inverse > own + 3 * _CHANCE_CORRELATION:
            cause = f"its inverse fits far better. It must map image 1 into image {image + 1}"
        elif own < _CHANCE_CORRELATION:
            cause = "were the images resized, cropped, rotated or renumbered after it was made?"
        else:
            return
        raise InputError(
            f"does not fit the images (their regions correlate at {own:.2f}): {cause} (--no-check builds anyway)"
        )

    def _correlation(self, image: int, homography: Array) -> float:
        frames, target = self.frames[0, :_CHECKED_REGIONS], self._pyramids[image]
        frames = frames[in_view(homography, outlines(frames), target.shape).all(axis=1)]
        if not len(frames):
            return 0.0
        cuts = [
            each.patches(frames, matrix, _CHECKED_SIDE)
            for each, matrix in ((self._pyramids[0], np.eye(3)), (target, homography))
        ]
        first, second = ((cut - cut.mean(axis=(1, 2), keepdims=True)).reshape(len(cut), -1) for cut in cuts)
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return float(np.mean(np.vecdot(first, second) / lengths.clip(min=1e-9)))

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
