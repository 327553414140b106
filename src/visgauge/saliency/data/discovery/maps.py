"""From the maps' folders or patterns to each dataset's methods."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from visgauge._files.images import JPEG_SUFFIXES
from visgauge._files.journal import JOURNAL
from visgauge._files.paths import distinct_names
from visgauge._files.patterns import FIELDS, Pattern, Place, Places, given_places
from visgauge.errors import InputError, some_of
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index, Used
from visgauge.saliency.data.discovery.matching import (
    Matched,
    Pairing,
    assigned,
    best_pairing,
    datasets_named,
    guessed,
    known_names,
    no_pairing,
    other_dataset,
    written,
)
from visgauge.saliency.data.discovery.pairing import method_name, method_tails, says
from visgauge.saliency.data.discovery.placing import Placed, gathered, named_by, place
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.walking import MOST_LEVELS, Layout, are_stray
from visgauge.saliency.data.discovery.words import Role, is_collection, meaning
from visgauge.saliency.data.found import FoundMethod
from visgauge.saliency.data.layouts import CUTS_OF_2015, MAPS_OF_2015, MASKS_OF_2015

_CHECKPOINT = re.compile(r"epoch|iter|step|seed|best|final|last|ckpt|checkpoint", re.IGNORECASE)


class _Source(NamedTuple):
    """One method's matches. Its name is `given`; or else from its tail, or the first of `owners` that is its alone."""

    matched: Matched
    given: str | None
    owners: tuple[Path, Path]
    tail: str = ""


def add_methods(search: Search, predictions: Places, indices: Sequence[Index]) -> list[str]:
    """Give the datasets their methods. Return a message for each folder that may hold maps of some other dataset."""
    places = given_places(predictions, "method", FIELDS, search.tree, known_names(search, indices), search.notes)
    search.start_at(places, Role.MAPS)
    sources, folders = [], []
    for given in places:
        if isinstance(given.where, Pattern):
            fixed = given.where.fixed_folders()
            for method, matched in written(search, given, indices):
                owners = place(fixed, fixed, [matched.index], search.spellings).owners(matched.index)
                sources.append(_Source(matched, method or given.names.get("method"), owners))
        else:
            folders += [(placed, given.names.get("method")) for placed in _placed(search, given, indices)]
    by_dataset, doubts = _sort_out(search, folders, indices)
    for (index, name), own in by_dataset.items():
        for placed, layout in gathered(own, index):
            sources += _guess(search, index, placed, layout, name)
    if not sources:
        raise InputError(
            "\n".join(doubts) or f"No maps were found for {some_of([each.dataset.name for each in indices])}."
        )
    for source, name in zip(sources, _names(sources), strict=True):
        index, pattern = source.matched.index, source.matched.pattern
        folder, maps = assigned(search, source.matched, Role.MAPS)
        if not maps:
            raise InputError(no_pairing(index, source.matched.matches[0].folder, source.matched.matches[0].files))
        index.dataset.methods.append(FoundMethod(name, folder, maps, pattern.text))
        index.used.append(Used(pattern, source.matched.lacking, name))
    return doubts


def _placed(search: Search, given: Place, indices: Sequence[Index]) -> list[Placed]:
    assert isinstance(given.where, Path)
    if "dataset" in given.names:
        indices = datasets_named(search, indices, given.names["dataset"])
        if not indices:
            return []
    folders = list(_map_folders(search, given.where, indices, 0))
    if not folders:
        unreadable = search.tree[given.where].unreadable
        cause = f". These cannot be read as pictures: {some_of(unreadable, 3)}" if unreadable else ""
        raise InputError(f"{given.where}: holds no maps{cause}")
    found = [place(given.where, folder, indices, search.spellings) for folder in folders]
    if len(indices) > 1 and search.holds_masks(given.where) and not meaning(given.where.name).role:
        raise InputError(f"{given.where}: was also taken for a dataset's masks. Pass only the masks' folders as masks")
    for placed in found:
        is_own_name = placed.level is not None and placed.parts[placed.level] == given.names.get("method")
        if "dataset" in given.names:
            placed.candidates, placed.is_told = list(indices), True
        elif is_own_name and not placed.candidates:
            placed.candidates, placed.level = list(indices), None
    return found


def _map_folders(search: Search, folder: Path, indices: Sequence[Index], depth: int) -> Iterator[Path]:
    """Descend through the folders that are named after datasets, groups or methods, to those that hold maps."""
    content = search.tree[folder]
    inner = content.folders if depth < MOST_LEVELS else []
    if MAPS_OF_2015 in inner and any(name == CUTS_OF_2015 or name.lower() == MASKS_OF_2015 for name in inner):
        inner = [MAPS_OF_2015]
    elif any(meaning(name).role and search.leads_to_masks(folder / name) for name in inner):
        # In a dataset's own folder, the usual words mean what they say. Elsewhere, a method may be called Depth.
        inner = [
            name for name in inner if meaning(name).role in (None, Role.MAPS) or _is_dataset(search, folder / name)
        ]
    inner = [name for name in inner if not search.holds_masks(folder / name)]
    below = [each for name in inner for each in _map_folders(search, folder / name, indices, depth + 1)]
    is_divided = any(
        any(index.group(name) for index in indices)
        or (meaning(name).rest and named_by(name, indices, search.spellings))
        for name in (inner if content.files and below else [])
    )
    # Loose pictures beside a dataset's masks are its photos or figures.
    is_datasets_own = bool(below) and search.leads_to_masks(folder)
    if content.files and not (is_divided or is_datasets_own or are_stray(search.tree, folder, below)):
        yield folder
    else:
        yield from below


