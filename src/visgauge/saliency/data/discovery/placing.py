"""Guessing from its path which dataset, group and method a folder of maps or photos belongs to.

Datasets reuse file names, so only the path can say which one some maps are for.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from visgauge._files.paths import absolute
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index
from visgauge.saliency.data.discovery.names import Spellings
from visgauge.saliency.data.discovery.walking import Layout
from visgauge.saliency.data.discovery.words import TEST, Role, meaning

# How far above its maps a dataset's or a group's folder may be, as in SOD/predictions/DSS.
_LEVELS_ABOVE = 2


@dataclass
class Placed:
    """A folder of pictures that was found under `root`. A level is a position in the parts of its whole path.

    Attributes:
        candidates: The datasets that it may be for. All are, if its path names none.
        level: Where the path names a dataset, be it one of `candidates` or, if there are none, another.
        method: The rest of that name, in a folder such as `PoolNet_ECSSD`.
        is_told: Whether its dataset is settled, whatever the path says.
    """

    root: Path
    folder: Path
    parts: tuple[str, ...]
    root_level: int
    candidates: list[Index]
    level: int | None = None
    method: str = ""
    is_told: bool = False

    @property
    def levels(self) -> range:
        return range(1, len(self.parts))

    def group_level(self, index: Index) -> int | None:
        """Where the path names one of a dataset's groups."""
        if not index.dataset.groups:
            return None
        last = len(self.parts) - 1
        levels = range(last, max(last - _LEVELS_ABOVE, 0) - 1, -1)
        return next((each for each in levels if each != self.level and index.group(self.parts[each])), None)

    def path(self, level: int) -> Path:
        return Path(*self.parts[: level + 1])

    def path_as_typed(self, level: int) -> Path:
        return Path(os.path.normpath(self.folder.joinpath(*[os.pardir] * (len(self.parts) - 1 - level))))

    def is_in_masks_folder(self) -> bool:
        """Whether the folder that names the dataset is the dataset's own, as in SOD/predictions/DSS."""
        return self.level is not None and any(self.leads_to(index, self.level) for index in self.candidates)

    def leads_to(self, index: Index, level: int) -> bool:
        """Whether the folder at a level holds a dataset's masks, at any depth."""
        return index.parts[: level + 1] == self.parts[: level + 1]

    def is_labelled(self) -> bool:
        """Whether the path names a dataset on purpose, and not by a project's folder that holds the masks too."""
        if self.is_told or self.level is None or not self.candidates:
            return self.is_told
        return self.level > self.root_level or not self.is_in_project_of(self.candidates[0])

    def is_in_project_of(self, index: Index) -> bool:
        """Whether a dataset has its name only from a folder that holds everything, as `work` does in `work/gt`."""
        if names.is_published(index.dataset.name) or index.dataset.name != index.owner.name:
            return False
        project = index.owner.folder.parts
        return (
            project in (self.parts[: len(project)], Path.cwd().parts[: len(project)])
            or not meaning(index.dataset.name).rest
        )

    def owners(self, index: Index) -> tuple[Path, Path]:
        """The path that ends in the method's name, without what names the dataset or the group.

        In the first, folders such as `pred` below a method's own are left out too; in the second they are not.
        """
        group = self.group_level(index)
        kept = []
        for level, part in enumerate(self.parts):
            if level == self.level:
                kept += [(level, self.method)] if self.method else []
            elif level != group and (self.leads_to(index, level) or not self._names_data(level, index)):
                kept.append((level, part))
        named = [level for level, part in kept if level >= self.root_level and not _says_only_maps(part)]
        if not named or self.leads_to(index, named[-1]):
            named = [len(self.parts)]
        shortest = [part for level, part in kept if level <= named[-1]]
        return Path(*shortest), Path(*(part for _, part in kept))

    def _names_data(self, level: int, index: Index) -> bool:
        """Whether a folder is another level of the dataset, as SOC is in ICON/SOC/SOC-AC, and Test in M/COD10K/Test."""
        part = self.parts[level]
        if level < (self.level or len(self.parts)) - _LEVELS_ABOVE or not level:
            return False
        if not meaning(part).rest:
            return bool(meaning(part).split) and (self.level is not None or level > self.root_level)
        is_shared = names.key(part) in index.spellings or names.key(part) in index.context
        is_above = self.level is not None and level < self.level
        return is_above and (is_shared or names.starts_with(self.parts[self.level or 0], part))


def _says_only_maps(name: str) -> bool:
    return not meaning(name).rest and meaning(name).role in (None, Role.MAPS, Role.MASKS)


def place(root: Path, folder: Path, indices: Sequence[Index], spellings: Spellings) -> Placed:
    """Read the path of a folder that was reached by going down from `root`."""
    parts = absolute(folder).parts
    placed = Placed(root, folder, parts, len(parts) - len(folder.parts) + len(root.parts) - 1, list(indices))
    groups = {placed.group_level(index) for index in indices}
    levels = [level for level in range(len(parts) - 1, 0, -1) if level not in groups]
    near = [level for level in levels if not meaning(parts[level]).split][: _LEVELS_ABOVE + 1]
    levels = [level for level in levels if level >= min([*near, placed.root_level])]
    # A folder such as Test says least, so it is asked last.
    for level in sorted(levels, key=lambda level: not meaning(parts[level]).rest):
        found = named_by(parts[level], indices, spellings)
        if not found and len(indices) > 1 and not names.is_published(parts[level]):
            found, placed.method = _named_within(parts[level], indices, spellings)
        elif found and len(indices) == 1 and level == placed.root_level and meaning(parts[level]).role is Role.MAPS:
            # Given alone, SOD_maps is all the name that its method has.
            placed.method = parts[level]
        if found and _holds_others(placed, level, found, indices):
            placed.method = ""
        elif found or _names_another(placed, level, indices):
            placed.level = level
            placed.candidates = _likeliest(found, placed, spellings.name(parts[level]))
            break
    return placed


