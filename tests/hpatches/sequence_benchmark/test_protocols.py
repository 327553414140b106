import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.hpatches.sequence_benchmark.samples import exact, save, store, write_scene
from visgauge import InputError, demo, hpatches
from visgauge.hpatches.sequence_benchmark.protocols import Resize, Selection
from visgauge.hpatches.sequence_benchmark.views import scaled_shape

D2NET, LOFTR = hpatches.SEQUENCE_PROTOCOLS["d2net"], hpatches.SEQUENCE_PROTOCOLS["loftr"]
SWEEP = ["0.5", "1.0", "1.5", "2.0", "2.5", "3.0"]


@pytest.mark.parametrize(
    ("protocol", "estimator", "thresholds"),
    [
        ("loftr", "opencv", ["3.0"]),
        ("dkm", "opencv", ["3.0"]),
        ("glue-factory", "opencv", SWEEP),
        ("glue-factory", "poselib", SWEEP),
        ("glue-factory", "dlt", [""]),
    ],
)
def test_corner_errors_are_those_of_each_protocols_own_script(data, protocol, estimator, thresholds):
    pytest.importorskip("poselib" if estimator == "poselib" else "cv2")
    with (data / "hpatches/features/expected-corner-errors.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["protocol"], row["estimator"]) == (protocol, estimator)]
    result = hpatches.evaluate_sequences(
        data / "hpatches/sequences",
        "alike1024",
        stored_in=data / "hpatches/features",
        protocol=protocol,
        estimator=estimator,
        threshold=thresholds if len(thresholds) > 1 else None,
    )
    for entry, threshold in zip(result.entries, thresholds, strict=True):
        expected = {
            f"{row['sequence']} 1-{row['image']}": float(row["corner_error"])
            for row in rows
            if row["threshold"] == threshold
        }
        found = dict(zip(result.dataset().items, entry.per_item["corner_error"], strict=True))
        assert found == pytest.approx(expected, abs=0.01, rel=0.001)


def test_superpoint_sorts_by_rising_score_and_takes_one_scale_for_each_image(tmp_path):
    shapes, homography = [(549, 643), (601, 1003)], np.array([[1.2, 0.1, 30], [-0.05, 1.1, 9], [1e-4, 0, 1]])
    hpatches.ImageSequence([np.zeros(shape, np.uint8) for shape in shapes], [homography]).save(tmp_path)
    scales = [max(480 / height, 640 / width) for height, width in shapes]
    first, second = (
        np.array([[scale, 0, -int((scale * width - 640) / 2)], [0, scale, -int((scale * height - 480) / 2)], [0, 0, 1]])
        for scale, (height, width) in zip(scales, shapes, strict=True)
    )
    truth, random = second @ homography @ np.linalg.inv(first), np.random.default_rng(0)
    points, scores = random.uniform(150, 350, (1200, 2)), random.random(1200)
    others = cv2.perspectiveTransform(points[None], truth)[0] + random.normal(0, 2, (1200, 2))
    rows, given = random.normal(size=(1200, 16)), iter([points, points / 2, others, others / 2])
    result = hpatches.evaluate_sequences(tmp_path, lambda image: (next(given), rows, scores), protocol="superpoint")

    def error(order):
        estimate = cv2.findHomography(points[order], others[order], cv2.RANSAC)[0]
        return hpatches.corner_error(estimate, truth, (480, 640))

    rising = scores.argsort()[-1000:]
    assert result.entry().per_item["corner_error"] == pytest.approx([error(rising)], abs=1e-6)
    assert abs(error(np.sort(rising)) - error(rising)) > 0.1


@pytest.mark.parametrize(
    ("shape", "expected"), [((549, 640), (480, 560)), ((640, 549), (560, 480)), ((401, 503), (400, 496))]
)
def test_loftr_rounds_before_it_floors(shape, expected):
    assert scaled_shape(shape, LOFTR.resize) == expected


def test_glue_factorys_images_are_kornias(tmp_path):
    kornia, torch = pytest.importorskip("kornia"), pytest.importorskip("torch")
    random = np.random.default_rng(0)
    shapes = [(549, 640), (1301, 977), (1700, 1801), (300, 451), (480, 640)]
    images = [random.integers(256, size=(*shape, 3), dtype=np.uint8) for shape in shapes] + [demo.photo("coffee")]
    hpatches.ImageSequence(images, [np.eye(3)] * 5).save(tmp_path)
    seen = []
    hpatches.evaluate_sequences(
        tmp_path, lambda image: seen.append(image) or ([], None), protocol="glue-factory", as_is=True
    )
    for image, ours in zip(images, seen, strict=True):
        tensor = torch.from_numpy(image).permute(2, 0, 1).double()
        theirs = kornia.geometry.resize(tensor, 480, side="short", antialias=True).permute(1, 2, 0).numpy()
        # Ours is rounded to whole levels.
        assert np.abs(ours - theirs).max() < 0.55


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"thresholds": {}}, "homography_auc needs an estimator and its threshold"),
        ({"thresholds": {"opencv": 0}}, "threshold of opencv must be a number of pixels above 0"),
        ({"thresholds": {"opencw": 3}}, "Did you mean 'opencv'"),
        ({"measures": {}}, "no measure"),
        ({"measures": {"mme": (1,)}}, "Did you mean 'mma'"),
        ({"measures": {"mma": ()}}, "needs a threshold"),
        ({"measures": {"mma": (-1,)}}, "from 0, not -1"),
        ({"measures": {"mma": (np.nan,)}}, "not nan"),
        ({"measures": {"homography_auc": (0,)}}, "above 0"),
        ({"match_limit": 0}, "at least 1"),
        ({"far_corner": "middle"}, "far corner"),
        ({"left_out": "v_talent"}, "a tuple of names"),
        ({"keypoints": 500}, "is a Selection"),
        ({"confidence": 1}, "between 0 and 1"),
    ],
)
def test_a_protocol_is_checked_when_it_is_made(changes, message):
    with pytest.raises(InputError, match=f"The protocol mine: .*{message}"):
        replace(LOFTR, name="mine", **changes)


