"""The network as a reader: competence, errors, distributions, costs and training."""

import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from assocmem import tpr
from reference.tpr_grammars import GRAMMARS, sentences
from support import SAVED, copies

THREE = "S -> A B | A C | X Y"
SHORT_OR_LONG = "S -> N sleeps | N sleeps well | N sees N; N -> Ann | Bob"
REDUCED = """
S -> NP VP; NP -> the N [0.95] | the N Part PP [0.05]; VP -> Past PP [0.5] | fell [0.5]
PP -> by NP; N -> horse | barn; Past -> raced; Part -> raced | ridden"""


def distance(outcome):
    """Return the total variation between the runs and the grammar's probabilities."""
    grammar, counts = outcome.grammar, Counter(outcome.trees)
    wanted = {tree: grammar.probability(tree) for tree in grammar.trees()}
    total = sum(wanted.values())
    return sum(max(0, p / total - counts[tree] / len(outcome.trees)) for tree, p in wanted.items())


@pytest.mark.parametrize("name", GRAMMARS)
def test_default_parses_end_in_the_sentence_read(name):
    rules, size = GRAMMARS[name]
    grammar = tpr.Grammar(rules, max_size=size)
    for words in sentences(grammar, 2):
        assert set(tpr.Network(grammar).parse(words, trials=8).trees) <= set(grammar.parse(words))


@pytest.mark.parametrize(
    ("rules", "size"),
    [
        (THREE, 2),
        ("S -> the N | Ann sleeps; N -> " + " | ".join(f"n{i}" for i in range(20)), 2),
        ("S -> a S b | a b | S S", 6),
        ("S -> A x | B x; A -> w; B -> w | v", 2),
    ],
    ids=range(4),
)
def test_free_runs_reach_every_tree(rules, size):
    grammar = tpr.Grammar(rules, max_size=size)
    assert set(tpr.Network(grammar).settle(trials=400).trees) == set(grammar.trees())


def test_a_late_reanalysis_into_one_of_two_long_chains_ends_in_a_tree():
    body = "a " * 11
    grammar = tpr.Grammar(f"S -> X b | {body} B | {body} C; X -> X X | a; B -> c; C -> c", 12)
    outcome = tpr.Network(grammar).parse(body + "c", trials=40)
    assert set(outcome.trees) == set(grammar.parse(body + "c"))


def test_sentences_and_prefixes():
    network = tpr.Network(tpr.Grammar(SHORT_OR_LONG, max_size=4))
    assert network.parse("Ann sleeps").sentences == {"Ann sleeps": 100}
    going_on = network.parse("Ann sleeps", prefix=True).sentences
    assert set(going_on) == {"Ann sleeps", "Ann sleeps well"}
    assert set(network.parse("Bob sees").sentences) == {"Bob sees Ann", "Bob sees Bob"}


def test_a_weaker_expectation_brings_errors_back():
    network, words = tpr.Network(tpr.Grammar(REDUCED, 7)), "the horse raced by the barn fell"
    right = [
        network.parse(words, trials=40, expectation=strength).sentences[words]
        for strength in (0, 0.1, 0.9, 1)
    ]
    assert right[0] < right[1] < right[2] == right[3] == 40
    assert network.parse(words, trials=40, decay=0.9).sentences == {words: 40}


def test_what_is_ruled_out_is_held_at_zero():
    outcome = tpr.Network(tpr.Grammar(THREE, 2)).parse("A C", trials=3, trace=True)
    x, b = (outcome.grammar.bindings.index(name) for name in ["X/(0,1)", "B/(1,2)"])
    assert outcome.trace[0, :, x].all()
    assert not outcome.trace[1:, :, x].any()
    assert outcome.trace[outcome.times == 1, :, b].any()
    assert not outcome.trace[outcome.times > 1, :, b].any()


