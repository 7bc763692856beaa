"""Grammars, networks, outcomes and trees as 0.1.0 pickled them."""

import gzip
import pickle
import pickletools

import pytest
from numpy.testing import assert_array_equal

from assocmem import tpr
from support import SAVED, run_code

PATH = SAVED / "v1" / "tpr.pickle.gz"
RULES = """%start S
Name -> Ann | 'Name' | "o'er" | 'New York'; S -> Name sleeps | Name VP | Name sees Name 'S[1]'
VP -> sees Name | runs"""


@pytest.fixture(scope="module")
def old():
    return pickle.loads(gzip.decompress(PATH.read_bytes()))


def test_they_open_in_a_new_interpreter():
    code = f"import gzip, pickle; print(pickle.load(gzip.open({str(PATH)!r}))['outcome'])"
    assert "2 'X Y'" in run_code(code)


def test_a_grammar_keeps_its_fillers_and_trees(old):
    fresh = tpr.Grammar(RULES, 2)
    assert old["grammar"].fillers == fresh.fillers
    assert list(old["grammar"].trees()) == list(fresh.trees())
    assert old["tree"] == next(fresh.trees())


def test_a_network_keeps_its_settings_and_its_place_in_the_seed_s_stream(old):
    grammar, space = tpr.Grammar("S -> A B | X Y", 2), old["network"].space
    assert space.filler_codes[:, 0] @ space.filler_codes[:, 1] == pytest.approx(0.2)
    fresh = tpr.Network(grammar, space=space, temperature=0.002, max_commitment=6, seed=7)
    fresh.settle(trials=0)
    assert_array_equal(old["network"].settle(trials=2).states, fresh.settle(trials=2).states)
    for name, balanced in [("links", False), ("balanced", True)]:
        assert old[name].beta == tpr.Network(old[name].grammar, balanced=balanced).beta
    assert old["wide"].parse("a " * 7, trials=1).sentences == {"a a a a a a a": 1}


def test_an_outcome_keeps_its_results(old):
    outcome, traced = old["outcome"], old["traced"]
    assert outcome.sentences == {"X Y": 2}
    assert outcome.states[0, outcome.grammar.bindings.index("X/(0,1)")] > 0.9
    assert str(traced.trees[0]) == "[S A [P B C]]"
    assert traced.trace.shape == (len(traced.times), 1, 120)
    assert_array_equal(traced.trace[-1], traced.states)


def test_new_pickles_hold_only_public_names(old):
    steps = pickletools.genops(pickle.dumps(old, protocol=2))
    names = {name for step, name, _ in steps if step.name == "GLOBAL" and "assocmem" in name}
    assert "assocmem.tpr Outcome" in names
    assert [name for name in names if "._" in name or " _" in name] == []
