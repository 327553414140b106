"""From the masks' folders or patterns to datasets, each with an index in which other files look up their images."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from visgauge._files.paths import absolute, distinct_names, natural_order, naturally_sorted
from visgauge._files.patterns import Match, Pattern, Place, Places, common_base, escaped, given_places
from visgauge.errors import InputError, some_of
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.pairing import Naming, common_suffix, says, shared_namings
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.walking import Layout, Owner, layouts, owner_of
from visgauge.saliency.data.discovery.words import Role, meaning
from visgauge.saliency.data.inventory import FoundDataset
from visgauge.saliency.data.layouts import ANNOTATIONS


class _Source(NamedTuple):
    """One dataset's matches, before it has a name that no other has."""

    owner: Owner
    name: str
    is_name_given: bool
    patterns: list[Pattern]
    matches: list[Match]


class Used(NamedTuple):
    """A pattern that gave a method's maps or, with no method, the photos; and what those lack of the masks' names."""

    pattern: Pattern
    lacking: Naming
    method: str = ""


@dataclass(eq=False)
class Index:
    """A dataset, and its images by group and by what `{image}` is in their masks. With no groups, the group is ""."""

    dataset: FoundDataset
    owner: Owner
    spellings: set[str]
    patterns: list[Pattern]
    matches: list[Match]
    images: dict[str, dict[str, str]]
    used: list[Used] = field(default_factory=list)
    _tables: dict[tuple[str | None, Naming], dict[str, str]] = field(default_factory=dict)

    @cached_property
    def stems(self) -> set[str]:
        return set().union(*self.images.values())

    @cached_property
    def fold(self) -> Callable[[str], str]:
        """Letter case is ignored, unless it is all that tells two masks apart."""
        return str.lower if len(set(map(str.lower, self.stems))) == len(self.stems) else str

    @cached_property
    def shared_namings(self) -> list[Naming]:
        return shared_namings(self.stems)

    @cached_property
    def marks(self) -> list[Naming]:
        """Nothing, and then whatever says "mask" in the names of all the masks."""
        return [each for each in self.shared_namings if not each.tail or says(each.tail) is Role.MASKS]

    def short_names(self) -> dict[str, str]:
        lacking = max([*self.marks, *(used.lacking for used in self.used)], key=lambda each: len(each.head + each.tail))
        if not lacking.head and not lacking.tail:
            return {}
        return {
            image: f"{group}/{lacking.image(stem)}" if group else lacking.image(stem)
            for group, images in self.images.items()
            for stem, image in images.items()
        }

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the images' names differ only in numbers, so that another dataset's may well be the same."""
        return len(set(re.sub(r"[0-9]+", "", "\0".join(self.stems)).split("\0"))) == 1

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return absolute(self.dataset.folder).parts

    @cached_property
    def context(self) -> set[str]:
        """The keys of the folders that lead to the masks."""
        return {names.key(part) for part in self.parts}

    @cached_property
    def _groups(self) -> dict[str, str]:
        return {_folded(group): group for group in self.images if group}

    def group(self, spelling: str) -> str | None:
        return spelling if spelling in self.images else self._groups.get(_folded(spelling))

    def table(self, group: str | None, lacking: Naming) -> dict[str, str]:
        """The images of one group, or of all, by their folded names less what the maps are `lacking`.

        A name that two groups use says nothing without its group, and is left out.
        """
        if (group, lacking) not in self._tables:
            groups = list(self.images.values()) if group is None else [self.images[group]]
            stems = [stem for images in groups for stem in images]
            keys = list(map(self.fold, map(lacking.image, stems) if lacking.head or lacking.tail else stems))
            table = dict(zip(keys, (image for images in groups for image in images.values()), strict=True))
            if len(table) < len(keys):
                table = {key: table[key] for key, uses in Counter(keys).items() if uses == 1}
            self._tables[group, lacking] = table
        return self._tables[group, lacking]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def find_masks(search: Search, masks: Places, *, in_groups: bool) -> list[Index]:
    places = given_places(masks, "dataset", ("dataset", "group", "image"), search.tree, {}, search.notes)
    search.start_at(places, Role.MASKS)
    sources: dict[tuple[Path, str], _Source] = {}
    for place in places:
        own = list(_sources(search, place, in_groups))
        if not own and (isinstance(place.where, Pattern) or len(places) == 1):
            raise InputError(_no_masks(search, place.where))
        if "dataset" in place.names and len({source.owner.folder for source in own}) > 1:
            found = some_of([source.owner.name for source in own])
            raise InputError(f"{place.where}: holds several datasets ({found}), so it cannot have one name")
        for source in own:
            sources.setdefault((absolute(source.matches[0].folder), source.matches[0].files[0]), source)
    if not sources:
        raise InputError(_no_masks(search, places[0].where))
    found_sources = list(sources.values())
    indices = [_index(search, *each) for each in zip(found_sources, _distinct(found_sources), strict=True)]
    for name, uses in Counter(index.dataset.name for index in indices).items():
        if uses > 1:
            patterns = some_of([index.patterns[0] for index in indices if index.dataset.name == name])
            raise InputError(f"Two datasets would be called {name}: {patterns}. Pass one, or name each as NAME=PATH")
    return indices


def saved_masks(search: Search, name: str, folder: Path, files: Mapping[str, str]) -> Index | None:
    """The index of those of a saved dataset's masks, given by image, that are still there."""
    matches: dict[tuple[str, str], Match] = {}
    for image, path in files.items():
        if os.path.exists(os.path.join(folder, path)):
            group, _, stem = image.rpartition("/")
            within, _, file = path.rpartition("/")
            match = matches.setdefault((group, within), Match(folder, folder / within, {"group": group}, [], []))
            match.images.append(stem)
            match.files.append(file)
    if not matches:
        return None
    source = _Source(owner_of(folder, folder, Role.MASKS), name, True, [Pattern(escaped(folder))], [*matches.values()])
    return _index(search, source, name)


