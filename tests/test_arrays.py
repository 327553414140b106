import gc
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from visgauge.arrays import read_npy, read_npz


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
