"""A real scheduler and two worker processes on loopback, started outside the folder that the commands run in."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from tests.hpatches import samples
from tests.saliency.prediction.test_running import scene
from tests.saliency.samples import save, write_maps, write_masks
from visgauge import InputError, hpatches, saliency
from visgauge._runtime import cluster

distributed = pytest.importorskip("distributed")

# The first worker to be given a real input is killed. The client's own calls pass.
METHODS = """
import os, pathlib, signal
from helper import CHANNEL

def _die_once():
    if os.getpid() != {client}:
        try:
            pathlib.Path({fuse!r}).unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)

def model(photo):
    _die_once()
    return photo[:, :, CHANNEL]

def descriptor(patches):
    _die_once()
    return patches[:, ::13, CHANNEL::13].reshape(len(patches), -1) / 255

def faulty(photo):
    return photo[:, :, 0] if os.getpid() == {client} else 1 / 0
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        deadline = time.monotonic() + 60
        while not (folder / "found.json").exists() or not (folder / "found.json").read_text().endswith("}"):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        self.address = json.loads((folder / "found.json").read_text())["address"]

    def start(self, role, *options):
        arguments = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--scheduler-file", "found.json"]
        self.processes.append(subprocess.Popen([*arguments, *options], cwd=self.folder, stderr=subprocess.DEVNULL))

    def alive(self):
        return sum(process.poll() is None for process in self.processes[1:])

    def fill(self):
        for _ in range(2 - self.alive()):
            self.start(
                "worker",
                "--nthreads",
                "2",
                "--memory-limit",
                "3GiB",
                "--death-timeout",
                "60",
                "--no-nanny",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            )
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture
def both(running, command, tmp_path, monkeypatch):
    """Run a command here and on the cluster, and give what each printed and wrote."""
    running.fill()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "methods.py").write_text(METHODS.format(client=os.getpid(), fuse=str(tmp_path / "fuse")))
    (tmp_path / "helper.py").write_text("CHANNEL = 1")

    def run(*arguments, writes=False):
        for name, options in (("here", []), ("there", ["--scheduler", running.address])):
            finished = command(*arguments, *options, *(["--out", name] if writes else ["--format", "json"]))
            assert finished.status == 0, finished.err
            files = samples.contents(tmp_path / name).items()
            yield {path: content for path, content in files if "journal" not in path.name} if writes else finished.out

    yield run
    for name in ("methods", "helper"):
        sys.modules.pop(name, None)


def write_scenes(folder):
    for seed in range(8):
        photo, mask = scene(seed, (70, 90))
        save(folder / f"images/{seed}.jpg", photo)
        save(folder / f"masks/{seed}.png", mask)


def test_maps_and_their_scores_outlive_a_killed_worker(both, running, tmp_path):
    write_scenes(tmp_path / "set")
    (tmp_path / "fuse").touch()
    here, there = both("saliency", "predict", "set", "--models", "RBD,AAM,methods:model", "--masks", "set", writes=True)
    assert running.alive() == 1
    assert here == there
    assert len(here) == 24
    here, there = both("saliency", "evaluate", "set", "there", "--measures", "default,salcut_f", "--images", "set")
    assert here == there
    assert len(json.loads(here)) == 33


def test_descriptors_and_their_scores_outlive_a_killed_worker(both, running, tmp_path):
    samples.write_patches(tmp_path / "patches", samples.patches())
    samples.write_task_lists(tmp_path / "lists", samples.task_lists())
    (tmp_path / "fuse").touch()
    here, there = both("hpatches", "describe", "patches", "--descriptors", "orb,methods.py:descriptor", writes=True)
    assert running.alive() == 1
    assert here == there
    assert len(here) >= 96
    for arguments in (
        ["there", "--task-lists", "lists", "--split", "small"],
        ["resz", "methods:descriptor", "--patches", "patches", "--split", "all"],
    ):
        here, there = both("hpatches", "evaluate", *arguments)
        assert here == there
        assert len({record["method"] for record in json.loads(here)}) == 2


def test_patches_are_the_same_bytes(both, tmp_path):
    for name in ("astronaut", "coffee"):
        samples.sequence(name).save(tmp_path / f"sequences/v_{name}")
    here, there = both("hpatches", "build", "sequences", "--regions", "30", writes=True)
    assert here == there
    assert len(here) == 34


def test_many_masks_are_scored_in_order(both, tmp_path):
    names = [f"{index}.png" for index in range(70)]
    folders = write_masks(tmp_path / "masks", names), write_maps(tmp_path / "ours", names)
    here, there = both("saliency", "evaluate", *folders)
    assert here == there


def test_workers_see_code_that_was_edited_between_two_commands(both, tmp_path):
    write_scenes(tmp_path / "set")
    arguments = ("saliency", "predict", "set", "--models", "methods:model")
    before, _ = both(*arguments, writes=True)
    (tmp_path / "helper.py").write_text("CHANNEL = 0  # edited")
    del sys.modules["methods"], sys.modules["helper"]
    here, there = both(*arguments, writes=True)
    assert before != here == there


def test_faults_on_a_worker_read_as_local_ones(both, running, tmp_path):
    write_scenes(tmp_path / "set")
    with pytest.raises(InputError, match=r"0.jpg: methods.faulty: raised ZeroDivisionError"):
        saliency.predict_folder("set", "methods:faulty", "out", scheduler=running.address)
    with pytest.raises(InputError, match="is in memory"):
        hpatches.evaluate(samples.descriptors(), split="all", scheduler=running.address)


def test_an_address_where_nothing_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    masks = write_masks(tmp_path, ["1.png"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            saliency.evaluate(masks, masks, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
