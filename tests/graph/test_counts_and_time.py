import math
import pickle
from collections import Counter
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import assocmem as am
from reference.graph import EagerGraph, f
from support import copies


def pairs(rng, nodes, count):
    us = rng.integers(0, nodes, count)
    return us, (us + rng.integers(1, nodes, count)) % nodes


def weights_of(graph):
    us, vs, weights = (array.tolist() for array in graph.edges())
    return {frozenset(ends): weight for *ends, weight in zip(us, vs, weights, strict=True)}


def masses_of(graph):
    return dict(zip(*(array.tolist() for array in graph.nodes()), strict=True))


def names(recalled):
    return [node for node, _ in recalled]


def test_strengthen_counts_and_moves_nothing_else(rng):
    us, vs = pairs(rng, 30, 2000)
    graph = am.MassGraph(repeats="error")
    graph.add_edge(0, "other", 9)
    before = graph.weight(0, "other")
    graph.strengthen(us, vs)
    counts = Counter(map(frozenset, zip(us.tolist(), vs.tolist(), strict=True)))
    assert weights_of(graph) == {frozenset((0, "other")): before, **counts}
    assert graph.mass(5) == 2 + (us == 5).sum() + (vs == 5).sum()
    assert graph.phase == 1


@pytest.mark.parametrize("amount", [1e-250, 1e-20, 0.1, 1e15 + 1, 1e200])
def test_any_positive_amount_is_kept_to_the_last_bit(amount):
    graph = am.MassGraph()
    graph.strengthen(0, 1, amount)
    assert graph.weight(0, 1) == amount
    assert graph.recall(0) == [(1, pytest.approx(0.85 / 1.85, rel=0.01))]


def test_the_threshold_waits_for_the_last_row():
    graph = am.MassGraph(threshold=1)
    us, vs = graph.strengthen([0, 2, 0], [1, 3, 1], 0.6)
    assert (us.tolist(), vs.tolist(), graph.neighbors(0)) == ([2], [3], {1: 1.2})


@pytest.mark.parametrize("span", [5, 900, 5000])
def test_rows_in_any_order_give_the_decayed_sums(rng, span):
    us, vs = pairs(rng, 40, 600)
    amounts, times = rng.lognormal(0, 3, 600), np.sort(rng.uniform(0, span, 600))
    decayed = np.exp2((times - times[-1]) / 2)
    weights, masses = Counter(), {}
    for u, v, amount, share in zip(us.tolist(), vs.tolist(), amounts, decayed, strict=True):
        weights[frozenset((u, v))] += amount * share
        for end in (u, v):
            masses[end] = masses.get(end, 2 * share) + amount * share
    for order in (np.arange(600), np.arange(600)[::-1], rng.permutation(600)):
        graph = am.MassGraph(half_life=2)
        for part in np.split(order, 3):
            graph.strengthen(us[part], vs[part], amounts[part], times=times[part])
        assert weights_of(graph) == pytest.approx(dict(weights), rel=1e-9, abs=1e-300)
        assert masses_of(graph) == pytest.approx(masses, rel=1e-9, abs=1e-300)
        assert graph.time == times[-1]


@pytest.mark.parametrize("options", [{}, {"max_edges": 25}, {"threshold": 0.5}], ids=str)
def test_phases_follow_a_graph_that_halves_everything(rng, options):
    graph, eager = am.MassGraph(half_life=1, **options), EagerGraph(**options)
    us, vs = pairs(rng, 12, 300)
    time = 0
    for u, v, gap in zip(
        us.tolist(), vs.tolist(), rng.choice([0, 0, 0, 0, 1, 9], 300), strict=True
    ):
        time += int(gap)
        weight = rng.choice([None, rng.uniform(2, 9)])
        expected = eager.halve(int(gap)) + eager.add_edge(u, v, weight)
        forgotten = graph.add_edge(u, v, weight, times=time)
        assert list(zip(*(ends.tolist() for ends in forgotten), strict=True)) == expected
    assert time > 300
    expected = {pair: float(edge.weight) for pair, edge in eager.edges.items()}
    assert weights_of(graph) == pytest.approx(expected, rel=1e-9, abs=1e-12)
    assert masses_of(graph) == pytest.approx(eager.masses, rel=1e-9)


def test_a_late_phase_counts_as_of_its_own_time():
    graph = am.MassGraph(half_life=1)
    graph.add_edge(0, 1, times=10)
    graph.add_edge(0, 2, 9, times=7)
    assert graph.weight(0, 2) == pytest.approx((9 + math.log(4 + 2 * f(9))) / 8)
    assert (graph.mass(0), graph.time) == (pytest.approx((2 + f(9)) / 8 + 1), 10)


@pytest.mark.parametrize("gap", [3.5, 700, 5000, 1e30])
def test_an_idle_gap_changes_no_ranking(rng, gap):
    graph = am.MassGraph(half_life=1)
    graph.strengthen(*pairs(rng, 60, 300), rng.uniform(1, 9, 300), times=rng.uniform(0, 9, 300))

    def rankings():
        recalls = [names(graph.recall(0, mass_prior=prior)) for prior in (0, -1, 1)]
        return recalls, np.column_stack(graph.weakest(50)).tolist()

    before, recalled, weights = rankings(), graph.recall(0), graph.edges()[2]
    start = graph.time
    graph.advance(start + gap)
    assert graph.edges()[2] == pytest.approx(weights * 0.5**gap, rel=1e-9, abs=0)
    assert (rankings(), graph.recall(0)) == (before, recalled)
    for turn in (1, 2, 3):
        graph.strengthen(100, 101, 5, times=start + turn * 2 * gap)
        assert rankings()[0] == before[0]
    assert graph.weight(100, 101) == pytest.approx(5, rel=0.01)


