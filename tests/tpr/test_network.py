import pickle
import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from assocmem import tpr
from reference.tpr import DenseNetwork

SIMPLE = "S -> A B | X Y"
TWO_SHAPES = "S -> A P | Q E; P -> B C; Q -> A B"
ATTACHMENT = "S -> N VP; VP -> V N | VP PP | V NP; NP -> N PP; PP -> P N"
PHRASES = """
    S -> NP VP; NP -> Det N | Det A N | Name | NP PP; VP -> V NP | V | VP PP; PP -> P NP
    Det -> the | a; A -> big | old; Name -> Ann | Bob; V -> sees | sleeps; P -> in | with
    N -> dog | cat | park
"""


def network_of(rules=SIMPLE, size=2, **options):
    return tpr.Network(tpr.Grammar(rules, size=size), **options)


def test_a_blend_becomes_one_of_its_trees():
    network = network_of()
    assert network.top_eigenvalue == pytest.approx(0.472136, abs=1e-6)
    assert network.beta == pytest.approx(0.830356, abs=1e-6)
    assert network.time_step == 0.005
    blend = {binding: 0.5 for tree in network.grammar.trees() for binding in tree}
    outcome = network.settle(blend | {"S/(0,2)": 1}, trials=2000)
    assert outcome.sentences["A B"] + outcome.sentences["X Y"] == 2000
    assert 900 < outcome.sentences["A B"] < 1100
    assert (outcome.ungrammatical, outcome.trace, outcome.states.shape) == (0, None, (2000, 32))
    for tree, state in zip(outcome.trees[:20], outcome.states, strict=False):
        assert_allclose(state, np.isin(network.grammar.bindings, tree.bindings), atol=0.15)


@pytest.mark.parametrize(("policy", "error"), [((3, 6), "D B"), ((7, 14), None), ((15, 20), "A C")])
def test_commitment_policies(policy, error):
    network = network_of("S -> A B | A C | D B | D C", temperature=0.01, max_commitment=25)
    sentences = network.parse("A B", policy, trials=500, decay=0).sentences
    if error is None:
        assert sentences == {"A B": 500}
    else:
        assert 200 < sentences[error] < 300
        assert sentences[error] + sentences["A B"] >= 480


@pytest.mark.parametrize(
    ("rules", "size", "balanced", "least"),
    [
        (TWO_SHAPES, 3, True, 200),
        (TWO_SHAPES, 3, False, 200),
        (ATTACHMENT, 5, True, 196),
        (ATTACHMENT, 5, False, 180),
        (PHRASES, 5, True, 190),
    ],
    ids=range(5),
)
def test_free_runs_end_in_trees(rules, size, balanced, least):
    network = network_of(rules, size, balanced=balanced)
    outcome = network.settle(trials=200)
    assert 200 - outcome.ungrammatical == outcome.sentences.total() >= least
    assert len(set(outcome.trees) - {None}) >= 2
    assert set(outcome.trees) <= {None, *network.grammar.trees()}


def test_parsing_with_a_lexicon():
    rules = "S -> Det N V Det N; Det -> the; N -> dog | cat | man | boy; V -> sees | bites | likes"
    outcome = network_of(rules, 5).parse("the dog bites the man", trials=60)
    assert outcome.sentences == {"the dog bites the man": 60}
    assert str(outcome.trees[0]) == "[S [Det the] [N dog] [V bites] [Det the] [N man]]"


def test_parsing_every_shape_of_a_recursive_grammar():
    network = network_of(PHRASES, 5)
    shapes = {tree.bindings[5:]: " ".join(tree.words) for tree in network.grammar.trees()}
    assert len(shapes) == 10
    for sentence in set(shapes.values()):
        assert network.parse(sentence, trials=4).sentences == {sentence: 4}


def test_parsing_words_of_two_classes():
    network = network_of(PHRASES + "N -> sees; A -> dog", 5)
    for sentence in ["the dog sees sees Ann", "the dog sees the sees"]:
        assert network.parse(sentence, trials=4).sentences == {sentence: 4}


