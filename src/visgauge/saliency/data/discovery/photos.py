"""Finding the photo that belongs to each mask; and, for predicting, all photos."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from visgauge._files.paths import absolute, distinct_names, naturally_sorted
from visgauge._files.patterns import Match, Pattern, Place, Places, common_base, escaped, given_places
from visgauge.errors import InputError, some_of
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index, Used, matches_by_dataset, nothing_fits
from visgauge.saliency.data.discovery.matching import (
    Matched,
    Pairing,
    assigned,
    best_pairing,
    datasets_named,
    guessed,
    known_names,
    no_pairing,
    written,
)
from visgauge.saliency.data.discovery.pairing import Naming, common_suffix, marking, masks_among_photos, says
from visgauge.saliency.data.discovery.placing import Placed, gathered, place
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.walking import Layout, layouts, owner_of, walk
from visgauge.saliency.data.discovery.words import Role, meaning
from visgauge.saliency.data.inventory import PhotoSet
from visgauge.saliency.data.layouts import ANNOTATIONS, SOURCE_PHOTO

_FIELDS = ("dataset", "group", "image")


class _Fit(NamedTuple):
    """One way in which the files of a layout may be a dataset's photos, and how many it pairs."""

    photos: int
    layout: Layout
    pairing: Pairing
    tail: str


def add_photos(search: Search, images: Places, indices: Sequence[Index], *, among_several: bool) -> None:
    """Give each dataset a photo for every image that is to be scored."""
    places = given_places(images, "dataset", _FIELDS, search.tree, known_names(search, indices), search.notes)
    matched = defaultdict(list)
    folders = defaultdict(list)
    in_groups = any(index.dataset.groups for index in indices)
    for given in places:
        if isinstance(given.where, Pattern):
            for _, each in written(search, given, indices):
                matched[each.index].append(each)
            continue
        for way in walk(search.tree, given.where, Role.PHOTOS, in_groups=in_groups):
            placed = place(given.where, given.where.joinpath(*(step.name for step in way)), indices, search.spellings)
            if "dataset" in given.names:
                placed.candidates = datasets_named(search, indices, given.names["dataset"])
                placed.is_told = True
            for index in indices:
                if _may_be_for(placed, index, among_several):
                    folders[index].append(placed)
    for index in indices:
        own = [each for each in folders[index] if each.is_labelled()] or folders[index]
        if not own and not matched[index]:
            where = places[0].where
            if among_several or walk(search.tree, places[0].root, Role.PHOTOS, in_groups=in_groups):
                raise InputError(f"{where}: has no folder named {index.dataset.name}, for that dataset's photos")
            raise InputError(f"{where}: holds no photos")
        _assign(search, index, matched[index] or _guess(search, index, own))


def _may_be_for(placed: Placed, index: Index, among_several: bool) -> bool:
    if placed.is_labelled() or placed.is_told:
        return index in placed.candidates
    if among_several and index.is_numbered:
        return False
    return index in placed.candidates or not (among_several or names.is_published(index.dataset.name))


def add_photos_beside_masks(search: Search, index: Index) -> None:
    """Give a dataset the photos that lie with its masks, as in the 2015 layout, THUR15K and SED2; if all do."""
    folders = [match.folder for match in index.matches]
    if index.matches[0].files == [ANNOTATIONS]:
        folders = [folder / SOURCE_PHOTO for folder in folders if SOURCE_PHOTO in search.tree[folder].folders]
    else:
        content = search.tree[folders[0]]
        if len(content.files) == len(index.matches[0].files) or not masks_among_photos([content], 0):
            return
    placed = [place(index.dataset.folder, folder, [index], search.spellings) for folder in folders]
    with suppress(InputError):
        _assign(search, index, _guess(search, index, placed))


def nearby_folders(search: Search, index: Index) -> Iterator[Path]:
    """The folders around a dataset's masks that are named for photos."""
    first = index.matches[0].folder
    is_within_group = bool(index.dataset.groups) and first.parent != index.dataset.folder
    if is_within_group and any(meaning(name).role is Role.PHOTOS for name in search.tree[first.parent].folders):
        yield index.dataset.folder
    for folder in absolute(index.dataset.folder).parents[:2]:
        yield from (folder / name for name in search.tree[folder].folders if meaning(name).role is Role.PHOTOS)


