"""Guessing the last part of a pattern from the names of files.

A file's name is a *head*, an image's name and a *tail*, as in `mask_0001.png`, `0001_RC.png` or `0001_sal_fuse.png`.
A folder of maps with several tails holds several methods.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from visgauge._files.images import JPEG_SUFFIXES
from visgauge._files.patterns import ANY_SUFFIX, escaped
from visgauge._files.trees import Content, suffixes_like
from visgauge.saliency.data.discovery.words import Role, meaning

# A name is never cut within a number or a word, so 10 is not 1 with a tail.
_TAIL_START = re.compile(r"(?<=.)(?=[\W_])|(?<=\d)(?=[^\W\d_])")
_HEAD_END = re.compile(r"(?<=[\W_])(?=.)|(?<=[^\W\d_])(?=\d)")
_SAMPLE = 30
# These say "mask" in a file's name. A folder of such a name may as well hold a method's maps.
_MASK_AFFIXES = frozenset({"seg", "truth", "target", "matte"})
# Beside each mask may lie a photo, a depth map and an edge map.
_MOST_FILES_FOR_AN_IMAGE = 4


class Naming(NamedTuple):
    """What some files have around their images' names."""

    head: str = ""
    tail: str = ""
    suffix: str = ANY_SUFFIX

    def __str__(self) -> str:
        return f"{escaped(self.head)}{{image}}{escaped(self.tail)}{self.suffix}"

    def fits(self, stem: str, file: str) -> bool:
        has_suffix = self.suffix == ANY_SUFFIX or file.lower().endswith(suffixes_like(self.suffix))
        return has_suffix and stem.startswith(self.head) and stem.endswith(self.tail)

    def image(self, stem: str) -> str:
        return stem.removeprefix(self.head).removesuffix(self.tail)


def common_suffix(files: Iterable[str]) -> str:
    """The extension that all the files have, or the pattern for any."""
    suffixes = {file[file.rfind(".") :] for file in files}
    return min(suffixes) if len({suffixes_like(suffix) for suffix in suffixes}) == 1 else ANY_SUFFIX


def tails(stem: str) -> Iterator[str]:
    """Every tail that a name may have, shortest first."""
    yield ""
    for start in reversed(list(_TAIL_START.finditer(stem))):
        yield stem[start.start() :]


def heads(stem: str) -> Iterator[str]:
    for end in _HEAD_END.finditer(stem):
        yield stem[: end.start()]


def says(affix: str) -> Role | None:
    """What a head or tail that has only usual words, such as `_gt`, says that a file is."""
    words = affix.strip("-_. ")
    if words.lower() in _MASK_AFFIXES:
        return Role.MASKS
    found = meaning(words)
    return None if found.rest else found.role


def marking(stem: str, roles: Container[Role]) -> Naming | None:
    """The longest tail, or else head, by which a name says that it has one of these roles."""
    marks = [Naming(head=head) for head in heads(stem) if says(head) in roles]
    marks += [Naming(tail=tail) for tail in tails(stem) if says(tail) in roles]
    return marks[-1] if marks else None


def shared_namings(stems: Collection[str]) -> list[Naming]:
    """What all masks have around their names, and their maps may lack; the least first.

    Any tail may be lacking, but of heads only one that says "mask": without `cat_`, `cat_1` might be any first image.
    """
    first = next(iter(stems))
    shared_heads = [head for head in heads(first) if says(head) is Role.MASKS]
    shared_heads = [head for head in shared_heads if all(stem.startswith(head) for stem in stems)]
    shared_tails = [tail for tail in tails(first) if not tail or all(stem.endswith(tail) for stem in stems)]
    if len(stems) == 1:
        # A lone mask's closing number is part of its name.
        shared_tails = [tail for tail in shared_tails if not re.search(r"\d", tail)]
    return [Naming(head, tail) for head in ["", *shared_heads] for tail in shared_tails]


