import json
import time
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.hpatches import samples
from tests.hpatches.sequence_benchmark.samples import SHAPES, exact, save, store, write_scene
from visgauge import InputError, Result, hpatches, report
from visgauge.hpatches.sequence_benchmark.methods.built_in import unsuppressed
from visgauge.results.merging import merge

PROTOCOLS = list(hpatches.SEQUENCE_PROTOCOLS)


def scale_of(protocol, height, width):
    """By how much a protocol stretches an image across."""
    if protocol == "superpoint":
        return max(640 / width, 480 / height)
    short = min(height, width)
    if protocol == "loftr":
        return round(width * min(480, short) / short) // 8 * 8 / width
    return width * 480 // short / width if protocol == "glue-factory" else 1


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_features_of_known_error_on_the_real_sequences(data, tmp_path, protocol):
    real = data / "hpatches/sequences"
    store(real, "exact", tmp_path)
    store(real, "shifted", tmp_path, shift=lambda image: (0.9 * image, 0))
    result = hpatches.evaluate_sequences(real, "exact,shifted", protocol=protocol, stored_in=tmp_path)
    for measure, value in result.scores("exact").items():
        assert value == pytest.approx(1, abs=0.03 if measure == "repeatability" else 0.002), measure
    errors = np.array(
        [
            0.9 * image * scale_of(protocol, *pixels.shape[:2])
            for folder in sorted(real.iterdir())
            for image, pixels in enumerate(hpatches.read_sequence(folder).images[1:], 2)
        ]
    )
    shifted = result.entry("shifted")
    assert shifted.curves["mma"] == pytest.approx([(errors <= pixels).mean() for pixels in range(1, 16)])
    if protocol == "dkm":
        errors *= [480 / min(cv2.imread(path).shape[:2]) for path in result.dataset().per_item["files"][:, 1]]
    if protocol != "d2net":
        assert shifted.per_item["corner_error"] == pytest.approx(errors, abs=0.02)


def test_real_built_in_features_score_as_opencvs_matcher_does(data):
    folder = data / "hpatches/sequences/v_dogman"
    sequence = hpatches.read_sequence(folder)
    result = hpatches.evaluate_sequences(folder, "sift,orb")
    for name, detector, norm in (
        ("sift", cv2.SIFT.create(), cv2.NORM_L2),
        ("orb", cv2.ORB.create(5000), cv2.NORM_HAMMING),
    ):
        (one, rows), (two, others) = (
            detector.detectAndCompute(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), None) for each in sequence.images[:2]
        )
        found = cv2.BFMatcher(norm, crossCheck=True).match(rows, others)
        mapped = cv2.perspectiveTransform(
            np.array([[one[each.queryIdx].pt for each in found]]), sequence.homographies[0]
        )
        errors = np.linalg.norm(mapped[0] - [two[each.trainIdx].pt for each in found], axis=1)
        assert result.entry(name).per_item["matches"][0] == len(found)
        assert result.entry(name).per_item["correct"][0, 2] == (errors <= 3).sum()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_exact_features_score_one_whatever_the_shapes(command, root, protocol):
    store(root)
    finished = command("hpatches", "sequences", root, "--features", "ours", "--protocol", protocol, "--format", "json")
    records = [
        each for each in json.loads(finished.out) if each["subset"] == "all" and each["measure"] != "repeatability"
    ]
    assert [each["value"] for each in records] == pytest.approx(
        [1] * len(records), abs=0 if protocol == "d2net" else 1e-3
    )
    assert {(each["protocol"], each["count"]) for each in records} == {
        (protocol, 15 if protocol == "superpoint" else 10)
    }
    assert "sequences: i_one, " in finished.err
    left_out = [line for line in finished.err.splitlines() if "Left out" in line]
    assert left_out == ([] if protocol == "superpoint" else ["Note: Left out by the protocol: v_talent."])


