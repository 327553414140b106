import re

import pytest
from hypothesis import given, strategies

from visgauge import InputError
from visgauge._files.paths import natural_order, naturally_sorted
from visgauge._files.patterns import FIELDS, Pattern, escaped, given_places
from visgauge._files.trees import Content, Tree

names = strategies.text("ab_1", min_size=1, max_size=6)


def matched(last, files, known=None):
    pattern = Pattern(f"root/{last}")
    tree = Tree({pattern.root: Content(files, [file.rpartition(".")[0] for file in files], [], [])})
    return {
        file: (image, *match.fields.values())
        for match in pattern.matches(tree, known or {})
        for image, file in zip(match.images, match.files, strict=True)
    }


@pytest.mark.parametrize(
    ("last", "expression"),
    [
        ("{image}.png", r"(.+)"),
        ("a{image}a.png", r"a(.+)a"),
        ("{image}_{method}.png", r"(.+)_(.+)"),
        ("*_{image}.png", r".*?_(.+)"),
        ("{image}_{image}.png", r"(.+)_\1"),
    ],
)
@given(strategies.lists(names, unique=True))
def test_a_pattern_matches_as_its_regular_expression_does(last, expression, stems):
    expected = {f"{stem}.png": found.groups() for stem in stems if (found := re.fullmatch(expression, stem))}
    assert matched(last, [f"{stem}{suffix}" for stem in stems for suffix in (".png", ".bmp")]) == expected


def test_known_names_decide_where_a_name_is_cut():
    assert matched("{image}_{method}", ["1_My_Net.png"], {"image": "1".__eq__}) == {"1_My_Net.png": ("1", "My_Net")}


def test_an_extension_fits_in_any_case_and_spelling():
    assert list(matched("{image}.jpg", ["a.JPG", "b.jpeg", "c.png"])) == ["a.JPG", "b.jpeg"]


@given(strategies.text("a{}*", min_size=1, max_size=6))
def test_an_escaped_name_fits_only_itself(name):
    assert matched(f"{escaped(name)}-{{image}}.png", [f"{name}-1.png", f"{name}a-1.png"]) == {f"{name}-1.png": ("1",)}


def test_a_path_that_exists_is_never_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("lr=1", "1"):
        (tmp_path / name).mkdir()
    places = given_places(["lr=1", "a=lr=1", "b=1", "c=~/1"], "method", FIELDS, Tree(), {}, [])
    assert [(where.name, *names.values()) for where, names in places] == [
        ("lr=1",),
        ("lr=1", "a"),
        ("1", "b"),
        ("1", "c"),
    ]
    with pytest.raises(InputError, match="lacks a name"):
        given_places("=1", "method", FIELDS, Tree(), {}, [])


@given(strategies.lists(strategies.text("aB019_ß", max_size=5)))
def test_sorting_many_names_at_once_gives_the_natural_order(names):
    assert naturally_sorted(names) == sorted(names, key=natural_order)
    assert naturally_sorted(["10", "9"]) == ["9", "10"]