def test_ungrammatical_counts_the_states_below_harmony_zero():
    network = network_of(ATTACHMENT, 5, max_commitment=4, temperature=0.3, balanced=False)
    grammar, outcome = network.grammar, network.settle(trials=100)
    assert 0 < outcome.ungrammatical < 100
    for tree, state in zip(outcome.trees, outcome.states, strict=True):
        winners = state.reshape(len(grammar.roles), -1).argmax(axis=1)
        structure = [
            f"{grammar.fillers[f]}/{r}" for f, r in zip(winners, grammar.roles, strict=True)
        ]
        assert (tree is not None) == (grammar.harmony(structure) == 0)
        assert tree is None or list(tree) == structure


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("sizes", ["size", "max_size"])
@pytest.mark.parametrize(("rules", "size"), [(SIMPLE, 2), (PHRASES + "N -> sees", 5)], ids=range(2))
def test_the_gradient_matches_finite_differences(rules, size, sizes, balanced, rng):
    network = tpr.Network(tpr.Grammar(rules, **{sizes: size}), balanced=balanced)
    c, *directions = rng.uniform(-0.2, 0.5, (6, len(network.grammar.bindings)))
    steps = 1e-6 * np.array(directions)
    above, below = network.harmony([c + steps, c - steps], commitment=3)
    assert_allclose(steps @ network.gradient(c, commitment=3), (above - below) / 2, rtol=1e-5)


@pytest.mark.parametrize(("rules", "size"), [(SIMPLE, 2), (ATTACHMENT, 5)])
def test_links_only_agree_with_dense_matrices(rules, size, rng):
    network = network_of(rules, size, balanced=False)
    dense = DenseNetwork(rules, network.grammar, network.space)
    c = rng.random(len(dense.weights))
    assert network.beta == pytest.approx(dense.beta)
    assert_allclose(network.gradient(c, commitment=2), dense.gradient(c, 2), atol=1e-9)
    lengths = (c**2).reshape(len(network.grammar.roles), -1).sum(axis=1)
    bowl = dense.beta / 2 * (c - len(network.grammar.fillers) ** -0.5) ** 2
    terms = c @ dense.weights * c / 2 - bowl - 2 * (c * (1 - c)) ** 2
    expected = terms.sum() - 30 * ((lengths - 1) ** 2).sum()
    assert network.harmony(c, commitment=2) == pytest.approx(expected)


@pytest.mark.parametrize("similarity", [None, 0.3])
def test_steps_and_noise_belong_to_neural_space(similarity, rng):
    grammar = tpr.Grammar(SIMPLE, size=2)
    space = tpr.Space(
        grammar.fillers, grammar.roles, filler_similarity=similarity, role_similarity=similarity
    )
    tree = next(grammar.trees())
    start = np.isin(grammar.bindings, tree.bindings).astype(float)
    dense = DenseNetwork(SIMPLE, grammar, space)
    network = tpr.Network(grammar, space=space, max_commitment=0.3, temperature=0.02)
    ours = network.settle(tree, trials=1000).states
    options = {"end": 0.3, "temperature": 0.02, "dt": network.time_step}
    theirs = np.array(
        [dense.run(start + rng.normal(0, 0.02, 32), rng, **options) for _ in range(150)]
    )
    assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=0.03)
    assert ours.std(axis=0).mean() == pytest.approx(theirs.std(axis=0).mean(), rel=0.05)


def test_a_start_or_a_word_that_no_tree_has():
    network = network_of(TWO_SHAPES, 3)
    outcome = network.settle(["C/(0,1)"], trials=10, trace=True)
    start = dict(zip(network.grammar.bindings, outcome.trace[0].mean(axis=0).round(), strict=True))
    assert {b for b in start if start[b]} == {
        "C/(0,1)",
        *(f"_/{r}" for r in network.grammar.roles[1:]),
    }
    assert outcome.ungrammatical == 0
    assert network.parse("E B C", trials=10).sentences == {"A B C": 10}


