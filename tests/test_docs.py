"""The examples in the README and the manual. Most run on small stand-ins for the datasets that they name."""

import glob
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import visgauge
from docs.tools import steps
from tests.hpatches import samples
from tests.report.samples import compiled
from tests.saliency.models.test_models import scene
from tests.saliency.samples import save
from visgauge import cli, hpatches

ROOT = Path(__file__).resolve().parents[1]
PATHS = {page.name: page for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]}
PAGES = {name: page.read_text(encoding="utf-8") for name, page in PATHS.items()}
# These make their own inputs, so they are followed as written.
FOLLOWED = ["tutorial-saliency.md", "tutorial-hpatches.md", "gallery.md"]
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


@pytest.mark.parametrize("page", [page for page in having("sh") if page not in FOLLOWED])
def test_commands_succeed(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "my_module.py").write_text(MY_MODULE)
    photo, mask = scene(0, (64, 200))
    for name, pixels in {"ECSSD/images/1.jpg": photo, "ECSSD/masks/1.png": mask, "maps/ours/1.png": mask}.items():
        save(tmp_path / name, pixels)
    for line in "".join(blocks("sh", page)).splitlines():
        program, *words = (each for word in shlex.split(line) for each in (sorted(glob.glob(word)) or [word]))
        assert program == "visgauge"
        # With no network, the datasets are made here, and there are no official task lists.
        if words[:2] == ["download", "hpatches-patches"]:
            write_release(tmp_path / words[1])
        elif words[:2] == ["download", "hpatches-sequences"]:
            samples.sequence().save(tmp_path / words[1] / "v_astronaut")
        else:
            finished = command(*words, *["--tasks", "matching"] * (words[:2] == ["hpatches", "evaluate"]))
            assert finished.status == 0, finished.err


def without_digits(text):
    return [re.sub(r"\d", "0", line).split() for line in text.splitlines()]


def follow(page, folder):
    outputs = steps.follow(PATHS[page], folder)
    assert outputs
    for shown, printed in outputs:
        assert without_digits(shown) == without_digits(printed)[: shown.count("\n")]


@pytest.mark.parametrize(
    ("page", "tables"), [("tutorial-saliency.md", ["main"]), ("tutorial-hpatches.md", ["patches", "sequences"])]
)
def test_a_tutorial_ends_in_finished_tables(page, tables, tmp_path):
    follow(page, tmp_path)
    paths = [tmp_path / "paper" / f"{name}.tex" for name in tables]
    assert r"\textbf{Ours}" in paths[0].read_text(encoding="utf-8")
    assert min(compiled(tmp_path, *paths)) >= 7


def test_the_gallery_compiles_in_two_columns(tmp_path):
    shutil.copy(ROOT / "docs/gallery/make_runs.py", tmp_path)
    follow("gallery.md", tmp_path)
    papers = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("docs/gallery/*.toml")}
    assert papers == {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("*.toml")}
    made = [*tmp_path.glob("paper/*/*.tex"), *tmp_path.glob("paper/*/*.pdf")]
    assert len({path.parent for path in made}) == len(papers) == 5
    assert {path.stem for path in made} == set(re.findall(r"pictures/gallery-(.+)\.png", PAGES["gallery.md"]))
    assert min(compiled(tmp_path, *made, packages="booktabs,xcolor")) >= 7


def commands(command=None, name="visgauge"):
    """Each command, by its full name."""
    command = command or typer.main.get_command(cli.app)
    below = getattr(command, "commands", {})
    return {key: each for own in below for key, each in commands(below[own], f"{name} {own}").items()} or {
        name: command
    }


def test_the_commands_and_options_that_the_pages_show_exist():
    options = {
        name: {"--help"} | {option for each in command.params for option in (*each.opts, *each.secondary_opts)}
        for name, command in commands().items()
    }
    text = "\n".join(PAGES.values()).replace("\\\n", "")
    lines = re.findall(r"(?:^ *(?:\$ )?|`)(visgauge [a-z][^`\n]*)", text, re.MULTILINE)
    assert len(lines) > len(options)
    for line in lines:
        [name] = [name for name in options if line.startswith(name)]
        assert set(re.findall(r"--[\w-]+", line)) <= options[name], line


def test_the_references_list_every_command_and_public_name():
    listed = re.findall(r"^\| `(visgauge .+?)`", PAGES["commands.md"], re.MULTILINE)
    assert sorted(listed) == sorted(commands())
    for package in (visgauge, visgauge.saliency, hpatches, visgauge.report):
        section = PAGES["api.md"].split(f"## {package.__name__}\n")[1].split("\n## ")[0]
        public = {name for name in package.__all__ if not inspect.ismodule(getattr(package, name))}
        assert set(re.findall(r"`(\w+)`(?=, | \|)", section)) == public


def test_the_citation_has_this_version():
    assert f"\nversion: {visgauge.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (PATHS[page].parent / path).exists(), path
        titles = re.findall(r"^#+ (.*)", PAGES.get(Path(path).name or page, ""), re.MULTILINE)
        assert not heading or heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
