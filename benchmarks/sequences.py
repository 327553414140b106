"""The full-sequence benchmark from stored features, beside OpenCV's cross-checked matcher and a NumPy scoring loop."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.timing import DATA, VISGAUGE, header, require, row, run, start, step

SEQUENCES = DATA / "hpatches" / "sequences"
# Keypoints in an image, sequences, and the kind of descriptor.
CASES = [(8000, 8, "real"), (8000, 4, "bytes"), (8000, 4, "bits"), (1000, 4, "real"), (50_000, 1, "real")]


def write(root, count, sequences, kind):
    """Half of each target's features are noisy copies of the first image's, and the others are clutter."""
    random, count = np.random.default_rng(0), int(count)
    directions = random.standard_normal((32, 256 if kind == "bits" else 128), np.float32)
    real = sorted(require(SEQUENCES).iterdir())
    for index in range(int(sequences)):
        source = real[index % len(real)]
        folder = Path(root, f"{source.name}{index}")
        folder.mkdir()
        points, latent = random.uniform(0, 480, (count, 2)), random.standard_normal((count, 32), np.float32)
        for path in source.iterdir():
            (folder / path.name).symlink_to(path)
            if not path.stem.isdigit():
                continue
            homography = np.loadtxt(source / f"H_1_{path.stem}") if path.stem != "1" else np.eye(3)
            own = cv2.perspectiveTransform(points[None], homography)[0] + random.normal(0, 1, (count, 2))
            noise = np.where(random.random((count, 1)) < 0.5, 0.5, 3) * (path.stem != "1")
            rows = ((latent + noise * random.standard_normal(latent.shape)) @ directions).astype(np.float32)
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
            rows = {"real": rows, "bytes": np.floor(512 * rows.clip(0, 0.4)), "bits": np.packbits(rows > 0, axis=1)}
            order = random.permutation(count)
            with (folder / f"{path.stem}.ppm.ours").open("wb") as file:
                np.savez(file, keypoints=own[order], descriptors=rows[kind][order], scores=random.random(count))


def peer(root, distance):
    matcher, shares = cv2.BFMatcher({"l2": cv2.NORM_L2, "hamming": cv2.NORM_HAMMING}[distance], crossCheck=True), []
    began = time.perf_counter()
    for folder in sorted(Path(root).iterdir()):
        first = dict(np.load(folder / "1.ppm.ours"))
        for image in range(2, 7):
            second = dict(np.load(folder / f"{image}.ppm.ours"))
            found = matcher.match(first["descriptors"], second["descriptors"])
            own, other = np.array([(each.queryIdx, each.trainIdx) for each in found]).T
            mapped = cv2.perspectiveTransform(first["keypoints"][own][None], np.loadtxt(folder / f"H_1_{image}"))[0]
            errors = np.linalg.norm(mapped - second["keypoints"][other], axis=1)
            shares.append([np.mean(errors <= pixels) for pixels in range(1, 11)])
    print(json.dumps([time.perf_counter() - began, np.mean(shares, axis=0).tolist()]))


def library(root, distance):
    from visgauge import hpatches

    for _ in range(2):
        began = time.perf_counter()
        result = hpatches.evaluate_sequences(root, "ours", distance=distance)
    print(json.dumps([time.perf_counter() - began, list(result.scores().values())]))


def main():
    header("Features", "Pairs", "OpenCV", "Library", "Ratio", "Command", "Ratio", "Peak memory", "Largest difference")
    for count, sequences, kind in CASES:
        distance = "hamming" if kind == "bits" else "l2"
        with TemporaryDirectory() as root:
            step("sequences", "write", root, count, sequences, kind)
            command = [*VISGAUGE, "hpatches", "sequences", root, "--features", "ours", "--distance", distance]
            if count > 10_000:
                whole = run(command)
                row(f"{count:,} {kind}", 5, "", "", "", f"{whole.seconds:.1f} s", "", f"{whole.megabytes:.0f} MB", "")
                continue
            seconds, scores = step("sequences", "library", root, distance).parsed()
            whole, theirs = run(command), step("sequences", "peer", root, distance)
        loop, expected = theirs.parsed()
        row(
            *(f"{count:,} {kind}", 5 * sequences, f"{loop:.1f} s", f"{seconds:.2f} s", f"{loop / seconds:.1f}x"),
            *(f"{whole.seconds:.2f} s", f"{theirs.seconds / whole.seconds:.1f}x", f"{whole.megabytes:.0f} MB"),
            f"{np.abs(np.subtract(scores, expected)).max():.0e}",
        )


if __name__ == "__main__":
    start(globals())
