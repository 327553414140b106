"""The sequences that a protocol scores, and their description in a result."""

from pathlib import Path

import numpy as np

from visgauge._files.paths import absolute
from visgauge.errors import InputError, counted
from visgauge.hpatches.data.layouts import TARGETS
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.scenes.folders import SequenceFolder, find_sequences
from visgauge.hpatches.sequence_benchmark.protocols import SequenceProtocol
from visgauge.hpatches.sequence_benchmark.summary import described_pairs
from visgauge.results import Dataset, fingerprint


def pair_name(sequence: str, image: int) -> str:
    return f"{sequence} 1-{image}"


def find_dataset(path: Path, protocol: SequenceProtocol, notes: list[str]) -> tuple[list[SequenceFolder], Dataset]:
    """`notes` gets lines on which sequences are used, and which are not."""
    found = find_sequences(path, notes)
    used = [each for each in found if each.name not in protocol.left_out]
    left_out = [each.name for each in found if each.name in protocol.left_out]
    if not used:
        raise InputError(f"{path}: the {protocol.name} protocol leaves out {', '.join(left_out)}")
    names = [each.name for each in used]
    notes.append(f"Used {counted(len(names), 'sequence')}: {', '.join(names)}.")
    if left_out:
        notes.append(f"Left out by the protocol: {', '.join(left_out)}.")

    expected = set(OFFICIAL_SPLITS["full"].test) - set(protocol.left_out)
    is_official = set(names) == expected and _have_six_images(used)
    if is_official:
        label = counted(len(names), "HPatches sequence")
    else:
        label = f"{counted(len(names), 'sequence')} (not the official set)"
        notes.append(
            f"These are not the protocol's {len(expected)} sequences, so do not compare with published scores."
        )

    targets = [(each, image) for each in used for image in range(2, len(each.images) + 1)]
    per_item = described_pairs([each.name for each, _ in targets], [image for _, image in targets])
    per_item["files"] = np.array(
        [[str(absolute(each.images[0])), str(absolute(each.images[image - 1]))] for each, image in targets]
    )
    return used, Dataset(
        name=absolute(path).name,
        label=label,
        path=str(absolute(path)),
        fingerprint=_fingerprint(used),
        items=[pair_name(each.name, image) for each, image in targets],
        counts={"sequences": len(names), "pairs": len(targets), "left_out": len(left_out)},
        details={"official": is_official},
        per_item=per_item,
    )


def _have_six_images(sequences: list[SequenceFolder]) -> bool:
    return all(len(each.homographies) == TARGETS for each in sequences)


def _fingerprint(sequences: list[SequenceFolder]) -> str:
    homographies = np.array([homography for each in sequences for homography in each.homographies])
    if _have_six_images(sequences):
        # The shape is a part of the fingerprint, which must stay that of stored results.
        homographies = homographies.reshape(len(sequences), TARGETS, 3, 3)
    return fingerprint([each.name for each in sequences], homographies)
