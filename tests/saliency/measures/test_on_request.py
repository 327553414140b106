import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import ndimage

from tests.saliency.samples import awkward_pairs, sample, save, write_maps, write_masks
from visgauge import InputError, Result, saliency
from visgauge.saliency.measures import camouflage

EVERYTHING = list(saliency.PROTOCOLS["modern"].on_request)
FORMS = ("max", "mean", "adaptive", "binary")


def stretched(levels):
    values = levels / 255
    return values if np.ptp(values) == 0 else (values - values.min()) / np.ptp(values)


def in_each_form(score, values, thresholds=256):
    curve = [score((values * 255).astype(np.uint8) >= threshold) for threshold in range(thresholds)]
    # The allowance decides an exact tie as whole numbers do.
    return [max(curve), np.mean(curve), score(values >= min(2 * values.mean(), 1) - 1e-12), score(values > 0.5)]


def by_counts(selected, mask):
    def ratio(numerator, denominator):
        return numerator / denominator if denominator else 0

    (tn, fn), (fp, tp) = np.bincount(2 * selected.ravel() + mask.ravel(), minlength=4).reshape(2, 2).tolist()
    chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / mask.size**2
    return {
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "iou": ratio(tp, tp + fp + fn),
        "dice": ratio(2 * tp, 2 * tp + fp + fn),
        "specificity": ratio(tn, tn + fp),
        "fpr": ratio(fp, tn + fp),
        "ber": 1 - (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2,
        "accuracy": (tp + tn) / mask.size,
        "kappa": ratio((tp + tn) / mask.size - chance, 1 - chance),
    }


def scores(levels, mask, pattern):
    return list(saliency.score(levels, mask, measures=[pattern.format(form) for form in FORMS]).values())


@settings(max_examples=120)
@given(awkward_pairs(), strategies.sampled_from(list(by_counts(np.ones(1, bool), np.ones(1, bool)))))
def test_count_scores_and_their_size_invariant_forms(pair, name):
    levels, mask = pair
    values = stretched(levels)
    assert scores(levels, mask, "{}_" + name) == pytest.approx(
        in_each_form(lambda each: by_counts(each, mask)[name], values)
    )
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels.ravel())[1:]
    boxes = [box for box, area in zip(ndimage.find_objects(labels), areas, strict=True) if area >= min(50, areas.max())]
    insides = np.zeros((len(boxes or [0]), *mask.shape), bool)
    for inside, box in zip(insides, boxes or [...], strict=True):
        inside[box] = True
    if len(boxes) < 5:
        expected = [
            in_each_form(lambda each, box=box: by_counts(each, mask & box)[name], values * box) for box in insides
        ]
        assert scores(levels, mask, "si_{}_" + name) == pytest.approx(np.mean(expected, axis=0))
    errors, outside = np.abs(values - mask), ~insides.any(axis=0)
    share = outside.sum() / (~outside).sum()
    total = sum(errors[box].mean() for box in insides) + (share * errors[outside].mean() if share else 0)
    assert saliency.score(levels, mask, measures="si_mae")["si_mae"] == pytest.approx(total / (len(insides) + share))


@settings(max_examples=25)
@given(awkward_pairs(largest=21))
def test_multiscale_iou(pair):
    def cells(selected):
        sobel = [ndimage.sobel(selected.astype(int), axis, mode="constant") for axis in (0, 1)]
        edges = np.argwhere(np.any(sobel, axis=0)[::-1, ::-1]).tolist()
        return [{(row >> scale, column >> scale) for row, column in edges} for scale in range(10)]

    def score(selected):
        if (key := selected.tobytes()) not in known:
            ratios = [
                (len(own & other) + 1) / (len(other) + 1) for own, other in zip(cells(selected), truth, strict=True)
            ]
            known[key] = np.trapezoid(ratios, dx=1 / 9)
        return known[key]

    (levels, mask), known = pair, {}
    truth = cells(mask)
    assert scores(levels, mask, "{}_msiou") == pytest.approx(in_each_form(score, stretched(levels), 257))