def test_distributions_and_costs_come_from_the_states():
    outcome = tpr.Network(tpr.Grammar(THREE, 2)).parse("A C", trace=True)
    grammar, (first, second, _) = outcome.grammar, outcome.grammar.trees()
    squares = np.asarray(outcome.trace[outcome.times == 1][0], float) ** 2
    one, two, b, c = (
        squares[:, grammar.bindings.index(name)]
        for name in ["S[1]/(0,1,2)", "S[2]/(0,1,2)", "B/(1,2)", "C/(1,2)"]
    )
    share = np.mean(one / (one + two))
    assert outcome.distribution(0) == pytest.approx({first: share, second: 1 - share})
    assert outcome.distribution(1) == outcome.distribution() == {second: 1}
    assert outcome.distribution(0, minimum=0.9) == {}
    assert outcome.words == ("A", "C")
    assert_allclose(outcome.costs, [np.log2(3 / 2), np.log2((b + c).sum() / c.sum())])
    copy = pickle.loads(pickle.dumps(outcome))
    assert copy.distribution(0) == outcome.distribution(0)
    with pytest.raises(ValueError, match="word must be at most 1"):
        outcome.distribution(2)
    with pytest.raises(ValueError, match="no words"):
        tpr.Network(grammar).settle(trials=1).distribution()


@pytest.mark.parametrize(
    ("rules", "size"),
    [
        ("S -> A B [0.7] | X Y [0.3]", 2),
        ("S -> a [0.6] | a S [0.3] | S b [0.1]", 3),
        # Biases alone cannot give two classes different shares of the same words.
        ("S -> N x [0.5] | V y [0.5]; N -> a [0.85] | b [0.15]; V -> a [0.15] | b [0.85]", 2),
        ("S -> A x [0.8] | B x [0.2]; A -> C; B -> C [0.5] | d [0.5]; C -> c", 2),
    ],
    ids=range(4),
)
def test_trained_free_runs_follow_the_probabilities(rules, size):
    network = tpr.Network(tpr.Grammar(rules, max_size=size))
    assert distance(network.settle(trials=1000)) > 0.1
    network.train()
    assert distance(network.settle(trials=2000)) < 0.05


def test_a_trained_reader_expects_what_is_likely_and_saves(tmp_path, capsys):
    pytest.importorskip("tqdm")
    network = tpr.Network(tpr.Grammar("S -> A B [0.45] | A C [0.05] | X Y [0.5]", 2))
    assert not network.trained
    network.train(progress=True)
    assert "train" in capsys.readouterr().err
    for words in ["A B", "A C"]:
        costs = network.parse(words, trials=1000).costs
        assert_allclose(costs, network.grammar.surprisal(words), atol=0.5)
    others = copies(network, tmp_path)
    expected = network.settle(trials=5).states
    for other in others:
        assert other.trained
        assert_array_equal(other.settle(trials=5).states, expected)


def test_training_that_cannot_work_changes_nothing():
    grammar = tpr.Grammar("S -> A B [0.7] | X Y [0.3]", 2)
    with pytest.raises(ValueError, match="balanced=True"):
        tpr.Network(grammar, balanced=False).train()
    network = tpr.Network(grammar, temperature=1000, max_commitment=0.1)
    with pytest.raises(am.ConvergenceError, match="end in no tree"):
        network.train()
    assert not network.trained


@pytest.mark.parametrize("options", [None, {"filler_dim": 20, "role_similarity": 0.3}])
def test_a_space_reads_an_outcome_s_states(options):
    grammar = tpr.Grammar(THREE, 2)
    space = options and tpr.Space(grammar.fillers, grammar.roles, **options)
    network = tpr.Network(grammar, space=space)
    outcome, space = network.parse("X Y", trials=2, trace=True), network.space
    expected = space.decode(space.encode(outcome.trees[0]))
    states, basis = outcome.states, np.kron(space.role_codes, space.filler_codes).T
    kept = [states[0], states.mean(axis=0), 2 * states[1], outcome.trace[-1, 0]]
    converted = [space.to_neural(states[0]), states[0] @ basis, np.dot(states[0], basis)]
    for state in [*kept, *converted, pickle.loads(pickle.dumps(states))[0]]:
        assert space.decode(state) == expected
    assert space.decode(states) == space.decode(list(states)) == [expected] * 2
    assert_allclose(space.to_conceptual(states), states, atol=1e-12)
    assert isinstance(states.max(), float)


def test_the_pinned_trained_network_keeps_its_probabilities():
    assert distance(am.load(SAVED / "v1" / "Network.npz").settle(trials=2000)) < 0.05
