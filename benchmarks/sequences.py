"""The full-sequence benchmark from stored features, beside loops over OpenCV's cross-checked matcher."""

import json
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.timing import DATA, VISGAUGE, header, require, row, run, start, step

SEQUENCES = DATA / "hpatches" / "sequences"
# Keypoints in an image, sequences, and the kind of descriptor.
CASES = [(8000, 4, "real"), (8000, 4, "bytes"), (8000, 4, "bits"), (1000, 108, "real"), (50_000, 1, "real")]
FEATURES = DATA / "hpatches" / "features"
SWEEP = (0.5, 1, 1.5, 2, 2.5, 3)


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
    print(json.dumps([time.perf_counter() - began, result.entry().curves["mma"][:10].tolist()]))


def resized(folder, image):
    """The learned features of an image at glue-factory's size, and the scales that bring them there."""
    height, width = cv2.imread(next(folder.glob(f"{image}.p??"))).shape[:2]
    size = np.array([width, height]) * 480 // min(height, width)
    stored, scales = np.load(FEATURES / folder.name / f"{image}.ppm.alike1024.npz"), size / (width, height)
    return (stored["keypoints"] * scales).astype(np.float32), stored["descriptors"], np.diag([*scales, 1]), size


def sweep_peer(estimator):
    """Each pair is read and matched once, as in ours."""
    if estimator == "poselib":
        import poselib
    matcher, errors = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True), []
    began = time.perf_counter()
    for folder in sorted(SEQUENCES.iterdir()):
        points, rows, before, size = resized(folder, 1)
        corners = size * np.array([[(0.0, 0), (1, 0), (1, 1), (0, 1)]])
        for image in range(2, 7):
            others, other_rows, after, _ = resized(folder, image)
            truth = after @ np.loadtxt(folder / f"H_1_{image}") @ np.linalg.inv(before)
            own, other = np.array([(each.queryIdx, each.trainIdx) for each in matcher.match(rows, other_rows)]).T
            for threshold in SWEEP:
                if estimator == "poselib":
                    found = poselib.estimate_homography(points[own], others[other], {"max_reproj_error": threshold})[0]
                else:
                    found = cv2.findHomography(points[own], others[other], cv2.RANSAC, threshold, maxIters=3000)[0]
                gaps = cv2.perspectiveTransform(corners, found) - cv2.perspectiveTransform(corners, truth)
                errors.append(np.linalg.norm(gaps, axis=2).mean())
    print(json.dumps([time.perf_counter() - began, errors]))


def sweep_library(estimator):
    from visgauge import hpatches

    options = {"protocol": "glue-factory", "estimator": estimator, "threshold": "best"}
    for _ in range(2):
        began = time.perf_counter()
        result = hpatches.evaluate_sequences(SEQUENCES, "alike1024", stored_in=FEATURES, **options)
    print(json.dumps([time.perf_counter() - began, result.entry().per_item["swept_corner_errors"].ravel().tolist()]))


def sweep():
    header("Six thresholds, 20 real pairs", "Loop", "Library", "Ratio", "Largest difference")
    require(FEATURES)
    for estimator in ("opencv", "poselib") if find_spec("poselib") else ("opencv",):
        seconds, errors = step("sequences", "sweep_library", estimator).parsed()
        loop, expected = step("sequences", "sweep_peer", estimator).parsed()
        difference = np.abs(np.subtract(errors, expected)).max()
        row(estimator, f"{loop:.2f} s", f"{seconds:.3f} s", f"{loop / seconds:.1f}x", f"{difference:.0e} px")


def main():
    sweep()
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
