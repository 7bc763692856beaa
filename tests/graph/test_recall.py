import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import assocmem as am
from reference.graph import activations


def star(leaves):
    return np.zeros(leaves, int), np.arange(1, leaves + 1)


def skewed(nodes, events, power=4):
    us, vs = (nodes * np.random.RandomState(0).rand(2, events) ** power).astype(int)
    return us[us != vs], vs[us != vs]


def lattice(side):
    grid = np.arange(side * side).reshape(side, side)
    return np.r_[grid[:-1].ravel(), grid[:, :-1].ravel()], np.r_[
        grid[1:].ravel(), grid[:, 1:].ravel()
    ]


def funnel(width):
    """Node 1 spreads over thin paths, which meet again at node 2."""
    middle, leaves = np.arange(100, 100 + width), np.arange(3, 15)
    us = np.r_[np.full(width, 1), np.full(width, 2), 0 * leaves, 0]
    return us, np.r_[middle, middle, leaves, 1]


SHAPES = {
    "small star": star(300),
    "star": star(10_000),
    "skewed": skewed(3000, 30_000),
    "sparse and skewed": skewed(20_000, 20_000),
    "even": skewed(10_000, 30_000, power=1),
    "lattice": lattice(90),
    "path": (np.arange(500), np.arange(1, 501)),
    "funnel": funnel(9000),
}


