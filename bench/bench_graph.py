"""Mass-based graph

In a skewed stream both ends of each event follow a Zipf law of exponent 0.8 over one node for
every 15 events, with the nodes' numbers shuffled. The graph uses one thread unless a table
says otherwise. What it keeps of a real stream, and what it predicts, is in
[the graph's page](../graph.md).
"""

import functools
import time

import igraph
import networkit
import networkx
import numpy as np
import pandas as pd
import pytest

import assocmem as am
from measuring import peak_megabytes

MILLION = 10**6
SIZES = [MILLION, pytest.param(10 * MILLION, marks=pytest.mark.large)]


@functools.cache
def stream(events):
    rng, nodes, power = np.random.default_rng(0), events // 15, 0.2
    ranks = ((1 + rng.random((2, events)) * ((nodes + 1) ** power - 1)) ** (1 / power)).astype(int)
    ranks[1] += ranks[0] == ranks[1]
    us, vs = rng.permutation(nodes)[ranks % nodes]
    return us, vs, rng.uniform(2, 100, events)


def grown(us, vs, weights, **options):
    graph = am.MassGraph(**options)
    graph.add_edges(us, vs, weights)
    return graph


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_of_turns(row, events, measure):
    """Return the least of each time. Ten million events get one turn, to keep the suite short."""
    turns = 3 if events <= MILLION else 1
    return row.once(lambda: np.min([measure() for _ in range(turns)], axis=0))


def in_turns(row, events, *calls):
    return best_of_turns(row, events, lambda: [timed(call)[0] for call in calls])


