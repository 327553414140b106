"""The lists of pairs, queries and distractors, and their files in the official layout."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha1
from pathlib import Path

import numpy as np
import pyarrow

from visgauge._files.downloads import cache_folder, fetched
from visgauge._files.outputs import write_new
from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers, parallel
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose, choose_several, some_of
from visgauge.hpatches.data import delimited, list_checks
from visgauge.hpatches.data.list_checks import PAIR_COLUMNS, PATCH_COLUMNS, SEQUENCE_COLUMNS
from visgauge.hpatches.data.splits import Split, choose_split, known_splits

NEGATIVES = {"intra": "verif_neg_intra", "inter": "verif_neg_inter"}
LISTS = {
    "verification": ("verif_pos", *NEGATIVES.values()),
    "matching": (),
    "retrieval": ("retr_queries", "retr_distractors"),
}
COLUMNS = dict.fromkeys(LISTS["verification"], PAIR_COLUMNS) | dict.fromkeys(LISTS["retrieval"], PATCH_COLUMNS)
# Their name as a download, and so their folder in the cache.
TASK_LISTS = "hpatches-tasks"
OFFICIAL_ADDRESS = (
    "https://raw.githubusercontent.com/hpatches/hpatches-benchmark/e0c993c7756d26129fef47f752f79e4cfe6681aa/tasks/"
)
_LARGEST_LIST = 2**27


@dataclass(frozen=True, eq=False)
class TaskLists:
    """A split's lists of pairs, queries and distractors. They are checked when they are made.

    Attributes:
        split: The split that they belong to.
        lists: Arrays by the names of their files, such as `verif_pos` of shape (pairs, 6) and `retr_queries` of shape
            (queries, 2). The columns are those of the files, with each sequence given by its place in `sequences`.
        folder: Where they were read from.
        altered: The lists whose files differ from the official ones of this split.
        is_generated: Whether Visgauge draws them. `lists` is empty until the numbers of patches are known.
        as_read: The arrays that the files gave. A list that is any other array is not official.

    Examples:
        >>> split = Split("mine", test=("i_one", "v_two"))
        >>> TaskLists(split, {"retr_queries": np.array([[0, 5]]), "retr_distractors": np.array([[1, 7]])}).sequences
        ['i_one', 'v_two']
    """

    split: Split
    lists: dict[str, Array] = field(repr=False)
    folder: Path | None = None
    altered: tuple[str, ...] = ()
    is_generated: bool = False
    as_read: dict[str, Array] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.is_generated:
            return
        sequences = len(self.split.test)
        for name, rows in self.lists.items():
            with blaming(self.where(name)):
                list_checks.check_ranges(rows, choose("task list", name, COLUMNS), sequences)
        if "verif_pos" in self.lists:
            with blaming(self.where("verif_pos")):
                list_checks.check_positives(self.lists["verif_pos"])
            for kind, name in NEGATIVES.items():
                if name in self.lists:
                    with blaming(self.where(name)):
                        list_checks.check_negatives(self.lists[name], kind, len(self.lists["verif_pos"]), sequences)

    @property
    def sequences(self) -> list[str]:
        return sorted(self.split.test)

    def of(self, task: str) -> list[Array]:
        return [self.lists[name] for name in LISTS[task]]

    def only(self, tasks: Sequence[str]) -> "TaskLists":
        names = _names(tasks)
        if missing := [name for name in names if name not in self.lists]:
            raise InputError(f"The task lists were read without {some_of(missing)}.")
        if names == list(self.lists):
            return self
        altered = tuple(name for name in self.altered if name in names)
        return replace(self, lists={name: self.lists[name] for name in names}, altered=altered)

    def unofficial(self, tasks: Sequence[str]) -> list[str]:
        """The lists of these tasks that stand in for official ones."""
        names = [name for name in _names(tasks) if name in self.split.checksums]
        return [name for name in names if name in self.altered or self.lists[name] is not self.as_read.get(name)]

    def where(self, name: str) -> str:
        return str(_path(self.folder, name, self.split)) if self.folder else f"the list {name}"

    def check_patches(self, patches: Array, source: object, workers: Workers) -> None:
        """Fail unless every listed patch exists. The kernels rely on this."""
        list(workers.map(partial(self._check_list, patches.astype(np.int32), source), list(self.lists)))

    def _check_list(self, patches: Array, source: object, name: str) -> None:
        rows = self.lists[name]
        for half in np.split(rows, 2, axis=1) if name in LISTS["verification"] else [rows]:
            if (is_beyond := half[:, -1] >= patches.take(half[:, 0])).any():
                row = is_beyond.argmax()
                sequence = half[row, 0]
                patch = half[row, -1]
                raise InputError(
                    f"{source}: {self.sequences[sequence]} has {patches[sequence]} rows in ref, but row "
                    f"{row + 2} of {self.where(name)} asks for patch {patch} (counted from 0)"
                )


def read_task_lists(
    folder: PathLike, split: str | Split = "a", *, tasks: str | Iterable[str] | None = None, workers: int | None = None
) -> TaskLists:
    """Read a split's lists once, to pass as `task_lists` to many calls of `evaluate`.

    Args:
        folder: Laid out like the official `tasks` folder.
        split: An official split's name, one in the folder's `splits/splits.json`, or a `Split`. If it is your own and
            the folder has none of its lists, they will be generated.
        tasks: Some of "verification", "matching" and "retrieval". Default: all.
        workers: How many cores to use. Default: all.

    Examples:
        >>> Path("tasks").mkdir()
        >>> _ = Path("tasks/retr_queries_split-mine.csv").write_text("s,idx\\ni_one,5")
        >>> _ = Path("tasks/retr_distractors_split-mine.csv").write_text("s,idx\\nv_two,7")
        >>> lists = read_task_lists("tasks", Split("mine", test=("i_one", "v_two")), tasks="retrieval")
        >>> lists.lists["retr_distractors"].tolist()
        [[1, 7]]
    """
    chosen = LISTS if tasks is None else choose_several("task", tasks, LISTS)
    with parallel(workers) as pool:
        return read_lists(Path(folder), choose_split(split, known_splits(Path(folder))), list(chosen), pool)


def read_lists(folder: Path | None, split: Split, tasks: Sequence[str], workers: Workers) -> TaskLists:
    """Without a folder, official lists are fetched. A user's split that has no list at all gets generated ones."""
    names = _names(tasks)
    if not names:
        return TaskLists(split, {})
    if not split.checksums and not (folder and any(_path(folder, name, split).exists() for name in COLUMNS)):
        if folder:
            _check_no_lists_unused(folder, split)
        return TaskLists(split, {}, is_generated=True)
    is_cached = folder is None
    if folder is None:
        try:
            folder = fetch_lists(split, tasks, cache_folder() / TASK_LISTS, None, progress=workers.progress)
        except InputError as error:
            raise InputError(
                f"Verification and retrieval on split {split.name} need its task lists, which could not be fetched: "
                f"{error}.\nPass --task-lists with the tasks folder of https://github.com/hpatches/hpatches-benchmark; "
                "or --tasks matching, which needs no lists; or --split all, for generated lists that are not official."
            ) from None
    if missing := [_path(folder, name, split).name for name in names if not _path(folder, name, split).exists()]:
        possible = [task for task, own in LISTS.items() if all(_path(folder, name, split).exists() for name in own)]
        raise InputError(f"{folder}: lacks {some_of(missing)}. Without them, pass --tasks {','.join(possible)}.")
    read = dict(zip(names, workers.map(partial(_read_list, folder, split), names), strict=True))
    altered = tuple(name for name, (_, is_altered) in read.items() if is_altered)
    if altered and is_cached:
        raise InputError(f"{_path(folder, altered[0], split)}: has changed since it was fetched; delete it")
    lists = {name: rows for name, (rows, _) in read.items()}
    return TaskLists(split, lists, folder, altered, as_read=dict(lists))


