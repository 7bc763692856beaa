"""Print what a budget keeps of a stream of contacts, and how well a graph predicts the next day."""

import argparse
from collections import Counter, OrderedDict

import numpy as np
from sklearn.metrics import roc_auc_score

import assocmem as am

TICK = 20
DAY = 86_400


def read_events(path):
    """Return the times and pairs of a SocioPatterns file, one for each run of consecutive ticks."""
    last_seen, events = {}, []
    for time, *ends in np.loadtxt(path, np.int64, usecols=(0, 1, 2)).tolist():
        pair = min(ends), max(ends)
        if last_seen.get(pair) != time - TICK:
            events.append((time, *pair))
        last_seen[pair] = time
    return np.transpose(events)


def mass_graph(times, events, budget, weight=None, **options):
    """Return the number of events whose pair was held, and the pairs held at the end."""
    graph, hits = am.MassGraph(max_edges=budget, **options), 0
    for time, pair in zip(times, events, strict=True):
        hits += graph.has_edge(*pair)
        graph.add_edge(*pair, weight, times=time if graph.half_life else None)
    us, vs, _ = graph.edges()
    return hits, set(zip(us.tolist(), vs.tolist(), strict=True))


def least_recently_used(_times, events, budget):
    held, hits = OrderedDict(), 0
    for pair in events:
        hits += held.pop(pair, False)
        held[pair] = True
        if len(held) > budget:
            held.popitem(last=False)
    return hits, set(held)


def least_frequently_used(_times, events, budget):
    """With the graph's own ageing: a pair starts from the priority of the last victim."""
    priorities, floor, hits = {}, 0, 0
    for pair in events:
        hits += pair in priorities
        priorities[pair] = priorities.get(pair, floor) + 1
        if len(priorities) > budget:
            floor = max(floor, priorities.pop(min(priorities, key=priorities.get)))
    return hits, set(priorities)


POLICIES = {
    "`MassGraph`": mass_graph,
    "`MassGraph`, half-life of a day": lambda *stream: mass_graph(*stream, half_life=DAY),
    "`MassGraph`, w = 3": lambda *stream: mass_graph(*stream, weight=3.0),
    "`MassGraph`, `ageing=False`": lambda *stream: mass_graph(*stream, ageing=False),
    "LRU": least_recently_used,
    "LFU with ageing": least_frequently_used,
}


def print_retention(times, us, vs):
    events = list(zip(us.tolist(), vs.tolist(), strict=True))
    counts = Counter(events)
    print(f"{len(events):,} events among {len(counts):,} pairs\n")
    print("| budget | policy | hit rate | most frequent pairs held |\n|---|---|---|---|")
    for share in (0.02, 0.1):
        budget = int(share * len(counts))
        frequent = {pair for pair, _ in counts.most_common(budget // 2)}
        for name, policy in POLICIES.items():
            hits, held = policy(times.tolist(), events, budget)
            cells = f"{hits / len(events):.1%} | {len(held & frequent)} of {len(frequent)}"
            print(f"| {budget} ({share:.0%}) | {name} | {cells} |")


def scores(times, us, vs, count):
    """Yield each predictor's name and its matrix of scores, from events among `count` people."""

    def summed(values, combine=np.add):
        matrix = np.zeros((count, count))
        combine.at(matrix, (us, vs), values)
        return matrix + matrix.T

    def grown(weight=None, **options):
        graph = am.MassGraph(**options)
        graph.add_edges(us, vs, weight, times=times if graph.half_life else None)
        return graph

    def weights(graph):
        return graph.weight(*np.divmod(np.arange(count**2), count), default=0).reshape(count, count)

    def recalled(graph):
        matrix = np.zeros((count, count))
        for person, answer in enumerate(graph.recall_many(range(count), count, missing="skip")):
            matrix[person, [node for node, _ in answer]] = [value for _, value in answer]
        return matrix + matrix.T

    counts = summed(1)
    yield "counts", counts
    yield "recency", summed(times, np.maximum)
    yield "counts, half-life of 3 days", summed(2.0 ** ((times - times[-1]) / (3 * DAY)))
    yield "common neighbours", np.sign(counts) @ np.sign(counts)
    yield "`weight`", weights(grown())
    yield "`weight`, w = 3", weights(grown(3.0))
    yield "`weight`, half-life of 3 days", weights(grown(half_life=3 * DAY))
    yield "`recall`", recalled(grown())
    yield "`recall`, w = 3", recalled(grown(3.0))
    yield "`recall`, half-life of 3 days", recalled(grown(half_life=3 * DAY))
    yield "`recall`, `max_edges=427`", recalled(grown(max_edges=427))


def print_prediction(times, us, vs):
    people = np.union1d(us, vs)
    us, vs = np.searchsorted(people, [us, vs])
    days, results = times // DAY, {}
    for day in np.unique(days)[1:]:
        past, today = days < day, days == day
        met, meets = np.zeros((2, len(people), len(people)), bool)
        met[us[past], vs[past]] = meets[us[today], vs[today]] = True
        known = met.any(axis=0) | met.any(axis=1)
        pairs = np.triu(np.outer(known, known), 1)
        for name, matrix in scores(times[past], us[past], vs[past], len(people)):
            aucs = [roc_auc_score(meets[some], matrix[some]) for some in (pairs, met, pairs & ~met)]
            results.setdefault(name, []).append(aucs)
    print("\n| score | all pairs | pairs that have met | pairs that have not |\n|---|--:|--:|--:|")
    for name, aucs in results.items():
        print(f"| {name} |", " | ".join(f"{auc:.3f}" for auc in np.mean(aucs, axis=0)), "|")


def draw(us, vs, departments_path, picture):
    import matplotlib

    import assocmem.plot

    graph = am.MassGraph()
    graph.add_edges(us, vs)
    departments = dict(np.loadtxt(departments_path, str).tolist())
    _, numbers = np.unique(
        [departments[str(node)] for node in graph.nodes()[0]], return_inverse=True
    )
    ax = assocmem.plot.graph(graph, labels=False)
    ax.collections[1].set_facecolor(matplotlib.colormaps["tab20"](numbers))
    ax.figure.savefig(picture, dpi=90, bbox_inches="tight")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contacts", help="such as workplace_InVS15_tij.dat.gz")
    parser.add_argument("--picture", nargs=2, metavar=("METADATA", "PNG"), help="draw it instead")
    arguments = parser.parse_args()
    times, us, vs = read_events(arguments.contacts)
    if arguments.picture:
        draw(us, vs, *arguments.picture)
    else:
        print_retention(times, us, vs)
        print_prediction(times, us, vs)


if __name__ == "__main__":
    main()
