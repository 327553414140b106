"""Deciding, with all folders of maps in view, which are for which dataset, which for none, and which are in doubt."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from visgauge._files.journal import JOURNAL
from visgauge.errors import InputError, some_of
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index
from visgauge.saliency.data.discovery.matching import best_pairing, other_dataset
from visgauge.saliency.data.discovery.placing import Placed, gathered
from visgauge.saliency.data.discovery.search import Search
from visgauge.saliency.data.discovery.words import is_collection, meaning

# What the name of a method or of a checkpoint may have, and that of a dataset does not.
_METHOD_WORDS = re.compile(
    r"epoch|iter|step|seed|best|final|last|ckpt|checkpoint|baseline|model|net$|former$|^(ours?|mine|v\d+)(?![a-z])",
    re.IGNORECASE,
)
_TRAINED_ON = re.compile(r".+[-_ ]duts([-_ ]?tr)?", re.IGNORECASE)


def sort_out(
    search: Search, folders: Sequence[tuple[Placed, str | None]], indices: Sequence[Index]
) -> tuple[dict[tuple[Index, str | None], list[Placed]], list[str]]:
    """The folders of each dataset, by the name that the user gave; and a message for each that is in doubt.

    Those that are in neither are left over, and the search names them.
    """
    folders = list({(placed.parts, name): (placed, name) for placed, name in folders}.values())
    every = [placed for placed, _ in folders]
    # One folder for each place where a path names a dataset.
    labelled = list({each.parts[: (each.level or 0) + 1]: each for each in every if each.is_labelled()}.values())
    if not labelled:
        _adopt_trained(every, indices)
        _adopt(every, indices)
    among_groups = {
        (each.parts[:level], len(each.parts))
        for each in every
        for index in each.candidates
        if (level := each.group_level(index)) is not None
    }
    by_dataset = defaultdict(list)
    doubts = []
    for placed, name in folders:
        in_group = [index for index in placed.candidates if placed.group_level(index) is not None]
        if not in_group and any((placed.parts[:level], len(placed.parts)) in among_groups for level in placed.levels):
            continue
        is_labelled = placed.is_labelled()
        if (not is_labelled or placed.is_in_masks_folder()) and any(_lies_beside(placed, each) for each in labelled):
            continue
        if not is_labelled and _holds_figures(search, placed, indices):
            continue
        if not is_labelled and (doubt := _doubt(search, placed, labelled, indices)):
            doubts.append(doubt)
        else:
            by_dataset[_only_dataset(search, placed, in_group or placed.candidates), name].append(placed)
    return by_dataset, list(dict.fromkeys(doubts))


def _adopt_trained(folders: Sequence[Placed], indices: Sequence[Index]) -> None:
    """In `U2Net_DUTS` or `DUTS-TR/U2Net`, a training set says what a method learnt from, and not what its maps are of.

    That holds only while no folder tells the one dataset that is being scored apart by its name.
    """
    [index, *more] = indices
    typed = (part for placed in folders for part in placed.parts[placed.root_level :])
    if more or any(names.key(index.dataset.name) in names.key(part) for part in typed):
        return
    for placed in folders:
        if placed.level is None or placed.candidates:
            continue
        name = placed.parts[placed.level]
        if _TRAINED_ON.fullmatch(name) or (placed.level < placed.root_level and names.key(name) == "dutstr"):
            placed.candidates = [index]
            placed.level = None


def _adopt(folders: Sequence[Placed], indices: Sequence[Index]) -> None:
    """Masks with no real name, such as `gt`, are of the one dataset that the maps' paths name, as `DSS/DAVIS` does."""
    [index, *more] = indices
    others = [(each, each.level) for each in folders if each.level is not None and not each.candidates]
    if more or names.is_published(index.dataset.name) or len({each.parts[level] for each, level in others}) != 1:
        return
    among_methods = {each.folder.parent for each in folders if each.candidates}
    for placed, _ in others:
        if placed.is_in_project_of(index) or not index.is_numbered:
            placed.candidates = [index]
            if placed.folder.parent in among_methods:
                placed.level = None
            else:
                placed.is_told = True


