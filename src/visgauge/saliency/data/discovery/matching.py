"""Giving each image its map or photo: the one step that both written and guessed patterns go through."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from visgauge._files.patterns import Known, Match, Pattern, Place, common_base, escaped
from visgauge.errors import InputError, some_of
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index, add_files, nothing_fits
from visgauge.saliency.data.discovery.pairing import Naming, common_suffix, count_tails, heads
from visgauge.saliency.data.discovery.placing import named_by, place
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.walking import Layout
from visgauge.saliency.data.discovery.words import Role


@dataclass(frozen=True)
class Matched:
    """The files that a pattern gives for one dataset. `lacking` is what its masks have around `{image}`."""

    index: Index
    pattern: Pattern
    matches: list[Match]
    lacking: Naming


class Pairing(NamedTuple):
    """The likeliest way in which some files are named after masks, and how many have each tail."""

    lacking: Naming
    head: str
    tails: Counter[str]
    suffix: str

    def last_part(self, tail: str) -> str:
        return f"{self.head}{{image}}{escaped(tail)}{self.suffix}"


def assigned(search: Search, matched: Matched, role: Role) -> tuple[Path, dict[str, str]]:
    """The folder that holds the files, and each image's file within it."""
    index = matched.index
    files = dict[str, str]()
    folder = common_base(matched.matches)
    for match in matched.matches:
        table = _table(index, match.fields.get("group", ""), matched.lacking)
        found = [table.get(key) for key in map(index.fold, match.images)]
        used = match._replace(files=[file for file, image in zip(match.files, found, strict=True) if image])
        if used.files:
            images = [image for image in found if image]
            add_files(files, images, used, folder, matched.pattern, "two pairings fit one mask: {}")
            search.use(used, used.files, role)
    return folder, files


def _table(index: Index, spelling: str, lacking: Naming) -> dict[str, str]:
    if not spelling:
        return index.table(None, lacking)
    group = index.group(spelling)
    return {} if group is None else index.table(group, lacking)


def known_names(search: Search, indices: Sequence[Index]) -> Known:
    """What decides where `{method}_{dataset}` or `{image}_{method}` is cut."""

    @cache
    def images() -> set[str]:
        return {lacking.image(stem).lower() for each in indices for lacking in each.marks for stem in each.stems}

    return {
        "dataset": cache(lambda name: bool(datasets_named(search, indices, name))),
        "group": lambda name: any(index.group(name) for index in indices),
        "image": lambda name: name.lower() in images(),
    }


def datasets_named(search: Search, indices: Sequence[Index], name: str) -> list[Index]:
    """As `named_by`, but a dataset that has just this name is the only one."""
    exact = [index for index in indices if index.dataset.name == search.spellings.name(name)]
    return exact or named_by(name, indices, search.spellings)


def written(search: Search, given: Place, indices: Sequence[Index]) -> Iterator[tuple[str | None, Matched]]:
    """What a user's pattern gives for each dataset and, if it has that field, each method."""
    assert isinstance(given.where, Pattern)
    pattern = given.where
    found = defaultdict(list)
    others = set()
    for match in pattern.matches(search.tree, known_names(search, indices)):
        candidates = list(indices)
        if (name := match.fields.get("dataset", given.names.get("dataset"))) is not None:
            candidates = datasets_named(search, indices, name)
        if len(candidates) > 1:
            candidates = place(match.folder, match.folder, candidates, search.spellings).candidates
        if len(candidates) > 1 or (not candidates and name is None):
            wanted = some_of([index.dataset.name for index in indices], 10)
            raise InputError(f"{pattern}: which dataset is {match.folder} for? Put {{dataset}} where it says: {wanted}")
        if candidates:
            found[candidates[0], match.fields.get("method")].append(match)
        else:
            others.add(str(name))
    if others and not found:
        raise InputError(other_dataset(pattern, min(others), indices))
    if not found:
        raise InputError(nothing_fits(search, pattern))
    for (index, method), matches in found.items():
        if "group" in pattern.fields and not index.dataset.groups:
            raise InputError(f"{pattern}: has {{group}}, but the masks of {index.dataset.name} are not in groups")
        lacking = index.marks[0]
        if len(index.marks) > 1:
            lacking = max(index.marks, key=lambda each: _covered(index, matches, each))
        yield method, Matched(index, pattern, matches, lacking)


def _covered(index: Index, matches: Iterable[Match], lacking: Naming) -> int:
    return sum(
        len(_table(index, match.fields.get("group", ""), lacking).keys() & map(index.fold, match.images))
        for match in matches
    )


def other_dataset(where: object, name: str, indices: Sequence[Index]) -> str:
    wanted = [index.dataset.name for index in indices]
    alias = f"{name}={names.nearest(name, wanted)}"
    return (
        f"{where}: which dataset are these files for? {name} is not among the masks' datasets: {some_of(wanted, 10)}. "
        f"If it is another name for one, pass --alias {shlex.quote(alias)}"
    )


def guessed(search: Search, index: Index, layout: Layout, pairing: Pairing, tail: str) -> Matched:
    pattern = layout.pattern(pairing.last_part(tail))
    matches = list(pattern.matches(search.tree, known_names(search, [index]), layout.groups))
    return Matched(index, pattern, matches, pairing.lacking)


def best_pairing(
    index: Index, pictures: dict[str, list[tuple[str, str]]], is_head: Callable[[str], bool]
) -> Pairing | None:
    """`pictures` has each group's files, without their extensions and with them. None if no file has a mask's name."""
    files = [file for own in pictures.values() for _, file in own]
    if not files:
        return None
    first = next(own[len(own) // 2][0] for own in pictures.values() if own)
    best = None
    most = 0
    for head in ["", *filter(is_head, heads(first))]:
        for lacking in index.shared_namings:
            counts = Counter[str]()
            for group, own in pictures.items():
                stems = [stem[len(head) :] for stem, _ in own if stem.startswith(head)]
                counts += count_tails(stems, _table(index, group, lacking), index.fold)
            if max(counts.values(), default=0) > most:
                best = Pairing(lacking, escaped(head), counts, common_suffix(files))
                most = max(counts.values())
            if most == len(index.dataset.masks):
                return best
    if best is None and "" in pictures:
        # All groups in one folder, as <video>_<frame>.png.
        for head in heads(first):
            if head[-1] in "-_ " and index.fold(first[len(head) :]) in _table(index, head[:-1], Naming()):
                return Pairing(Naming(), "{group}" + head[-1], Counter({"": len(files)}), common_suffix(files))
    return best


def no_pairing(index: Index, folder: Path, files: Sequence[str], pattern: Pattern | None = None) -> str:
    """Say that nothing pairs; and offer `pattern`, or one that drops the head of the files."""
    masks = f"{index.dataset.folder} has {some_of(index.dataset.masks.values(), 3)}"
    message = f"{folder}: no file is named after a mask. It has {some_of(files, 3) or 'no images'}; {masks}"
    if pattern is not None:
        return f"{message}. If they do belong together, pass {pattern}"
    if len(index.stems) < len(index.dataset.masks):
        return (
            f"{message}. Its groups reuse names, so each file needs its group in its path, or a pattern with {{group}}"
        )
    return f"{message}. A pattern can say where the name stands, as in 'maps/pred_{{image}}.png'"
