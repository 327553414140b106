import json
import os
import subprocess
import sys

import pytest

from tests.hpatches import samples
from tests.saliency.samples import write_maps, write_masks
from visgauge import Result

NAMES = ["1.png", "2.png", "3.png"]


@pytest.fixture
def evaluate(tmp_path):
    return "saliency", "evaluate", write_masks(tmp_path / "masks", NAMES), write_maps(tmp_path / "ours", NAMES)


def test_scores_go_to_standard_output_and_notes_to_standard_error(command, evaluate, tmp_path):
    (tmp_path / "ours/2.png").unlink()
    options = ["--allow-missing", "--measures", "mae, max_f", "--format", "json", "--out", tmp_path / "run"]
    finished = command(*evaluate, *options)
    assert finished.status == 0
    assert json.loads(finished.out) == Result.load(tmp_path / "run").records()
    assert [record["measure"] for record in json.loads(finished.out)] == ["mae", "max_f"]
    assert "scored on 2 of its 3 images" in finished.err


def test_a_fault_gives_a_message_and_no_result(command, evaluate, tmp_path):
    (tmp_path / "ours/3.png").write_bytes((tmp_path / "ours/3.png").read_bytes()[:300])
    finished = command(*evaluate, "--out", tmp_path / "run")
    assert (finished.status, finished.out) == (1, "")
    assert "3.png: cannot be decoded" in finished.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["saliency", "evaluate", "nowhere", "."], "nowhere: no such folder"),
        (["saliency", "evaluate", ".", "."], "holds no masks"),
        (["saliency", "evaluate", ".", ".", "--protocol", "borji"], "Did you mean 'borji2015'"),
        (["saliency", "evaluate", ".", ".", "--out", "file/run"], "file: is a file"),
        (["hpatches", "evaluate", "."], "holds no descriptors"),
        (["hpatches", "evaluate", "file"], "file: is a file"),
        (["hpatches", "evaluate", ".", "--tasks", "match"], "Did you mean 'matching'"),
    ],
)
def test_wrong_arguments_are_explained(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    finished = command(*arguments)
    assert finished.status == 1
    assert message in finished.err


def test_the_demo_scores_both_benchmarks_and_destroys_nothing(command, tmp_path):
    finished = command("demo", "--out", tmp_path)
    assert "generated" in finished.out
    maps, descriptors = (Result.load(tmp_path / name / "run") for name in ("saliency", "hpatches"))
    assert maps.scores("RBD")["max_f"] > maps.scores("FT")["max_f"]
    assert (tmp_path / "report/report.html").exists()
    easy, tough = (descriptors.scores("sift", subset=level)["matching_map"] for level in ("easy", "tough"))
    assert easy > tough
    changed = next((tmp_path / "saliency/generated").rglob("*.png"))
    changed.write_text("mine")
    assert command("demo", "--out", tmp_path).status == 1
    assert changed.read_text() == "mine"


def test_compiling_happens_once_and_says_so(evaluate, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = [sys.executable, "-m", "visgauge", *evaluate]
    first, second = (subprocess.run(arguments, env=environment, capture_output=True, text=True) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert (second.returncode, second.stderr, second.stdout) == (0, "", first.stdout)


def test_the_command_line_loads_nothing_heavy_before_it_must():
    code = "import sys, visgauge.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_commands_forked_workers_give_what_threads_do(command, tmp_path):
    names = [f"{index}.png" for index in range(40)]
    masks, maps = write_masks(tmp_path / "masks", names), write_maps(tmp_path / "ours", names)
    patches = samples.write_patches(tmp_path / "patches", samples.patches())

    def forking(*arguments):
        finished = subprocess.run(
            [sys.executable, "-m", "visgauge", *map(str, arguments)], capture_output=True, text=True
        )
        return finished.returncode, finished.stdout, finished.stderr

    for run, out in ((command, tmp_path / "threads"), (forking, tmp_path / "forks")):
        assert (
            run("saliency", "predict", maps, "--models", "GMR,AAM", "--masks", masks, "--out", out, "--workers", 2)[0]
            == 0
        )
        assert (
            run("hpatches", "describe", patches, "--descriptors", "opencv-sift", "--out", out, "--workers", 2)[0] == 0
        )
    threads, forks = (
        {path: content for path, content in samples.contents(tmp_path / name).items() if "journal" not in path.name}
        for name in ("threads", "forks")
    )
    assert threads == forks
    evaluate = ("saliency", "evaluate", masks, maps, "--format", "json", "--workers", 2)
    assert forking(*evaluate)[:2] == command(*evaluate)[:2]
    (maps / "30.png").write_text("damaged")
    assert forking(*evaluate) == command(*evaluate)


def test_a_list_option_accumulates(command, tmp_path):
    write_masks(tmp_path / "gt", ["a.png"])
    write_maps(tmp_path / "m", ["a.png"])
    asked = ["--measures", "mae,auc", "--measures", "max_f", "--format", "json"]
    finished = command("saliency", "evaluate", tmp_path / "gt", tmp_path / "m", *asked)
    assert [record["measure"] for record in json.loads(finished.out)] == ["mae", "auc", "max_f"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["saliency", "evaluate", "a", "b", "--protocol", "modern", "--protocol=borji2015"],
        ["hpatches", "build", "a", "--out", "b", "--check", "--no-check"],
        ["report", "a", "--out", "b", "--out", "c"],
    ],
)
def test_no_other_option_drops_a_value(command, arguments):
    finished = command(*arguments)
    assert finished.status == 2
    assert "takes one value, but was given 2 times" in finished.err
