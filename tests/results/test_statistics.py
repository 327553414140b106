import numpy as np
import pytest

from tests.hpatches.samples import descriptors
from tests.hpatches.sequence_benchmark.test_evaluation import store, write_scene
from visgauge import bootstrap, hpatches, merge, saliency
from visgauge.results.benchmark import benchmark_of
from visgauge.results.statistics import _ends, compare, drawn, holm, weighted_means


def of_means(scores, seed):
    weights = drawn(scores.shape[1], 500, seed)
    return compare(
        list("abcdef")[: len(scores)], scores.mean(axis=1), weighted_means(weights, scores.T).T, scores.shape[1]
    )


@pytest.mark.parametrize("units", [15, 40, 300])
def test_intervals_cover_and_equal_methods_are_rarely_called_different(units):
    random, covered, alarms = np.random.default_rng(units), [], []
    for trial in range(400):
        # The methods share each unit's difficulty, and all have the mean 0.7.
        found = of_means(random.beta(5, 2, units) - 5 / 7 + 0.7 + random.normal(0, 0.05, (5, units)), trial)
        covered.append(
            [
                found.intervals[0, 0] < 0.7 < found.intervals[0, 1],
                found.differences[0, 1, 0] < 0 < found.differences[0, 1, 1],
            ]
        )
        alarms.append(found.p_values.min() < 0.05)
    # Each bound is over two standard errors of 400 trials from 0.95 or 0.05.
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)
    assert np.mean(alarms) < 0.075


def test_pairing_finds_a_gain_far_smaller_than_the_intervals():
    random = np.random.default_rng(0)
    found = of_means(random.random(300) + random.normal([[0], [0.003]], 0.005, (2, 300)), 0)
    assert found.intervals[0, 1] > found.intervals[1, 0]
    assert found.p_values[0, 1] < 1e-6
    assert found.differences[1, 0, 0] < 0.003 < found.differences[1, 0, 1]


def test_identical_methods_and_tiny_samples_do_not_differ():
    assert of_means(np.tile(np.arange(30.0), (2, 1)), 0).p_values[0, 1] == 1
    assert of_means(np.array([[0.0, 0, 0], [1, 1, 1]]), 0).p_values[0, 1] == 0.25
    assert holm(np.array([0.01, 0.04, 0.03, 0.5])) == pytest.approx([0.04, 0.09, 0.09, 0.5])


def images(random, count):
    masks = random.random((count, 12, 12)) < random.uniform(0.1, 0.6, (count, 1, 1))
    return (random.random(masks.shape) + masks * random.uniform(0, 0.8, (count, 1, 1))) / 1.8, masks


def scored(maps, masks, name="ours", **options):
    meter = saliency.Meter(**options)
    meter.update(maps, masks)
    return meter.result(name)


def test_intervals_of_max_f_and_max_e_cover():
    random, options = np.random.default_rng(0), {"measures": "max_f,max_e"}
    population = scored(*images(random, 4000), **options)
    covered = []
    for trial in range(200):
        found = bootstrap(
            saliency.subset(population, random.choice(population.dataset().items, 40)), draws=300, seed=trial, workers=1
        )
        covered.append(
            [
                found.measures[name].intervals[0, 0] < truth < found.measures[name].intervals[0, 1]
                for name, truth in population.scores().items()
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


def check_draws(result, units, rescore, tolerance=1e-6):
    """A draw scores as the subset that repeats its items does."""
    weights = drawn(len(units), 3, 0)
    groups = benchmark_of(result).groups(result, result.dataset())
    found = benchmark_of(result).rescore(result, result.entry(), weights[:, groups.numbers] if groups else weights)
    for draw, counts in enumerate(weights.astype(int)):
        expected = rescore(result, np.repeat(units, counts)).scores()
        assert {name: found[name][draw] for name in expected} == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("protocol", "measures"),
    [("modern", "default,max_iou,pooled_dice,min_ber,max_msiou,hce"), ("borji2015", "default,binary_f")],
)
def test_saliency_draws(protocol, measures):
    maps, masks = images(np.random.default_rng(0), 70)
    masks[3] = False
    result = scored(maps, masks, protocol=protocol, measures=measures)
    check_draws(result, result.dataset().items, saliency.subset, 1e-5)


def test_patch_draws():
    result = hpatches.evaluate(
        descriptors(patches=dict.fromkeys(["i_a", "i_b", "i_c", "v_d", "v_e"], 150)), split="all"
    )
    check_draws(result, result.dataset().items, hpatches.subset, 1e-3)


@pytest.mark.parametrize("protocol", hpatches.SEQUENCE_PROTOCOLS)
def test_sequence_draws(tmp_path, protocol):
    for name in ("i_a", "v_b", "v_c"):
        write_scene(tmp_path / name)
    random = np.random.default_rng(0)
    store(tmp_path, shift=lambda _: random.normal(0, 2, 2))
    result = hpatches.evaluate_sequences(tmp_path, "ours", protocol=protocol)
    check_draws(result, ["i_a", "v_b", "v_c"], hpatches.subset)
    assert (bootstrap(result).unit_name, bootstrap(result).units) == ("sequence", 3)
    assert bootstrap(hpatches.subset(result, "v_b")) is None


def test_the_seed_alone_decides_an_interval():
    maps, masks = images(np.random.default_rng(0), 30)
    one, two = scored(maps, masks), scored(maps**2, masks, "other")
    alone, together, reseeded = (
        bootstrap(result, **options).measures["max_f"].intervals
        for result, options in ((one, {}), (merge([two, one]), {"workers": 3}), (one, {"seed": 1}))
    )
    assert alone[0].tolist() == together[1].tolist() != reseeded[0].tolist()


def test_the_ends_of_intervals_are_numpys_quantiles():
    draws = np.random.default_rng(0).normal(size=(3, 501))
    for tail in (0, 1e-4, 0.0217):
        np.testing.assert_allclose(_ends(draws, tail), np.quantile(draws, [tail, 1 - tail], axis=1).T, atol=1e-14)
