"""The shape of the package: imports go one way, and no folder is a heap."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import visgauge

ROOT = Path(visgauge.__file__).parent
# A package may import only those of a lower layer. Those that are not listed are the lowest, and may use each other.
LAYERS = {"__main__": 6, "cli": 5, "demo": 4, "datasets": 3, "pysodmetrics": 3}
LAYERS |= {"report": 2, "saliency": 2, "hpatches": 2, "results": 1}
SOURCES = [path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"]


def imports(path):
    """Each imported name, as its parts below `visgauge`."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("visgauge"):
            yield from ((*node.module.split(".")[1:], alias.name) for alias in node.names)


def place(path):
    return path.relative_to(ROOT).with_suffix("").parts


def test_imports_go_one_way():
    pairs = {(place(path)[0], parts[0]) for path in SOURCES for parts in imports(path)}
    assert {
        (own, other) for own, other in pairs if own != other and LAYERS.get(other, -1) >= LAYERS.get(own, 0)
    } == set()


def test_the_two_hpatches_benchmarks_do_not_import_each_other():
    both = {"patch_benchmark", "sequence_benchmark"}
    for path in SOURCES:
        if own := both & set(place(path)):
            assert not any((both - own) & set(parts) for parts in imports(path)), path


def test_reports_and_results_name_no_benchmark_and_no_measure():
    named = re.compile(r"saliency|hpatches|hpatches-sequences|max_f|weighted_f|mae|mma|matching_map")
    for path in (path for path in SOURCES if place(path)[0] in ("report", "results")):
        constants = [
            each.value for each in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(each, ast.Constant)
        ]
        assert not [text for text in constants if isinstance(text, str) and named.fullmatch(text)], path


def test_no_folder_is_a_heap():
    for folder in {path.parent for path in SOURCES if path.parent.name not in ("models", "blocks", "measures")}:
        assert len(list(folder.glob("[!_]*.py"))) <= 13, folder


def test_help_waits_for_no_numerical_library():
    code = "import sys, visgauge.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