def _holds_figures(search: Search, placed: Placed, indices: Sequence[Index]) -> bool:
    """Whether a folder that was not asked for by name has only a few pictures, and none with a mask's name."""
    is_few = 2 * len(search.tree[placed.folder].files) < min(len(index.dataset.masks) for index in indices)
    return placed.folder != placed.root and is_few and not _fitting(search, placed, indices)


def _fitting(search: Search, placed: Placed, indices: Sequence[Index]) -> list[Index]:
    """The datasets that have a mask for some picture in a folder."""
    pictures = {"": search.maps_in(placed.folder)}
    return [index for index in indices if placed.group_level(index) or best_pairing(index, pictures, lambda _: True)]


def _lies_beside(placed: Placed, labelled: Placed) -> bool:
    """Whether a folder stands where another names a dataset, so that it holds maps of one that is not being scored."""
    if labelled.level is None or placed.parts[: labelled.level] != labelled.parts[: labelled.level]:
        return False
    if placed.level == labelled.level:
        return not placed.candidates
    if labelled.is_in_masks_folder():
        return False
    return labelled.level > labelled.root_level and placed.root == labelled.root


def _doubt(search: Search, placed: Placed, labelled: Sequence[Placed], indices: Sequence[Index]) -> str | None:
    """Why a folder whose path names none of the datasets cannot be taken for a method's."""
    if placed.level is not None and not placed.candidates:
        return _method_or_dataset(placed, placed.level, indices)
    groups = {placed.group_level(index) for index in indices}
    plain = [level for level in placed.levels if level not in groups and meaning(placed.parts[level]).rest]
    if not plain or plain[-1] < placed.root_level:
        return None
    level = plain[-1]
    in_collection = is_collection(placed.parts[level - 1])
    for each in labelled:
        if (suspect := _dataset_level_like(each, placed, level)) is not None:
            return _method_or_dataset(placed, suspect, indices)
    [index, *more] = indices
    if more or level == placed.root_level or in_collection or placed.is_in_project_of(index) or not index.is_numbered:
        return None
    # A lone subfolder may be a method, or a dataset that numbers its images as this one does.
    is_alone = len(search.tree[placed.path(level - 1)].folders) == 1
    was_predicted = any((folder / JOURNAL).exists() for folder in (placed.path(level), placed.folder))
    if is_alone and not was_predicted and not _METHOD_WORDS.search(placed.parts[level]):
        return _method_or_dataset(placed, level, indices)
    return None


def _dataset_level_like(labelled: Placed, placed: Placed, level: int) -> int | None:
    """Where `placed` would name a dataset if it were laid out as `labelled` is. Its last own name is at `level`."""
    if labelled.level is None or labelled.method or labelled.is_in_masks_folder():
        return None
    are_both_below_roots = level > placed.root_level and labelled.level > labelled.root_level
    if are_both_below_roots and not is_collection(placed.parts[level - 1]):
        return level
    are_roots_siblings = (
        labelled.level == labelled.root_level == placed.root_level
        and labelled.parts[: labelled.level] == placed.parts[: labelled.level]
    )
    if are_roots_siblings and not is_collection(placed.parts[placed.root_level]):
        return placed.root_level
    return None


def _method_or_dataset(placed: Placed, level: int, indices: Sequence[Index]) -> str:
    pattern = gathered([placed], indices[0])[0][1].pattern("{image}.*")
    doubt = other_dataset(placed.path_as_typed(level), placed.parts[level], indices)
    # A folder that is named like a dataset names no method by itself.
    name = f"{placed.parts[level]}=" if placed.level == len(placed.parts) - 1 else ""
    return f"{doubt}. If it is a method, pass {shlex.quote(name + pattern.text)}"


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