def _holds_others(placed: Placed, level: int, found: Sequence[Index], indices: Sequence[Index]) -> bool:
    """Whether a folder with a dataset's name holds other datasets too, as a project called SOD may."""
    return any(placed.leads_to(index, level) for index in indices if index not in found)


def named_by(spelling: str, indices: Sequence[Index], spellings: Spellings) -> list[Index]:
    """The datasets that a name means: by its key, if any; or else as another form of theirs, or as a split."""
    name = spellings.name(spelling)
    if not meaning(name).rest:
        return [index for index in indices if names.key(name) in _last_keys(index)]
    # ECSSD_maps are for ECSSD, and ECSSD_edge are not.
    for each in [name] if meaning(name).role is Role.OTHER else [name, spellings.name(meaning(name).rest)]:
        if found := [index for index in indices if names.key(each) in index.spellings]:
            return found
    found = [
        index
        for index in indices
        if names.is_short_for(name, index.dataset.name)
        or (names.is_short_for(index.dataset.name, name) and not re.search(r"v\d+$", name, re.IGNORECASE))
    ]
    if found or len(indices) > 1 or not names.is_published(name):
        return found
    # ECSSD stands for ECSSD-200, and DAVIS for one of its videos.
    [index] = indices
    is_within = names.has_groups(name) and names.key(name) in index.context
    return [index] if is_within or names.starts_with(index.dataset.name, name) else []


def _last_keys(index: Index) -> set[str]:
    return {names.key(index.dataset.name), names.key(index.owner.split_folder)} - {""}


def _cuts(part: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a dataset's and a method's, in either order; the longest dataset's first."""
    separators = list(re.finditer(r"[-_ ]+", part))
    cuts = [(part[each.end() :], part[: each.start()]) for each in separators]
    cuts += [(part[: each.start()], part[each.end() :]) for each in separators]
    yield from sorted(cuts, key=lambda cut: -len(cut[0]))


def _named_within(part: str, indices: Sequence[Index], spellings: Spellings) -> tuple[list[Index], str]:
    for dataset, method in _cuts(part):
        found = [index for index in indices if names.key(spellings.name(dataset)) in index.spellings]
        if found and meaning(method).rest:
            return found, method
        if names.is_published(dataset):
            break
    return [], ""


def _names_another(placed: Placed, level: int, indices: Sequence[Index]) -> bool:
    """Whether a folder is named after a dataset that is not being scored."""
    part = placed.parts[level]
    path = placed.path(level)
    if any(placed.leads_to(index, level) for index in indices):
        return False
    # Many projects, and methods, have SOD in their names.
    if names.is_published(part):
        return level >= placed.root_level or (level == placed.root_level - 1 and names.key(part) != "sod")
    if level < placed.root_level:
        return False
    for dataset, _ in _cuts(part):
        if any(names.key(dataset) in index.spellings for index in indices):
            return False
        if part.endswith(dataset) and names.is_published(dataset) and names.key(dataset) != "sod":
            return True
    return any(_has_neighbour(index, part, path) for index in indices)


def _has_neighbour(index: Index, name: str, maps: Path) -> bool:
    """Whether a dataset of this name lies beside one, with its masks in the same place."""
    neighbour = index.owner.folder.parent / name
    masks = absolute(index.dataset.folder)
    if masks == index.owner.folder and meaning(masks.parent.name).role is not Role.MASKS:
        return False
    return not maps.is_relative_to(neighbour) and (neighbour / masks.relative_to(index.owner.folder)).is_dir()


def gathered(folders: Iterable[Placed], index: Index) -> list[tuple[Placed, Layout]]:
    """One dataset's folders as layouts, in each of which they differ only by their group; and one folder of each."""
    found: dict[tuple[Path, tuple[str, ...]], tuple[Placed, Layout]] = {}
    for placed in folders:
        level = placed.group_level(index)
        if level is None:
            found[placed.folder, ("",)] = placed, Layout(placed.folder, (), {"": placed.folder})
            continue
        inner = placed.parts[level + 1 :]
        is_typed = placed.folder.parts[-len(inner) - 1 :] == placed.parts[level:]
        folder = placed.folder if is_typed else absolute(placed.folder)
        base = folder.parents[len(inner)]
        found.setdefault((base, inner), (placed, Layout(base, inner)))[1].folders[placed.parts[level]] = folder
    return list(found.values())


def _likeliest(found: list[Index], placed: Placed, name: str) -> list[Index]:
    """Of datasets with one name, those of the path's split, whose own paths have most in common with it."""
    splits = {meaning(part).split for part in placed.parts[placed.root_level :]} - {""}
    found = [index for index in found if not splits or not index.owner.split or index.owner.split in splits]
    if len(found) <= 1:
        return found
    keys = {names.key(part) for part in placed.parts}

    def likeness(index: Index) -> tuple[int, bool, bool]:
        return len(keys & index.context), index.dataset.name == name, index.owner.split in ("", TEST)

    best = max(map(likeness, found))
    return [index for index in found if likeness(index) == best]
