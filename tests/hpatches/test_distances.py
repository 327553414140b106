import numpy as np
import pytest
from hypothesis import given, strategies

from tests.hpatches import reference
from visgauge.hpatches import distances
from visgauge.hpatches.distances import Queries, Space, pack_bits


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
