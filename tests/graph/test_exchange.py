from datetime import datetime, timedelta, timezone

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import assocmem as am
from support import SAVED, copies

MATRIX = np.array([[0, 4, 0], [4, 0, 2], [0, 2, 0]])


def small_graph():
    graph = am.MassGraph(mu=0.5, max_edges=3, threshold=1)
    graph.add_node("alone", 7)
    graph.add_edges(["a", "a", 1, 1, "é"], [1, "1", "1", "é", 2], [9, 2, 3, 5, 4])
    graph.pin("a", 1)
    graph.fade(2)
    return graph


@pytest.mark.parametrize(
    "convert", [sparse.csr_array, sparse.coo_matrix, sparse.lil_array, np.ndarray.tolist]
)
def test_sparse_and_dense_matrices_agree(convert):
    expected = am.MassGraph.from_matrix([2, 3, 4], MATRIX)
    graph = am.MassGraph.from_matrix([2, 3, 4], convert(MATRIX))
    np.testing.assert_array_equal(graph.edges(), expected.edges())
    assert not graph.has_edge(0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": np.triu(MATRIX)}, r"symmetric: weights\[0, 1\]"),
        ({"weights": sparse.csr_array(MATRIX * [1, 1, 2])}, r"symmetric: weights\[1, 2\]"),
        ({"weights": MATRIX / 2}, r"weights\[1, 2\].* above 1"),
        ({"weights": np.where(MATRIX == 2, np.nan, MATRIX)}, "finite"),
        ({"weights": MATRIX + 3 * np.eye(3)}, "self-loop"),
        ({"weights": MATRIX[:2]}, r"shape \(3, 3\)"),
        ({"masses": [2, 1, 2]}, "mass of node 1"),
        ({"nodes": ["a", "b", "a"]}, "'a' is there twice"),
        ({"nodes": ["a"]}, "one name for each"),
    ],
)
def test_a_bad_matrix_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        am.MassGraph.from_matrix(**{"masses": [2, 3, 4], "weights": MATRIX} | arguments)


def test_networkx_and_scipy_hold_the_same_graph():
    graph = small_graph()
    exported = graph.to_networkx()
    np.testing.assert_array_equal(nx.to_numpy_array(exported), graph.to_scipy().toarray())
    assert exported.nodes["alone"] == {"mass": 7}
    assert exported.edges["a", 1] == {"weight": graph.weight("a", 1), "pinned": True}
    restored = am.MassGraph.from_networkx(exported)
    assert nx.utils.graphs_equal(restored.to_networkx(), exported)
    assert restored.phase == 0


@pytest.mark.parametrize("weight", [0.1, -3e-20, 1e12 + 0.1])
def test_any_finite_weight_is_restored_to_the_last_bit(weight):
    assert am.MassGraph.from_networkx(nx.Graph([(0, 1, {"weight": weight})])).weight(0, 1) == weight


def test_an_empty_graph_goes_everywhere(tmp_path):
    graph = am.MassGraph.from_networkx(am.MassGraph().to_networkx())
    assert [copy.to_scipy().shape for copy in copies(graph, tmp_path)] == [(0, 0)] * 3


@pytest.mark.parametrize(
    ("other", "error"),
    [
        (nx.DiGraph([(0, 1)]), TypeError),
        (nx.MultiGraph([(0, 1)]), TypeError),
        (nx.Graph([(0, (1, 2))]), TypeError),
        (nx.Graph([(0, 0)]), ValueError),
        (nx.Graph([(0, 1, {"weight": np.nan})]), ValueError),
    ],
)
def test_a_networkx_graph_that_does_not_fit_is_refused(other, error):
    with pytest.raises(error):
        am.MassGraph.from_networkx(other)


@pytest.mark.parametrize("options", [{}, {"max_edges": 2000, "threshold": 0}], ids=str)
def test_a_graph_saved_in_mid_stream_continues_identically(rng, tmp_path, options):
    us = (3000 * rng.random((2, 8000)) ** 4).astype(int)
    vs, weights = rng.integers(3000, 6000, us.shape), rng.choice([2.0, 3.0, 9.0], us.shape)

    def future(graph):
        forgotten = graph.add_edges(us[1], vs[1], weights[1])
        return (
            forgotten,
            graph.fade(1),
            graph.nodes(),
            graph.edges(),
            graph.phase,
            graph.recall([0, "\udc80"]),
        )

    graph = am.MassGraph(**options)
    graph.add_edges([0, 0], ["\udc80", "😀"])
    graph.pin(0, "\udc80")
    graph.add_edges(us[0], vs[0], weights[0])
    graph.fade(0.3)
    futures = [future(copy) for copy in copies(graph, tmp_path)]
    np.testing.assert_equal(futures, [future(graph)] * 3)


def test_a_version_1_file_still_loads():
    graph = am.load(SAVED / "v1" / "MassGraph.npz")
    graph.add_edge(2, "b", 6)
    graph.fade(1)
    assert graph.nodes()[0].tolist() == ["alone", "a", 1, "é", 2, "b"]
    assert graph.edges()[2] == pytest.approx([11.61938295, 3.73426292, 7.20322221])


def test_a_version_1_file_with_a_half_life_still_loads():
    """It holds amounts of 8, 4 and 2 from three days in a row, and the second edge is pinned."""
    graph = am.load(SAVED / "v1" / "MassGraph-half-life.npz")
    assert graph.half_life == timedelta(days=1)
    assert graph.time == datetime(2024, 1, 3, tzinfo=timezone.utc)
    assert graph.edges()[2] == pytest.approx([2, 2, 2])
    graph.strengthen("a", 1, 5, times=datetime(2024, 1, 4))
    assert graph.edges()[2] == pytest.approx([6, 2, 1])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("us", lambda us: us + 99),
        ("us", lambda us: us.astype(float)),
        ("vs", lambda vs: vs[:-1]),
        ("pinned", lambda pinned: pinned - 5),
        ("bases", lambda bases: bases * np.nan),
        ("masses", lambda masses: -masses),
        ("numbers", lambda numbers: numbers * 2**40),
        ("text", lambda text: text | 0x80),
        ("totals", lambda totals: totals[:2]),
        ("options", lambda options: options | {"max_edges": 1}),
    ],
)
def test_a_damaged_state_is_refused(name, damage):
    state = small_graph()._state()
    with pytest.raises(ValueError, match=r"\w"):
        am.MassGraph._from_state(state | {name: damage(state[name])})