def test_the_sequences_left_out_may_be_any_collection():
    assert replace(LOFTR, name="mine", left_out={"v_talent"}).settings()["left_out"] == ["v_talent"]


def test_its_parts_are_checked_too():
    for make in (lambda: Selection(0), lambda: Resize(short_side=0), lambda: Resize((480, 640), 480)):
        with pytest.raises(InputError):
            make()


def test_any_threshold_has_its_own_value(tmp_path):
    hpatches.ImageSequence([np.zeros((480, 640), np.uint8)] * 2, [np.eye(3)]).save(tmp_path)
    points = np.arange(10.0).reshape(5, 2)
    others = points + np.array([0, 0.25, 2, 17, 30])[:, None] * (1, 0)
    protocol = replace(D2NET, name="mine", measures={"mma": (0, 0.5, 2.0, 20), "median_precision": (0.25, 2.5)})
    result = hpatches.evaluate_sequences(tmp_path, matches=lambda *_: (points, others), protocol=protocol)
    expected = {"mma@0": 0.2, "mma@0.5": 0.4, "mma@2": 0.6, "mma@20": 0.8}
    assert result.scores() == expected | {"median_precision@0.25": 0.2, "median_precision@2.5": 0.6}
    assert hpatches.subset(result, result.dataset().items).scores() == result.scores()


def test_mma_score_and_homography_scores_in_one_table(root):
    store(root, shift=lambda image: (image - 0.5, 0))
    scores = hpatches.evaluate_sequences(root, "ours", estimator="magsac").scores()
    weights = {pixels: 2 - 0.1 * pixels for pixels in range(1, 11)}
    weighted = sum(weight * scores[f"mma@{pixels}"] for pixels, weight in weights.items())
    assert scores["mma_score"] == pytest.approx(weighted / sum(weights.values()))
    assert (scores["mma@3"], scores["homography_accuracy@3"]) == (0.4, 0.4)
    chosen = hpatches.evaluate_sequences(root, "ours", measures=["mma@3,homography_auc", "mma@4"]).scores()
    assert list(chosen) == ["mma@3", "mma@4", "homography_auc@3", "homography_auc@5", "homography_auc@10"]
    assert chosen["homography_auc@5"] == pytest.approx(scores["homography_auc@5"], abs=1e-4)


@pytest.fixture
def noisy(root):
    random = np.random.default_rng(0)
    store(root, shift=lambda _: random.normal(size=(200, 2)) * random.choice([1.5, 40], (200, 1)))
    return root