def _is_dataset(search: Search, folder: Path) -> bool:
    """Whether a folder such as MSRA10K_Imgs_GT is a whole dataset, whatever its last word."""
    return bool(meaning(folder.name).rest) and search.leads_to_masks(folder)


def _sort_out(
    search: Search, folders: Sequence[tuple[Placed, str | None]], indices: Sequence[Index]
) -> tuple[dict[tuple[Index, str | None], list[Placed]], list[str]]:
    """The folders of each dataset, by the name that the user gave; and a message for each that is in doubt."""
    folders = list({(placed.parts, name): (placed, name) for placed, name in folders}.values())
    labelled = list({each.path(each.level or 0): each for each, _ in folders if each.is_labelled()}.values())
    others = {each.parts[each.level] for each, _ in folders if each.level is not None and not each.candidates}
    beside_groups = {
        (each.parts[:level], len(each.parts))
        for each, _ in folders
        for index in each.candidates
        if (level := each.group_level(index)) is not None
    }
    by_dataset, doubts = defaultdict(list), []
    for placed, name in folders:
        in_group = [index for index in placed.candidates if placed.group_level(index) is not None]
        if not in_group and any((placed.parts[:level], len(placed.parts)) in beside_groups for level in placed.levels):
            continue
        if not placed.candidates and not labelled and len(others) == 1 and _may_be_any(placed, indices):
            placed.candidates = list(indices)
            if any(
                each is not placed and each.folder.parent == placed.folder.parent
                for each, _ in folders
                if each.level != placed.level
            ):
                # Among methods, it is one more.
                placed.level = None
        elif not placed.is_labelled():
            if any(_lies_beside(placed, each) for each in labelled) or _holds_figures(search, placed, indices):
                continue
            if doubt := _doubt(search, placed, labelled, indices):
                doubts.append(doubt)
                continue
        by_dataset[_only_dataset(search, placed, in_group or placed.candidates), name].append(placed)
    return by_dataset, list(dict.fromkeys(doubts))


def _may_be_any(placed: Placed, indices: Sequence[Index]) -> bool:
    """Whether nothing speaks against the masks being those of the dataset that the maps' path names."""
    [index, *more] = indices
    if more or names.is_published(index.dataset.name):
        return False
    return placed.is_in_project_of(index) or not index.is_numbered


def _holds_figures(search: Search, placed: Placed, indices: Sequence[Index]) -> bool:
    """Whether a folder that was not asked for by name has only a few pictures, and none with a mask's name."""
    is_few = 2 * len(search.tree[placed.folder].files) < min(len(index.dataset.masks) for index in indices)
    return placed.folder != placed.root and is_few and not _fitting(search, placed, indices)


def _fitting(search: Search, placed: Placed, indices: Sequence[Index]) -> list[Index]:
    """The datasets that have a mask for some picture in a folder."""
    pictures = {"": _pictures(search, placed.folder)}
    return [index for index in indices if placed.group_level(index) or best_pairing(index, pictures, lambda _: True)]


def _lies_beside(placed: Placed, labelled: Placed) -> bool:
    """Whether a folder stands where another names a dataset, so that it holds maps of one that is not being scored."""
    if labelled.level is None or placed.parts[: labelled.level] != labelled.parts[: labelled.level]:
        return False
    if not placed.candidates and placed.level == labelled.level:
        return True
    return labelled.level > labelled.root_level and placed.root == labelled.root


def _doubt(search: Search, placed: Placed, labelled: Sequence[Placed], indices: Sequence[Index]) -> str | None:
    """Why a folder whose path names none of the datasets cannot be taken for a method's."""
    if placed.level is not None and not placed.candidates:
        return other_dataset(placed.path_as_typed(placed.level), placed.parts[placed.level], indices)
    groups = {placed.group_level(index) for index in indices}
    plain = [level for level in placed.levels if level not in groups and meaning(placed.parts[level]).rest]
    if not plain or plain[-1] < placed.root_level:
        return None
    level = plain[-1]
    in_collection = is_collection(placed.parts[level - 1])
    for each in labelled:
        if each.level is None or each.is_in_masks_folder():
            continue
        if level > placed.root_level and not in_collection and each.level > each.root_level:
            return _method_or_dataset(placed, level, indices)
        is_sibling = (
            each.level == each.root_level == placed.root_level
            and each.parts[: each.level] == placed.parts[: each.level]
        )
        if is_sibling and not is_collection(placed.parts[placed.root_level]):
            return _method_or_dataset(placed, placed.root_level, indices)
    [index, *more] = indices
    if more or level == placed.root_level or in_collection or placed.is_in_project_of(index) or not index.is_numbered:
        return None
    is_alone = len(search.tree[placed.path(level - 1)].folders) == 1
    if is_alone and not _CHECKPOINT.search(placed.parts[level]) and not (placed.path(level) / JOURNAL).exists():
        return _method_or_dataset(placed, level, indices)
    return None