def _assign(search: Search, index: Index, sources: Sequence[Matched]) -> None:
    dataset = index.dataset
    photos = dict[str, str]()
    for matched in sources:
        folder, files = assigned(search, matched, Role.PHOTOS)
        if not files:
            raise InputError(no_pairing(index, matched.matches[0].folder, matched.matches[0].files))
        start = os.path.join(folder, "")
        photos |= {image: start + file for image, file in files.items()}
    if missing := [image for image in dataset.images if image not in photos]:
        raise InputError(
            f"{folder}: {len(missing):,} of {len(dataset.images):,} photos are missing: {some_of(missing)}"
        )
    dataset.photos = photos
    index.used += [Used(matched.pattern, matched.lacking) for matched in sources]


def _guess(search: Search, index: Index, folders: Sequence[Placed]) -> list[Matched]:
    if not folders:
        raise InputError(f"{index.dataset.folder}: holds no photos")
    if folders[0].folder.name == SOURCE_PHOTO and len(folders[0].parts) - folders[0].root_level > 2:
        pattern, matches = _source_photos(search, folders[0].folder.parents[1])
        return [Matched(index, pattern, matches, Naming())]
    fitting = [fit for _, layout in gathered(folders, index) for fit in _fits(search, index, layout)]
    if not fitting:
        folder = folders[0].folder
        if search.holds_masks(folder):
            raise InputError(f"{folder}: holds the masks, and no photos")
        raise InputError(no_pairing(index, folder, search.tree[folder].files))
    # Folders may share out the photos. If they have more than the masks need, only the fullest are meant.
    masks = len(index.dataset.masks)
    if sum(fit.photos for fit in fitting) > masks:
        most = max(fit.photos for fit in fitting)
        fitting = [fit for fit in fitting if fit.photos == most]
    found = [guessed(search, index, fit.layout, fit.pairing, fit.tail) for fit in fitting]
    if len(found) > 1 and sum(fit.photos for fit in fitting) > masks:
        patterns = some_of([str(each.pattern) for each in found])
        raise InputError(f"{folders[0].root}: holds several files for each mask. Pass the photos' pattern: {patterns}")
    return found


def _fits(search: Search, index: Index, layout: Layout) -> list[_Fit]:
    """The tails that most files have. The empty tail is preferred, and then one that says "photo"."""
    pictures = _without_masks(search, layout, layout.masks_among_photos(search.tree))
    pairing = best_pairing(index, pictures, lambda head: says(head) is Role.PHOTOS)
    if pairing is None:
        return []
    most = max(pairing.tails.values())
    tails = [tail for tail, count in pairing.tails.items() if count == most]
    if "" in tails:
        tails = [""]
    elif named := [tail for tail in tails if says(tail) is Role.PHOTOS]:
        tails = named
    return [_Fit(most, layout, pairing, tail) for tail in tails]


def _without_masks(search: Search, layout: Layout, masks: Naming | None) -> dict[str, list[tuple[str, str]]]:
    """Each group's pictures, without their extensions and with them, less any masks that lie among them."""
    pictures = {}
    for group, folder in layout.folders.items():
        content = search.tree[folder]
        own = search.not_masks(folder) if masks is None else zip(content.stems, content.files, strict=True)
        pictures[group] = [pair for pair in own if masks is None or not masks.fits(*pair)]
    return pictures


def _source_photos(search: Search, base: Path) -> tuple[Pattern, list[Match]]:
    """SED2's photos: in each image's `src_color`, the only picture or the one that is named after the image."""
    pattern = Pattern(os.path.join(escaped(base), "{image}", SOURCE_PHOTO, "*.*"))
    matches = []
    for match in pattern.matches(search.tree, {}):
        own = [file for file in match.files if Path(file).stem == match.folder.parent.name] or match.files
        matches.append(match._replace(images=match.images[: len(own)], files=own))
    return pattern, matches