def _no_masks(search: Search, where: Path | Pattern) -> str:
    if isinstance(where, Pattern):
        return nothing_fits(search, where)
    found = search.tree[where]
    advice = ""
    if found.unreadable:
        advice = f". These cannot be read as pictures: {some_of(found.unreadable, 3)}"
    elif found.folders:
        example = Pattern(os.path.join(escaped(where), escaped(found.folders[0]), "{image}.*"))
        advice = f". If its folders have unusual names, give a pattern such as {example}"
    return f"{where}: holds no masks, and no folders of masks{advice}"


def nothing_fits(search: Search, pattern: Pattern) -> str:
    """Say so, and show a file that is there."""
    folder = pattern.root
    for _ in pattern.parts:
        if search.tree[folder].files or not search.tree[folder].folders:
            break
        folder /= search.tree[folder].folders[0]
    example = f" One that is there: {folder / search.tree[folder].files[0]}" if search.tree[folder].files else ""
    return f"No file fits the pattern {pattern}.{example}"


def matches_by_dataset(search: Search, pattern: Pattern, given: str | None) -> dict[str | None, list[Match]]:
    by_dataset = defaultdict(list)
    for match in pattern.matches(search.tree, {}):
        by_dataset[match.fields.get("dataset", given)].append(match)
    return by_dataset


def _sources(search: Search, place: Place, in_groups: bool) -> Iterator[_Source]:
    given = place.names.get("dataset")
    if isinstance(place.where, Pattern):
        for name, matches in matches_by_dataset(search, place.where, given).items():
            owner = owner_of(common_base(matches), place.where.root, Role.MASKS)
            yield _Source(owner, name or owner.name, name is not None, [place.where], matches)
        return
    found = layouts(search.tree, place.where, Role.MASKS, in_groups=in_groups or given is not None)
    for parts in _by_dataset(found):
        patterns = []
        matches = []
        for layout in parts:
            patterns.append(_guessed(search, layout))
            matches += patterns[-1].matches(search.tree, {}, layout.groups)
        owner = owner_of(common_base(matches), place.where, Role.MASKS)
        if given is not None and len(found) == 1:
            owner = owner._replace(split="")
        yield _Source(owner, owner.titled(given or owner.name), given is not None, patterns, matches)


