"""What one search of users' folders has seen and used, and so what it has passed over."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from visgauge._files.images import JPEG_SUFFIXES
from visgauge._files.paths import absolute
from visgauge._files.patterns import Match, Place
from visgauge._files.trees import Tree
from visgauge.errors import InputError, counted, some_of
from visgauge.saliency.data.discovery.names import Spellings
from visgauge.saliency.data.discovery.words import Role, meaning
from visgauge.saliency.data.layouts import ANNOTATIONS

_LEVELS_LOOKED_INTO = 3
_NAMED_IN_A_NOTE = 20
_NOUNS = {Role.MASKS: "picture", Role.MAPS: "map", Role.PHOTOS: "photo"}


class _Use(NamedTuple):
    base: Path
    role: Role
    files: set[str]


@dataclass
class Search:
    """`notes` name what was passed over and could be data. `left_over` has every path that was passed over."""

    spellings: Spellings = field(default_factory=Spellings)
    tree: Tree = field(default_factory=Tree)
    notes: list[str] = field(default_factory=list)
    left_over: list[str] = field(default_factory=list)
    _roots: dict[Path, Role] = field(default_factory=dict)
    _whole: Callable[[Path], Path] = field(default_factory=lambda: cache(absolute))
    # These three are by whole path.
    _uses: dict[Path, _Use] = field(default_factory=dict)
    _masks: dict[Path, set[str]] = field(default_factory=dict)
    _on_the_way: dict[Path, Role] = field(default_factory=dict)

    def start_at(self, places: Iterable[Place], role: Role) -> None:
        for place in places:
            self._roots.setdefault(place.root, role)

    def use(self, match: Match, files: Sequence[str], role: Role) -> None:
        """Record that some files of a match were used. The masks must come first."""
        folder = self._whole(match.folder)
        self._uses.setdefault(folder, _Use(match.base, role, set())).files.update(files)
        if role is Role.MASKS:
            self._masks.setdefault(folder, set()).update(files)
        while folder not in self._on_the_way:
            self._on_the_way[folder] = role
            folder = folder.parent

    def holds_masks(self, folder: Path) -> bool:
        return self._whole(folder) in self._masks

    def leads_to_masks(self, folder: Path) -> bool:
        return self._on_the_way.get(self._whole(folder)) is Role.MASKS

    def not_masks(self, folder: Path) -> list[tuple[str, str]]:
        """Each picture in a folder that is not a mask, without its extension and with it."""
        content = self.tree[folder]
        masks = self._masks.get(self._whole(folder), set())
        return [pair for pair in zip(content.stems, content.files, strict=True) if pair[1] not in masks]

    def maps_in(self, folder: Path) -> list[tuple[str, str]]:
        """As `not_masks`. In the masks' own folder, JPEGs are photos, and if nothing else is there the masks do."""
        others = self.not_masks(folder)
        if not self.holds_masks(folder):
            return others
        content = self.tree[folder]
        maps = [pair for pair in others if not pair[1].lower().endswith(JPEG_SUFFIXES)]
        return maps or sorted(set(zip(content.stems, content.files, strict=True)).difference(others))

    def account(self) -> None:
        """Name whatever lies under the arguments and was not used."""
        unpaired: dict[tuple[Path, Role], list[str]] = defaultdict(list)
        passed = []
        unreadable = []
        seen = set[Path]()
        for root, role in self._roots.items():
            for folder, whole in self._descend(root, absolute(root), seen):
                use = self._uses.get(whole)
                if whole not in self._on_the_way:
                    self.left_over.append(os.path.join(folder, ""))
                    if self._could_be_data(folder, role, is_given=folder == root):
                        passed.append(os.path.join(folder, ""))
                    continue
                content = self.tree[folder]
                paths = [os.path.join(folder, file) for file in content.files if not use or file not in use.files]
                others = [os.path.join(folder, file) for file in content.unreadable]
                self.left_over += paths + others
                unreadable += others
                if use is None:
                    passed += paths
                elif paths:
                    unpaired[use.base, use.role] += paths
        for (base, role), paths in unpaired.items():
            self.notes += _unpaired_note(base, role, paths)
        if passed:
            self.notes.append(f"Left out, as no pattern fits them: {some_of(passed, _NAMED_IN_A_NOTE)}.")
        if unreadable:
            self.notes.append(f"Left out, as they cannot be read as pictures: {some_of(unreadable, _NAMED_IN_A_NOTE)}.")

    def _descend(self, folder: Path, whole: Path, seen: set[Path]) -> Iterator[tuple[Path, Path]]:
        if whole in seen:
            return
        seen.add(whole)
        yield folder, whole
        if whole in self._on_the_way:
            used = self._uses[whole].files if whole in self._uses else set()
            for name in self.tree[folder].folders:
                if name not in used:
                    yield from self._descend(folder / name, whole / name, seen)

    def _could_be_data(self, folder: Path, role: Role, *, is_given: bool) -> bool:
        """A dataset's `depth` folder holds no masks. Among methods, though, one may have any name."""
        found = meaning(folder.name)
        if not is_given and role is not Role.MAPS and found.role not in (None, role):
            siblings = [meaning(name) for name in self.tree[folder.parent].folders]
            if not found.rest or any(each.rest == found.rest and each.role is role for each in siblings):
                return False
        if not is_given and ANNOTATIONS in self.tree[folder.parent].folders:
            return False
        return self._may_hold_pictures(folder, _LEVELS_LOOKED_INTO)

    def _may_hold_pictures(self, folder: Path, levels: int) -> bool:
        """An empty folder counts: it may be where a method failed to write."""
        try:
            content = self.tree[folder]
        except InputError:
            return True
        if content.files or content.unreadable or not levels or not os.listdir(folder):
            return True
        return any(self._may_hold_pictures(folder / name, levels - 1) for name in content.folders)


def _unpaired_note(base: Path, role: Role, paths: list[str]) -> list[str]:
    shown = some_of([os.path.relpath(path, base) for path in paths[:3]])
    if len(paths) > 3:
        shown += f" and {len(paths) - 3:,} more"
    lacking = "that the masks' pattern does not fit" if role is Role.MASKS else "without a mask"
    return [f"{base}: left out {counted(len(paths), _NOUNS[role])} {lacking} ({shown})."]
