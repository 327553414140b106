"""Building patch datasets: one sequence in memory, or a folder of them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visgauge import __version__
from visgauge._files.images import PHOTOGRAPHIC_PNG, encode
from visgauge._files.outputs import Job, check_apart, file_digest, mark
from visgauge._files.paths import PathLike
from visgauge._numerics.seeds import generator
from visgauge._runtime.cluster import spread
from visgauge._runtime.workers import SERIAL, Workers, threads
from visgauge.arrays import Array, npy_bytes, read_npy
from visgauge.errors import blaming
from visgauge.hpatches.construction.frames import as_frames, overlaps
from visgauge.hpatches.construction.patch_set import REGIONS, PatchSet, check_regions
from visgauge.hpatches.data.layouts import FRAMES, IMAGES, LEVELS, PATCH_SIDE, STACKS
from visgauge.hpatches.scenes.folders import SequenceFolder, find_sequences, read_sequence
from visgauge.hpatches.scenes.sequence import ImageSequence
from visgauge.results import fingerprint

_STACK_FILES = [f"{stack}.png" for stack in STACKS]
# Detecting takes 100 bytes a pixel, but only a quarter of the time, so a few sequences at once keep all cores busy.
_SEQUENCES_AT_ONCE = 4


class Patches(NamedTuple):
    """`stacks` has shape (16, n, 65, 65) and `frames` (16, n, 2, 3), in the order ref, e1..e5, h1..h5, t1..t5."""

    stacks: Array
    frames: Array


class Built(NamedTuple):
    """One sequence's folder, its number of patches, and their median overlap with the reference at each level."""

    folder: Path
    patches: int
    overlaps: dict[str, float]
    reused: bool


def extract_patches(
    sequence: ImageSequence | PathLike,
    *,
    seed: int = 0,
    regions: int = REGIONS,
    check: bool = True,
    workers: int | None = None,
) -> Patches:
    """Build one sequence's patches in memory. They are the ones that `build` writes."""
    patches = PatchSet(sequence if isinstance(sequence, ImageSequence) else read_sequence(sequence), seed, regions)
    for image in range(1, IMAGES) if check else ():
        with blaming(f"H_1_{image + 1}"):
            patches.check_homography(image)
    stacks = np.empty((*patches.frames.shape[:2], PATCH_SIDE, PATCH_SIDE), np.uint8)
    with threads(workers) as pool:
        for index, stack in enumerate(pool.stream(patches.stack, range(len(STACKS)))):
            stacks[index] = stack
    return Patches(stacks, patches.frames)


def build(
    sequences: PathLike,
    out: PathLike,
    *,
    seed: int = 0,
    regions: int = REGIONS,
    check: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Built]:
    """Write `out/<sequence>/<stack>.png` and `frames.npy`, for one sequence or a folder of them.

    Each gets at most `regions` patches. One that was built before, from the same files and settings, is kept.
    With `check`, a homography that does not fit its images is an error. `scheduler` is a Dask cluster's address.
    """
    check_regions(regions)
    generator(seed)
    recipe = fingerprint([__version__, str(seed), str(regions), str(check)])

    def plan(folder: str, sequence: SequenceFolder) -> tuple[SequenceFolder, Job]:
        inputs = fingerprint(map(file_digest, sequence.images), *sequence.homographies)
        job = Job(Path(folder, sequence.name), "patches", recipe, inputs)
        check_apart(job.folder, [sequence.folder])
        job.check([*_STACK_FILES, FRAMES])
        return sequence, job

    with (
        threads(workers, progress=progress) as pool,
        threads(min(pool.count, _SEQUENCES_AT_ONCE)) as local,
        spread(scheduler, local) as builders,
    ):
        planned = list(pool.map(partial(plan, builders.located(out)), find_sequences(builders.located(sequences))))
        build_one = partial(_build_one, seed, regions, check, SERIAL if builders.is_remote else pool)
        built = list(pool.track(builders.stream(build_one, planned), len(planned), "Building"))
    mark(Path(out), finished=True)
    return [each._replace(folder=Path(out, each.folder.name)) for each in built]


def _build_one(seed: int, regions: int, check: bool, workers: Workers, task: tuple[SequenceFolder, Job]) -> Built:
    sequence, job = task
    if not (reused := job.is_finished()):
        images = sequence.read()
        with blaming(sequence.folder):
            patches = PatchSet(images, seed, regions)
        for image, path in enumerate(sequence.homography_files if check else (), 1):
            with blaming(path):
                patches.check_homography(image)
        files = _files(patches, workers)
        mark(job.folder.parent, finished=False)
        job.write(files)
    frames = read_frames(job.folder)
    medians = np.median(overlaps(frames).reshape(len(LEVELS), -1), axis=1).tolist()
    return Built(job.folder, frames.shape[1], dict(zip(LEVELS, medians, strict=True)), reused)


def read_frames(folder: Path) -> Array:
    with blaming(folder / FRAMES):
        return as_frames(read_npy(str(folder / FRAMES)))


def _files(patches: PatchSet, workers: Workers) -> dict[str, bytes]:
    def encoded(index: int) -> bytes:
        return encode(patches.stack(index).reshape(-1, PATCH_SIDE), ".png", PHOTOGRAPHIC_PNG)

    stacks = workers.map(encoded, range(len(STACKS)))
    # The frames go first: whoever finds all the stacks may take the sequence for finished.
    return {FRAMES: npy_bytes(patches.frames)} | dict(zip(_STACK_FILES, stacks, strict=True))
