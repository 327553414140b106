"""The examples in the docstrings run, and every public function says how to call it."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import visgauge
from visgauge import hpatches, pysodmetrics, report, saliency

ROOT = Path(visgauge.__file__).parent
# These classes mirror another package's, and are all used as the one example of their module shows.
MIRRORS = {f"visgauge.pysodmetrics.{name}" for name in pysodmetrics.__all__}
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (visgauge, saliency, hpatches, report, pysodmetrics)
    for name in package.__all__
    if callable(getattr(package, name))
}
# Examples that use an extra, by the name of what they describe.
NEEDS = {"train": "sklearn"}


def examples():
    for path in sorted(ROOT.rglob("*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            name = ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
            yield from (each for each in doctest.DocTestFinder().find(import_module(name)) if each.examples)


def description(public):
    """Its docstring up to the example. A class has those of its bases too."""
    texts = [inspect.getdoc(each) or "" for each in getattr(public, "__mro__", [public])]
    return "\n".join(text.split(">>>")[0] for text in texts)


@pytest.mark.parametrize("example", list(examples()), ids=lambda each: each.name)
def test_an_example_runs_in_an_empty_folder(example, tmp_path, monkeypatch):
    if needed := NEEDS.get(example.name.rpartition(".")[2]):
        pytest.importorskip(needed)
    monkeypatch.chdir(tmp_path)
    said = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=said.append)
    assert not outcome.failed, "".join(said)


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - MIRRORS))
def test_a_public_name_has_an_example(name):
    assert ">>> " in inspect.getdoc(PUBLIC[name])


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - {"visgauge.InputError"}))
def test_a_public_name_explains_its_parameters(name):
    """A docstring may leave some of them to another function that it names."""
    text = description(PUBLIC[name])
    package = name.rpartition(".")[0]
    for other in re.findall(r"(?:those of|as for|as in|[Ss]ee)\s+`(\w+)`", text):
        text += description(PUBLIC.get(f"{package}.{other}"))
    parameters = inspect.signature(PUBLIC[name]).parameters
    assert [each for each in parameters if not re.search(rf"^ +\**{each}:|`{each}`", text, re.MULTILINE)] == []