def test_the_best_threshold_is_the_best_of_the_sweep_and_says_so(noisy):
    swept = hpatches.evaluate_sequences(noisy, "ours", protocol="glue-factory", threshold=SWEEP)
    merits = [np.mean(list(swept.scores(method).values())[:3]) for method in swept.methods()]
    winner = swept.entries[np.argmax(merits)]
    best = hpatches.evaluate_sequences(noisy, "ours", protocol="glue-factory", threshold="best")
    assert winner.method == f"ours ({winner.details['threshold']})" != "ours (0.5 px)"
    assert best.entry("ours").scores == winner.scores
    assert best.entry().details["threshold"] == f"{winner.details['threshold']}, tuned on the test pairs"
    assert "tuned on the test pairs" in str(best)
    assert best.settings == swept.settings
    inliers = [entry.scores[0].details["inliers"] for entry in swept.entries]
    assert 4 < inliers[0] < inliers[2] < inliers[5] < 115


def test_repeats_give_the_mean_and_the_deviation(noisy):
    once = hpatches.evaluate_sequences(noisy, "ours", protocol="loftr").entry()
    result = hpatches.evaluate_sequences(noisy, "ours", protocol="loftr", repeats=4, measures="homography_accuracy@1.5")
    errors, score = result.entry().per_item["repeated_corner_errors"], result.entry().scores[0]
    assert np.array_equal(errors[:, 0], once.per_item["corner_error"])
    shares = (errors <= 1.5).mean(axis=0)
    assert (score.value, score.details["deviation"]) == pytest.approx((shares.mean(), shares.std(ddof=1)))
    assert score.details["deviation"] > 0


def test_several_budgets_score_as_each_does_alone(noisy):
    both = hpatches.evaluate_sequences(noisy, "ours", protocol="loftr", max_keypoints="50,120")
    assert (both.protocol, both.settings["base_protocol"]) == ("loftr-top50,120", "loftr")
    for budget in (50, 120):
        alone = hpatches.evaluate_sequences(noisy, "ours", protocol="loftr", max_keypoints=budget).entry()
        entry = both.entry(f"ours (top {budget})")
        assert (entry.scores, entry.details) == (alone.scores, alone.details)


@pytest.mark.parametrize(
    ("distance", "norm"), [("l2", cv2.NORM_L2), ("l1", cv2.NORM_L1), ("hamming", cv2.NORM_HAMMING)]
)
def test_the_ratio_test_keeps_what_opencvs_matcher_would(tmp_path, distance, norm):
    random, rows = np.random.default_rng(0), {}
    for image, features in exact(write_scene(tmp_path)):
        values = features["descriptors"].repeat(4, axis=1) + random.normal(0, 3, (200, 64))
        rows[image] = np.packbits(values > 0, axis=1) if distance == "hamming" else values.astype(np.float32)
        save(tmp_path / f"{image}.ppm.ours", keypoints=features["keypoints"], descriptors=rows[image])
    mutual = {each.queryIdx for each in cv2.BFMatcher(norm, crossCheck=True).match(rows[1], rows[2])}
    nearest = cv2.BFMatcher(norm).knnMatch(rows[1], rows[2], 2)
    clear = {one.queryIdx for one, two in nearest if one.distance < 0.8 * two.distance}
    entry = hpatches.evaluate_sequences(tmp_path, "ours", distance=distance, ratio=0.8).entry()
    assert 0 < entry.per_item["matches"][0] == len(mutual & clear) < len(mutual)
    assert entry.details["ratio"] == "0.8"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--matches ours --max-keypoints 10", "--max-keypoints applies to features"),
        ("--matches ours --ratio 0.8", "--ratio applies to features"),
        ("--matches ours --distance l1", "every method is a matcher"),
        ("--max-keypoints 0", "at least 1, not 0"),
        ("--max-keypoints many", "not 'many'"),
        ("--ratio 1.5", "at most 1"),
        ("--threshold best,2", "not 'best'"),
        ("--threshold -1", "above 0"),
        ("--estimator dlt --threshold 2", "takes no threshold"),
        ("--repeats 0", "at least 1"),
        ("--measures mma@3 --estimator magsac", "need a homography measure"),
        ("--measures repeatability", "does not define repeatability"),
        ("--measures mma@x", "not 'x'"),
    ],
)
def test_options_that_cannot_apply_are_refused(command, tmp_path, options, message):
    hpatches.ImageSequence([np.zeros((9, 9), np.uint8)] * 2, [np.eye(3)]).save(tmp_path)
    save(tmp_path / "2.ppm.ours", keypoints0=np.ones((9, 2)), keypoints1=np.ones((9, 2)))
    finished = command("hpatches", "sequences", tmp_path, *options.split())
    assert finished.status != 0
    assert message in finished.err