def _check_no_lists_unused(folder: Path, split: Split) -> None:
    """Lists that belong to no split were probably meant for this one, and must not give way to generated ones."""
    known = {_path(folder, name, other) for name in COLUMNS for other in known_splits(folder).values()}
    if strays := sorted(path.name for name in COLUMNS for path in folder.glob(f"{name}*") if path not in known):
        raise InputError(
            f"{folder}: has no list of split {split.name}, but lists of no known split: {some_of(strays)}. Name them "
            f"like {_path(folder, 'verif_pos', split).name}, or move them away to have lists generated."
        )


def fetch_lists(split: Split, tasks: Sequence[str], folder: Path, source: str | None, *, progress: bool) -> Path:
    """Put an official split's lists in a folder, from an address or another folder, if their checksums are right."""
    base = (source or os.environ.get("VISGAUGE_TASKS_ADDRESS") or OFFICIAL_ADDRESS).rstrip("/")
    for name in _names(tasks):
        if not (path := _path(folder, name, split)).exists():
            given = f"{base}/{path.name}"
            if "://" in base:
                content = fetched(given, _LARGEST_LIST, progress=progress)
            else:
                with blaming(given):
                    content = Path(given).read_bytes()
            if _blob_id(content) != split.checksums[name]:
                raise InputError(f"{given}: is not the official list: its checksum differs")
            write_new(path, content)
    return folder


