import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import assocmem as am
from reference.graph import f


def test_golden_case():
    graph = am.MassGraph(initial_mass=5)
    graph.add_edges([0, 1], [1, 2], [10, 2])
    masses = [7.307636109062594, 8.108287507315117, 5.800651398252523]
    assert graph.nodes()[1] == pytest.approx(masses, rel=1e-15)
    assert graph.weight(1, 0) == pytest.approx(12.459737389512105, rel=1e-15)
    assert graph.weight(1, 2) == pytest.approx(4.632531720176468, rel=1e-15)
    assert repr(graph) == "<MassGraph: 3 nodes, 2 edges, phase 2>"


def test_mass_gains_the_log_cauchy_density():
    graph = am.MassGraph(mu=0.4, sigma=0.3)
    graph.add_edge(0, 1, 1.7)
    density = stats.cauchy.pdf(math.log(1.7), 0.4, 0.3) / 1.7
    assert graph.mass(0) == pytest.approx(2 + math.log(1.7) + density, rel=1e-14)


@pytest.mark.parametrize(("mu", "sigma"), [(0, 1), (0, 0.01), (0.9, 0.05), (-3, 2), (50, 1e-9)])
def test_the_default_weight_moves_no_other_edge(mu, sigma):
    graph = am.MassGraph(mu=mu, sigma=sigma)
    assert f(graph.neutral_weight, mu, sigma) == pytest.approx(1, abs=1e-13)
    graph.add_edge(0, 1)
    before = graph.weight(0, 1)
    graph.add_edges(0, range(2, 1002))
    assert (graph.weight(0, 1), graph.mass(0)) == (before, 1003)
    assert before == pytest.approx(graph.neutral_weight + math.log(6))


def test_a_small_weight_is_sent_to_strengthen():
    with pytest.raises(ValueError, match=r"above 1, got 0.5.* use strengthen"):
        am.MassGraph().add_edge(0, 1, 0.5)


def test_options_read_back():
    options = {"mu": 0.5, "sigma": 2, "initial_mass": 3, "repeats": "replace", "threshold": -1}
    options |= {"max_edges": 9, "ageing": False, "half_life": 4}
    graph = am.MassGraph(**options)
    assert {name: getattr(graph, name) for name in options} == options


def test_weights_and_masses_of_many():
    graph = am.MassGraph()
    graph.strengthen([0, 1], [1, "a"], [5, 7])
    assert graph.weight(pd.Series([1, 1]), [0, "a"]).tolist() == [5, 7]
    assert graph.weight([0, 9, "a"], 1, default=-1).tolist() == [5, -1, 7]
    assert graph.mass(np.array([1, 0])).tolist() == [14, 7]
    assert (graph.mass(9, default=0), graph.weight(0, 9, default=0), graph.mass([]).size) == (
        0,
        0,
        0,
    )
    with pytest.raises(KeyError, match="no edge between 0 and 'a'"):
        graph.weight([0, 0], [1, "a"])
    with pytest.raises(ValueError, match="same length"):
        graph.weight([0, 0], [1])


def test_a_hub_does_not_drift():
    count = 200_000
    graph = am.MassGraph()
    graph.add_edges(np.zeros(count, int), np.arange(1, count + 1), 3.0)
    oldest = 3 + math.log(4 + 2 * f(3)) + (count - 1) * math.log(f(3))
    assert graph.weight(0, 1) == pytest.approx(oldest, rel=1e-14)
    assert graph.weight(0, count) == 3 + math.log(graph.mass(0) + graph.mass(count))


def test_an_edge_of_weight_zero_is_still_an_edge():
    graph = am.MassGraph()
    graph.add_edge(0, 1)
    graph.fade(graph.weight(0, 1))
    assert graph.neighbors(0) == {1: 0}
    assert graph.to_scipy().nnz == 2


def test_names_come_back_as_given():
    names = [1, "1", -(2**63), "", "a\0b", "é", "e\u0301", "\ud83d\ude00", "😀", "x" * 1000]
    graph = am.MassGraph()
    graph.add_edges(names[:-1], names[1:])
    assert graph.nodes()[0].tolist() == names
    for name in names:
        graph.add_node(name)
        graph.remove_node(name)
        with pytest.raises(KeyError, match="no node"):
            graph.mass(name)