@pytest.mark.peer("NetworKit")
@pytest.mark.parametrize("events", SIZES)
def test_add_edges(row, events):
    """Phases in a batch

    `add_edges` with inputs from 2 to 100 on an empty graph, against NetworKit's `addEdges`,
    which is told the number of nodes, only inserts, and does not look for repeats. The index of
    each node's edges is built by the first query that needs it, so that is timed too.
    """
    us, vs, weights = stream(events)
    ends = us.astype(np.uint64), vs.astype(np.uint64)

    def measure():
        graph, peer = am.MassGraph(), networkit.Graph(events // 15, weighted=True)
        ours, _ = timed(lambda: graph.add_edges(us, vs, weights))
        query, neighbors = timed(lambda: graph.neighbors(us[0]))
        theirs, _ = timed(lambda: peer.addEdges((weights, ends)))
        assert set(neighbors) == set(peer.iterNeighbors(us[0]))
        return ours, query, theirs

    ours, query, theirs = best_of_turns(row, events, measure)
    row.record(assocmem_seconds=ours, peer_seconds=theirs, speed_ratio=theirs / ours)
    row.record(with_first_query_ratio=theirs / (ours + query))


@pytest.mark.parametrize("max_edges", [None, 100_000])
def test_star(row, max_edges):
    """A hub

    A million phases that each add a leaf to one hub, against the same number on the skewed
    stream.
    """
    us, vs, weights = stream(MILLION)
    hub, leaves = np.zeros(MILLION, int), np.arange(1, MILLION + 1)
    star, spread = in_turns(
        row,
        MILLION,
        lambda: grown(hub, leaves, weights, max_edges=max_edges),
        lambda: grown(us, vs, weights, max_edges=max_edges),
    )
    row.record(star_seconds=star, spread_out_seconds=spread, cost_ratio=star / spread)


def inputs_of(name, weights):
    """Return the input weights that a table names, given those from 2 to 100."""
    weak = np.interp(weights, [2, 100], [1.1, 4])
    return {"default": None, "2 to 100": weights, "1.1 to 4": weak}[name]


@pytest.mark.parametrize("inputs", ["default", "2 to 100", "1.1 to 4"])
def test_budget(row, inputs):
    """Forgetting

    A million events with `max_edges=100_000` and without. Nearly every phase evicts an edge.
    Inputs other than the default move all edges at both ends, which costs more to follow.
    """
    us, vs, weights = stream(MILLION)
    weights = inputs_of(inputs, weights)
    bounded, free = in_turns(
        row,
        MILLION,
        lambda: grown(us, vs, weights, max_edges=100_000),
        lambda: grown(us, vs, weights),
    )
    row.record(bounded_seconds=bounded, unbounded_seconds=free, cost_ratio=bounded / free)


@pytest.mark.parametrize("filled_with", ["default", 2.0])
def test_weak_inputs_on_a_dense_graph(row, rng, filled_with):
    """Weak inputs on a dense graph

    A phase of weight 2, which lowers every edge at its ends, on 1,500 nodes whose budget is full.
    The mean degree is 800 or 40.
    """

    def phase_seconds(degree):
        budget = 750 * degree
        us = rng.integers(0, 1500, 2 * budget + 50_000)
        vs = (us + rng.integers(1, 1500, len(us))) % 1500
        weight = None if filled_with == "default" else filled_with
        graph = grown(us[50_000:], vs[50_000:], weight, max_edges=budget)
        assert graph.num_edges == budget
        return timed(lambda: graph.add_edges(us[:50_000], vs[:50_000], 2.0))[0] / 50_000

    dense, sparse = row.once(lambda: [phase_seconds(800), phase_seconds(40)])
    row.record(dense_seconds=dense, sparse_seconds=sparse, cost_ratio=dense / sparse)


@pytest.mark.peer("pandas")
@pytest.mark.parametrize("half_lives", [None, 10, 5000])
def test_strengthen(row, half_lives):
    """Counting pairs

    `strengthen` on a million events, spread over so many half-lives, against a pandas `groupby`
    that sums the decayed amounts of each pair and builds no graph.
    """
    us, vs, amounts = stream(MILLION)
    times = np.linspace(0, half_lives, MILLION) if half_lives else None

    def ours():
        graph = am.MassGraph(half_life=half_lives and 1)
        graph.strengthen(us, vs, amounts, times=times)
        return graph

    def peer():
        decayed = amounts * np.exp2(times - times[-1]) if half_lives else amounts
        return (
            pd.Series(decayed)
            .groupby(np.minimum(us, vs) << 32 | np.maximum(us, vs), sort=False)
            .sum()
        )

    np.testing.assert_allclose(ours().edges()[2], peer(), rtol=1e-9, atol=1e-300)
    row.race(ours, peer)


@pytest.mark.parametrize("events", SIZES)
def test_memory(row, events):
    """Memory

    The peak of resident memory for each edge, nodes included: while the graph grows, and then for
    the indexes that a `recall` over the whole graph adds.
    """
    us, vs, weights = stream(events)
    graph = am.MassGraph()
    growing = row.once(lambda: peak_megabytes(lambda: graph.add_edges(us, vs, weights)))
    indexes = peak_megabytes(lambda: graph.recall(us[0], tol=1e-6))
    row.record(mean_degree=2 * graph.num_edges / graph.num_nodes)
    row.record(bytes_an_edge=growing * 2**20 / graph.num_edges)
    row.record(added_by_recall=indexes * 2**20 / graph.num_edges)


def test_memory_under_a_budget(row):
    """Memory under a budget

    The peak with `max_edges=5_000`, in batches of 10,000 events.
    """

    def feed(events):
        graph = am.MassGraph(max_edges=5000)
        for start in range(0, events, 10_000):
            graph.add_edges(*(part[start : start + 10_000] for part in parts))

    parts = stream(MILLION)
    counts = (100_000, MILLION)
    short, long = row.once(lambda: [peak_megabytes(functools.partial(feed, n)) for n in counts])
    row.record(megabytes_after_100_000_events=short, megabytes_after_a_million=long)


@pytest.mark.peer("NetworkX")
@pytest.mark.parametrize("max_edges", [None, 10_000])
def test_one_edge_at_a_time(row, max_edges):
    """One call for each phase

    30,000 calls of `add_edge` with str nodes, against NetworkX's `add_edge` with no weight and
    no forgetting.
    """
    us, vs, _ = stream(MILLION)
    names = np.array([f"word{node}" for node in range(MILLION // 15)], object)
    pairs = list(zip(names[us[:30_000]], names[vs[:30_000]], strict=True))

    def feed(graph):
        for u, v in pairs:
            graph.add_edge(u, v)
        return graph

    assert feed(am.MassGraph()).num_edges == feed(networkx.Graph()).number_of_edges()
    row.race(lambda: feed(am.MassGraph(max_edges=max_edges)), lambda: feed(networkx.Graph()))


def power_law_ends(rng, power, count):
    ends = (150_000 * rng.random((2, count)) ** power).astype(np.int64)
    return ends[:, ends[0] != ends[1]]


@pytest.mark.peer("igraph")
@pytest.mark.parametrize(("power", "inputs"), [(2.5, "default"), (1, "default"), (2.5, "2 to 100")])
def test_recall(row, rng, power, inputs):
    """Recall

    The top ten from one cue among 150,000 nodes and 1.5 million edges, against igraph's
    `personalized_pagerank` on a graph that is already built. Each end of an edge is
    `150_000 * random() ** power`, so power 1 has no hubs. Ours is the mean over 40 random cues, and
    then again with one `add_edge` before each. Inputs from 2 to 100 make a hub's edges outweigh
    all others, and recall must then sweep the whole graph.
    """
    us, vs = power_law_ends(rng, power, 1_500_000)
    graph = grown(us, vs, inputs_of(inputs, rng.uniform(2, 100, len(us))))
    us, vs, weights = graph.edges()
    peer = igraph.Graph(150_000)
    peer.add_edges(np.column_stack([us, vs]))
    peer.es["weight"] = weights.tolist()
    cues = rng.choice(graph.nodes()[0], 40).tolist()
    changes = power_law_ends(rng, power, 50).T.tolist()
    weight = None if inputs == "default" else 50

    def compare(cue):
        seconds, true = timed(
            lambda: peer.personalized_pagerank(reset_vertices=cue, weights="weight")
        )
        recalled, best = dict(graph.recall(cue)), set(np.argsort(true)[-11:].tolist()) - {cue}
        error = max(abs(value / true[node] - 1) for node, value in recalled.items())
        return seconds, len(best & recalled.keys()), error

    def as_an_agent():
        for cue, ends in zip(cues, changes, strict=False):
            graph.add_edge(*ends, weight)
            graph.recall(cue)

    theirs, shared, errors = row.once(lambda: np.transpose([*map(compare, cues[:3])]))
    assert shared.min() >= 9
    assert errors.max() <= 0.05
    ours = min(timed(lambda: [*map(graph.recall, cues)])[0] for _ in range(2)) / len(cues)
    changing = min(timed(as_an_agent)[0] for _ in range(2)) / len(cues)
    row.record(assocmem_seconds=ours, peer_seconds=theirs.min(), speed_ratio=theirs.min() / ours)
    row.record(after_a_change_ratio=theirs.min() / changing, largest_error=f"{errors.max():.1%}")


def test_recall_many(row, rng, threads):
    """Many queries

    `recall_many` on 200 cues, against a loop of `recall`, on the graph with hubs above.
    """
    graph = grown(*power_law_ends(rng, 2.5, 1_500_000), None)
    cues = rng.choice(graph.nodes()[0], 200).tolist()
    assert graph.recall_many(cues[:20]) == [*map(graph.recall, cues[:20])]
    many, loop = row.once(
        lambda: [
            timed(lambda: graph.recall_many(cues))[0],
            timed(lambda: [*map(graph.recall, cues)])[0],
        ]
    )
    row.record(one_call_seconds=many, loop_seconds=loop, gain_ratio=loop / many)
