import copy
import enum
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assocmem.projection import ConceptualSpace

points = st.lists(st.floats(-1000, 1000), min_size=3, max_size=3)


@pytest.fixture
def fruit():
    domains = {"colour": ["hue", "brightness"], "taste": ["sweetness"]}
    space = ConceptualSpace(domains, circular={"hue": 360}, sensitivity=0.5)
    space.add_concept("cherry", [359, 0, 8])
    space.add_concept("lemon", {"sweetness": 1, "hue": 55, "brightness": 9})
    return space


@given(points, points, st.floats(0, 5))
def test_distance_and_similarity_follow_the_formula(fruit, x, y, weight):
    turn = abs(x[0] - y[0]) % 360
    expected = weight * math.hypot(min(turn, 360 - turn), x[1] - y[1]) + 2 * abs(x[2] - y[2])
    context = {"colour": weight, "taste": 2}
    assert fruit.distance(x, y, context) == pytest.approx(expected, abs=1e-9)
    assert fruit.similarity(x, y, context) == pytest.approx(math.exp(-expected / 2))


def test_points_come_as_arrays_names_or_tables(fruit):
    table = pd.DataFrame({"sweetness": [6, 8], "hue": [2, -1], "brightness": [4, 0]})
    assert fruit.distance(table, "cherry").tolist() == [7, 0]
    assert fruit.distance(table.iloc[0], [359, 0, 8]) == 7
    assert fruit.distance([["cherry"], ["lemon"]], ["cherry"], {"taste": 1}).tolist() == [[0], [7]]
    assert fruit.categorize([]) == []


def test_context_decides_the_category(fruit):
    assert fruit.categorize([5, 0, 1], {"colour": 1}) == "cherry"
    assert fruit.categorize([[5, 0, 1]], {"colour": 0.01, "taste": 1}) == ["lemon"]


def test_bare_circular_names_have_period_one():
    space = ConceptualSpace({"time": ["phase"]}, circular=["phase"])
    assert space.distance([0.9], [0.1]) == pytest.approx(0.2)
    with pytest.raises(ValueError, match="reaches 350 in 'phase', whose period was taken to be 1"):
        copy.deepcopy(space).distance([350], [10])


def test_categories_are_nearest_and_convex_within_a_domain(rng):
    space, prototypes = ConceptualSpace({"shape": ["x", "y"]}), rng.random((6, 2))
    for name, prototype in zip("abcdef", prototypes, strict=True):
        space.add_concept(name, prototype)
    ends = rng.random((2, 9000, 2))
    names = np.array(space.categorize(ends))
    nearest = np.linalg.norm(ends[..., None, :] - prototypes, axis=-1).argmin(axis=-1)
    assert np.array_equal(names, np.array(list("abcdef"))[nearest])
    same = names[0] == names[1]
    assert space.categorize(ends.mean(axis=0)[same]) == names[0][same].tolist()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.distance("plum", "lemon"), KeyError, "unknown concept 'plum'"),
        (lambda s: s.categorize("lemon", {"smell": 1}), KeyError, "unknown domain 'smell'"),
        (lambda s: s.categorize({"size": 1}), KeyError, "unknown dimension 'size'"),
        (lambda s: s.categorize({"hue": 1}), ValueError, "no value.*brightness"),
        (lambda s: s.categorize([1, 2]), ValueError, "length 3"),
        (lambda s: s.categorize("lemon", {"taste": -1}), ValueError, "at least 0"),
        (lambda s: s.categorize("lemon", {}), ValueError, "above 0"),
        (lambda s: s.add_concept("lemon", [1, 2, 3]), ValueError, "already"),
        (lambda s: s.add_concept("plum", [1, 2, np.nan]), ValueError, "finite"),
        (lambda _: ConceptualSpace({"a": ["x"], "b": ["x"]}), ValueError, "twice"),
        (lambda _: ConceptualSpace({"a": ["x"]}, circular=["y"]), KeyError, "dimension 'y'"),
        (lambda _: ConceptualSpace({"a": ["x"]}).categorize([1]), ValueError, "no concepts"),
    ],
)
def test_bad_input_is_named(fruit, call, error, message):
    with pytest.raises(error, match=message):
        call(fruit)
    assert list(fruit.concepts) == ["cherry", "lemon"]


def test_members_of_a_string_enumeration_name_concepts():
    fruit = enum.Enum("Fruit", {"A": "apple", "B": "berry"}, type=str)
    space = ConceptualSpace({"size": ["width"]})
    space.add_concept("apple", [8])
    space.add_concept("berry", [1])
    assert space.categorize([fruit.B, fruit.A]) == ["berry", "apple"]
    assert space.distance(fruit.A, fruit.B) == 7
