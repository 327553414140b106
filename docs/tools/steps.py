"""Follow a page of the manual as a reader would: `python steps.py PAGE...`, in the folder to work in.

A `sh` block is run. A block with a `title` is saved under that name, except "Output", which shows what was printed.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

OUTPUT = "Output"
BLOCK = re.compile(r'^```(?P<language>\w*)(?: title="(?P<title>.+?)")?\n(?P<body>.*?)^```$', re.DOTALL | re.MULTILINE)


def follow(page: Path, folder: Path) -> list[tuple[str, str]]:
    """Give each output that the page shows, with what the commands before it printed."""
    # The `visgauge` and `python` that belong to this interpreter come first.
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    outputs = []
    printed = ""
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["title"] == OUTPUT:
            outputs.append((block["body"], printed))
        elif block["title"]:
            (folder / block["title"]).write_text(block["body"], encoding="utf-8")
        elif block["language"] == "sh":
            command = ["bash", "-euc", block["body"]]
            finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
            if finished.returncode:
                raise RuntimeError(f"{page.name}: this failed:\n{block['body']}\n{finished.stderr}")
            printed = finished.stdout
    return outputs


if __name__ == "__main__":
    for name in sys.argv[1:]:
        follow(Path(name), Path.cwd())
