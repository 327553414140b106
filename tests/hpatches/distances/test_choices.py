import pytest

from visgauge import InputError
from visgauge.hpatches.distances.choices import choose_distances

KNOWN = {"mine": None, "sift": "l2", "orb": "hamming"}


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        (None, {}),
        ("hamming", {"mine": "hamming"}),
        ("l1", {"mine": "l1"}),
        ("sift=l1", {"sift": "l1"}),
        (["hamming", "sift = l1"], {"mine": "hamming", "sift": "l1"}),
        ("mine=l2,orb=l2", {"mine": "l2", "orb": "l2"}),
        ({"mine": "hamming"}, {"mine": "hamming"}),
    ],
)
def test_a_method_keeps_its_own_distance_unless_it_is_named(given, changes):
    assert choose_distances(given, KNOWN) == KNOWN | changes


def test_where_all_know_theirs_a_plain_distance_never_swaps_bits_and_numbers():
    known = {"sift": "l2", "orb": "hamming"}
    assert choose_distances("hamming", known) == choose_distances("l2", known) == known
    assert choose_distances("l1", known) == {"sift": "l1", "orb": "hamming"}
    with pytest.raises(InputError, match=r"sift has l2.*sift=hamming"):
        choose_distances("hamming", {"sift": "l2"})


def test_a_name_may_hold_an_equals_sign():
    assert choose_distances("epoch=3=l1", {"epoch=3": None}) == {"epoch=3": "l1"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("haming", "Did you mean 'hamming'"),
        ({"mine": "cosine"}, "Unknown distance"),
        ("min=l1", "Did you mean 'mine'"),
        ("l1,l2", "Both l1 and l2"),
        (["mine=l1", "mine=l2"], "distance of mine"),
    ],
)
def test_a_faulty_choice_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        choose_distances(given, KNOWN)