def test_tracing_changes_nothing():
    plain, traced = (network_of().parse("A B", (0.25, 2), trials=3, trace=t) for t in (False, True))
    assert_array_equal(plain.states, traced.states)
    assert_array_equal(traced.trace[-1], traced.states)
    assert traced.trace.shape == (152, 3, 32)
    assert_allclose(traced.times[[0, 1, 2, 3, 4, -1]], [0, 0.1, 0.2, 0.25, 0.3, 15])


def test_each_call_advances_the_generator_even_on_threads():
    serial, shared = network_of(max_commitment=0.2), network_of(max_commitment=0.2)
    with pytest.raises(KeyError):
        shared.parse("A Z")
    expected = {serial.settle(trials=2).states.tobytes() for _ in range(16)}
    with ThreadPoolExecutor(8) as pool:
        found = set(pool.map(lambda _: shared.settle(trials=2).states.tobytes(), range(16)))
    assert len(found) == 16
    assert found == expected
    assert_array_equal(pickle.loads(pickle.dumps(shared)).settle().states, serial.settle().states)
    assert network_of(max_commitment=0.2, seed=1).settle(trials=2).states.tobytes() not in found


def test_words_as_people_type_them():
    network = network_of("S -> é b | 'New York' b")
    assert network.parse(unicodedata.normalize("NFD", " é\tb\r\n"), trials=2).sentences == {
        "é b": 2
    }
    assert (
        network.parse(["New York", "b"], np.array([1, 2]), trials=1).trees[0].words[0] == "New York"
    )
    assert network.settle(trials=0).trees == []


def test_a_hundred_thousand_bindings():
    tracemalloc.start()
    network = network_of(
        PHRASES + "N -> " + "|".join(f"n{i}" for i in range(40)), 20, max_commitment=0.05
    )
    tree = next(network.grammar.trees())
    outcome = network.settle(tree, trials=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.states.shape[1] > 100_000
    assert outcome.trees == [tree] * 3
    assert peak < 200e6


def test_divergence_raises():
    with pytest.raises(OverflowError, match="diverged"):
        network_of(temperature=1e4).settle()
    with pytest.raises(OverflowError, match="diverged"):
        network_of().settle({"A/(0,1)": 1e300})


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"words": "A Z"}, KeyError, "unknown word 'Z'"),
        ({"words": "A S"}, KeyError, "unknown word 'S'"),
        ({"words": "A B A"}, ValueError, "2 words, got 3"),
        ({"words": ""}, ValueError, "use settle"),
        ({"expectation": 2}, ValueError, "expectation"),
        ({"prefix": "no"}, TypeError, "prefix"),
        ({"policy": {1, 2}}, TypeError, "set"),
        ({"words": ["A", 1]}, TypeError, "text"),
        ({"policy": [1]}, ValueError, "each of 2 words"),
        ({"policy": [2, 1]}, ValueError, "never fall"),
        ({"policy": [1, 16]}, ValueError, "max_commitment=15"),
        ({"decay": 2}, ValueError, "decay"),
        ({"trials": 10**9}, ValueError, "fewer trials"),
        ({"trials": 10**5, "trace": True}, ValueError, "no trace"),
    ],
)
def test_refused_parses(options, error, cause):
    with pytest.raises(error, match=cause):
        network_of().parse(**{"words": "A B"} | options)


def test_refused_networks():
    grammar = tpr.Grammar(SIMPLE, size=2)
    with pytest.raises(ValueError, match="grammar's fillers and roles"):
        tpr.Network(grammar, space=tpr.Space(["A"], grammar.roles))
    with pytest.raises(ValueError, match="linearly dependent"):
        tpr.Network(grammar, space=tpr.Space(grammar.fillers, grammar.roles, role_dim=2))
    alike = tpr.Space(grammar.fillers, grammar.roles, filler_similarity=1 - 1e-8)
    with pytest.raises(ValueError, match="less alike"):
        tpr.Network(grammar, space=alike)
    with pytest.raises(ValueError, match="temperature"):
        tpr.Network(grammar, temperature=-1)