@pytest.mark.parametrize(
    ("protocol", "shapes"),
    [
        ("d2net", SHAPES),
        ("superpoint", [(480, 640), (240, 320)] * 6),
        ("loftr", [(480, 616), (480, 800), (664, 480), (400, 496), (480, 616), (480, 640)]),
        ("glue-factory", [(480, 617), (480, 800), (665, 480), (480, 600), (480, 617), (480, 640)]),
    ],
)
def test_a_function_sees_the_protocols_images_and_finding_nothing_is_a_failure(root, protocol, shapes):
    seen = []

    def blind(image):
        seen.append(image.shape)
        return [], None

    result = hpatches.evaluate_sequences(root / "v_two", [blind, "sift", "orb"], protocol=protocol)
    assert seen == [(*shape, 3) for shape in shapes]
    assert {each["value"] for each in result.records()} == {0}
    assert "no matches or no homography on 5 pairs" in result.notes[-1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_image_that_a_function_sees_agrees_with_the_truth_it_is_scored_by(tmp_path, protocol):
    dots = np.array([(300.0, 250), (600, 260), (450, 350), (310, 440), (590, 450)])
    blank = hpatches.read_sequence(write_scene(tmp_path))
    images = [np.zeros(shape, np.uint8) for shape in SHAPES]
    for image, homography in zip(images, [np.eye(3), *blank.homographies], strict=True):
        for index, dot in enumerate(cv2.perspectiveTransform(dots[None], homography)[0]):
            cv2.circle(image, np.rint(dot).astype(int), 12, 50 * (index + 1), -1)
    hpatches.ImageSequence(images, blank.homographies).save(tmp_path)

    def centres(image):
        cores = [cv2.erode((image[:, :, 0] == 50 * level).astype(np.uint8), np.ones((3, 3))) for level in range(1, 6)]
        return np.array([np.argwhere(core).mean(axis=0)[::-1] for core in cores])

    methods = {"features": lambda image: (centres(image), np.eye(5))}
    result = hpatches.evaluate_sequences(
        tmp_path, methods, matches=lambda *both: list(map(centres, both)), protocol=protocol
    )
    assert [entry.curves["mma"][1] for entry in result.entries] == [1, 1]


@pytest.mark.parametrize(("protocol", "expected"), [("loftr", 0.01 * 199 / 2), ("glue-factory", 0.01 * 1000 / 2)])
def test_each_protocols_far_corner(tmp_path, protocol, expected):
    hpatches.ImageSequence([np.zeros((96, 200), np.uint8)] * 6, [np.eye(3)] * 5).save(tmp_path)
    points = np.random.default_rng(0).uniform(0, 96, (30, 2))
    result = hpatches.evaluate_sequences(tmp_path, matches=lambda *_: (points, points * (1.01, 1)), protocol=protocol)
    assert result.entry().per_item["corner_error"] == pytest.approx([expected] * 5, abs=2e-3)


def test_thresholds_caps_and_the_median(tmp_path):
    hpatches.ImageSequence([np.zeros((480, 640), np.uint8)] * 6, [np.eye(3)] * 5).save(tmp_path)
    points, shifts = np.random.default_rng(0).integers(0, 400, (2048, 2)), iter([0, 0, 3, 3, 3] * 2)
    is_good = np.arange(2048) % 2

    def moved(*_):
        return points, points + np.array([next(shifts), 0])

    assert hpatches.evaluate_sequences(tmp_path, matches=moved).entry().curves["mma"][:3].tolist() == [0.4, 0.4, 1]
    assert (
        hpatches.evaluate_sequences(tmp_path, matches=moved, protocol="glue-factory").scores()["median_precision@3"]
        == 0
    )
    given = {"keypoints0": points[None], "keypoints1": points + 50 * (1 - is_good[:, None]), "confidence": is_good}
    capped = hpatches.evaluate_sequences(tmp_path, matches=lambda *_: given, protocol="loftr").entry()
    assert (capped.per_item["matches"][0], capped.curves["mma"][0]) == (1024, 1)
    with pytest.raises(InputError, match="has no scores, but the protocol keeps only the best 1,024 of its 2,048"):
        hpatches.evaluate_sequences(tmp_path, matches=lambda *_: (points, points), protocol="loftr")


def test_repeatability_counts_both_ways_in_the_shared_view(tmp_path):
    hpatches.ImageSequence([np.zeros((240, 320), np.uint8)] * 6, [[[1, 0, 100], [0, 1, 0], [0, 0, 1]]] * 5).save(
        tmp_path
    )
    # Out of view: (220, 9) and (99, 9). Two points find (110, 13), which is exactly 3 px from one of them.
    first, other = [(10, 10), (10, 12), (50, 50), (220, 9)], [(110, 13), (153.5, 50), (99, 9)]
    for image in range(1, 7):
        points = np.array(other if image > 1 else first)
        save(tmp_path / f"{image}.ppm.ours", keypoints=points, descriptors=points / 7)
    assert hpatches.evaluate_sequences(tmp_path, "ours", protocol="superpoint").scores()[
        "repeatability"
    ] == pytest.approx(3 / 5)


def test_suppression_keeps_the_strongest_and_what_only_the_removed_would_remove():
    points = np.array([(0, 0), (4, 4), (8, 8), (20, 0), (20, 0)])
    assert unsuppressed(points, np.array([3, 2, 1, 1, 5]), 4).tolist() == [True, False, True, False, True]


def test_the_strongest_keypoints_are_kept_under_another_name(root):
    store(root)
    result = hpatches.evaluate_sequences(root, "ours", max_keypoints=50)
    assert (result.protocol, set(result.entry().per_item["matches"]), result.scores()["mma@1"]) == (
        "d2net-top50",
        {50},
        1,
    )
    with pytest.raises(InputError, match="a name of its own"):
        hpatches.evaluate_sequences(root, "ours", protocol=replace(hpatches.SEQUENCE_PROTOCOLS["loftr"], match_limit=9))


def test_packed_bits_need_their_distance(root):
    store(
        root,
        change=lambda each: (
            each
            | {"descriptors": np.packbits(np.sin(99 * each["descriptors"].repeat(4, 1) * np.arange(1, 65)) > 0, axis=1)}
        ),
    )
    with pytest.raises(InputError, match="--distance hamming"):
        hpatches.evaluate_sequences(root, "ours")
    assert hpatches.evaluate_sequences(root, "ours", distance="hamming").scores()["mma@1"] == 1


@pytest.mark.parametrize("estimator", ["opencv", "poselib"])
def test_estimates_are_the_same_with_any_workers_and_name_their_estimator(root, estimator):
    pytest.importorskip({"opencv": "cv2"}.get(estimator, estimator))
    random = np.random.default_rng(0)
    store(root, shift=lambda _: random.normal(size=(200, 2)) * random.choice([0.3, 40], (200, 1)))
    one, three = (
        hpatches.evaluate_sequences(root, "ours", protocol="glue-factory", estimator=estimator, workers=count)
        for count in (1, 3)
    )
    assert one.records() == three.records()
    assert 0 < one.entry().per_item["corner_error"].max() < 2
    assert one.entry().details["estimator"] == {"opencv": "opencv 0.5 px", "poselib": "poselib 1 px"}[estimator]


def test_results_are_saved_and_rescored(root, tmp_path):
    store(root, shift=lambda image: (image / 2, 0))
    result = hpatches.evaluate_sequences(root, "ours", protocol="superpoint", per_pair=True)
    result.save(tmp_path / "run")
    np.testing.assert_equal(asdict(Result.load(tmp_path / "run")), asdict(result))
    assert hpatches.subset(result, "i_one").scores() == result.scores(subset="illumination")
    assert hpatches.subset(result, ["v_two 1-4"]).scores() == result.scores(subset="v_two 1-4")
    assert "v_two 1-4" in report.render(result)


STORED = Path(__file__).parents[2] / "stored"


def test_a_result_stored_in_format_2_still_opens_and_rescores():
    stored = Result.load(STORED / "2/sequences")
    assert hpatches.subset(stored, "v_one").entry().scores == stored.entry().scores
    assert stored.entry().scores[0].details == {"features": 417.9, "matches": 248.4}
    assert stored.dataset().per_item["change"].tolist() == ["viewpoint"] * 5
    assert stored.dataset().per_item["image"].tolist() == [2, 3, 4, 5, 6]
    assert "earlier definition" in str(stored)


def test_earlier_definitions_never_merge_unmarked(tmp_path):
    samples.sequence().save(tmp_path / "sq/v_one")
    new = hpatches.evaluate_sequences(tmp_path / "sq", {"new": "orb"}, protocol="superpoint")
    with pytest.raises(InputError, match="definition is 1 in the first and 2 in the second"):
        merge([STORED / "2/sequences", new])


def test_an_earlier_d2net_result_merges_and_is_marked(root):
    old = Result.load(STORED / "2/sequences-d2net")
    store(root)
    new = hpatches.evaluate_sequences(root, {"new": "ours"}, max_keypoints=50)
    both = merge([old, new])
    assert [entry.details.get("definition") for entry in both.entries] == ["earlier", None]
    assert [entry.details["budget"] for entry in both.entries] == ["top 50", "top 50"]
    assert hpatches.subset(both, "i_one").scores("ours") == old.scores(subset="illumination")


def test_a_result_stored_in_format_3_opens_and_rescores():
    stored = Result.load(STORED / "3/sequences")
    assert hpatches.subset(stored, "v_two").scores() == pytest.approx(stored.scores())
    assert stored.entry().details["repeats"] == "2"


def test_sequences_of_any_length_beside_other_folders(command, root):
    blank = np.zeros((90, 120), np.uint8)
    hpatches.ImageSequence([blank] * 9, [np.eye(3)] * 8).save(root / "i_nine")
    hpatches.ImageSequence([blank] * 2, [np.eye(3)]).save(root / "i_short")
    store(root)
    (root / "photos").mkdir()
    cv2.imwrite(root / "photos/1.png", blank)
    finished = command("hpatches", "sequences", root, "--features", "ours", "--format", "json")
    assert {each["subset"]: (each["count"], each["value"]) for each in json.loads(finished.out)} == {
        "all": (19, 1),
        "illumination": (14, 1),
        "viewpoint": (5, 1),
    }
    assert "Left out, since there are no homographies in them: photos." in finished.err


def test_the_first_images_features_count_once(tmp_path):
    for image, features in exact(write_scene(tmp_path)):
        save(
            tmp_path / f"{image}.ppm.ours", **{key: each[: 20 if image > 1 else 200] for key, each in features.items()}
        )
    assert hpatches.evaluate_sequences(tmp_path, "ours").records()[0]["features"] == (200 + 5 * 20) / 6


@pytest.mark.parametrize("protocol", ["d2net", "superpoint"])
def test_a_sample_of_the_matches_is_kept_in_the_original_pixels(root, protocol):
    store(root, shift=lambda image: (1, 0), count=300)
    result = hpatches.evaluate_sequences(root / "v_two", "ours", protocol=protocol)
    kept, homographies = result.entry().per_item, hpatches.read_sequence(root / "v_two").homographies
    assert kept["sample_points"].shape == (5, 100, 4)
    for points, homography in zip(kept["sample_points"], homographies, strict=True):
        mapped = cv2.perspectiveTransform(points[None, :, :2], homography)[0]
        assert points[:, 2:] - mapped == pytest.approx(np.tile([1, 0], (100, 1)), abs=1e-3)
    assert kept["sample_errors"][0] == pytest.approx(scale_of(protocol, *SHAPES[1]))
    assert result.dataset().per_item["files"][2].tolist() == [str(root / "v_two" / each) for each in ("1.ppm", "4.ppm")]


def test_a_functions_time_is_shown(root):
    def slow(image):
        time.sleep(0.02)
        return [], None

    entry = hpatches.evaluate_sequences(root / "v_two", slow).entry()
    assert entry.per_item["seconds"].min() >= 0.02
    assert entry.details["time"] == f"{1000 * np.median(entry.per_item['seconds']):,.0f} ms per image"


def test_figures_show_the_scores_and_any_name(command, tmp_path):
    samples.sequence().save(tmp_path / "v_one")
    name = r"_my $\bad$ one"
    options = [
        "--features",
        f"{name}=sift,orb",
        "--protocol",
        "loftr",
        "--figures",
        tmp_path / "figures",
        "--pair",
        "v_one/2",
    ]
    assert command("hpatches", "sequences", tmp_path / "v_one", *options, "--out", tmp_path / "run").status == 0
    assert len(list((tmp_path / "figures").glob("*.p??"))) == 8
    assert (tmp_path / "figures/matches-_my $%5Cbad$ one.png").exists()
    result = Result.load(tmp_path / "run")
    figure = report.curve_figures(result)["mma"]
    assert name in [text.get_text() for text in figure.texts]
    assert result.entry(name).curves["mma"][:10].tolist() in [list(line.get_ydata()) for line in figure.axes[0].lines]
    [pair] = hpatches.match_pair(tmp_path / "v_one", 2, "sift", protocol="loftr")
    assert (pair.errors <= 3).sum() == result.entry(name).per_item["correct"][0, 2] > 100
