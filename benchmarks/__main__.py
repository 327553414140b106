"""Run every benchmark, or those named: `python -m benchmarks [NAME...]`. Each prints Markdown tables."""

import subprocess
import sys

from benchmarks.timing import ENVIRONMENT, ROOT

NAMES = (
    *("saliency", "measures", "models", "models_agreement", "networks", "analyses"),
    *("finding", "groups"),
    *("hpatches", "patches", "patches_agreement", "sequences"),
    *("report", "scaling", "compiling"),
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT, env=ENVIRONMENT, check=True)