@settings(max_examples=30)
@given(strategies.integers(0, 2**32), strategies.sampled_from([2, 30, 256]))
def test_the_pruned_search_finds_the_nearest_patch(seed, levels):
    random = np.random.default_rng(seed)
    patches = random.integers(0, levels, (200, 4), np.uint8).repeat(37, axis=1)[:, :147] // random.integers(
        1, 3, (200, 147), np.uint8
    )
    places = random.normal(0, 20, (200, 2)).astype(np.float32)
    rows = np.hstack([patches, places]).astype(float)
    assert np.array_equal(
        camouflage._nearest(patches, places, 140), ((rows[:140, None] - rows[140:]) ** 2).sum(axis=2).argmin(axis=1)
    )


@settings(max_examples=40)
@given(awkward_pairs(largest=45))
def test_every_measure_is_finite_on_awkward_input(pair):
    levels, mask = pair
    found = saliency.score(levels, mask, image=np.dstack([levels, mask * 200, levels // 2]), measures=EVERYTHING)
    assert set(EVERYTHING) - set(found) <= {"background_mae", "mba"}
    assert np.isfinite(list(found.values())).all()


def test_real_images_equal_pysodmetrics(data):
    """The file holds what PySODMetrics 1.6.2 gave."""
    for case in json.loads(Path(__file__).with_name("pysodmetrics.json").read_text()):
        levels, mask = (cv2.imread(str(data / "saliency" / case[key]), 0) for key in ("map", "mask"))
        photo = case["photo"] and data / "saliency" / case["photo"]
        assert saliency.score(levels, mask, image=photo, measures=case["scores"]) == pytest.approx(
            case["scores"], abs=1e-6
        )


def test_the_right_values_where_the_peer_has_faults():
    mask, selected = np.arange(100).reshape(10, 10) < 15, np.isin(np.arange(100).reshape(10, 10), range(5, 20))
    assert saliency.score(selected, mask, measures="binary_kappa")["binary_kappa"] == pytest.approx(0.6078, abs=1e-4)
    assert saliency.score(np.full((9, 9), 204, np.uint8), np.ones((9, 9), bool), measures="si_mae")[
        "si_mae"
    ] == pytest.approx(0.2)
    many = np.tile(np.pad(np.ones((8, 8), bool), 1), (10, 10))
    assert saliency.score(many & (np.arange(100) < 50), many, measures="si_mae")["si_mae"] == pytest.approx(
        50 / (100 + 36 / 64)
    )
    line, diagonal = np.zeros((41, 41), bool), np.eye(41, dtype=bool)
    line[20] = True
    along, across = (
        saliency.score(each, each, measures="context_measure")["context_measure"] for each in (line, diagonal)
    )
    assert along == pytest.approx(1, abs=1e-5)
    assert 0.9 < across < 1
    square = np.pad(np.ones((32, 32), bool), 16)
    assert saliency.score(square, square, measures="context_measure")["context_measure"] == pytest.approx(
        0.830, abs=5e-4
    )


def test_correction_effort_forgives_thin_errors_and_charges_a_click_for_an_island():
    mask = np.pad(np.ones((40, 40), bool), 40)
    island, fat = mask.copy(), ndimage.binary_dilation(mask, iterations=2)
    island[5:25, 5:25] = True
    assert [saliency.score(each, mask, measures="hce")["hce"] for each in (mask, fat, island)] == [0, 0, 1]


def test_binary_f_pools_precision_and_recall_and_cuts_at_128():
    meter = saliency.Meter(measures="binary_f,pooled_precision")
    masks = np.array([[[255, 128, 0, 0]], [[255, 255, 255, 255]]], np.uint8)
    meter.update(np.array([[[128, 127, 0, 0]], [[0, 0, 0, 0]]], np.uint8), masks)
    assert meter.compute()["binary_f"] == pytest.approx(1.3 * 0.5 * 0.25 / (0.3 * 0.5 + 0.25))
    assert meter.compute()["pooled_precision"] == 0.5
    assert saliency.score(masks[1] // 255, masks[1], measures="binary_f") == {"binary_f": 1}


def scene(seed):
    levels, mask = sample(seed, (60, 80))
    noise = np.random.default_rng(seed).integers(0, 30, (60, 80, 3))
    return levels, mask, (np.where(mask[:, :, None], (200, 60, 40), (30, 90, 160)) + noise).astype(np.uint8)


def test_saliency_cut_snaps_a_rough_map_to_one_object():
    mask = np.zeros((90, 120), bool)
    mask[25:65, 30:80] = mask[70:80, 100:110] = True
    photo = (
        np.where(mask[:, :, None], (200, 60, 40), (30, 90, 160))
        + np.random.default_rng(0).integers(0, 30, (90, 120, 3))
    ).astype(np.uint8)
    rough = ndimage.gaussian_filter(np.roll(mask, 5, axis=1) * 1.0, 6)
    assert np.array_equal(saliency.saliency_cut(photo, rough), mask & (np.arange(120) < 90))
    assert not saliency.saliency_cut(photo, np.zeros((90, 120))).any()


def test_folders_the_meter_and_subsets_agree(command, tmp_path):
    meter = saliency.Meter(measures=["default", *EVERYTHING])
    for seed in range(3):
        levels, mask, photo = scene(seed)
        for folder, pixels in (("ours", levels), ("set/masks", mask), ("set/images", photo)):
            save(tmp_path / folder / f"{seed}.png", pixels)
        meter.update(levels[None, None], mask[None, None], [seed], images=photo.transpose(2, 0, 1)[None] / 255)
    options = [
        "--images",
        tmp_path / "set",
        "--measures",
        ",".join(["default", *EVERYTHING]),
        "--save-cuts",
        tmp_path / "cuts",
    ]
    assert (
        command("saliency", "evaluate", tmp_path / "set", tmp_path / "ours", *options, "--out", tmp_path / "run").status
        == 0
    )
    result = Result.load(tmp_path / "run")
    assert result.scores() == pytest.approx(pickle.loads(pickle.dumps(meter)).merge(meter).compute(), abs=1e-7)
    assert saliency.subset(result, ["2"]).scores() == pytest.approx(
        saliency.score(levels, mask, image=photo, measures=result.measures), abs=1e-7
    )
    saved = saliency.evaluate(tmp_path / "set", tmp_path / "cuts/ours", measures="binary_f")
    assert saved.scores()["binary_f"] == result.scores()["salcut_f"] > 0.5


def test_missing_photos_are_named(tmp_path):
    masks, maps = write_masks(tmp_path / "masks", ["1.png", "2.png"]), write_maps(tmp_path / "ours", ["1.png", "2.png"])
    photos = write_maps(tmp_path / "photos", ["1.jpg", None])
    for images, message in (
        (None, "salcut_f cannot be scored without the photos"),
        (photos, "1 of 2 photos are missing: 2"),
        (masks, "no photos"),
    ):
        with pytest.raises(InputError, match=message):
            saliency.evaluate(masks, maps, measures="mae,salcut_f", images=images)
    with pytest.raises(InputError, match="camouflage_context_measure cannot be scored without the photos"):
        saliency.score(*sample(), measures="camouflage_context_measure")
    with pytest.raises(InputError, match="hce needs the maps themselves"):
        saliency.subset(saliency.evaluate(masks, maps), ["1"], measures="max_iou,hce")


@pytest.mark.parametrize("seed", range(4))
def test_the_context_measure_repeats_to_the_last_digit(seed):
    mask = np.pad(np.ones((60, 110), bool), 45)
    levels = np.random.default_rng(seed).integers(0, 256, mask.shape, np.uint8)
    held, scores = [], set()
    for step in range(16):
        # Memory that is held moves the next arrays to other addresses.
        held += [np.empty(size + 16 * step, np.uint8) for size in (2_000, 150_008)]
        scores.add(saliency.score(levels, mask, measures="context_measure")["context_measure"])
    assert len(scores) == 1


def test_polyp_specificity_is_zero_where_nothing_is_found():
    levels, mask = np.uint8([[0, 0, 100, 255]]), np.array([[0, 0, 1, 0]], bool)
    # Thresholds 1..100 find the object. Those above leave two of the three background pixels out as well.
    assert saliency.score(
        levels, mask, measures="mean_specificity,mean_polyp_specificity,max_polyp_specificity"
    ) == pytest.approx(
        {"mean_specificity": 255 / 384, "mean_polyp_specificity": 100 / 384, "max_polyp_specificity": 2 / 3}
    )


def test_the_hce_of_dis_cuts_the_unstretched_map_above_128():
    mask = np.pad(np.ones((40, 40), bool), 20)
    found = [saliency.score(mask * np.uint8(level), mask, measures="hce,dis_hce") for level in (128, 129)]
    missed = saliency.score(np.zeros_like(mask), mask, measures="hce")["hce"]
    assert missed > 0
    assert found == [{"hce": 0, "dis_hce": missed}, {"hce": 0, "dis_hce": 0}]
