"""Walking down from a folder to those that hold masks, or photos, and guessing their datasets and groups."""

import os
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from visgauge._files.images import JPEG_SUFFIXES
from visgauge._files.paths import absolute
from visgauge._files.patterns import Pattern, escaped
from visgauge._files.trees import Tree
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.pairing import Naming, masks_among_photos
from visgauge.saliency.data.discovery.words import EVERYDAY, TEST, Meaning, Role, meaning, plain
from visgauge.saliency.data.layouts import ANNOTATIONS, KEYWORD_SOURCES, MAPS_OF_2015, MASKS_OF_2015, SOURCE_PHOTO

MOST_LEVELS = 7
_FEW_PICTURES = 3
_MORE_THAN_HALF = 0.51


class Step(NamedTuple):
    """A folder on the way down, and what its name means there."""

    name: str
    meaning: Meaning


Way = tuple[Step, ...]


@dataclass
class Layout:
    """Where one dataset's pictures are: in `base`, or in `base/<group>/<inner>` for each of `folders`."""

    base: Path
    inner: tuple[str, ...] = ()
    folders: dict[str, Path] = field(default_factory=dict)

    @property
    def is_grouped(self) -> bool:
        return "" not in self.folders

    @property
    def groups(self) -> Container[str] | None:
        """The walk has seen which folders are groups, and which only lie beside them."""
        return self.folders if self.is_grouped else None

    def pattern(self, last: Naming | str) -> Pattern:
        group = ["{group}", *map(escaped, self.inner)] if self.is_grouped else []
        return Pattern(os.path.join(escaped(self.base), *group, str(last)))

    def masks_among_photos(self, tree: Tree) -> Naming | None:
        """A few PNGs among JPEGs are more likely copies of JPEG masks, unless the folder's name says otherwise."""
        folder = absolute(next(iter(self.folders.values())))
        least_share = _MORE_THAN_HALF
        if folder.name == KEYWORD_SOURCES or names.has_groups(absolute(self.base).name):
            least_share = 0
        elif meaning(folder.name).role is Role.MASKS:
            least_share = 1
        return masks_among_photos([tree[each] for each in self.folders.values()], least_share)


class Owner(NamedTuple):
    """The folder that names a dataset; its name without words such as `-Mask`; and the split below it, if any."""

    folder: Path
    name: str
    split: str = ""
    split_folder: str = ""

    def titled(self, name: str) -> str:
        """Papers mean the test set by a dataset's name."""
        return name if self.split in ("", TEST) else f"{name}-{self.split_folder}"


def owner_of(base: Path, root: Path, role: Role) -> Owner:
    """The nearest folder, from `base` upwards, whose name says more than `GT` or `Test` do."""
    nearest = None
    below = None
    root = absolute(root)
    for folder in [absolute(base), *absolute(base).parents]:
        found = meaning(folder.name)
        if found.rest or found.role not in (None, Role.MASKS, Role.PHOTOS):
            name = found.rest if found.role in (role, Role.MASKS) and found.rest else folder.name
            if nearest is None:
                return Owner(folder, name)
            # Above the folder that was given, there is soon only the user's project.
            if folder.is_relative_to(root) or names.is_published(name) or (nearest.split and nearest.folder == below):
                return nearest._replace(folder=folder, name=name)
            break
        if found.split or (not found.role and nearest is None):
            nearest = Owner(folder, folder.name, found.split, folder.name)
        below = folder
    if nearest is not None and nearest.name:
        return Owner(nearest.folder, nearest.name)
    return Owner(absolute(base), absolute(base).name)


def layouts(tree: Tree, root: Path, role: Role, *, in_groups: bool) -> list[Layout]:
    """The datasets under a folder. `in_groups` says that the innermost folders are groups, where they can be."""
    ways = walk(tree, root, role, in_groups=in_groups)
    name = absolute(root).name
    levels = [_naming_levels(name, way) for way in ways]
    siblings = defaultdict(list)
    for way, own in zip(ways, levels, strict=True):
        if own:
            siblings[way[: own[-1]]].append(way[own[-1] :])
    deepest = max(map(len, levels), default=0)
    grouped: dict[Way, bool] = {}
    found: dict[tuple[Path, tuple[str, ...]], Layout] = {}
    for way, own in zip(ways, levels, strict=True):
        parts = [step.name for step in way]
        folder = root.joinpath(*parts)
        above = way[: own[-1]] if own else ()
        if own and above not in grouped:
            grouped[above] = _are_groups(root, above, siblings[above], role, len(own), deepest if in_groups else None)
        if own and grouped[above]:
            base = root.joinpath(*parts[: own[-1]])
            inner = tuple(parts[own[-1] + 1 :])
            found.setdefault((base, inner), Layout(base, inner)).folders[parts[own[-1]]] = folder
        else:
            found[folder, ()] = Layout(folder, (), {"": folder})
    return list(found.values())


