"""Pairing the file names of maps with those of masks.

A map's name is its mask's name and then a *tail*, which may be empty: `0001.png`, `0001_RC.png`, `0001_sal_fuse.png`.
A folder with several tails holds several methods. The masks may share a tail of their own, such as `_gt`.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from visgauge._files.images import JPEG_SUFFIXES, SUFFIXES
from visgauge.errors import InputError, counted, some_of

# A tail never starts within a number or a word, so 10 is not 1 with a tail.
_TAIL_START = re.compile(r"(?<=.)(?=[\W_])|(?<=\d)(?=[^\W\d_])")


class Pairing(NamedTuple):
    """For each tail, the map's file name by image; the files that pair with nothing; and each image's bare name."""

    maps: dict[str, dict[str, str]]
    unmatched: list[str]
    bare_names: dict[str, str]


def image_files(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.lower().endswith(SUFFIXES)]


def stem(name: str) -> str:
    # macOS stores accents apart from their letters.
    return unicodedata.normalize("NFC", os.path.splitext(name)[0])


def mask_files(names: Sequence[str]) -> dict[str, str]:
    """Give each image's mask file. Where every PNG has a JPEG twin, the JPEGs are the photos of the 2015 layout."""
    photos = {stem(name) for name in names if name.lower().endswith(JPEG_SUFFIXES)}
    twins = [stem(name) in photos for name in names if name.lower().endswith(".png")]
    if twins and all(twins):
        names = [name for name in names if not name.lower().endswith(JPEG_SUFFIXES)]
    masks: dict[str, str] = {}
    for name in names:
        if masks.setdefault(stem(name), name) != name:
            raise InputError(f"{masks[stem(name)]} and {name} clash as masks of one image; remove one of them")
    return masks


def pair(images: Sequence[str], files: Sequence[str]) -> Pairing:
    """Find the maps of the named images among the files of one folder."""
    # Letter case is ignored, unless it is all that tells two masks apart.
    fold = str.lower if len(set(map(str.lower, images))) == len(images) else str
    splits = [(name, fold(head), tail) for name in files for head, tail in _splits(stem(name))]
    best: tuple[int, dict[str, dict[str, list[str]]], dict[str, str]] = (-1, {}, {})
    for mask_tail in _shared_tails(images):
        bare_names = {image: image.removesuffix(mask_tail) for image in images}
        image_named = {fold(bare): image for image, bare in bare_names.items()}
        fits: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, head, tail in splits:
            if head in image_named:
                fits[tail][image_named[head]].append(name)
        covered = max(map(len, fits.values()), default=0)
        if covered > best[0]:
            best = covered, fits, bare_names
    _, fits, bare_names = best
    maps = _methods(fits, len(images))
    used = {name for found in maps.values() for name in found.values()}
    return Pairing(maps, [name for name in files if name not in used], bare_names)


def method_name(tail: str) -> str:
    return re.sub(r"^[\W_]", "", tail) or tail


def _splits(name: str) -> Iterator[tuple[str, str]]:
    yield name, ""
    for start in reversed(list(_TAIL_START.finditer(name))):
        yield name[: start.start()], name[start.start() :]


def _shared_tails(images: Sequence[str]) -> list[str]:
    """The tails that all masks have, shortest first. A lone mask's closing number is part of its name."""
    tails = [tail for _, tail in _splits(images[0]) if all(image.endswith(tail) for image in images)]
    return [tail for tail in tails if not tail or len(images) > 1 or not re.search(r"\d", tail)]


def _methods(fits: dict[str, dict[str, list[str]]], images: int) -> dict[str, dict[str, str]]:
    """Decide which tails are methods, and which only stray files."""
    tails = sorted(fits, key=lambda tail: (-len(fits[tail]), len(tail), tail))
    best = [tail for tail in tails if len(fits[tail]) == len(fits[tails[0]])]
    if "" in best:
        if len(best) > 1:
            shown = " or with ".join(next(iter(fits[tail].values()))[0] for tail in best[:2])
            raise InputError(
                f"two pairings fit equally well, one with {shown}; move one set of files to a folder of its own"
            )
        tails = [""]
    methods: dict[str, dict[str, str]] = {}
    used: set[str] = set()
    for tail in tails:
        names = {name for found in fits[tail].values() for name in found}
        if tail not in best and (names <= used or _is_stray(tail, len(fits[tail]), list(methods), images)):
            continue
        if clashes := [" and ".join(found) for found in fits[tail].values() if len(found) > 1]:
            raise InputError(f"two pairings fit for {counted(len(clashes), 'mask')}: {some_of(clashes, 2)}")
        if names & used:
            raise InputError(f"two pairings fit: {min(names & used)} could be the map of either of two masks")
        methods[tail] = {image: found[0] for image, found in fits[tail].items()}
        used |= names
    return dict(sorted(methods.items()))


def _is_stray(tail: str, maps: int, methods: list[str], images: int) -> bool:
    """Whether a tail with maps missing is only a few extra files. If not, it is a method, and they are an error."""
    if not tail or any(tail.endswith(method) for method in methods):
        return True
    is_variant = any(head in methods for head, _ in _splits(tail))
    return 2 * maps < images and (is_variant or maps == len(methods) == 1)