def assert_within_five_percent(graph, cues, k, **options):
    true = activations(graph, cues, **options)
    ranked = sorted((a for node, a in true.items() if a > 0 and node not in cues), reverse=True)
    recalled = graph.recall(cues, k, **options)
    assert [value for _, value in recalled] == pytest.approx(ranked[:k], rel=0.05, abs=0)
    assert dict(recalled) == pytest.approx({n: true[n] for n, _ in recalled}, rel=0.05, abs=0)
    assert not cues.keys() & dict(recalled).keys()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_answer_is_the_true_top_k(rng, shape):
    us, vs = SHAPES[shape]
    graph = am.MassGraph()
    graph.add_edges(us, vs, rng.uniform(2.6, 9, len(us)))
    hub, other = int(us.min()), int(vs[len(vs) // 2])
    assert_within_five_percent(graph, {hub: 1}, 10)
    assert_within_five_percent(graph, {other: 1}, 3)
    assert_within_five_percent(graph, {hub: 1, other: 5}, 60, restart=0.4, mass_prior=1.0)
    assert_within_five_percent(graph, {other: 1}, 10, restart=0.05, mass_prior=-1.0)
    graph.fade(float(np.median(graph.edges()[2])))
    assert_within_five_percent(graph, {hub: 1, other: 2}, 10)


@pytest.mark.parametrize(("tol", "error"), [(1e-8, 1e-4), (1e-13, 1e-9)])
def test_a_fine_tolerance_matches_networkx(tol, error):
    graph = am.MassGraph()
    graph.add_edges(*skewed(300, 2000))
    graph.add_node("alone")
    cues = {5: 1.0, 40: 2.0, "alone": 3.0}
    true = nx.pagerank(graph.to_networkx(), personalization=cues, tol=1e-16, max_iter=500)
    recalled = dict(graph.recall(cues, 20, tol=tol))
    assert recalled == pytest.approx({node: true[node] for node in recalled}, rel=error)
    for cue in (5, "alone"):
        assert graph.drift_rate(cues, cue, 1, tol=tol) == pytest.approx(
            math.log(true[cue]), abs=error
        )


@pytest.mark.parametrize("shape", ["path", "skewed"])
def test_drift_rate_is_finite_exactly_within_reach(shape):
    graph = am.MassGraph()
    graph.add_edges(*SHAPES[shape])
    graph.add_edge("far", "away")
    true = activations(graph, {0: 1})[60]
    assert graph.drift_rate(0, 60, 1e-3) == pytest.approx(math.log(true / 1e-3), abs=0.05)
    assert graph.drift_rate(0, "far", 1e-3) == -math.inf


def test_recall_changes_nothing_and_sees_every_change():
    graph = am.MassGraph()
    graph.add_edges(*SHAPES["skewed"])
    before, first = pickle.dumps(graph), graph.recall(0)
    assert (graph.recall([0, 0]), graph.recall({0}), pickle.dumps(graph)) == (first, first, before)
    graph.add_edge(0, "new", 1e9)
    assert graph.recall(0)[0][0] == "new"
    graph.remove_node("new")
    assert_within_five_percent(graph, {0: 1}, 10)


@pytest.mark.parametrize("spread", [0, 0.01, 0.1])
def test_a_crowd_of_ties_hides_no_better_node(rng, spread):
    amounts = 1 + spread * rng.random(5000)
    amounts[-1] = 1.2
    graph = am.MassGraph()
    graph.strengthen(*star(5000), amounts)
    assert [node for node, _ in graph.recall(77, 2)] == [0, 5000]
    assert_within_five_percent(graph, {77: 1}, 10)
    assert_within_five_percent(graph, {77: 1, 0: 1}, 400, mass_prior=1.0)
    if spread == 0:
        assert [node for node, _ in graph.recall(77, 5)] == [0, 5000, 1, 2, 3]


def communities(count, size, mixing):
    random = np.random.RandomState(1)
    homes = random.randint(count, size=8 * count * size)
    others = np.where(random.rand(len(homes)) < mixing, (homes + 1) % count, homes)
    us, vs = (size * random.rand(2, len(homes)) ** 2.5).astype(int) + size * np.array(
        [homes, others]
    )
    return us[us != vs], vs[us != vs]


@pytest.mark.parametrize(
    "ends",
    [skewed(12_000, 120_000, 2.5), communities(2, 4000, 0), communities(8, 1000, 0.3)],
    ids=["mixed", "two components", "ring of communities"],
)
def test_hubs_are_right_whether_or_not_the_walk_mixes(ends):
    graph = am.MassGraph()
    graph.add_edges(*ends)
    for cue in (0, 40, int(ends[0][-1])):
        assert_within_five_percent(graph, {cue: 1}, 10)


@pytest.mark.parametrize("options", [{}, {"max_edges": 1500}, {"half_life": 9}], ids=str)
def test_recall_between_changes_is_that_of_a_fresh_copy(rng, options):
    us, vs = skewed(400, 3300, 2)
    graph = am.MassGraph(**options)
    graph.add_edges(us[:3000], vs[:3000])
    for step, (u, v) in enumerate(zip(us[3000:3120].tolist(), vs[3000:3120].tolist(), strict=True)):
        graph.add_edge(u, v, rng.choice([None, 1.5, 9]), times=step if graph.half_life else None)
        if step % 3 == 0 and graph.has_edge(u, v):
            graph.remove_edge(u, v)
            graph.strengthen(v, u, 50)
        if step % 7 == 0 and v in graph:
            graph.remove_node(v)
        if step % 11 == 0:
            graph.pin(*(ends[0] for ends in graph.weakest(1)))
        copy = pickle.loads(pickle.dumps(graph))
        if u in graph:
            assert list(graph.neighbors(u).items()) == list(copy.neighbors(u).items())
        if step % 2:
            assert graph.recall([u, 5], missing="skip") == copy.recall([u, 5], missing="skip")


def chain():
    graph = am.MassGraph()
    graph.add_edges(["a", "b", "c", "x"], ["b", "c", "d", "y"])
    return graph


def test_a_strength_of_zero_is_no_cue():
    assert chain().recall({"a": 1, "b": 0, "unknown": 0}) == chain().recall("a")


def test_unknown_cues_can_be_skipped():
    graph = chain()
    assert graph.recall({"a": 1, "unknown": 9}, missing="skip") == graph.recall("a")
    assert graph.recall("unknown", missing="skip") == graph.recall([], missing="skip") == []
    assert graph.drift_rate("unknown", "a", 1, missing="skip") == -math.inf


def test_a_series_holds_strengths_or_nodes():
    graph = chain()
    assert graph.recall(pd.Series(list("aac")).value_counts()) == graph.recall({"a": 2, "c": 1})
    assert graph.recall(pd.Series(["a", "c"])) == graph.recall(["a", "c"])
    with pytest.raises(TypeError, match="nodes or strengths"):
        graph.recall(pd.Series([4, 7]))


def test_among_limits_the_answers_and_not_the_walk():
    graph = chain()
    assert graph.recall("a", among={"d", "a", "y", "unknown"}) == [
        ("d", pytest.approx(dict(graph.recall("a"))["d"], rel=0.01))
    ]
    assert graph.recall("a", among=[]) == []
    graph.add_edges(*SHAPES["sparse and skewed"])
    true = activations(graph, {3: 1})
    allowed = graph.nodes()[0][-40:].tolist()
    best = sorted((true[node] for node in allowed if true[node] > 0), reverse=True)
    for k in (5, 40):
        values = [value for _, value in graph.recall(3, k, among=allowed)]
        assert values == pytest.approx(best[:k], rel=0.05, abs=0)


def test_many_queries_are_separate_recalls():
    graph = am.MassGraph()
    graph.add_edges(*SHAPES["skewed"])
    queries = [0, [1, 2], {3: 1, 4: 5}, *range(5, 40)]
    assert graph.recall_many(queries, 4) == [graph.recall(query, 4) for query in queries]
    assert graph.recall_many(np.array([[1, 2]])) == [graph.recall([1, 2])]
    assert graph.recall_many(pd.Series([1.0, 2.0])) == [graph.recall(1), graph.recall(2)]
    assert graph.recall_many([]) == []
    with pytest.raises(KeyError, match="no node -1"):
        graph.recall_many([0, -1])
    for refused in ("ab", {0, 1}, {0: 1}):
        with pytest.raises(TypeError, match="queries"):
            graph.recall_many(refused)


def test_answers_with_nothing_in_them():
    graph = am.MassGraph()
    graph.add_edge(0, 1)
    assert graph.recall(0, 0) == graph.recall([0, 1]) == graph.recall(0, restart=1) == []
    graph.fade(100)
    assert graph.recall(0) == []


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"cues": 9}, KeyError, "no node 9"),
        ({"cues": 0.0}, TypeError, "cues"),
        ({"cues": []}, ValueError, "cues"),
        ({"cues": {0: 0}}, ValueError, "cues"),
        ({"cues": {0: -1}}, ValueError, "cues"),
        ({"restart": 0}, ValueError, "restart"),
        ({"restart": 1e-9}, ValueError, "restart"),
        ({"missing": "ignore"}, ValueError, "missing"),
        ({"among": "ab"}, TypeError, "among"),
        ({"tol": 0}, ValueError, "tol"),
        ({"mass_prior": 1e6}, ValueError, "mass_prior"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    graph = am.MassGraph()
    graph.add_edge(0, 1)
    with pytest.raises(error, match=message):
        graph.recall(**{"cues": 0} | arguments)
