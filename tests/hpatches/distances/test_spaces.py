import numpy as np
import pytest
from hypothesis import given, strategies

from tests.hpatches import reference
from visgauge.hpatches.distances import integer_blocks
from visgauge.hpatches.distances import spaces as distances
from visgauge.hpatches.distances.spaces import Queries, Space, pack_bits


def near_ties(random, shape):
    """Rows a billionth apart in a few clusters: float32 cannot order them."""
    return random.normal(size=(3, shape[1]))[random.integers(0, 3, shape[0])] + 1e-9 * random.normal(size=shape)


def outliers(random, shape):
    return random.normal(size=shape) * np.where(random.random((shape[0], 1)) < 0.1, 1e30, 1)


TABLES = {
    "bytes": lambda random, shape: random.integers(0, 256, shape, np.uint8),
    "bytes too large for exact products": lambda random, shape: np.tile(
        255 * random.integers(0, 2, shape, np.uint8), 20
    ),
    "many ties": lambda random, shape: random.integers(0, 3, shape, np.uint8),
    "signed whole numbers": lambda random, shape: random.integers(-3, 4, shape).astype(np.float32),
    "large whole numbers": lambda random, shape: random.integers(0, 3, shape) + 1e5 * random.integers(0, 2, shape),
    "tied fractions": lambda random, shape: random.integers(0, 3, shape) / 4,
    "constant": lambda random, shape: np.full(shape, 0.3),
    "float32": lambda random, shape: random.normal(size=shape).astype(np.float32),
    "float32 far from the origin": lambda random, shape: (random.normal(size=shape) + 1e4).astype(np.float32),
    "float64 far from the origin": lambda random, shape: random.normal(size=shape) + 1e9,
    "tiny": lambda random, shape: random.normal(size=shape) * 1e-60,
    "huge": lambda random, shape: random.normal(size=shape) * 1e60,
    "near ties": near_ties,
    "outliers": outliers,
}
sizes = strategies.tuples(strategies.integers(1, 40), strategies.integers(1, 150), strategies.integers(1, 70))
seeds = strategies.integers(0, 2**32)


def check(space, queries, expected):
    """Compare the nearest candidates and the counts with those of a full matrix of exact distances."""
    rows, candidates = np.split(np.arange(len(space.table), dtype=np.int32), [queries])
    matrix = space.between(np.repeat(rows, len(candidates)), np.tile(candidates, len(rows))).reshape(queries, -1)
    np.testing.assert_allclose(matrix, expected, rtol=1e-13)

    nearest, found = Queries(space, rows).nearest(candidates)
    np.testing.assert_array_equal(nearest, matrix.argmin(axis=1))
    np.testing.assert_array_equal(found, matrix.min(axis=1))
    np.testing.assert_equal(Queries(space, rows).mutual(candidates)[:2], reference.mutual(matrix))

    on_a_candidate = matrix[:, :4]
    thresholds = np.hstack([on_a_candidate, np.nextafter(on_a_candidate, 0), np.nextafter(on_a_candidate, np.inf)])
    counts = Queries(space, rows).count_closer(candidates, thresholds)
    np.testing.assert_array_equal(counts[..., 0], (matrix[:, None] < thresholds[..., None]).sum(axis=2))
    np.testing.assert_array_equal(counts[..., 1], (matrix[:, None] <= thresholds[..., None]).sum(axis=2))


def check_table(table, queries, distance):
    space = Space(table, distance, float(np.abs(table).max()))
    check(space, queries, reference.distances(table[:queries], table[queries:], distance))


@pytest.mark.parametrize("distance", ["l2", "l1"])
@pytest.mark.parametrize("kind", TABLES)
@given(sizes, seeds)
def test_ranks_equal_those_of_float64(kind, distance, size, seed):
    queries, candidates, width = size
    check_table(TABLES[kind](np.random.default_rng(seed), (queries + candidates, width)), queries, distance)


@pytest.mark.parametrize("distance", ["l2", "l1"])
@pytest.mark.parametrize("kind", ["many ties", "near ties", "float32"])
def test_many_blocks_and_tiles_give_the_same(monkeypatch, kind, distance):
    monkeypatch.setattr(distances, "_BLOCK_SIZE", 9000)
    check_table(TABLES[kind](np.random.default_rng(0), (2500, 9)), 47, distance)


@given(sizes, seeds, strategies.booleans())
def test_hamming_counts_differing_bits(size, seed, one_per_column):
    queries, candidates, width = size
    table = np.random.default_rng(seed).integers(
        0, 2 if one_per_column else 256, (queries + candidates, width), np.uint8
    )
    space = Space(pack_bits(table, one_per_column=one_per_column), "hamming")
    check(space, queries, reference.distances(table[:queries], table[queries:], "hamming"))


@pytest.mark.parametrize("distance", ["l2", "l1"])
@given(strategies.integers(1, 12), strategies.integers(16, 70), strategies.integers(1, 200), seeds)
def test_blocks_of_integers_are_exact_up_to_their_extents(distance, queries, candidates, width, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(queries + candidates, width))
    rows[queries] = -rows[0]
    rows /= np.linalg.norm(rows, {"l2": 2, "l1": np.inf}[distance], axis=1, keepdims=True)
    first = (rows[:queries] * integer_blocks.QUERY_EXTENT[distance]).astype(np.float32)
    second = (rows[queries:] * integer_blocks.CANDIDATE_EXTENT[distance]).astype(np.float32)
    out = np.empty((queries, candidates), np.float32)
    operands = (
        integer_blocks.as_queries(first, width, 1, distance),
        integer_blocks.as_candidates(second, width, 1, distance),
    )
    integer_blocks.block(*operands, distance == "l2", 0.25, out)
    expected = reference.distances(np.rint(first), np.rint(second), distance) / 4
    np.testing.assert_array_equal(out, expected.astype(np.float32))


@pytest.mark.parametrize("distance", ["l2", "l1"])
@pytest.mark.parametrize("is_fast", [True, False])
@given(strategies.integers(2, 130), strategies.sampled_from([1e-3, 1e-5, 1e-9]), seeds)
def test_candidates_closer_together_than_a_rounding_step(distance, is_fast, width, gap, seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(120, width))
    table[40:] = table[random.integers(0, 40, 8)].repeat(10, axis=0) + random.choice([0, 0.5])
    table[40:] += gap * random.normal(size=(80, width))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(integer_blocks, "IS_FAST", is_fast)
        check_table(table, 40, distance)
