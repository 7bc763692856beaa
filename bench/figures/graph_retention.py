"""Print what a bounded graph, LRU and LFU with ageing keep of a stream of contacts."""

import argparse
from collections import Counter, OrderedDict

import numpy as np

import assocmem as am

TICK_SECONDS = 20


def read_events(path):
    """Return the pairs of a SocioPatterns file, one for each run of consecutive ticks."""
    last_seen, events = {}, []
    for time, *ends in np.loadtxt(path, np.int64, usecols=(0, 1, 2)).tolist():
        pair = min(ends), max(ends)
        if last_seen.get(pair) != time - TICK_SECONDS:
            events.append(pair)
        last_seen[pair] = time
    return events


def mass_graph(events, budget, weight=3.0, **options):
    """Return the number of events whose pair was held, and the pairs held at the end."""
    graph, hits = am.MassGraph(max_edges=budget, **options), 0
    for pair in events:
        hits += graph.has_edge(*pair)
        graph.add_edge(*pair, weight)
    us, vs, _ = graph.edges()
    return hits, set(zip(us.tolist(), vs.tolist(), strict=True))


def least_recently_used(events, budget):
    held, hits = OrderedDict(), 0
    for pair in events:
        hits += held.pop(pair, False)
        held[pair] = True
        if len(held) > budget:
            held.popitem(last=False)
    return hits, set(held)


def least_frequently_used(events, budget):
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
    "`MassGraph`, w = 30": lambda *stream: mass_graph(*stream, weight=30.0),
    "`MassGraph`, `ageing=False`": lambda *stream: mass_graph(*stream, ageing=False),
    "LRU": least_recently_used,
    "LFU with ageing": least_frequently_used,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contacts", help="such as workplace_InVS15_tij.dat.gz")
    events = read_events(parser.parse_args().contacts)
    counts = Counter(events)
    print(f"{len(events):,} events among {len(counts):,} pairs\n")
    print("| budget | policy | hit rate | most frequent pairs held |\n|---|---|---|---|")
    for share in (0.02, 0.1):
        budget = int(share * len(counts))
        frequent = {pair for pair, _ in counts.most_common(budget // 2)}
        for name, policy in POLICIES.items():
            hits, held = policy(events, budget)
            cells = f"{hits / len(events):.1%} | {len(held & frequent)} of {len(frequent)}"
            print(f"| {budget} ({share:.0%}) | {name} | {cells} |")


if __name__ == "__main__":
    main()
