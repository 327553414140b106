"""Writing the pictures of a folder of patches."""

from collections.abc import Iterable
from pathlib import Path

from visgauge.errors import InputError, blaming
from visgauge.hpatches.building import read_frames
from visgauge.hpatches.layouts import FRAMES, REFERENCE
from visgauge.hpatches.pictures import draw_patches, draw_regions
from visgauge.hpatches.sequences.folders import find_sequences
from visgauge.hpatches.sources import find_patches
from visgauge.images import encode
from visgauge.outputs import Job, check_apart
from visgauge.parallel import threads
from visgauge.paths import PathLike


def draw_folder(
    patches: PathLike,
    out: PathLike,
    *,
    sequences: PathLike | None = None,
    indices: Iterable[int] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> list[Path]:
    """Write `out/<sequence>/patches.png`, and `regions.png` if the `sequences` that they were built from are given."""
    source, chosen = find_patches(patches), None if indices is None else list(indices)
    found = {each.name: each for each in find_sequences(sequences)} if sequences else {}

    def draw(name: str) -> list[Path]:
        folder, pictures = source.stacks[name][REFERENCE].parent, {}
        check_apart(Path(out, name), [folder, *(each.folder for each in found.values())])
        if sequences:
            if name not in found:
                raise InputError(f"{sequences}: has no sequence named {name}")
            if not (folder / FRAMES).exists():
                raise InputError(f"{folder}: has no {FRAMES}. Only `visgauge hpatches build` records the regions")
            images, frames = found[name].read(), read_frames(folder)
            with blaming(folder):
                pictures["regions.png"] = draw_regions(images, frames, chosen)
        stacks = source.patches(name)
        with blaming(folder):
            pictures["patches.png"] = draw_patches(stacks, chosen)
        Job(Path(out, name), "pictures").write({file: encode(picture) for file, picture in pictures.items()})
        return [Path(out, name, file) for file in pictures]

    source.check_sequences(list(source.stacks), "")
    with threads(workers, progress=progress) as pool:
        drawn = pool.track(pool.map(draw, list(source.stacks)), len(source.stacks), "Drawing")
        return [path for paths in drawn for path in paths]
