import errno
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from visgauge import InputError
from visgauge._files.journal import JOURNAL, read_lines
from visgauge._files.outputs import Job, locked

STORED = Path(__file__).parents[1] / "stored"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_leaves_the_earlier_files_whole(tmp_path, monkeypatch, files_that_fit):
    earlier = Job(tmp_path, "a report", "old")
    earlier.write({"a": b"1", "inner/b": b"2"})
    before, room = contents(tmp_path), iter(range(files_that_fit))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        Job(tmp_path, "a report", "new").write({"a": b"3", "c": b"4", "d": b"5"})
    assert contents(tmp_path) == before
    assert earlier.is_finished()


def test_a_job_replaces_only_its_own_files(tmp_path):
    (tmp_path / "mine").write_bytes(b"mine")
    Job(tmp_path, "figures").write({"a": b"1", "b": b"2", "c": b"3"})
    (tmp_path / "b").write_bytes(b"edited")
    assert not Job(tmp_path, "figures").is_finished()
    with pytest.raises(InputError, match="mine: was not written by Visgauge"):
        Job(tmp_path, "figures").write({"mine": b""})
    with pytest.raises(InputError, match="holds figures"):
        Job(tmp_path, "patches").write({"d": b""})
    Job(tmp_path, "figures").write({"a": b"4"})
    assert sorted(value for name, value in contents(tmp_path).items() if name != JOURNAL) == [b"4", b"edited", b"mine"]


def test_writers_of_one_folder_take_turns_and_leave_nothing(tmp_path):
    folders, inside, most = [tmp_path / "out/a", tmp_path / "out/b"], set(), []

    def write(turn):
        with locked(*folders[:: (-1) ** turn]):
            inside.add(threading.get_ident())
            with locked(folders[0]):
                time.sleep(0.002)
            time.sleep(0.06 if turn < 2 else 0)
            most.append(len(inside))
            inside.remove(threading.get_ident())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert most == [1] * 12
    assert not contents(tmp_path)
    with locked(tmp_path / "never/used"):
        pass
    assert not (tmp_path / "never").exists()


def test_a_released_stamp_opens_and_gives_way_to_a_journal(tmp_path):
    folder = shutil.copytree(STORED / "descriptors-1/i_one", tmp_path / "i_one")
    line = read_lines(folder)["ref.npy"]
    assert Job(folder, "descriptors", line.recipe, line.input).is_finished()
    assert not Job(folder, "descriptors", "another", line.input).is_finished()
    Job(folder, "descriptors").write({"ref.npy": b"new"})
    assert sorted(contents(folder)) == [JOURNAL, "ref.npy"]


def test_a_stored_journal_opens():
    [line] = read_lines(STORED / "maps-2/LC").values()
    assert (line.name, line.details) == ("1.png", {"evidence": "matches stored maps"})
    assert Job(STORED / "maps-2/LC", line.kind, line.recipe, line.input).is_finished()
