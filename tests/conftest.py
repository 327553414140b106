import os
import socket
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from visgauge import cli
from visgauge._runtime import plugins

# No deadline, since the first example may compile the kernels.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

DATA = Path(os.environ.get("VISGAUGE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real data cannot be redistributed and is absent; set VISGAUGE_DATA to its folder")
    return DATA


@pytest.fixture(autouse=True, scope="session")
def _no_other_host(tmp_path_factory):
    """Task lists are asked of a port that this process holds and never listens on."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("VISGAUGE_TASKS_ADDRESS", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("VISGAUGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("no_proxy", "*")
        yield


@pytest.fixture(autouse=True)
def _no_folder_of_another_test(monkeypatch):
    """A test may search the checkout for a user's module. Forgetting those must not make another lose `tests`."""
    monkeypatch.setattr(plugins, "_searched", set())


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process. Any exception but an exit fails the test, as a traceback should."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["visgauge", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.run()
        return Finished(stopped.value.code, *capsys.readouterr())

    return run