def narrowest(rows: Array) -> Array:
    """In the smallest type that holds them. Negative numbers stay, to be refused."""
    return rows if rows.min(initial=0) < 0 else rows.astype(np.min_scalar_type(rows.max(initial=0)))


def _names(tasks: Sequence[str]) -> list[str]:
    return [name for task in tasks for name in LISTS[task]]


def _path(folder: Path, name: str, split: Split) -> Path:
    return folder / f"{name}_split-{split.name}.csv"


def _read_list(folder: Path, split: Split, name: str) -> tuple[Array, bool]:
    """A list's rows, and whether the file differs from the official one of its name."""
    path = _path(folder, name, split)
    columns = COLUMNS[name]
    with blaming(path):
        content = path.read_bytes()
        text = delimited.sniff(content)
        parsed = delimited.parse(text, _column_types(columns, text.first_row), has_header=True)
        blocks = [_numbers(block, columns, split) for block in parsed.to_batches() if len(block)]
    is_altered = name in split.checksums and _blob_id(content) != split.checksums[name]
    return np.hstack(blocks).T, is_altered


def _numbers(block: pyarrow.RecordBatch, columns: Sequence[str], split: Split) -> Array:
    """Some rows of a list, as (column, row)."""
    # DLPack, since `to_numpy` imports pandas wherever that is installed.
    numbers = [
        _places(values, split) if column in SEQUENCE_COLUMNS else np.from_dlpack(values)
        for column, values in zip(columns, block.columns, strict=True)
    ]
    return narrowest(np.array(numbers))


def _column_types(columns: Sequence[str], first_row: list[str]) -> dict[int, pyarrow.DataType]:
    header = [cell.lower() for cell in first_row]
    if any(header.count(column) != 1 for column in columns):
        raise InputError(f"must start with the header {','.join(columns)}, not {','.join(first_row)[:60]}")
    names = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    return {header.index(column): names if column in SEQUENCE_COLUMNS else pyarrow.int32() for column in columns}


def _places(values: pyarrow.DictionaryArray, split: Split) -> Array:
    """The place of each named sequence among the split's."""
    place = {name: index for index, name in enumerate(sorted(split.test))}
    names = [name.strip() for name in values.dictionary.to_pylist()]
    if strangers := [name for name in names if name not in place]:
        raise InputError(f"names sequences that are not in split {split.name}: {some_of(strangers)}")
    return np.array([place[name] for name in names], np.int32).take(np.from_dlpack(values.indices).view(np.int32))


def _blob_id(content: bytes) -> str:
    """Git's checksum of a file, whose line ends a checkout on Windows may have changed."""
    content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    digest = sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()
