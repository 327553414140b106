import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies
from llvmlite import binding

from tests.hpatches import reference
from visgauge.hpatches.distances import search
from visgauge.hpatches.distances.grids import OFF_GRID, on_grid
from visgauge.hpatches.distances.rows import MAX_WIDTH
from visgauge.hpatches.distances.search import Search
from visgauge.hpatches.distances.spaces import Space, pack_bits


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

    nearest, found = Search(space).nearest(rows, candidates)
    np.testing.assert_array_equal(nearest, matrix.argmin(axis=1))
    np.testing.assert_array_equal(found, matrix.min(axis=1))
    np.testing.assert_equal(Search(space).mutual(rows, candidates)[:2], reference.mutual(matrix))
    second = np.sort(np.pad(matrix, [(0, 0), (0, 1)], constant_values=np.inf))[:, 1]
    np.testing.assert_array_equal(Search(space).nearest(rows, candidates, skipped=nearest)[1], second)

    on_a_candidate = matrix[:, :4]
    thresholds = np.hstack([on_a_candidate, np.nextafter(on_a_candidate, 0), np.nextafter(on_a_candidate, np.inf)])
    counts = Search(space).count_closer(rows, candidates, thresholds)
    np.testing.assert_array_equal(counts[..., 0], (matrix[:, None] < thresholds[..., None]).sum(axis=2))
    np.testing.assert_array_equal(counts[..., 1], (matrix[:, None] <= thresholds[..., None]).sum(axis=2))


def check_table(table, queries, distance):
    space = Space(table, distance)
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
    monkeypatch.setattr(search, "_DOUBTS_AT_ONCE", 100)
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
@given(strategies.integers(2, 130), strategies.sampled_from([1e-2, 1e-3, 1e-5, 1e-9]), seeds)
def test_candidates_closer_together_than_a_step_of_the_grid(distance, width, gap, seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(120, width))
    table[40:] = table[random.integers(0, 40, 8)].repeat(10, axis=0) + random.choice([0, 0.5])
    table[40:] += gap * random.normal(size=(80, width))
    check_table(table, 40, distance)


@pytest.mark.parametrize("distance", ["l2", "l1"])
@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_opposite_corners_of_the_widest_rows_do_not_overflow(distance, kind):
    table = np.repeat(np.array([[0], [255], [255], [0], [1], [254]], kind), MAX_WIDTH, axis=1)
    check_table(table, 2, distance)


@pytest.mark.parametrize("distance", ["l2", "l1"])
@given(seeds)
def test_a_few_outliers_are_left_off_the_grid_and_still_found(distance, seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(500, 5))
    table[[3, 90, 300]] += 1e6
    table[random.integers(100, 300)] *= 1e4
    radii = on_grid(Space(table, distance), np.arange(500, dtype=np.int32), 16).radii
    assert np.count_nonzero(radii == OFF_GRID) == np.count_nonzero(radii > 3) == 4
    check_table(table, 40, distance)


def check_every_operation():
    for kind in ("bytes", "float32", "near ties"):
        for distance in ("l2", "l1"):
            check_table(TABLES[kind](np.random.default_rng(0), (200, 37)), 53, distance)
    table = TABLES["bytes"](np.random.default_rng(0), (200, 37))
    expected = reference.distances(table[:53], table[53:], "hamming")
    check(Space(pack_bits(table, one_per_column=False), "hamming"), 53, expected)


@pytest.mark.parametrize("needed", [(), ("avx2",), ("avx2", "avxvnni")])
def test_other_processors_give_the_same(needed):
    if not all(binding.get_host_cpu_features().get(name) for name in needed):
        pytest.skip(f"This processor lacks one of {needed}.")
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ",".join(f"+{name}" for name in needed)}
    code = f"""
from tests.hpatches.distances.test_search import check_every_operation
from visgauge.hpatches.distances import tiles
assert tiles.MULTIPLIES_BYTES == {"avxvnni" in needed}
check_every_operation()
"""
    subprocess.run([sys.executable, "-c", code], env=os.environ | target, cwd=Path(__file__).parents[3], check=True)


def test_only_the_public_names_of_numba_are_used():
    sources = Path(search.__file__).parents[1].rglob("*.py")
    assert [
        path.name for path in sources if re.search(r"numba\.(core|cpython|np)|context\.\w+\(", path.read_text())
    ] == []
