"""Mass-based graph

In a skewed stream both ends of each event follow a Zipf law of exponent 0.8 over one node for
every 15 events, with the nodes' numbers shuffled. Input weights are even from 2 to 100. The graph
uses one thread. What a budget keeps of a real stream is in [the graph's page](graph.md).
"""

import functools
import time

import igraph
import networkit
import networkx
import numpy as np
import pytest

import assocmem as am
from measuring import peak_megabytes

MILLION = 10**6


@functools.cache
def stream(events, exponent=0.8):
    rng, nodes, power = np.random.default_rng(0), events // 15, 1 - exponent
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
    turns = 2 if events <= MILLION else 1
    return row.once(lambda: np.min([measure() for _ in range(turns)], axis=0))


def in_turns(row, events, *calls):
    return best_of_turns(row, events, lambda: [timed(call)[0] for call in calls])


@pytest.mark.parametrize("events", [MILLION, 10 * MILLION])
def test_add_edges(row, events):
    """Phases in a batch

    `add_edges` on an empty graph, against NetworKit's `addEdges`, which is told the number of
    nodes, only inserts, and does not look for repeats. The index of each node's edges is built
    by the first query that needs it, so that is timed too. Target: 3 times as fast.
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
    stream. Target: at most twice the cost.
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


@pytest.mark.parametrize(
    ("events", "max_edges", "inputs"),
    [
        (MILLION, 10_000, "2 to 100"),
        (MILLION, 100_000, "2 to 100"),
        (MILLION, 100_000, "1.1 to 4"),
        (10 * MILLION, 100_000, "2 to 100"),
    ],
)
def test_budget(row, events, max_edges, inputs):
    """Forgetting

    The same stream with and without `max_edges`. Nearly every phase evicts an edge. Inputs below
    2.54 lower other edges, which costs more to follow. Target: at most 8 times the cost.
    """
    us, vs, weights = stream(events)
    if inputs == "1.1 to 4":
        weights = np.interp(weights, [2, 100], [1.1, 4])
    bounded, free = in_turns(
        row,
        events,
        lambda: grown(us, vs, weights, max_edges=max_edges),
        lambda: grown(us, vs, weights),
    )
    row.record(bounded_seconds=bounded, unbounded_seconds=free, cost_ratio=bounded / free)


@pytest.mark.parametrize("events", [MILLION, 10 * MILLION])
def test_memory(row, events):
    """Memory

    The peak of resident memory for each edge, nodes included: while the graph grows, and then for
    the indexes that a `recall` over the whole graph adds.
    Target: 80 bytes at a mean degree of 30.
    """
    us, vs, weights = stream(events)
    graph = am.MassGraph()
    growing = row.once(lambda: peak_megabytes(lambda: graph.add_edges(us, vs, weights)))
    indexes = peak_megabytes(lambda: graph.recall(us[0]))
    row.record(mean_degree=2 * graph.num_edges / graph.num_nodes)
    row.record(bytes_an_edge=growing * 2**20 / graph.num_edges)
    row.record(added_by_recall=indexes * 2**20 / graph.num_edges)


def test_memory_under_a_budget(row):
    """Memory under a budget

    The peak with `max_edges=5_000`, in batches of 10,000 events. Target: flat.
    """

    def feed(events):
        graph = am.MassGraph(max_edges=5000)
        for start in range(0, events, 10_000):
            graph.add_edges(*(part[start : start + 10_000] for part in parts))

    parts = stream(10 * MILLION)
    counts = (200_000, 2 * MILLION)
    short, long = row.once(lambda: [peak_megabytes(functools.partial(feed, n)) for n in counts])
    row.record(megabytes_after_200_000_events=short, megabytes_after_two_million=long)


@pytest.mark.parametrize("max_edges", [None, 10_000])
def test_one_edge_at_a_time(row, max_edges):
    """One call for each phase

    30,000 calls of `add_edge` with str nodes, against NetworkX's `add_edge` with no weight and
    no forgetting. Target: faster, without a budget.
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


@pytest.mark.parametrize(
    ("events", "exponent"), [(MILLION, 0.8), (10 * MILLION, 0.8), (MILLION, 0)]
)
def test_recall(row, events, exponent):
    """Recall

    The top ten from one cue, against igraph's `personalized_pagerank` on a graph that is already
    built, averaged over the cues. Exponent 0 is a graph with no hubs. The first recall after a
    change also repacks the weights, and has its own column. Target: 50 times as fast on the skewed
    streams, sharing nine of ten.
    """
    graph = grown(*stream(events, exponent))
    us, vs, weights = graph.edges()
    peer = igraph.Graph(events // 15)
    peer.add_edges(np.column_stack([us, vs]))
    peer.es["weight"] = weights.tolist()
    cues = [5, int(us[-1]), 77, int(vs[-1])][: 4 if events == MILLION else 1]

    def measure(cue):
        theirs, true = timed(
            lambda: peer.personalized_pagerank(reset_vertices=cue, weights="weight")
        )
        graph.fade(0)
        first, recalled = timed(lambda: graph.recall(cue))
        ours = min(timed(lambda: graph.recall(cue))[0] for _ in range(3))
        best = set(np.argsort(true)[-11:].tolist()) - {cue}
        error = max(abs(value / true[node] - 1) for node, value in recalled)
        return ours, theirs, first, len(best & dict(recalled).keys()), error

    graph.neighbors(cues[0])
    ours, theirs, first, shared, errors = row.once(lambda: np.transpose([*map(measure, cues)]))
    assert shared.min() >= 9
    assert errors.max() <= 0.05
    row.record(assocmem_seconds=ours.mean(), peer_seconds=theirs.mean())
    row.record(
        speed_ratio=theirs.sum() / ours.sum(), after_a_change_ratio=theirs.sum() / first.sum()
    )
    row.record(fewest_shared=int(shared.min()), largest_error=f"{errors.max():.1%}")
