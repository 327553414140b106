"""What `predict` recorded beside its maps, for whoever scores them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from visgauge._files.journal import MAPS, Line, read_lines
from visgauge._files.outputs import check_finished, file_digest
from visgauge._files.paths import absolute
from visgauge.errors import some_of
from visgauge.saliency.data.inventory import FoundDataset

# The keys of a journal line's details.
EVIDENCE = "evidence"
WEIGHTS = "weights"


class Provenance(NamedTuple):
    """Of one method's maps for one dataset. Each part is None unless `predict` recorded it for all of them.

    Attributes:
        seconds: How long each map took, in the order of the dataset's images.
        evidence: The grade of the built-in model that made them.
        weights: A digest of the network that made them.
    """

    seconds: list[float] | None = None
    evidence: str | None = None
    weights: str | None = None


def read_provenance(datasets: Sequence[FoundDataset]) -> tuple[dict[tuple[str, str], Provenance], list[str]]:
    """Refuse the maps of a run that has not finished.

    Returns:
        The provenance for each (dataset, method), and findings of implausible input: a method whose maps for
        different datasets come from different weights.
    """
    found = {}
    checkpoints = defaultdict[str, dict[str, str]](dict)
    for dataset in datasets:
        for method in dataset.methods:
            own = _provenance(absolute(method.folder), [method.maps[image] for image in dataset.images])
            found[dataset.name, method.name] = own
            if own.weights:
                checkpoints[method.name].setdefault(own.weights, dataset.name)
    findings = [
        f"{method}: its maps for {some_of(places.values())} were made with different weights. "
        "Run predict again for all datasets, or give each checkpoint a name of its own."
        for method, places in checkpoints.items()
        if len(places) > 1
    ]
    return found, findings


def _provenance(folder: Path, files: Sequence[str]) -> Provenance:
    """A journal lies beside its maps, or above them if they are in groups."""
    if not files:
        return Provenance()
    first = folder / files[0]
    for home in first.parents:
        lines = read_lines(home)
        line = lines.get(first.relative_to(home).as_posix())
        if line and line.kind == MAPS:
            check_finished(home)
            # Maps that were copied over ours inherit nothing.
            if file_digest(first) != line.digest:
                break
            by_path = {(home.as_posix() + "/" + name): each for name, each in lines.items()}
            return _shared([by_path.get(folder.as_posix() + "/" + file) for file in files])
    return Provenance()


def _shared(lines: Sequence[Line | None]) -> Provenance:
    known = [line for line in lines if line]
    if len(known) < len(lines):
        return Provenance()
    details = known[0].details
    return Provenance([line.seconds for line in known], details.get(EVIDENCE), details.get(WEIGHTS))
