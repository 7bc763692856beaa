import copy
import pickle

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import assocmem as am
from reference.graph import EagerGraph, activations

NAMES = [0, 1, -7, 2**63 - 1, "1", "", "é"]
nodes = st.sampled_from(NAMES)
pairs = st.lists(nodes, min_size=2, max_size=2, unique=True)
# Few distinct values make ties. Neighbours weaken below 2.54 and strengthen above.
weights = st.sampled_from([1.01, 1.5, 2.5, 2.6, 3.0, 40.0]) | st.floats(1.001, 6)
options = st.fixed_dictionaries(
    {
        "mu": st.sampled_from([0.0, 0.7]),
        "sigma": st.sampled_from([1.0, 0.2]),
        "repeats": st.sampled_from(["add", "replace", "error"]),
        "threshold": st.sampled_from([None, -1.0, 3.5]),
        "max_edges": st.sampled_from([4, None, 1, 8]),
        "ageing": st.booleans(),
    }
)


def listed(edges):
    return list(zip(edges[0].tolist(), edges[1].tolist(), strict=True))


def assert_same(graph, eager):
    names, masses = graph.nodes()
    assert names.tolist() == list(eager.masses)
    assert masses.tolist() == pytest.approx(list(eager.masses.values()), rel=1e-13)
    edges = graph.edges()
    assert listed(edges) == [(edge.u, edge.v) for edge in eager.edges.values()]
    expected = [float(edge.weight) for edge in eager.edges.values()]
    assert edges[2].tolist() == pytest.approx(expected, rel=1e-13, abs=1e-12)
    assert (graph.num_nodes, graph.num_edges) == (len(eager.masses), len(eager.edges))
    assert graph.phase == eager.phase


class Machine(RuleBasedStateMachine):
    @initialize(
        options=options, upper=st.none() | st.lists(st.just(0) | weights, min_size=6, max_size=6)
    )
    def start(self, options, upper):
        self.graph, self.eager = am.MassGraph(**options), EagerGraph(**options)
        if upper is not None:
            matrix, masses = np.zeros((4, 4)), [2.0, 2.0, 5.0, 1.5]
            matrix[np.triu_indices(4, 1)] = upper
            matrix += matrix.T
            self.graph = am.MassGraph.from_matrix(masses, matrix, nodes=NAMES[1:5], **options)
            self.eager.first_phase(NAMES[1:5], masses, matrix)

    def on_both(self, method, *arguments):
        try:
            expected = getattr(self.eager, method)(*arguments)
        except (KeyError, ValueError) as error:
            with pytest.raises(type(error)):
                getattr(self.graph, method)(*arguments)
        else:
            result = getattr(self.graph, method)(*arguments)
            assert (result if result is None else listed(result)) == expected

    @rule(pair=pairs, weight=st.none() | weights)
    def add_edge(self, pair, weight):
        self.on_both("add_edge", *pair, weight)

    @rule(rows=st.lists(st.tuples(pairs, st.sampled_from([0.25, 1, 7])), min_size=1, max_size=6))
    def strengthen(self, rows):
        ends, amounts = zip(*rows, strict=True)
        self.on_both("strengthen", *zip(*ends, strict=True), amounts)

    @rule(events=st.lists(st.tuples(pairs, weights), min_size=2, max_size=8))
    def add_edges(self, events):
        batch = [[p[0] for p, _ in events], [p[1] for p, _ in events], [w for _, w in events]]
        trial, expected = copy.deepcopy(self.eager), []
        for index, (pair, weight) in enumerate(events):
            try:
                expected += trial.add_edge(*pair, weight)
            except ValueError:
                with pytest.raises(ValueError, match=f"index {index} "):
                    self.graph.add_edges(*batch)
                return
        assert listed(self.graph.add_edges(*batch)) == expected
        self.eager = trial

    @rule(node=nodes, mass=st.none() | st.floats(1.5, 50))
    def add_node(self, node, mass):
        self.on_both("add_node", node, mass)

    @rule(amount=st.sampled_from([0, 0.1, 1, 6]))
    def fade(self, amount):
        self.on_both("fade", amount)

    @precondition(lambda self: self.eager.edges)
    @rule(method=st.sampled_from(["pin", "unpin", "remove_edge"]), index=st.integers(0, 20))
    def change_edge(self, method, index):
        edge = list(self.eager.edges.values())[index % len(self.eager.edges)]
        self.on_both(method, edge.v, edge.u)

    @rule(node=nodes)
    def remove_node(self, node):
        self.on_both("remove_node", node)

    @rule()
    def reload(self):
        self.graph = pickle.loads(pickle.dumps(self.graph))

    @rule(pair=pairs, k=st.integers(0, 9))
    def query(self, pair, k):
        u, v = pair
        self.on_both("weakest", k)
        assert (u in self.graph) == (u in self.eager.masses)
        assert self.graph.has_edge(u, v) == (frozenset(pair) in self.eager.edges)
        if u in self.graph:
            assert self.graph.neighbors(u) == pytest.approx(self.eager.neighbors(u))
            true = {n: a for n, a in activations(self.graph, {u: 1}, 0.5).items() if a and n != u}
            assert dict(self.graph.recall(u, restart=0.5)) == pytest.approx(true, rel=0.05)

    @invariant()
    def agrees(self):
        assert_same(self.graph, self.eager)


TestEveryOperation = Machine.TestCase
TestEveryOperation.settings = settings(max_examples=40, stateful_step_count=30)


@pytest.mark.parametrize("inputs", [[3.0], [1.5], [1.1, 2.0, 3.0, 9.0]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {"max_edges": 40},
        {"max_edges": 40, "ageing": False, "repeats": "replace"},
        {"max_edges": 40, "threshold": 2.0, "repeats": "replace"},
        {"threshold": 2.0},
    ],
    ids=str,
)
def test_long_stream_with_moving_hubs_forgets_the_same_edges(rng, options, inputs):
    graph, eager = am.MassGraph(**options), EagerGraph(**options)
    for turn in range(30):
        us = (rng.zipf(1.6, 25) + turn // 6) % 50
        vs = (us + rng.integers(1, 50, 25)) % 50
        ws = rng.choice(inputs, 25)
        events = zip(us.tolist(), vs.tolist(), ws.tolist(), strict=True)
        expected = [edge for event in events for edge in eager.add_edge(*event)]
        assert listed(graph.add_edges(us, vs, ws)) == expected
        assert listed(graph.fade(0.75)) == eager.fade(0.75)
        for u, v in eager.weakest(1):
            assert graph.neighbors(u) == pytest.approx(eager.neighbors(u))
            if turn % 4 == 0:
                graph.pin(u, v)
                eager.pin(u, v)
    assert_same(graph, eager)
