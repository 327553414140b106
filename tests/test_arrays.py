import ast
import gc
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import numpy as np
import pytest

from visgauge.arrays import _HEADER_LOCK, read_npy, read_npz
from visgauge.errors import InputError
from visgauge.results.packed_arrays import Packed


@pytest.fixture
def switching_threads():
    """Threads take turns whenever garbage is collected, which is often."""
    thresholds = gc.get_threshold()
    gc.callbacks.append(lambda *_: time.sleep(0))
    gc.set_threshold(5, 10**6, 10**6)
    yield
    gc.set_threshold(*thresholds)
    gc.callbacks.pop()


def test_threads_can_read_arrays_at_once(tmp_path, switching_threads):
    np.save(tmp_path / "one.npy", np.eye(3))
    np.savez(tmp_path / "one.npz", values=np.eye(3))

    def read(depth):
        # Python's parser notices another thread only by its different depth of calls.
        if depth:
            return read(depth - 1)
        return read_npy(str(tmp_path / "one.npy")) + read_npz(tmp_path / "one.npz")["values"]

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(read, [0, 1, 2, 3, 4] * 20)).trace() == 600


def test_a_results_packed_arrays_are_parsed_under_the_lock(tmp_path, monkeypatch):
    """The report unpacks them on threads. The crash without the lock is too rare for a test to wait for."""
    np.savez(tmp_path / "one.npz", values=np.eye(3))
    parse, was_locked = ast.literal_eval, []
    monkeypatch.setattr(ast, "literal_eval", lambda text: was_locked.append(_HEADER_LOCK.locked()) or parse(text))
    with ZipFile(tmp_path / "one.npz") as archive:
        assert Packed(archive, "values.npy").unpacked().tolist() == np.eye(3).tolist()
    assert was_locked == [True]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "<f2", ">f8"])
def test_an_array_is_read_as_it_was_saved(tmp_path, version, order, dtype):
    saved = np.random.default_rng(0).integers(0, 4, (2, 3, 5)).astype(dtype, order=order)
    with (tmp_path / "one.npy").open("wb") as file:
        np.lib.format.write_array(file, saved, version)
    read = read_npy(str(tmp_path / "one.npy"))
    assert read.tolist() == saved.tolist()
    assert read.flags.writeable


def test_an_array_that_is_cut_anywhere_is_refused(tmp_path):
    np.save(tmp_path / "one.npy", np.eye(2))
    whole = (tmp_path / "one.npy").read_bytes()
    for length in range(len(whole)):
        (tmp_path / "cut.npy").write_bytes(whole[:length])
        with pytest.raises(InputError, match="not a whole"):
            read_npy(str(tmp_path / "cut.npy"))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((10**12, 10**12), "<f8"), ((-1, 2), "<f8"), ((-1, -2), "<f8"), ((2,), "|O"), ((2,), "|S0")]
)
def test_a_header_that_describes_no_plain_numbers_in_the_file_is_refused(tmp_path, shape, dtype):
    with (tmp_path / "one.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        file.write(bytes(64))
    with pytest.raises(InputError, match="not a whole"):
        read_npy(str(tmp_path / "one.npy"))


@pytest.mark.parametrize("version", [(2, 1), (4, 0)])
def test_an_unknown_version_of_the_format_is_refused(tmp_path, version):
    with (tmp_path / "one.npy").open("wb") as file:
        np.lib.format.write_array(file, np.eye(2), (2, 0))
        file.seek(0)
        file.write(np.lib.format.magic(*version))
    with pytest.raises(InputError, match="not a whole"):
        read_npy(str(tmp_path / "one.npy"))


def test_an_empty_array_with_an_impossible_side_is_refused(tmp_path):
    with (tmp_path / "one.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (0, 10**30)})
    with pytest.raises(InputError, match="not a whole"):
        read_npy(str(tmp_path / "one.npy"))
