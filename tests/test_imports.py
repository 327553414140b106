import re
from pathlib import Path

import visgauge

LAYERS = {"cli": 3, "__main__": 4, "demo": 2, "datasets": 2, "report": 1, "saliency": 1, "hpatches": 1}


def test_imports_go_one_way():
    root, against = Path(visgauge.__file__).parent, set()
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for found in re.findall(r"from visgauge(?:\.(\w+)| import (.*))", path.read_text(encoding="utf-8")):
            for other in set(re.findall(r"\w+", " ".join(found))) & LAYERS.keys() - {own}:
                against |= {(own, other)} if LAYERS[other] >= LAYERS.get(own, 0) else set()
    assert against == {("results", "report")}
