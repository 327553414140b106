import numpy as np
import pytest

from tests.hpatches import reference
from visgauge import InputError
from visgauge.hpatches.distances.rows import checked_rows

BYTES = np.random.default_rng(0).integers(0, 256, (20, 32), np.uint8)
WORDS = {f"{sign}int{bits}": BYTES.view(f"{sign}int{bits}") for sign in ("u", "") for bits in (8, 16, 32, 64)}
WORDS |= {f"{name} as floats": WORDS[name].astype(float) for name in ("uint8", "int8", "uint16", "int32")}
WORDS |= {f"{name} in wider words": WORDS[name].astype(np.int64) for name in ("uint8", "int8", "int32")}


def from_first(values, distance):
    rows = np.arange(len(values), dtype=np.int32)
    return checked_rows(values).space(distance).between(0 * rows, rows)


@pytest.mark.parametrize("kind", WORDS)
def test_bits_count_the_same_in_any_word(kind):
    expected = reference.distances(BYTES[:1], BYTES, "hamming")[0]
    np.testing.assert_array_equal(from_first(WORDS[kind], "hamming"), expected)
    np.testing.assert_allclose(from_first(WORDS[kind], "l2"), reference.distances(WORDS[kind], WORDS[kind], "l2")[0])
    with pytest.raises(InputError, match="may be packed bits"):
        checked_rows(WORDS[kind]).default_distance()


@pytest.mark.parametrize("values", [np.sign(BYTES.view(np.int8) // 9), BYTES * 0.7, WORDS["uint64"].astype(float)])
def test_other_numbers_are_not_taken_for_words(values):
    assert checked_rows(values).default_distance() == "l2"
    with pytest.raises(InputError, match="needs bits"):
        checked_rows(values).space("hamming")
