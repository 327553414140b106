"""From the maps' folders or patterns to each dataset's methods."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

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
    written,
)
from visgauge.saliency.data.discovery.pairing import method_name, method_tails, says
from visgauge.saliency.data.discovery.placing import Placed, gathered, named_by, place
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.sorting import sort_out
from visgauge.saliency.data.discovery.walking import MOST_LEVELS, Layout, are_stray
from visgauge.saliency.data.discovery.words import Role, meaning
from visgauge.saliency.data.inventory import FoundMethod
from visgauge.saliency.data.layouts import CUTS_OF_2015, MAPS_OF_2015, MASKS_OF_2015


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
    sources = []
    folders = []
    for given in places:
        if isinstance(given.where, Pattern):
            fixed = given.where.fixed_folders()
            for method, matched in written(search, given, indices):
                owners = place(fixed, fixed, [matched.index], search.spellings).owners(matched.index)
                sources.append(_Source(matched, method or given.names.get("method"), owners))
        else:
            folders += [(placed, given.names.get("method")) for placed in _placed(search, given, indices)]
    by_dataset, doubts = sort_out(search, folders, indices)
    for (index, name), own in by_dataset.items():
        for placed, layout in gathered(own, index):
            sources += _guess(search, index, placed, layout, name)
    if not sources:
        raise InputError(
            "\n".join(doubts) or f"No maps were found for {some_of([each.dataset.name for each in indices])}."
        )
    for source, name in zip(sources, _names(sources), strict=True):
        index = source.matched.index
        pattern = source.matched.pattern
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
            placed.candidates = list(indices)
            placed.is_told = True
        elif is_own_name and not placed.candidates:
            placed.candidates = list(indices)
            placed.level = None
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


def _guess(search: Search, index: Index, placed: Placed, layout: Layout, given: str | None) -> list[_Source]:
    owners = placed.owners(index)
    pictures = {group: search.maps_in(folder) for group, folder in layout.folders.items()}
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
