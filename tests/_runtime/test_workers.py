"""Outputs and errors do not depend on how the work is run."""

import os
import sys

import pytest

from visgauge import InputError
from visgauge._runtime import workers
from visgauge._runtime.workers import parallel


def with_process(number):
    if number < 0:
        raise InputError(f"{number} is negative")
    return number, os.getpid()


@pytest.fixture
def _forking(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(workers, "_may_fork", True)


@pytest.mark.usefixtures("_forking")
@pytest.mark.parametrize("verb", ["map", "stream"])
@pytest.mark.parametrize(("count", "holds_gil", "is_forked"), [(1, True, False), (2, False, False), (2, True, True)])
def test_outputs_and_errors_come_in_the_order_of_the_items(verb, count, holds_gil, is_forked):
    with parallel(count) as pool:
        run = getattr(pool, verb)
        numbers, processes = zip(*run(with_process, range(20), holds_gil=holds_gil), strict=True)
        assert (list(numbers), os.getpid() not in processes) == (list(range(20)), is_forked)
        with pytest.raises(InputError, match="-1 is"):
            list(run(with_process, [0, -1, -2], holds_gil=holds_gil))


@pytest.mark.usefixtures("_forking")
def test_a_process_that_dies_gets_a_message():
    with pytest.raises(InputError, match="A worker was ended"), parallel(2) as pool:
        list(pool.map(os._exit, [1, 1], holds_gil=True))


def test_without_leave_to_fork_the_work_stays_in_this_process():
    with parallel(2) as pool:
        assert set(pool.map(with_process, [0, 0], holds_gil=True)) == {(0, os.getpid())}
