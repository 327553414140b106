"""Pairs and triplets of patches for training. They are PyTorch datasets in all but their base class."""

import operator
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from visgauge._files.outputs import Job, check_apart, locked
from visgauge._files.paths import PathLike
from visgauge._numerics.seeds import generator
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array, npy_bytes
from visgauge.errors import InputError, choose, choose_several
from visgauge.hpatches.data.layouts import IMAGES, LEVELS, PATCH_SIDE, REFERENCE, STACKS, TARGET_STACKS
from visgauge.hpatches.data.patches import network_input
from visgauge.hpatches.data.sources import GivenPatches, Source, find_patches
from visgauge.hpatches.data.splits import Split, known_splits

_CACHED = "patches.npy"


class _Options(TypedDict, total=False):
    length: int
    seed: int
    levels: str | Iterable[str]
    intra: float
    side: int
    cache: PathLike | None
    workers: int | None


class _Sampler:
    def __init__(
        self,
        patches: GivenPatches,
        split: str | Split = "a",
        *,
        length: int = 1_000_000,
        seed: int = 0,
        levels: str | Iterable[str] = LEVELS,
        intra: float = 0.5,
        side: int = PATCH_SIDE,
        cache: PathLike | None = None,
        workers: int | None = None,
    ) -> None:
        if length < 1 or side < 1 or not 0 <= intra <= 1:
            raise InputError(
                f"length and side must be at least 1 and intra from 0 to 1, not {length}, {side}, {intra}."
            )
        generator(seed)
        self._length = length
        self._seed = seed
        self._intra = intra
        self._epoch = 0
        chosen = choose_several("level", levels, TARGET_STACKS).values()
        self._levels = [[STACKS.index(stack) for stack in (REFERENCE, *stacks)] for stacks in chosen]
        source = find_patches(patches)
        split = split if isinstance(split, Split) else choose("split", split, known_splits(None))
        self.sequences = source.training_sequences(split, "training")
        self._files: list[Path] = []
        with parallel(workers) as pool:
            if cache is None:
                self._patches = [source.patches(name, side, pool) for name in self.sequences]
            else:
                self._files = [_cached(source, name, side, Path(cache, name), pool) for name in self.sequences]
                self._map_files()
        self._counts = np.array([each.shape[1] for each in self._patches])
        self._ends = self._counts.cumsum()
        if self._ends[-1] < 2:
            raise InputError(f"{source}: a negative needs a second patch, and the training sequences have only one")

    def set_epoch(self, epoch: int) -> None:
        """Draw other items from now on. A DataLoader with persistent workers does not pass this on to them."""
        self._epoch = epoch

    def __len__(self) -> int:
        return self._length

    def locate(self, index: int) -> list[tuple[str, str, int]]:
        """The sequence, stack and patch of an item's anchor, positive and negative."""
        return [(self.sequences[sequence], STACKS[stack], patch) for sequence, stack, patch in self._draw(index)[0]]

    def _draw(self, index: int) -> tuple[list[tuple[int, int, int]], float]:
        """Every scene point is as likely as any other. The spare random number is for choosing a label."""
        index = range(self._length)[operator.index(index)]
        point, level, first, second, kind, other, spare = generator(self._seed, self._epoch, index).random(7).tolist()
        point = int(point * self._ends[-1])
        stacks = self._levels[int(level * len(self._levels))]
        sequence, patch = self._find(point)
        anchor = int(first * IMAGES)
        target = stacks[(anchor + 1 + int(second * (IMAGES - 1))) % IMAGES]
        own = self._counts[sequence]
        total = self._ends[-1]
        if own == total or (kind < self._intra and own > 1):
            negative = point - patch + (patch + 1 + int(other * (own - 1))) % own
        else:
            negative = (self._ends[sequence] + int(other * (total - own))) % total
        elsewhere, unrelated = self._find(negative)
        return [(sequence, stacks[anchor], patch), (sequence, target, patch), (elsewhere, target, unrelated)], spare

    def _find(self, point: int) -> tuple[int, int]:
        sequence = int(self._ends.searchsorted(point, "right"))
        return sequence, int(point - self._ends[sequence] + self._counts[sequence])

    def _patch(self, place: tuple[int, int, int]) -> Array:
        return network_input(self._patches[place[0]][place[1:]])

    def _map_files(self) -> None:
        self._patches = [np.asarray(np.load(path, mmap_mode="r")) for path in self._files]

    def __getstate__(self) -> dict[str, Any]:
        # A worker process maps the files again, and is not sent their content.
        if self._files:
            return vars(self) | {"_patches": []}
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._files:
            self._map_files()


class Triplets(_Sampler):
    """Each item is (anchor, positive, negative), as float32 in 0..1 of shape (1, side, side).

    The anchor and the positive show one scene point in two different images, at one level of jitter. An item depends
    only on `seed`, the epoch and its index.

    Args:
        patches: A folder of sequences, or `{sequence: stacks}`.
        split: Items come from its training sequences.
        length: The number of items.
        seed: Another seed gives other items.
        levels: Some of "easy", "hard" and "tough".
        intra: The share of negatives that come from the anchor's own sequence.
        side: Patches are resized to this.
        cache: A folder for decoded patches, which are then memory-mapped. Without it, they are held in memory.
        workers: How many cores decode the patches. Default: all.

    Examples:
        >>> patches = {"v_wall": np.zeros((16, 10, 65, 65), np.uint8)}
        >>> anchor, positive, negative = Triplets(patches, Split("mine", test=[], train=["v_wall"]), side=32)[0]
        >>> anchor.shape
        (1, 32, 32)
    """

    def __getitem__(self, index: int) -> tuple[Array, ...]:
        return tuple(map(self._patch, self._draw(index)[0]))


class Pairs(_Sampler):
    """Each item is (first, second, label): a triplet's anchor with its positive and 1, or with its negative and 0.

    Args:
        patches: A folder of sequences, or `{sequence: stacks}`.
        split: Items come from its training sequences.
        positives: The share of matching pairs.
        **options: The other options of `Triplets`.

    Examples:
        >>> patches = {"v_wall": np.zeros((16, 10, 65, 65), np.uint8)}
        >>> first, second, label = Pairs(patches, Split("mine", test=[], train=["v_wall"]), positives=1)[0]
        >>> first.shape, label
        ((1, 65, 65), 1)
    """

    def __init__(
        self, patches: GivenPatches, split: str | Split = "a", *, positives: float = 0.5, **options: Unpack[_Options]
    ) -> None:
        if not 0 <= positives <= 1:
            raise InputError(f"The share of positives is from 0 to 1, not {positives}.")
        super().__init__(patches, split, **options)
        self._positives = positives

    def __getitem__(self, index: int) -> tuple[Array, Array, int]:
        (anchor, positive, negative), spare = self._draw(index)
        is_match = spare < self._positives
        return self._patch(anchor), self._patch(positive if is_match else negative), int(is_match)


def _cached(source: Source, sequence: str, side: int, folder: Path, workers: Workers) -> Path:
    if source.folder is None:
        raise InputError("A cache is for patches in a folder. These are in memory already.")
    check_apart(folder, [source.stacks[sequence][REFERENCE].parent])
    job = Job(folder, "cached patches", f"side {side}", source.digest(sequence))
    # A finished cache may be read-only, and needs no lock.
    if not job.is_finished():
        with locked(folder):
            if not job.is_finished():
                job.write({_CACHED: npy_bytes(source.patches(sequence, side, workers))})
    return (folder / _CACHED).absolute()
