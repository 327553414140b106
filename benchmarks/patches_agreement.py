"""How far descriptors, built patches and estimated homographies are from the published ones."""

import csv

import numpy as np

from benchmarks.timing import DATA, header, require, row
from visgauge import InputError, hpatches

REAL = DATA / "hpatches"


def read(name):
    with require(REAL / name).open() as file:
        return list(csv.DictReader(file))


def matching(name, patches):
    result = hpatches.evaluate(name, patches=patches, split="all", tasks="matching", protocol="official-python")
    return result.entry().per_item["matching_ap"].mean(axis=2)


def levels(values, digits):
    return " / ".join(f"{value:.{digits}f}" for value in values)


def main():
    header("Descriptor", "Visgauge", "Published")
    rows = read("patches-published-matching.csv")
    for name in hpatches.DESCRIPTORS[:10]:
        published = [float(each["trapezoid_ap"]) for each in rows if each["descriptor"] == name]
        try:
            [own] = matching(name, REAL / "patches")
        except InputError:  # no contrib build
            continue
        row(name, levels(own, 4), levels(np.reshape(published, (3, 5)).mean(axis=1), 4) if published else "")
    header("Sequence", "Patches", "SIFT on built patches", "On official patches", "Annotation's corner errors")
    built, official, errors = [], [], []
    for published in read("sequences-published-matching.csv"):
        truth = hpatches.read_sequence(REAL / "sequences" / published["sequence"])
        stacks, estimate = hpatches.extract_patches(truth).stacks, hpatches.annotate(truth.images).sequence
        built += [*matching("sift", {"one": stacks})]
        official.append([float(published[level]) for level in ("easy", "hard", "tough")])
        pairs = zip(estimate.homographies, truth.homographies, strict=True)
        errors.append([hpatches.corner_error(*pair, truth.images[0].shape) for pair in pairs])
        row(
            published["sequence"], stacks.shape[1], levels(built[-1], 3), levels(official[-1], 3), levels(errors[-1], 1)
        )
    row(
        "Mean",
        "",
        levels(np.mean(built, axis=0), 3),
        levels(np.mean(official, axis=0), 3),
        f"median {np.median(errors):.2f}",
    )


if __name__ == "__main__":
    main()