def test_arrays_are_int64_until_there_is_a_str():
    graph = am.MassGraph(max_edges=5)
    for node, dtype in [(np.uint8(1), np.int64), (np.str_("a"), object), (2, object)]:
        arrays = [*graph.add_edge(0, node), graph.nodes()[0], *graph.edges()[:2], *graph.weakest(1)]
        assert {array.dtype for array in arrays} == {np.dtype(dtype)}


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        pd.Series,
        pd.Categorical,
        lambda x: np.array(x, ">i2"),
        lambda x: np.array(x, np.uint64),
        lambda x: np.array(x, object),
        lambda x: np.repeat(x, 2)[::2],
    ],
)
def test_any_sequence_of_nodes_works(convert):
    us, vs, weights = [0, 1, 0], [1, 2, 1], [2, 3, 4]
    graph, expected = am.MassGraph(), am.MassGraph()
    graph.add_edges(convert(us), convert(vs), np.array(weights, ">f4"))
    expected.add_edges(us, vs, weights)
    np.testing.assert_array_equal(graph.edges(), expected.edges())


def test_arrays_of_strings_and_empty_batches():
    graph = am.MassGraph()
    graph.add_edges(np.array(["a", "b"]), pd.Series(["b", "c"]))
    assert graph.add_edges([], np.array([]), [])[0].size == 0
    assert (graph.nodes()[0].tolist(), graph.phase) == (["a", "b", "c"], 2)


@pytest.mark.parametrize(
    ("batch", "error", "message"),
    [
        (([5, 6], [6, 7], [3, 1]), ValueError, "index 1 must be finite and above 1, got 1"),
        (([5, 6], [6, 7], [3, np.nan]), ValueError, "index 1 must be finite"),
        (([5, 6], [6, 7], [3, 1e300]), ValueError, "index 1 must be at most 1e200"),
        (([5, 6], [6, 7], np.inf), ValueError, "finite"),
        (([5, "a"], [6, "a"]), ValueError, "index 1 is a self-loop on node 'a'"),
        ((np.array([5, 6]), np.array([6, 6])), ValueError, "index 1 is a self-loop"),
        (([5, 6], [6]), ValueError, "got 2 and 1: the edge at index 1"),
        (([5, 6], [6, 7], [3]), ValueError, "got 2 and 1: the edge at index 1"),
        (([5, 1], [6, 0]), ValueError, "index 1 between 1 and 0 is a repeat"),
        (([5, 6], [6, 5]), ValueError, "index 1 between 6 and 5 is a repeat"),
        (([5, 6.0], [6, 7]), TypeError, r"us\[1\] must be an int or a str, got float"),
        (([5, 6], [6, True]), TypeError, r"vs\[1\]"),
        (([5, 6], [6, np.True_]), TypeError, r"vs\[1\]"),
        (([5, 2**63], [6, 7]), OverflowError, r"us\[1\] must fit int64"),
        ((np.array([5, 2**63], np.uint64), [6, 7]), OverflowError, r"us\[1\]"),
        ((np.array([5.0]), [6]), TypeError, "dtype float64"),
        ((np.array([[5]]), [6]), ValueError, "one-dimensional"),
        (("ab", "cd"), TypeError, "sequence of ints or strs"),
        (([5], [6], "3"), TypeError, "weights"),
    ],
)
def test_a_refused_batch_runs_no_phase(batch, error, message):
    graph = am.MassGraph(repeats="error")
    graph.add_edge(0, 1)
    with pytest.raises(error, match=message):
        graph.add_edges(*batch)
    assert (graph.phase, graph.num_nodes) == (1, 2)


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("add_edge", (5, 5), ValueError),
        ("add_edge", (5, 6, 1), ValueError),
        ("add_edge", (5, 6, "3"), TypeError),
        ("add_edge", (5, 6, np.complex128(3)), TypeError),
        ("add_edge", (5, b"6"), TypeError),
        ("add_node", (5, 1.0), ValueError),
        ("add_node", (None,), TypeError),
        ("fade", (-1,), ValueError),
        ("fade", (np.nan,), ValueError),
        ("weakest", (-1,), ValueError),
        ("weight", (0, 0), KeyError),
        ("neighbors", ("0",), KeyError),
        ("pin", (0, 5), KeyError),
        ("remove_edge", (0, 5), KeyError),
    ],
)
def test_a_refused_call_changes_nothing(method, arguments, error):
    graph = am.MassGraph()
    graph.add_edge(0, 1)
    before = graph.weight(0, 1)
    with pytest.raises(error):
        getattr(graph, method)(*arguments)
    assert (graph.phase, graph.num_nodes, graph.weight(0, 1)) == (1, 2, before)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("mu", np.nan),
        ("sigma", 0),
        ("sigma", 1e-320),
        ("initial_mass", 1),
        ("repeats", "sum"),
        ("threshold", np.inf),
        ("max_edges", 0),
        ("max_edges", 2.5),
        ("ageing", "no"),
        ("half_life", 0),
        ("half_life", "1 day"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        am.MassGraph(**{name: value})
