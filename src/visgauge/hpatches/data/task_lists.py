"""The lists of pairs, queries and distractors: read from the official layout, or generated from a fixed seed."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha1
from pathlib import Path

import numpy as np
import pyarrow

from visgauge._files.downloads import cache_folder, chunks
from visgauge._files.outputs import write_new
from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers, threads
from visgauge.arrays import Array
from visgauge.errors import InputError, blaming, choose_several, some_of
from visgauge.hpatches.data import delimited
from visgauge.hpatches.data.layouts import IMAGES, IMBALANCE
from visgauge.hpatches.data.splits import Split, choose_split, known_splits

LISTS = {
    "verification": ("verif_pos", "verif_neg_intra", "verif_neg_inter"),
    "matching": (),
    "retrieval": ("retr_queries", "retr_distractors"),
}
_PAIR_COLUMNS = ("s1", "t1", "idx1", "s2", "t2", "idx2")
_PATCH_COLUMNS = ("s", "idx")
# Their name as a download, and so their folder in the cache.
TASK_LISTS = "hpatches-tasks"
OFFICIAL_ADDRESS = (
    "https://raw.githubusercontent.com/hpatches/hpatches-benchmark/e0c993c7756d26129fef47f752f79e4cfe6681aa/tasks/"
)
_LARGEST_LIST = 2**27
_SEED = 2017
_OFFICIAL_PAIRS, _OFFICIAL_PATCHES = 1_000_000, 30_000
_PAIRS_PER_PATCH = 20


@dataclass(frozen=True, eq=False)
class TaskLists:
    """A split's lists as arrays with the official columns, each sequence given by its place in `sequences`."""

    split: Split
    lists: dict[str, Array] = field(repr=False)
    folder: Path | None = None
    altered: tuple[str, ...] = ()  # the lists that differ from the official ones of this split
    is_generated: bool = False

    @property
    def sequences(self) -> list[str]:
        return sorted(self.split.test)

    def of(self, task: str) -> list[Array]:
        return [self.lists[name] for name in LISTS[task]]

    def only(self, tasks: Sequence[str]) -> "TaskLists":
        names = [name for task in tasks for name in LISTS[task]]
        if missing := [name for name in names if name not in self.lists]:
            raise InputError(f"The task lists were read without {some_of(missing)}.")
        altered = tuple(name for name in self.altered if name in names)
        return replace(self, lists={name: self.lists[name] for name in names}, altered=altered)

    def where(self, name: str) -> str:
        return str(_path(self.folder, name, self.split)) if self.folder else f"the generated list {name}"

    def check_patches(self, patches: Array, source: object, workers: Workers) -> None:
        """Fail unless every listed patch exists. The kernels rely on this."""
        list(workers.map(partial(self._check_list, patches.astype(np.int32), source), list(self.lists)))

    def _check_list(self, patches: Array, source: object, name: str) -> None:
        rows = self.lists[name]
        for half in np.split(rows, 2, axis=1) if name in LISTS["verification"] else [rows]:
            if (is_beyond := half[:, -1] >= patches.take(half[:, 0])).any():
                row = is_beyond.argmax()
                sequence, patch = half[row, 0], half[row, -1]
                raise InputError(
                    f"{source}: {self.sequences[sequence]} has {patches[sequence]} rows in ref, but row "
                    f"{row + 2} of {self.where(name)} asks for patch {patch} (counted from 0)"
                )


def read_task_lists(
    folder: PathLike, split: str = "a", *, tasks: str | Iterable[str] | None = None, workers: int | None = None
) -> TaskLists:
    """Read a split's lists once, to pass as `task_lists` to many calls of `evaluate`."""
    chosen = LISTS if tasks is None else choose_several("task", tasks, LISTS)
    with threads(workers) as pool:
        return read_lists(Path(folder), choose_split(split, known_splits(Path(folder))), list(chosen), pool)


def read_lists(folder: Path | None, split: Split, tasks: Sequence[str], workers: Workers) -> TaskLists:
    names = [name for task in tasks for name in LISTS[task]]
    if not names:
        return TaskLists(split, {})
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
    read = {name: _read_list(folder, split, name, workers) for name in names}
    altered = tuple(name for name, (_, is_altered) in read.items() if is_altered)
    if altered and is_cached:
        raise InputError(f"{_path(folder, altered[0], split)}: has changed since it was fetched; delete it")
    return TaskLists(split, {name: rows for name, (rows, _) in read.items()}, folder, altered)


def fetch_lists(split: Split, tasks: Sequence[str], folder: Path, source: str | None, *, progress: bool) -> Path:
    """Put an official split's lists in a folder, from an address or another folder, if their checksums are right."""
    base = (source or os.environ.get("VISGAUGE_TASKS_ADDRESS") or OFFICIAL_ADDRESS).rstrip("/")
    for name in (name for task in tasks for name in LISTS[task]):
        if not (path := _path(folder, name, split)).exists():
            given = f"{base}/{path.name}"
            if "://" in base:
                content = b"".join(chunks(given, _LARGEST_LIST, progress=progress))
            else:
                with blaming(given):
                    content = Path(given).read_bytes()
            if _blob_id(content) != split.checksums[name]:
                raise InputError(f"{given}: is not the official list: its checksum differs")
            write_new(path, content)
    return folder