def _method_or_dataset(placed: Placed, level: int, indices: Sequence[Index]) -> str:
    pattern = gathered([placed], indices[0])[0][1].pattern("{image}.*")
    doubt = other_dataset(placed.path_as_typed(level), placed.parts[level], indices)
    return f"{doubt}. If it is a method, pass {pattern}"


def _only_dataset(search: Search, placed: Placed, candidates: Sequence[Index]) -> Index:
    """Where the path leaves several datasets, the files' names decide, unless those are only numbers."""
    if len(candidates) == 1:
        return candidates[0]
    fitting = _fitting(search, placed, candidates)
    if len(fitting) == 1 and (placed.is_labelled() or not fitting[0].is_numbered):
        return fitting[0]
    shown = some_of([f"{index.dataset.name} ({index.patterns[0]})" for index in fitting or candidates], 10)
    raise InputError(
        f"{placed.folder}: which dataset are these maps for? Name their folder after it, or pass only it: {shown}"
    )


def _guess(search: Search, index: Index, placed: Placed, layout: Layout, given: str | None) -> list[_Source]:
    owners = placed.owners(index)
    pictures = {group: _pictures(search, folder) for group, folder in layout.folders.items()}
    own_names = {names.key(owners[0].name), names.key(given or ""), *index.spellings} - {""}

    def is_head(head: str) -> bool:
        return says(head) in (Role.MAPS, Role.MASKS, Role.PHOTOS) or names.key(head) in own_names

    pairing = best_pairing(index, pictures, is_head)
    if pairing is None:
        likely = best_pairing(index, pictures, lambda _: True)
        pattern = likely and layout.pattern(likely.last_part(likely.tails.most_common(1)[0][0]))
        raise InputError(no_pairing(index, placed.folder, search.tree[placed.folder].files, pattern))
    tails = method_tails(pairing.tails, len(index.dataset.masks))
    if len(tails) > 1 and ("" in tails or given is not None):
        raise InputError(_two_pairings(index, layout, pairing, tails, given))
    return [_Source(guessed(search, index, layout, pairing, tail), given, owners, tail) for tail in tails]


def _pictures(search: Search, folder: Path) -> list[tuple[str, str]]:
    """In the masks' own folder, the maps are what is neither mask nor photo; or else the masks themselves."""
    content = search.tree[folder]
    pictures = list(zip(content.stems, content.files, strict=True))
    if not search.holds_masks(folder):
        return pictures
    others = search.not_masks(folder)
    maps = [pair for pair in others if not pair[1].lower().endswith(JPEG_SUFFIXES)]
    return maps or sorted(set(pictures).difference(others))


def _two_pairings(index: Index, layout: Layout, pairing: Pairing, tails: Sequence[str], given: str | None) -> str:
    image = pairing.lacking.image(min(index.stems))
    files = [pairing.last_part(tail).replace("{image}", image) for tail in tails]
    patterns = [str(layout.pattern(pairing.last_part(tail))) for tail in tails]
    cause = "two pairings fit equally well" if given is None else f"holds several methods, and only one can be {given}"
    return f"{layout.base}: {cause}, one with {files[0]} and one with {files[1]}. Pass one of: {some_of(patterns, 10)}"


def _names(sources: Sequence[_Source]) -> list[str]:
    """A method is named after its folder; or after its tail, if its folders hold several methods."""
    tails = defaultdict(set)
    owners = defaultdict(set)
    for source in sources:
        tails[source.owners[1], source.matched.index].add(source.tail)
        owners[source.owners[0], source.matched.index].add(source.owners[1])
    shared = {owner for (owner, _), own in tails.items() if len(own) > 1}
    # A folder such as `pred` is a method's name after all, if others lie beside it.
    unclear = {owner for (owner, _), own in owners.items() if len(own) > 1} | {owner.parent for owner, _ in owners}
    paths = [source.owners[source.owners[0] in unclear] for source in sources]
    by_folder = [path for source, path in zip(sources, paths, strict=True) if source.given is None]
    name_of = dict(zip(by_folder, distinct_names(by_folder), strict=True))
    found = []
    for source, path in zip(sources, paths, strict=True):
        if source.given is not None:
            found.append(source.given)
        elif source.owners[1] in shared and source.tail:
            found.append(method_name(source.tail))
        else:
            found.append(name_of[path])
    uses = Counter(zip(found, (source.matched.index for source in sources), strict=True))
    for position, source in enumerate(sources):
        if uses[found[position], source.matched.index] > 1:
            if source.given is not None:
                raise InputError(
                    f"Two sets of maps for {source.matched.index.dataset.name} would be called {source.given}. "
                    f"One is {source.matched.pattern}; give each its own name, as NAME=PATH"
                )
            found[position] += f" ({source.matched.matches[0].base})"
    return found