class _Photos(NamedTuple):
    """One dataset's photos. `path` ends in its name, and is None if the only argument is itself that dataset."""

    path: Path | None
    pattern: Pattern
    matches: list[Match]


def photo_sets(search: Search, images: Places) -> list[PhotoSet]:
    places = given_places(images, "dataset", _FIELDS, search.tree, {}, search.notes)
    search.start_at(places, Role.PHOTOS)
    found = [each for given in places for each in _photos_in(search, given, is_alone=len(places) == 1)]
    uses = Counter(each.path for each in found)
    if clashes := [each.pattern for each in found if uses[each.path] > 1]:
        raise InputError(f"Several folders would be one dataset's photos; pass one of them: {some_of(clashes)}")
    paths = [path for path in uses if path is not None]
    name_of = dict(zip(paths, distinct_names(paths), strict=True))
    return [_photo_set(search, None if each.path is None else name_of[each.path], each) for each in found]


def _photos_in(search: Search, given: Place, *, is_alone: bool) -> Iterator[_Photos]:
    name = given.names.get("dataset")
    root = given.root
    if isinstance(given.where, Pattern):
        if not (by_dataset := matches_by_dataset(search, given.where, name)):
            raise InputError(nothing_fits(search, given.where))
        owner = owner_of(root, root, Role.PHOTOS)
        for own, matches in by_dataset.items():
            is_unnamed = own is None and is_alone
            yield _Photos(None if is_unnamed else owner.folder.parent / (own or owner.name), given.where, matches)
        return
    found = layouts(search.tree, root, Role.PHOTOS, in_groups=name is not None)
    if not found and is_alone:
        raise InputError(f"{root}: holds no photos, and no folders of photos")
    for layout in found:
        owner = owner_of(layout.base, root, Role.PHOTOS)
        path = owner.folder.parent / owner.titled(name or names.usual_name(owner.name))
        is_unnamed = name is None and is_alone and len(found) == 1 and not _is_collection(root, owner.folder)
        yield _Photos(None if is_unnamed else path, *_all_photos(search, layout))


def _is_collection(root: Path, owner: Path) -> bool:
    """Whether a folder only holds a dataset, and is not itself that dataset, as DUTS-TE is with DUTS-TE-Image."""
    return absolute(root) in owner.parents and not meaning(owner.name).role


def _all_photos(search: Search, layout: Layout) -> tuple[Pattern, list[Match]]:
    if layout.inner == (SOURCE_PHOTO,):
        return _source_photos(search, layout.base)
    masks = layout.masks_among_photos(search.tree)
    pictures = _without_masks(search, layout, masks)
    pattern = layout.pattern(Naming(suffix=common_suffix(file for own in pictures.values() for _, file in own)))
    matches = []
    for match in pattern.matches(search.tree, {}, layout.groups):
        own = pictures[match.fields.get("group", "")]
        if masks is not None:
            search.use(match, search.tree[match.folder].files, Role.PHOTOS)
            own = [pair for pair in own if not marking(pair[0], [Role.OTHER])]
        matches.append(match._replace(images=[stem for stem, _ in own], files=[file for _, file in own]))
    return pattern, matches


def _photo_set(search: Search, name: str | None, found: _Photos) -> PhotoSet:
    matches = found.matches
    folder = common_base(matches)
    photos = {}
    folded = dict[str, Path]()
    for match in matches:
        search.use(match, match.files, Role.PHOTOS)
        for stem, file in zip(match.images, match.files, strict=True):
            image = f"{match.fields['group']}/{stem}" if "group" in match.fields else stem
            photos[image] = match.folder / file
            # Some file systems ignore letter case.
            if (first := folded.setdefault(image.casefold(), photos[image])) != photos[image]:
                both = " and ".join(str(path.relative_to(folder)) for path in (first, photos[image]))
                raise InputError(f"{folder}: {both} would have one map; rename one of them")
    return PhotoSet(name, folder, {image: photos[image] for image in naturally_sorted(photos)}, str(found.pattern))
