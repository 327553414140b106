"""From photos of a flat scene, or from a fixed camera, to a sequence with homographies."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from visgauge._files.images import SUFFIXES, encode, given_photo
from visgauge._files.outputs import Job, check_apart
from visgauge._files.paths import PathLike, given_folders, listing, natural_order
from visgauge._runtime.workers import parallel
from visgauge.arrays import Array
from visgauge.errors import InputError, counted
from visgauge.hpatches.construction.pictures import draw_overlay
from visgauge.hpatches.data.layouts import IMAGES
from visgauge.hpatches.scenes.alignment import FEWEST_MATCHES, Matched, Refined, View, match, refine
from visgauge.hpatches.scenes.sequence import ImageSequence

REPORT = "annotation.json"
# A homography must explain this share of the evidence.
_MAJORITY = 0.75
_FEWEST_OFF_PLANE = 20
_SHARE_OF_TILES = 0.05
_ADVICE = "The scene must be flat, or the camera must not move; if only a part is flat, crop the first photo to it"


class Fit(NamedTuple):
    """How one photo was aligned. Photos are numbered from 1.

    Its features were matched with those of photo `through`, and its pixels compared with those of photo `against`.
    `residual` is the median distance, in its pixels, by which the homography misses the `tiles` that were recognised.
    """

    image: int
    photo: str
    through: int
    matches: int
    against: int
    tiles: int
    residual: float


class Annotation(NamedTuple):
    sequence: ImageSequence
    fits: list[Fit]


def annotate(
    photos: PathLike | Iterable[PathLike | ArrayLike], out: PathLike | None = None, *, workers: int | None = None
) -> Annotation:
    """Estimate the homography from the first photo of a flat scene, or from a fixed camera, to each of the others.

    Args:
        photos: Two to six: a folder, taken in the order of the names, or a list of paths or grey or RGB arrays.
        out: A folder for the sequence in the HPatches layout, an overlay for each pair, and `annotation.json`.
        workers: How many cores to use. Default: all.

    Returns:
        The sequence, and how well each photo was aligned.

    Raises:
        InputError: If no homography explains a pair.

    Examples:
        >>> from visgauge import demo, hpatches
        >>> photos = hpatches.make_sequence(demo.photo("coffee")).images[:2]
        >>> sequence, fits = hpatches.annotate(photos)
        >>> sequence.homographies[0].shape, fits[0].residual < 1
        ((3, 3), True)
    """
    given = _listed(photos)
    paths = [Path(each) if isinstance(each, str | os.PathLike) else None for each in given]
    names = [str(path or f"photo {number}") for number, path in enumerate(paths, 1)]
    with parallel(workers) as pool, threadpool_limits(1, "blas"):
        images = list(pool.map(lambda index: given_photo(given[index], names[index]), range(len(given))))
        if out is not None:
            check_apart(Path(out), [path.parent for path in paths if path])
        views = list(pool.map(View, images))
        pairs = list(combinations(range(len(images)), 2))
        matches = dict(zip(pairs, pool.map(lambda pair: match(views[pair[0]], views[pair[1]]), pairs), strict=True))
        homographies, fits = _chain(views, matches, names)
        sequence = ImageSequence(images, homographies)
        if out is not None:
            overlays = pool.map(lambda fit: encode(draw_overlay(sequence, fit.image)), fits)
            files = {f"overlay_1_{fit.image}.png": overlay for fit, overlay in zip(fits, overlays, strict=True)}
            report = [fit._asdict() | {"photo": Path(fit.photo).name} for fit in fits]
            Job(Path(out), "a sequence").write(
                {REPORT: json.dumps(report, indent=1).encode()} | files | sequence.files()
            )
    return Annotation(sequence, fits)


def _listed(photos: Any) -> list[Any]:
    given = list(photos) if isinstance(photos, Iterable) and not isinstance(photos, str) else [photos]
    where = ""
    if len(given) == 1 and isinstance(given[0], str | os.PathLike) and not os.path.isfile(given[0]):
        [folder] = given_folders(given, [])
        names = sorted(listing(folder).files, key=natural_order)
        given = [folder / name for name in names if name.lower().endswith(SUFFIXES)]
        where = f"{folder}: "
    if not 2 <= len(given) <= IMAGES:
        raise InputError(
            f"{where}found {counted(len(given), 'photo')}, but a sequence is made from two to six, "
            "as JPEG, PNG, PPM, TIFF or WebP"
        )
    return given


def _chain(
    views: Sequence[View], matches: Mapping[tuple[int, int], Matched], names: Sequence[str]
) -> tuple[list[Array], list[Fit]]:
    """Place the photos one by one, each time along the strongest link from one that is placed already."""
    links = dict(matches)
    for (first, second), link in matches.items():
        links[second, first] = (
            link if link.homography is None else link._replace(homography=np.linalg.inv(link.homography))
        )
    untried = sorted(links, key=lambda pair: -links[pair].on_plane)
    placed = {0: np.eye(3)}
    fits = {}
    while len(placed) < len(views):
        if not (usable := [pair for pair in untried if pair[0] in placed and pair[1] not in placed]):
            name = names[min(set(range(len(views))) - set(placed))]
            raise InputError(
                f"{name}: no homography relates it to {names[0]}, directly or through the other photos: "
                "too little of it was recognised. Does it show the same scene?"
            )
        through, image = usable[0]
        untried.remove(usable[0])
        link = links[through, image]
        # Where no features match, the camera may be a fixed one under very different light.
        step = np.eye(3) if link.homography is None else link.homography
        for against, guess in {0: step @ placed[through], through: step}.items():
            refined = refine(views[against], views[image], guess)
            if doubt := _why_not_flat(links[against, image], refined):
                raise InputError(f"{names[image]}: no homography relates it to {names[against]}: {doubt}. {_ADVICE}.")
            if _is_recognised(refined):
                placed[image] = refined.homography @ placed[against]
                fits[image] = Fit(
                    image + 1, names[image], through + 1, link.on_plane, against + 1, refined.found, refined.residual
                )
                break
    whole = [np.linalg.inv(views[image].shrink) @ placed[image] @ views[0].shrink for image in sorted(fits)]
    return [each / each[2, 2] for each in whole], [fits[image] for image in sorted(fits)]


def _is_recognised(refined: Refined) -> bool:
    return refined.agreeing >= max(FEWEST_MATCHES, _SHARE_OF_TILES * refined.tiles)


def _why_not_flat(link: Matched, refined: Refined) -> str | None:
    if link.on_plane < min(_MAJORITY * link.rigid, link.rigid - _FEWEST_OFF_PLANE):
        return f"the best explains only {link.on_plane} of {link.rigid} sound matches"
    if _is_recognised(refined) and refined.agreeing < _MAJORITY * refined.found:
        return f"the best aligns only {refined.agreeing} of {refined.found} recognised tiles"
    return None