def masks_among_photos(contents: Sequence[Content], least_share: float) -> Naming | None:
    """How the masks are named, if they lie among photos: `x_gt.png` or `x.png` beside `x.jpg`.

    Where only the extension tells them apart, at least `least_share` of the JPEGs must have a twin. If that is
    all of them, the folder is meant for masks, and only JPEGs are taken for photos.
    """
    return _marked_masks(contents, only_jpegs=least_share == 1) or _twin_masks(contents, least_share)


def _marked_masks(contents: Sequence[Content], *, only_jpegs: bool) -> Naming | None:
    sample = contents[0].stems[:_SAMPLE] + contents[-1].stems[-_SAMPLE:]
    marks = Counter(mark for stem in sample if (mark := marking(stem, [Role.MASKS])))
    if not marks:
        return None
    [(mark, _)] = marks.most_common(1)
    masks: list[str] = []
    accompanied = 0
    for content in contents:
        own = {}
        others = []
        for stem, file in zip(content.stems, content.files, strict=True):
            if mark.fits(stem, file):
                own[mark.image(stem)] = file
            elif not only_jpegs or file.lower().endswith(JPEG_SUFFIXES):
                others.append(stem)
        masks += own.values()
        companions = set(others)
        for other in {marking(stem, list(Role)) for stem in others[:_SAMPLE]}:
            companions.update(map(other.image, others) if other else [])
        accompanied += len(companions.intersection(own))
    files = sum(len(content.files) for content in contents)
    if 2 * accompanied > len(masks) and _MOST_FILES_FOR_AN_IMAGE * len(masks) >= files:
        return mark._replace(suffix=common_suffix(masks))
    return None


def _twin_masks(contents: Sequence[Content], least_share: float) -> Naming | None:
    if common_suffix(suffix for content in contents for suffix in content.suffixes) != ANY_SUFFIX:
        return None
    photos = set()
    masks = {}
    for index, content in enumerate(contents):
        for stem, file in zip(content.stems, content.files, strict=True):
            if file.lower().endswith(JPEG_SUFFIXES):
                photos.add((index, stem))
            else:
                masks[index, stem] = file
    suffix = common_suffix(masks.values())
    if suffix == ANY_SUFFIX:
        return None
    for naming in shared_namings({stem for _, stem in masks}):
        is_enough = bool(naming.head or naming.tail) or len(masks) >= least_share * len(photos)
        if is_enough and all((index, naming.image(stem)) in photos for index, stem in masks):
            return naming._replace(suffix=suffix)
    return None


def count_tails(stems: Iterable[str], images: Container[str], fold: Callable[[str], str]) -> Counter[str]:
    """How many of the names are an image's with each tail. Of two images that fit a name, the longer does."""
    found = []
    for stem in dict.fromkeys(stems):
        if fold(stem) in images:
            found.append("")
        elif fold(start := stem.rpartition("_")[0]) in images and stem[len(start) + 1 :].isalpha():
            # The usual case, which needs no search.
            found.append(stem[len(start) :])
        else:
            found += [tail for tail in tails(stem) if fold(stem.removesuffix(tail)) in images][:1]
    return Counter(found)


def method_tails(counts: Counter[str], images: int) -> list[str]:
    """Those of the tails that are methods, and not only stray files. If one is empty, two pairings fit."""
    most = max(counts.values())
    methods = [tail for tail, count in counts.items() if count == most]
    if "" not in methods:
        for tail, count in counts.most_common():
            if count < most and not _is_stray(tail, count, methods, images):
                methods.append(tail)
    return sorted(methods)


def _is_stray(tail: str, maps: int, methods: list[str], images: int) -> bool:
    """Whether a tail with maps missing is only a few extra files. If not, it is a method, and they are an error."""
    if not tail or any(tail.endswith(method) for method in methods):
        return True
    is_variant = any(tail.removesuffix(more) in methods for more in tails(tail))
    return 2 * maps < images and (is_variant or maps == len(methods) == 1)


def method_name(tail: str) -> str:
    return re.sub(r"^[\W_]", "", tail) or tail
