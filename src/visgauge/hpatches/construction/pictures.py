"""Pictures to look at, as RGB arrays: regions on a sequence, corresponding patches, and two images overlaid."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from visgauge._files.images import encode
from visgauge._files.outputs import Job, check_apart, locked
from visgauge._files.paths import PathLike
from visgauge._files.pixels import coloured, fitted_into, grey
from visgauge._runtime.workers import parallel
from visgauge.arrays import Array, as_array
from visgauge.errors import InputError, blaming
from visgauge.hpatches.construction.frames import SQUARE, as_frames, by_image, outlines
from visgauge.hpatches.construction.stacks import read_frames
from visgauge.hpatches.data.layouts import FRAMES, IMAGES, LEVELS, PATCH_SIDE, REFERENCE, STACKS, TARGETS
from visgauge.hpatches.data.sources import find_patches
from visgauge.hpatches.scenes.folders import find_sequences
from visgauge.hpatches.scenes.homographies import in_view, project, resizing
from visgauge.hpatches.scenes.sequence import ImageSequence

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = dict(
    zip((REFERENCE, *LEVELS), [(240, 228, 66), (86, 180, 233), (230, 159, 0), (204, 121, 167)], strict=True)
)
_PANEL = (600, 800)
_LONGEST_OVERLAY = 1600
_CAPTION = 28
_GAP = 4
_MARGIN = 56
_BACKGROUND = 32
_WHITE = (255, 255, 255)
_SUBPIXEL_BITS = 4


def draw_folder(
    patches: PathLike,
    out: PathLike,
    *,
    sequences: PathLike | None = None,
    indices: Iterable[int] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> list[Path]:
    """Draw some corresponding patches of each sequence, and the regions that they were cut from.

    Args:
        patches: The folder of one sequence's patches, or a folder of them.
        out: Gets `<sequence>/patches.png`.
        sequences: The images that the patches were built from. With them, `regions.png` is drawn too.
        indices: Which patches, from 0. Default: the first 12.
        workers: How many cores to use. Default: all.
        progress: Whether to show a progress bar.

    Returns:
        The files that were written.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.make_sequence(demo.photo("coffee")).save("v_coffee")
        >>> built = hpatches.build("v_coffee", "patches", regions=10)
        >>> [path.name for path in hpatches.draw_folder("patches", "pictures", sequences="v_coffee")]
        ['regions.png', 'patches.png']
    """
    source = find_patches(patches)
    chosen = None if indices is None else list(indices)
    found = {each.name: each.cut_to(IMAGES) for each in find_sequences(sequences)} if sequences else {}

    def draw(name: str) -> list[Path]:
        folder = source.stacks[name][REFERENCE].parent
        pictures = {}
        check_apart(Path(out, name), [folder, *(each.folder for each in found.values())])
        if sequences:
            if name not in found:
                raise InputError(f"{sequences}: has no sequence named {name}")
            if not (folder / FRAMES).exists():
                raise InputError(f"{folder}: has no {FRAMES}. Only `visgauge hpatches build` records the regions")
            images = found[name].read()
            frames = read_frames(folder)
            with blaming(folder):
                pictures["regions.png"] = draw_regions(images, frames, chosen)
        stacks = source.patches(name)
        with blaming(folder):
            pictures["patches.png"] = draw_patches(stacks, chosen)
        Job(Path(out, name), "pictures").write({file: encode(picture) for file, picture in pictures.items()})
        return [Path(out, name, file) for file in pictures]

    source.check_sequences(list(source.stacks), "")
    with locked(Path(out)), parallel(workers, progress=progress) as pool:
        drawn = pool.track(pool.map(draw, list(source.stacks)), len(source.stacks), "Drawing")
        return [path for paths in drawn for path in paths]


def draw_regions(sequence: ImageSequence, frames: ArrayLike, indices: Iterable[int] | None = None) -> Array:
    """The six images, with the squares that some patches were cut from. A stroke marks each square's x axis.

    Args:
        sequence: The images that the patches were built from.
        frames: Of shape (16, n, 2, 3), from `extract_patches` or `frames.npy`.
        indices: Which patches, from 0. Default: the first 12.

    Returns:
        An RGB picture, in which each level has a colour.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> sequence = hpatches.make_sequence(demo.photo("coffee"))
        >>> hpatches.draw_regions(sequence, hpatches.extract_patches(sequence, regions=10).frames).shape
        (1264, 2412, 3)
    """
    with blaming("frames"):
        frames = as_frames(as_array(frames))
    if len(sequence.images) != IMAGES:
        raise InputError(f"Regions are drawn on six images, not {len(sequence.images)}.")
    stroke = np.vstack([(0, 0), (1, 0), np.roll(SQUARE, -2, axis=0), (1, 0)])
    strokes = outlines(frames[:, _chosen(indices, frames.shape[1])], stroke)
    panels = []
    for index, (image, homography) in enumerate(zip(sequence.images, [np.eye(3), *sequence.homographies], strict=True)):
        shown = coloured(fitted_into(grey(image), _PANEL))
        mapped = project(resizing(image.shape, shown.shape) @ homography, by_image(strokes, index))
        names = LEVELS if index else (REFERENCE,)
        panel = np.full((_CAPTION + _PANEL[0] + _GAP, _PANEL[1] + _GAP, 3), _BACKGROUND, np.uint8)
        _write(panel, f"image {index + 1}", 6, 20, _WHITE)
        for place, (name, lines) in enumerate(zip(names, mapped, strict=True)):
            points = np.rint(lines * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.polylines(shown, list(points), False, _COLOURS[name], 2, cv2.LINE_AA, _SUBPIXEL_BITS)
            _write(panel, name, 100 + 60 * place, 20, _COLOURS[name])
        panel[_CAPTION : _CAPTION + shown.shape[0], : shown.shape[1]] = shown
        panels.append(panel)
    return np.vstack([np.hstack(panels[:3]), np.hstack(panels[3:])])


def draw_patches(stacks: PathLike | Mapping[str, ArrayLike] | ArrayLike, indices: Iterable[int] | None = None) -> Array:
    """A row for each of some patches, and a column for each of the 16 stacks.

    Args:
        stacks: One sequence: its folder, `{stack: patches}`, or an array of shape (16, n, 65, 65).
        indices: Which patches, from 0. Default: the first 12.

    Returns:
        An RGB picture.

    Examples:
        >>> import numpy as np
        >>> from visgauge import hpatches
        >>> hpatches.draw_patches(np.zeros((16, 2, 65, 65), np.uint8)).shape
        (166, 1184, 3)
    """
    source = find_patches(stacks if isinstance(stacks, str | os.PathLike) else {"sequence": stacks})
    if len(source.stacks) > 1:
        raise InputError(f"{source}: holds {len(source.stacks)} sequences; name one of them")
    source.check_sequences(list(source.stacks), "")
    patches = source.patches(next(iter(source.stacks)))
    chosen = _chosen(indices, patches.shape[1])
    pitch = PATCH_SIDE + _GAP
    picture = np.full(
        (_CAPTION + pitch * len(chosen), _MARGIN + pitch * len(STACKS) + 6 * _GAP, 3), _BACKGROUND, np.uint8
    )
    for row, index in enumerate(chosen):
        _write(picture, str(index), 4, _CAPTION + pitch * row + 38, _WHITE)
    for column, name in enumerate(STACKS):
        level = math.ceil(column / TARGETS)
        left = _MARGIN + pitch * column + 2 * _GAP * level
        _write(picture, name, left + 20, 20, list(_COLOURS.values())[level])
        cells = np.pad(patches[column, chosen], [(0, 0), (0, _GAP), (0, 0)], constant_values=_BACKGROUND)
        picture[_CAPTION:, left : left + PATCH_SIDE] = cells.reshape(-1, PATCH_SIDE, 1)
    return picture


def draw_overlay(sequence: ImageSequence, image: int) -> Array:
    """The first image in magenta, under image number `image` warped onto it in green.

    Where the homography is right the two add up to grey, and where it is off, edges have coloured fringes.

    Args:
        sequence: The images and their homographies.
        image: The number of the other image, from 2.

    Returns:
        An RGB picture of the first image's shape, but at most 1,600 pixels long.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> hpatches.draw_overlay(hpatches.make_sequence(demo.photo("coffee")), 2).shape
        (360, 480, 3)
    """
    if not 2 <= image <= len(sequence.images):
        raise InputError(f"The image to overlay is numbered from 2 to {len(sequence.images)}, not {image}.")
    first, second = (grey(sequence.images[index]) for index in (0, image - 1))
    own, other = (fitted_into(each, (min(max(each.shape), _LONGEST_OVERLAY),) * 2) for each in (first, second))
    matrix = resizing(second.shape, other.shape) @ sequence.homographies[image - 2] @ resizing(own.shape, first.shape)
    warped = cv2.warpPerspective(other, matrix, own.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    is_seen = in_view(matrix, np.indices(own.shape)[::-1].transpose(1, 2, 0), other.shape)
    # With the same local brightness and contrast, only misalignment leaves colour.
    magenta, green = (np.where(is_seen, _evened(each, is_seen), own // 3) for each in (own, warped))
    return np.dstack([magenta, green, magenta])


def _evened(image: Array, is_seen: Array) -> Array:
    weights = is_seen.astype(np.float32)
    side = max(image.shape) // 20 + 1
    window = (side, side)

    def local(values: Array) -> Array:
        return cv2.blur(values * weights, window) / cv2.blur(weights, window).clip(min=1e-6)

    detail = image - local(image)
    return (128 + 50 * detail / np.sqrt(local(detail**2).clip(min=0) + 16)).clip(0, 255).astype(np.uint8)


def _chosen(indices: Iterable[int] | None, count: int) -> list[int]:
    chosen = list(range(min(count, 12)) if indices is None else indices)
    if not chosen or not 0 <= min(chosen) <= max(chosen) < count:
        raise InputError(f"Choose one or more of the patches 0 to {count - 1}.")
    return chosen


def _write(picture: Array, text: str, left: int, baseline: int, colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