def _naming_levels(root: str, way: Way) -> list[int]:
    """The steps that name a dataset or a group. An archive often unpacks into a second folder of its name."""
    above = [meaning(root).rest, *(step.meaning.rest for step in way)]
    return [
        level
        for level, step in enumerate(way)
        if step.meaning.rest and names.key(step.meaning.rest) != names.key(above[level])
    ]


def _are_groups(root: Path, above: Way, ways: Sequence[Way], role: Role, level: int, deepest: int | None) -> bool:
    """Whether folders that lie side by side are groups, and not datasets.

    `level` is how many names lead to them. If groups were asked for, `deepest` is how many lead to any folder.
    """
    if any(way[-1].name in (KEYWORD_SOURCES, ANNOTATIONS, SOURCE_PHOTO) for way in ways if len(way) > 1):
        return True
    if any(names.is_published(way[0].meaning.rest) for way in ways):
        return False
    owner = owner_of(root.joinpath(*(step.name for step in above)), root, role).name
    if names.has_groups(owner):
        return True
    if deepest is not None and (level > 1 or deepest == 1):
        return True
    if all(names.starts_with(way[0].name, owner) for way in ways):
        return False
    return level > 1 or any(step.meaning.role is role for step in above)


def walk(tree: Tree, folder: Path, role: Role, *, in_groups: bool, way: Way = ()) -> list[Way]:
    """The way to each folder that holds pictures of this role, as far as names can tell."""
    content = tree[folder]
    if not content.folders or len(way) == MOST_LEVELS:
        return [way] if content.files else []
    name = way[-1].name if way else absolute(folder).name
    steps = _steps(content.folders, role, may_be_groups=in_groups or any(step.meaning.role is role for step in way))
    named = [step for step in steps if step.meaning.role is role and _is_part_of(step, name)]
    if not named and role is Role.MASKS:
        named = [step for step in steps if _holds_masks_too(tree, folder, step, in_groups)]
    is_named = meaning(name).role is role
    has_datasets = any(names.is_published(step.name) for step in steps)
    if len(content.files) > max(len(steps), _FEW_PICTURES) and (is_named or not named) and not has_datasets:
        return [way]
    is_labelled = any(step.meaning.role in (Role.MASKS, Role.PHOTOS) for step in steps)
    inner = named or [step for step in steps if _may_hold(tree, folder, step, role, is_labelled)]
    below = [
        each for step in inner for each in walk(tree, folder / step.name, role, in_groups=in_groups, way=(*way, step))
    ]
    if content.files and not (below and (has_datasets or (named and not is_named))):
        folders = [folder.joinpath(*(step.name for step in each[len(way) :])) for each in below]
        if not are_stray(tree, folder, folders):
            return [way]
    return below


def are_stray(tree: Tree, folder: Path, below: Sequence[Path]) -> bool:
    """Whether a folder's own pictures are only a few, such as a figure, beside the data in the folders below it."""
    own = set(tree[folder].stems)
    if len(own) > max(len(tree[folder].folders), _FEW_PICTURES):
        return False
    return sum(len(tree[each].files) for each in below) > len(own) and all(
        own.isdisjoint(tree[each].stems) for each in below
    )


def _steps(folders: Sequence[str], role: Role, may_be_groups: bool) -> list[Step]:
    """Among other videos, one called `train` is no split; and among other classes, `mask` holds no dataset's masks."""
    steps = [Step(name, meaning(name)) for name in folders]
    kinds = Counter(bool(step.meaning.rest) for step in steps if step.name.lower() not in EVERYDAY)
    if kinds[False] or not kinds[True]:
        return steps
    is_crowd = may_be_groups and kinds[True] > 1
    return [
        Step(step.name, plain(step.name))
        if step.name.lower() in EVERYDAY and (is_crowd or step.meaning.role is not role)
        else step
        for step in steps
    ]


def _is_part_of(step: Step, parent: str) -> bool:
    """Whether a folder belongs to its parent's dataset, as `GT` does, and `DUTS-TE-Mask` within `DUTS-TE`."""
    return not step.meaning.rest or names.key(step.meaning.rest) == names.key(parent)


def _may_hold(tree: Tree, parent: Path, step: Step, role: Role, is_labelled: bool) -> bool:
    if step.meaning.role in (None, role):
        return True
    # Such a word may be only part of a dataset's name, as in DUTLF-Depth and MoCA-Mask.
    return bool(step.meaning.rest) and (not is_labelled or bool(tree[parent / step.name].folders))


def _holds_masks_too(tree: Tree, parent: Path, step: Step, in_groups: bool) -> bool:
    """Whether a folder that is named for photos holds the masks, as in the 2015 layout."""
    if step.meaning.role is not Role.PHOTOS or step.meaning.rest:
        return False
    content = tree[parent / step.name]
    if not content.files:
        return False
    if masks_among_photos([content], 0):
        return True
    if step.name.lower() != MASKS_OF_2015 or all(file.lower().endswith(JPEG_SUFFIXES) for file in content.files):
        return False
    return MAPS_OF_2015 in tree[parent].folders or not in_groups
