"""Building patch datasets: one sequence in memory, or a folder of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visgauge import __version__
from visgauge._files.images import PHOTOGRAPHIC_PNG, encode
from visgauge._files.outputs import Job, check_apart, file_digest, locked, mark
from visgauge._files.paths import PathLike
from visgauge._numerics.seeds import generator
from visgauge._runtime.workers import SERIAL, Workers, parallel
from visgauge.arrays import Array, npy_bytes, read_npy
from visgauge.errors import blaming, refuse_implausible
from visgauge.hpatches.construction.frames import as_frames, overlaps
from visgauge.hpatches.construction.patch_set import REGIONS, PatchSet, check_regions
from visgauge.hpatches.data.layouts import FRAMES, IMAGES, LEVELS, PATCH_SIDE, STACKS
from visgauge.hpatches.scenes.folders import SequenceFolder, find_sequences, read_sequence
from visgauge.hpatches.scenes.geometry import misfit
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
    as_is: bool = False,
    workers: int | None = None,
) -> Patches:
    """Build one sequence's patches in memory. They are the ones that `build` writes.

    Args:
        sequence: A sequence of six images, or its folder.
        seed: This and the other arguments are those of `build`.

    Returns:
        `stacks`, of shape (16, n, 65, 65), and `frames`, of shape (16, n, 2, 3).

    Examples:
        >>> from visgauge import demo, hpatches
        >>> sequence = hpatches.make_sequence(demo.photo("coffee"))
        >>> hpatches.extract_patches(sequence, regions=10).stacks.shape
        (16, 10, 65, 65)
    """
    images = sequence if isinstance(sequence, ImageSequence) else read_sequence(sequence)
    if check and not as_is:
        _check_geometry(images, [f"H_1_{number}" for number in range(2, len(images.images) + 1)])
    patches = PatchSet(images, seed, regions)
    stacks = np.empty((*patches.frames.shape[:2], PATCH_SIDE, PATCH_SIDE), np.uint8)
    with parallel(workers) as pool:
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
    as_is: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Built]:
    """Write `out/<sequence>/<stack>.png` and `frames.npy`. What was built before, in the same way, is kept.

    Args:
        sequences: The folder of one sequence, or a folder of them. The first six images of each are used.
        out: The folder to write in.
        seed: Decides the choice of regions and their jitter.
        regions: The most patches that a sequence gets.
        check: Whether to refuse a homography that does not fit its images.
        as_is: The same as `check=False`.
        workers: How many cores to use. Default: all.
        scheduler: The address of a Dask cluster that shares your files.
        progress: Whether to show a progress bar.

    Returns:
        For each sequence, its folder, its number of patches, and their median overlap at each level.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> [each.patches for each in hpatches.build("v_coffee", "patches", regions=10)]
        [10]
    """
    check = check and not as_is
    check_regions(regions)
    generator(seed)
    recipe = fingerprint([__version__, str(seed), str(regions), str(check)])

    def plan(folder: str, sequence: SequenceFolder) -> tuple[SequenceFolder, Job]:
        sequence = sequence.cut_to(IMAGES)
        inputs = fingerprint(map(file_digest, sequence.images), *sequence.homographies)
        job = Job(Path(folder, sequence.name), "patches", recipe, inputs)
        check_apart(job.folder, [sequence.folder])
        job.check([*_STACK_FILES, FRAMES])
        return sequence, job

    with (
        locked(Path(out)),
        parallel(workers, progress=progress) as pool,
        parallel(min(pool.count, _SEQUENCES_AT_ONCE), scheduler=scheduler) as builders,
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
        if check:
            _check_geometry(images, sequence.homography_files)
        with blaming(sequence.folder):
            patches = PatchSet(images, seed, regions)
        files = _files(patches, workers)
        mark(job.folder.parent, finished=False)
        job.write(files)
    frames = read_frames(job.folder)
    medians = np.median(overlaps(frames).reshape(len(LEVELS), -1), axis=1).tolist()
    return Built(job.folder, frames.shape[1], dict(zip(LEVELS, medians, strict=True)), reused)


def _check_geometry(sequence: ImageSequence, names: Sequence[object]) -> None:
    first, *others = sequence.images
    for name, image, homography in zip(names, others, sequence.homographies, strict=True):
        if cause := misfit(first, image, homography, must_be_alike=True):
            refuse_implausible([f"{name}: {cause}"], as_is=False)


def read_frames(folder: Path) -> Array:
    with blaming(folder / FRAMES):
        return as_frames(read_npy(str(folder / FRAMES)))


def _files(patches: PatchSet, workers: Workers) -> dict[str, bytes]:
    def encoded(index: int) -> bytes:
        return encode(patches.stack(index).reshape(-1, PATCH_SIDE), ".png", PHOTOGRAPHIC_PNG)

    stacks = workers.map(encoded, range(len(STACKS)))
    # The frames go first: whoever finds all the stacks may take the sequence for finished.
    return {FRAMES: npy_bytes(patches.frames)} | dict(zip(_STACK_FILES, stacks, strict=True))