def test_time_forgets_but_not_what_is_pinned():
    graph = am.MassGraph(half_life=1, threshold=1)
    graph.strengthen("me", ["home", "shop", "park"], [4, 8, 64], times=0)
    graph.pin("me", "home")
    assert names(graph.recall("me")) == ["park", "shop", "home"]
    assert graph.advance(5)[1].tolist() == ["shop"]
    assert names(graph.recall("me")) == ["home", "park"]
    assert graph.advance(2)[1].size == 0
    assert graph.advance(9000)[1].tolist() == ["park"]
    graph.unpin("me", "home")
    graph.advance(9001)
    assert graph.neighbors("me") == {"home": 2}


def test_a_refused_repeat_does_not_move_the_clock():
    graph = am.MassGraph(half_life=1, threshold=1, repeats="error")
    graph.add_edge(0, 1, times=0)
    with pytest.raises(ValueError, match="repeat"):
        graph.add_edge(0, 1, times=1)
    assert graph.time == 0
    assert graph.add_edge(0, 1, times=9)[0].tolist() == [0]


MOMENTS = [datetime(2024, 3, 30), datetime(2024, 4, 1)]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        pd.Series,
        pl.Series,
        pa.array,
        lambda x: np.array(x, "M8[D]"),
        lambda x: np.array(x, "M8[ns]"),
        lambda x: [date(t.year, t.month, t.day) for t in x],
        lambda x: [*map(pd.Timestamp, x)],
        lambda x: pd.Series(x).dt.tz_localize("UTC").dt.tz_convert("Europe/Paris"),
        lambda x: pd.DatetimeIndex(x, tz="UTC").tz_convert("Asia/Tokyo"),
        lambda x: pl.Series(x).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Paris"),
    ],
)
@pytest.mark.parametrize("day", [timedelta(1), np.timedelta64(24, "h"), pd.Timedelta("1D")])
def test_datetimes_of_any_library(convert, day):
    graph = am.MassGraph(half_life=day)
    graph.strengthen(0, [1, 2], 8, times=convert(MOMENTS))
    assert graph.neighbors(0) == {1: 2, 2: 8}
    assert (graph.half_life, graph.time) == (timedelta(1), MOMENTS[1].replace(tzinfo=timezone.utc))
    for time in (np.datetime64("2024-04-02"), pd.Timestamp("2024-04-03"), date(2024, 4, 4)):
        graph.advance(time)
    assert graph.weight(0, 2) == 1


@pytest.mark.parametrize(
    ("half_life", "arguments", "error", "message"),
    [
        (None, {"times": 1}, ValueError, "half_life"),
        (1, {"times": MOMENTS}, TypeError, "must be numbers"),
        (timedelta(1), {"times": [1, 2]}, TypeError, "must be datetimes"),
        (timedelta(1), {"times": pd.Series([MOMENTS[0], None])}, ValueError, "missing"),
        (timedelta(1), {"times": [MOMENTS[0], 5]}, TypeError, "all numbers or all datetimes"),
        (1, {"times": [1, np.nan]}, ValueError, "finite"),
        (1, {"times": [1]}, ValueError, "same length"),
        (1, {"times": True}, TypeError, "times"),
        (1, {"amounts": 1e150}, ValueError, "at most 1e100"),
        (None, {"amounts": [1, 0]}, ValueError, "index 1 must be finite and above 0"),
        (None, {"amounts": {1, 2}}, TypeError, "set"),
    ],
)
def test_refused_rows_change_nothing(half_life, arguments, error, message):
    graph = am.MassGraph(half_life=half_life)
    before = pickle.dumps(graph)
    with pytest.raises(error, match=message):
        graph.strengthen([0, 1], [1, 2], **arguments)
    assert pickle.dumps(graph) == before


def test_a_decaying_graph_is_saved_and_continues_identically(rng, tmp_path):
    us, vs = pairs(rng, 200, 4000)
    times = (
        np.datetime64("2024-01-01T00")
        + np.sort(rng.integers(0, 6000, 4000))
        - rng.integers(0, 9, 4000)
    )
    graph = am.MassGraph(half_life=timedelta(hours=2), max_edges=900)
    graph.add_edges(us[:2000], vs[:2000], rng.uniform(2, 9, 2000), times=times[:2000])

    def future(graph):
        forgotten = graph.add_edges(us[2000:], vs[2000:], times=times[2000:])
        return forgotten, graph.nodes(), graph.edges(), graph.recall(us[-1]), graph.time

    futures = [future(copy) for copy in copies(graph, tmp_path)]
    np.testing.assert_equal(futures, [future(graph)] * 3)


def test_decayed_masses_pass_through_networkx():
    graph = am.MassGraph.from_matrix([5, 5], [[0, 10], [10, 0]], half_life=1)
    graph.advance(0)
    graph.advance(10)
    assert graph.weight(0, 1) == pytest.approx(12.682 / 1024, rel=1e-4)
    restored = am.MassGraph.from_networkx(graph.to_networkx(), half_life=1)
    assert (masses_of(restored), weights_of(restored)) == (masses_of(graph), weights_of(graph))
