import numpy as np
import pytest

import assocmem as am
from reference.graph import victims


def listed(edges):
    return list(zip(edges[0].tolist(), edges[1].tolist(), strict=True))


@pytest.mark.parametrize(("lowest", "highest"), [(1.05, 2.5), (1.05, 6), (2.6, 100)])
def test_a_graph_of_thousands_of_owners_forgets_the_right_edges(rng, lowest, highest):
    us = (8000 * rng.random(12_000) ** 3).astype(int)
    vs = (us + 1 + (7999 * rng.random(12_000) ** 2).astype(int)) % 8000
    weights = rng.uniform(lowest, highest, 12_000)
    forgotten = am.MassGraph(max_edges=3000).add_edges(us, vs, weights)
    assert listed(forgotten) == victims(us.tolist(), vs.tolist(), weights.tolist(), 3000)


@pytest.mark.parametrize("weights", [[2.0], [1.5, 2.5, 9.0]], ids=str)
def test_a_dense_graph_that_starts_level_forgets_the_right_edges(rng, weights):
    us = rng.integers(0, 120, 9000)
    vs = (us + rng.integers(1, 120, 9000)) % 120
    inputs = np.r_[np.full(3000, 2.54), rng.choice(weights, 6000)] + rng.random(9000) / 1000
    forgotten = am.MassGraph(max_edges=2000).add_edges(us, vs, inputs)
    assert listed(forgotten) == victims(us.tolist(), vs.tolist(), inputs.tolist(), 2000)


@pytest.mark.parametrize("weight", [1.5, 30.0])
def test_hubs_that_move_most_edges_forget_the_right_ones(rng, weight):
    us, vs = rng.integers(0, 3, 9000), rng.integers(3, 5000, 9000)
    weights = weight * rng.uniform(1, 1.2, 9000)
    forgotten = am.MassGraph(max_edges=1500).add_edges(us, vs, weights)
    assert listed(forgotten) == victims(us.tolist(), vs.tolist(), weights.tolist(), 1500)


def test_a_hub_does_not_take_the_budget():
    graph = am.MassGraph(max_edges=300)
    for turn in range(1000):
        graph.add_edges(turn, [f"topic {turn}", "user"])
    assert all(f"topic {turn}" in graph for turn in range(970, 1000))


def test_an_edge_that_is_heard_again_is_not_below_a_new_one():
    graph = am.MassGraph(max_edges=3)
    graph.add_edge("me", "home", 500)
    graph.add_edges(range(0, 40, 2), range(1, 40, 2))
    graph.fade(1000)
    graph.add_edge("me", "home")
    graph.add_edge("you", "cafe")
    assert graph.weight("me", "home") > graph.weight("you", "cafe") > 0
    assert listed(graph.weakest(3))[1:] == [("you", "cafe"), ("me", "home")]


def test_among_thousands_of_equals_the_first_created_goes():
    us = 2 * np.arange(12_000)
    forgotten, _ = am.MassGraph(max_edges=4000).add_edges(us, us + 1)
    np.testing.assert_array_equal(forgotten, us[:8000])


@pytest.mark.parametrize("steps", [[7.5], [0.5] * 15])
def test_fading_forgets_what_weakest_previews(rng, steps):
    graph = am.MassGraph(threshold=0)
    graph.add_edges(
        rng.integers(0, 5000, 9000), rng.integers(5000, 9000, 9000), rng.uniform(2, 9, 9000)
    )
    weights = graph.edges()[2]
    expected = listed(graph.weakest((weights <= 7.5).sum()))
    assert [edge for step in steps for edge in listed(graph.fade(step))] == expected
    assert graph.edges()[2] == pytest.approx(weights[weights > 7.5] - 7.5, abs=1e-13)


def test_fading_by_an_edges_own_weight_reaches_a_threshold_of_zero(rng):
    graph = am.MassGraph(threshold=0)
    graph.add_edges(np.zeros(50, int), np.arange(1, 51), rng.uniform(20, 90, 50))
    while graph.num_edges:
        [edge] = listed(graph.weakest(1))
        assert listed(graph.fade(graph.weight(*edge))) == [edge]


@pytest.mark.parametrize("amount", [1e8, 1e18, 1e200])
def test_a_long_fade_costs_later_edges_no_precision(amount):
    graph, fresh = am.MassGraph(threshold=0), am.MassGraph()
    graph.add_edges([7, 8], [8, 9])
    graph.pin(7, 8)
    pinned = graph.weight(7, 8)
    assert listed(graph.fade(amount)) == [(8, 9)]
    for each in (graph, fresh):
        each.add_edges([0, 1], [1, 2])
    assert (graph.weight(0, 1), graph.weight(7, 8)) == (fresh.weight(0, 1), pinned)


def test_a_node_goes_with_its_last_edge_unless_it_was_added():
    graph = am.MassGraph(threshold=0)
    graph.add_node("kept")
    graph.add_edges(["kept", "a", "hub", "hub"], ["lost", "b", "leaf", "kept"])
    graph.remove_edge("a", "b")
    graph.remove_node("hub")
    assert graph.nodes()[0].tolist() == ["kept", "lost"]
    graph.fade(100)
    assert graph.nodes()[0].tolist() == ["kept"]


def test_pins_must_leave_a_free_place():
    graph = am.MassGraph(max_edges=2)
    graph.add_edges([0, 2], [1, 3])
    graph.pin(0, 1)
    graph.pin(0, 1)
    with pytest.raises(ValueError, match="no free place within max_edges=2"):
        graph.pin(2, 3)
    assert listed(graph.add_edge(4, 5, 50)) == [(2, 3)]


def test_a_forgotten_pair_is_no_repeat():
    graph = am.MassGraph(max_edges=1, repeats="error")
    assert listed(graph.add_edges([0, 2, 0], [1, 3, 1])) == [(0, 1), (2, 3)]
