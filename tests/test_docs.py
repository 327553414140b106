"""The examples in the README and the manual, on small stand-ins for the datasets that they name."""

import glob
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import visgauge
from tests.hpatches import samples
from tests.saliency.models.test_models import scene
from tests.saliency.samples import save
from visgauge import hpatches

ROOT = Path(__file__).resolve().parents[1]
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MY_MODULE = """
import numpy as np

def describe(patches):
    return patches.mean(axis=2)

def match(first, second):
    return np.random.default_rng(0).uniform(0, 100, (2, 20, 2)).tolist()
"""
TRAINING = """
import torch
model, loader = torch.nn.Conv2d(3, 1, 1), [(torch.rand(2, 3, 20, 30), torch.rand(2, 1, 20, 30) > 0.5)]
"""


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def having(language):
    return [page for page in PAGES if blocks(language, page)]


def run(code, folder):
    finished = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def write_release(folder):
    one = samples.write_patches(folder.with_name("one"), samples.patches(counts={"v": 4})) / "v"
    folder.mkdir()
    for name in hpatches.OFFICIAL_SPLITS["full"].test:
        (folder / name).symlink_to(one)


def apply(difference, root):
    """Each added line goes after the unchanged line before it."""
    for name, body in re.findall(r"^\+\+\+ (.*)\n((?:(?!\+\+\+).*\n)*)", difference, re.MULTILINE):
        lines, place = (root / name).read_text().splitlines() if (root / name).exists() else [], 0
        for line in body.splitlines():
            if line.startswith("+"):
                lines.insert(place, line[1:])
            place = lines.index(line[1:], place) + 1
        (root / name).write_text("\n".join(lines))


@pytest.mark.parametrize("page", having("python"))
def test_python_examples_print_a_score(page, tmp_path):
    if page == "README.md":
        pytest.importorskip("torch")
    if differences := blocks("diff", page):
        # Python looks in the current folder first.
        shutil.copytree(Path(visgauge.__file__).parent, tmp_path / "visgauge")
        apply("".join(differences), tmp_path / "visgauge")
    for code in blocks("python", page):
        assert re.search(r"0\.\d{4}", run(TRAINING * (page == "README.md") + code, tmp_path))


def test_the_training_loop(tmp_path):
    pytest.importorskip("torch")
    write_release(tmp_path / "hpatches-release")
    [code] = blocks("py", "descriptors.md")
    code = code.replace("1_000_000", "6").replace("range(10)", "range(1)").replace("...", "print(anchors.shape)")
    assert "[6, 1, 32, 32]" in run(f"import torch\nfrom visgauge import hpatches\n{code}", tmp_path)


@pytest.mark.parametrize("page", having("sh"))
def test_commands_succeed(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "my_module.py").write_text(MY_MODULE)
    photo, mask = scene(0, (64, 200))
    for name, pixels in {"ECSSD/images/1.jpg": photo, "ECSSD/masks/1.png": mask, "maps/ours/1.png": mask}.items():
        save(tmp_path / name, pixels)
    for line in "".join(blocks("sh", page)).splitlines():
        program, *words = (each for word in line.split() for each in (sorted(glob.glob(word)) or [word]))
        assert program == "visgauge"
        # With no network, the datasets are made here, and there are no official task lists.
        if words[:2] == ["download", "hpatches-patches"]:
            write_release(tmp_path / words[1])
        elif words[:2] == ["download", "hpatches-sequences"]:
            samples.sequence().save(tmp_path / words[1] / "v_astronaut")
        else:
            finished = command(*words, *["--tasks", "matching"] * (words[:2] == ["hpatches", "evaluate"]))
            assert finished.status == 0, finished.err


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert os.path.exists(ROOT / ("" if page == "README.md" else "docs") / path)
        titles = re.findall(r"^#+ (.*)", PAGES.get(Path(path).name or page, ""), re.MULTILINE)
        assert not heading or heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