def generate_lists(split: Split, patches: Array) -> TaskLists:
    """Draw lists in the manner of the official ones, but from all six images and with no false negatives."""
    # Unlike the newer generators, this one's stream is frozen across NumPy releases.
    random = np.random.RandomState(_SEED)
    count = min(_OFFICIAL_PAIRS, _PAIRS_PER_PATCH * int(patches.sum()))

    def draw(limits: Array | int) -> Array:
        return (random.random_sample(count) * limits).astype(np.int32)

    def another(values: Array, limits: Array | int) -> Array:
        return (values + 1 + draw(limits - 1)) % limits

    sequence, image = draw(len(patches)), draw(IMAGES)
    patch, other_image = draw(patches[sequence]), another(image, IMAGES)
    other_sequence = another(sequence, len(patches))
    seconds = {
        "verif_pos": (sequence, patch),
        "verif_neg_intra": (sequence, another(patch, patches[sequence])),
        "verif_neg_inter": (other_sequence, draw(patches[other_sequence])),
    }
    lists = {}
    for name, (second, second_patch) in seconds.items():
        pairs = np.array([sequence, image, patch, second, other_image, second_patch], np.int32).T
        # A lone sequence has no inter negatives, and a lone patch no intra ones.
        is_false = (patch == second_patch) if name == "verif_neg_intra" else (sequence == second)
        lists[name] = pairs if name == "verif_pos" else pairs[~is_false]
    everything = np.array([np.repeat(np.arange(len(patches)), patches), np.concatenate(list(map(np.arange, patches)))])
    chosen = random.permutation(everything.T.astype(np.int32))[:_OFFICIAL_PATCHES]
    lists["retr_queries"], lists["retr_distractors"] = np.split(chosen, [max(len(chosen) // 3, 1)])
    return TaskLists(split, {name: _narrowest(rows) for name, rows in lists.items()}, is_generated=True)


def _narrowest(rows: Array) -> Array:
    return rows.astype(np.min_scalar_type(rows.max(initial=0)))


def _path(folder: Path, name: str, split: Split) -> Path:
    return folder / f"{name}_split-{split.name}.csv"


def _read_list(folder: Path, split: Split, name: str, workers: Workers) -> tuple[Array, bool]:
    """A list's rows, and whether the file differs from the official one of its name."""
    path = _path(folder, name, split)
    columns = _PAIR_COLUMNS if name in LISTS["verification"] else _PATCH_COLUMNS
    with blaming(path):
        content = path.read_bytes()
        text = delimited.sniff(content)
        parse = partial(_parse, _column_types(columns, text.first_row), columns, split)
        parsed = workers.map(lambda span: parse(delimited.excerpt(text, span)), delimited.spans(text))
        is_altered = name in split.checksums and _blob_id(content) != split.checksums[name]
        try:
            rows = np.hstack(list(parsed)).T
        except InputError:
            # A message about a span would count rows from the wrong place.
            rows = parse(text).T
        rows = _narrowest(rows)
        if name == "verif_pos" and len(rows) < IMBALANCE:
            raise InputError(f"has {len(rows)} pairs, but the imbalanced score takes a fifth of them")
    return rows, is_altered


def _column_types(columns: Sequence[str], first_row: list[str]) -> dict[int, pyarrow.DataType]:
    header = [cell.lower() for cell in first_row]
    if any(header.count(column) != 1 for column in columns):
        raise InputError(f"must start with the header {','.join(columns)}, not {','.join(first_row)[:60]}")
    names = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    return {header.index(column): names if column[0] == "s" else pyarrow.int32() for column in columns}


def _parse(types: dict[int, pyarrow.DataType], columns: Sequence[str], split: Split, text: delimited.Text) -> Array:
    parsed = delimited.parse(text, types, has_header=True)
    return np.array([_checked(column, parsed[place], split) for place, column in enumerate(columns)])


def _checked(column: str, values: pyarrow.Array, split: Split) -> Array:
    # DLPack, since `to_numpy` imports pandas wherever that is installed.
    if column[0] == "s":
        place = {name: index for index, name in enumerate(sorted(split.test))}
        names = [name.strip() for name in values.dictionary.to_pylist()]
        if strangers := [name for name in names if name not in place]:
            raise InputError(f"names sequences that are not in split {split.name}: {some_of(strangers)}")
        return np.array([place[name] for name in names], np.int32).take(np.from_dlpack(values.indices).view(np.int32))
    numbers = np.from_dlpack(values)
    is_wrong = (numbers < 0) | (numbers >= IMAGES) if column[0] == "t" else numbers < 0
    if is_wrong.any():
        allowed = f"from 0 to {IMAGES - 1}" if column[0] == "t" else "from 0"
        raise InputError(
            f"row {is_wrong.argmax() + 2} has {column} = {numbers[is_wrong.argmax()]}, but it counts {allowed}"
        )
    return numbers


def _blob_id(content: bytes) -> str:
    """Git's checksum of a file, whose line ends a checkout on Windows may have changed."""
    content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    digest = sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()