def _by_dataset(found: Sequence[Layout]) -> list[list[Layout]]:
    """Layouts are of one dataset if they share out its groups, as where some videos have `GT` and others `gt`."""
    datasets: list[list[Layout]] = []
    for layout in found:
        for parts in datasets:
            if parts[0].base == layout.base and all(each.folders.keys().isdisjoint(layout.folders) for each in parts):
                parts.append(layout)
                break
        else:
            datasets.append([layout])
    return datasets


def _guessed(search: Search, layout: Layout) -> Pattern:
    if layout.inner == (ANNOTATIONS,):
        return Pattern(os.path.join(escaped(layout.base), "{image}", ANNOTATIONS))
    suffix = common_suffix(each for folder in layout.folders.values() for each in search.tree[folder].suffixes)
    return layout.pattern(layout.masks_among_photos(search.tree) or Naming(suffix=suffix))


def _distinct(sources: Sequence[_Source]) -> list[str]:
    """Where names would be the same, folders above tell them apart; or else the masks' own folders do."""
    paths = [source.owner.folder.parent / source.name for source in sources]
    uses = Counter(paths)
    found = []
    for source, path, name in zip(sources, paths, distinct_names(paths), strict=True):
        if uses[path] > 1:
            found.append(os.path.join(name, os.path.relpath(source.matches[0].folder, source.owner.folder)))
        else:
            found.append(source.name if source.is_name_given else name)
    return found


def _index(search: Search, source: _Source, name: str) -> Index:
    folder = common_base(source.matches)
    if not source.is_name_given or names.key(search.spellings.name(name)) != names.key(name):
        name = search.spellings.name(name)
    dataset = FoundDataset(name, folder, {}, [])
    images: dict[str, dict[str, str]] = defaultdict(dict)
    for match in source.matches:
        search.use(match, match.files, Role.MASKS)
        group = match.fields.get("group", "")
        named = [f"{group}/{image}" for image in match.images] if group else match.images
        add_files(dataset.masks, named, match, folder, source.patterns[0], "{} clash as masks of one image")
        images[group].update(zip(match.images, named, strict=True))
    for group in sorted(images, key=natural_order):
        own = [images[group][stem] for stem in naturally_sorted(images[group])]
        dataset.images += own
        if group:
            dataset.groups.update(dict.fromkeys(own, group))
    spelled = [name, source.name, source.owner.name, source.owner.folder.name, meaning(source.name).rest]
    spellings = {names.key(search.spellings.name(each)) for each in spelled if each}
    dataset.spellings = spellings | search.spellings.others(spellings)
    return Index(dataset, source.owner, spellings, source.patterns, source.matches, dict(images))


def add_files(
    files: dict[str, str], images: Sequence[str], match: Match, folder: Path, pattern: Pattern, clash: str
) -> None:
    """Give each image its file from a match, as a path within `folder`. An image must not get two."""
    within = "" if match.folder == folder else f"{match.folder.relative_to(folder).as_posix()}/"
    paths = [within + file for file in match.files] if within else match.files
    new = dict(zip(images, paths, strict=True))
    if len(new) == len(paths) and files.keys().isdisjoint(new):
        files.update(new)
        return
    pairs = [
        (files[image], path) for image, path in zip(images, paths, strict=True) if files.setdefault(image, path) != path
    ]
    narrower = pattern.text.removesuffix(".*") + Path(pairs[0][1]).suffix
    advice = f"give a pattern such as {Pattern(narrower)}" if pattern.text.endswith(".*") else "narrow the pattern"
    clashes = some_of([" and ".join(pair) for pair in pairs], 3)
    raise InputError(f"{folder}: {clash.format(clashes)}. Remove one of each pair, or {advice}")
