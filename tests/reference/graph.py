"""The mass-based graph, written out literally: every phase visits every edge.

Weights are fractions, so edges with equal histories tie exactly, in whatever order they grew.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import brentq


def f(w, mu=0.0, sigma=1.0):
    z = (math.log(w) - mu) / sigma
    return math.log(w) + 1 / (w * math.pi * sigma * (1 + z * z))


@dataclass
class Edge:
    u: object
    v: object
    free_weight: Fraction
    inflation: Fraction
    pin: Fraction | None = None

    @property
    def weight(self):
        return self.free_weight if self.pin is None else max(self.free_weight, self.pin)

    @property
    def priority(self):
        return self.weight + self.inflation


class EagerGraph:
    def __init__(
        self,
        mu=0.0,
        sigma=1.0,
        initial_mass=2.0,
        repeats="add",
        threshold=None,
        max_edges=None,
        ageing=True,
    ):
        self.mu, self.sigma, self.initial_mass, self.repeats = mu, sigma, initial_mass, repeats
        self.threshold, self.max_edges, self.ageing = threshold, max_edges, ageing
        self.masses, self.edges, self.kept = {}, {}, set()
        self.inflation, self.phase = Fraction(0), 0
        self.neutral_weight = brentq(lambda w: f(w, mu, sigma) - 1, 1.3, math.e, xtol=1e-15)

    def edge(self, u, v):
        return self.edges[frozenset((u, v))]

    def first_phase(self, nodes, masses, matrix):
        for node, mass, row in zip(nodes, masses, matrix, strict=True):
            self.add_node(node, mass)
            for w in row:
                self.masses[node] += f(w, self.mu, self.sigma) if w else 0
        for i, j in zip(*np.nonzero(np.triu(matrix)), strict=True):
            u, v = nodes[i], nodes[j]
            weight = Fraction(matrix[i][j] + math.log(self.masses[u] + self.masses[v]))
            self.edges[frozenset((u, v))] = Edge(u, v, weight, self.inflation)
        self.phase = 1
        self.forget()

    def add_node(self, node, mass=None):
        self.masses[node] = mass or self.masses.get(node, self.initial_mass)
        self.kept.add(node)

    def add_edge(self, u, v, w=None):
        pair = frozenset((u, v))
        if pair in self.edges and self.repeats == "error":
            raise ValueError("repeat")
        gain = 1 if w is None else f(w, self.mu, self.sigma)
        for end in (u, v):
            self.masses[end] = self.masses.get(end, self.initial_mass) + gain
        for other, edge in self.edges.items():
            if other != pair and other & pair:
                edge.free_weight += Fraction(math.log(gain))
        weight = (w or self.neutral_weight) + math.log(self.masses[u] + self.masses[v])
        self.hear(u, v, Fraction(weight), replace=self.repeats == "replace")
        self.phase += 1
        return self.forget()

    def strengthen(self, us, vs, amounts):
        gone = []
        for u, v, amount in zip(us, vs, amounts, strict=True):
            for end in (u, v):
                self.masses[end] = self.masses.get(end, self.initial_mass) + amount
            self.hear(u, v, Fraction(amount), replace=False)
            gone += self.enforce_budget()
        return gone + self.forget()

    def hear(self, u, v, weight, replace):
        edge = self.edges.setdefault(frozenset((u, v)), Edge(u, v, Fraction(0), self.inflation))
        old = 0 if replace else max(edge.weight, 0)
        edge.free_weight = old + weight
        edge.inflation = max(edge.inflation, self.inflation - old)

    def fade(self, amount):
        for edge in self.edges.values():
            edge.free_weight -= Fraction(amount)
        return self.forget()

    def halve(self, times):
        self.masses = {node: mass / 2**times for node, mass in self.masses.items()}
        self.inflation /= 2**times
        for edge in self.edges.values():
            edge.free_weight /= 2**times
            edge.inflation /= 2**times
        return self.forget()

    def unpinned(self):
        return [edge for edge in self.edges.values() if edge.pin is None]

    def weakest(self, k):
        return [(e.u, e.v) for e in sorted(self.unpinned(), key=lambda e: e.priority)[:k]]

    def forget(self):
        gone = []
        if self.threshold is not None:
            light = [edge for edge in self.unpinned() if float(edge.weight) <= self.threshold]
            gone += [self.drop(edge) for edge in sorted(light, key=lambda e: e.weight)]
        return gone + self.enforce_budget()

    def enforce_budget(self):
        gone = []
        while self.max_edges is not None and len(self.edges) > self.max_edges:
            victim = min(self.unpinned(), key=lambda e: e.priority)
            if self.ageing:
                self.inflation = max(self.inflation, victim.priority)
            gone.append(self.drop(victim))
        return gone

    def drop(self, edge):
        self.remove_edge(edge.u, edge.v)
        return edge.u, edge.v

    def pin(self, u, v):
        edge = self.edge(u, v)
        if edge.pin is None and len(self.edges) - len(self.unpinned()) + 1 == self.max_edges:
            raise ValueError("no free place")
        edge.pin = edge.weight

    def unpin(self, u, v):
        edge = self.edge(u, v)
        edge.free_weight, edge.pin = edge.weight, None

    def remove_edge(self, u, v):
        del self.edges[frozenset((u, v))]
        for end in (u, v):
            if end not in self.kept and not any(end in pair for pair in self.edges):
                del self.masses[end]

    def remove_node(self, node):
        if node not in self.masses:
            raise KeyError(node)
        self.kept.add(node)
        for other in self.neighbors(node):
            self.remove_edge(node, other)
        self.kept.remove(node)
        del self.masses[node]

    def neighbors(self, node):
        return {
            edge.v if edge.u == node else edge.u: float(edge.weight)
            for pair, edge in self.edges.items()
            if node in pair
        }


def activations(graph, cues, restart=0.15, mass_prior=0.0):
    """Return every node's activation by power iteration. `cues` maps nodes to strengths."""
    nodes, masses = graph.nodes()
    weights = graph.to_scipy().maximum(0)
    strengths = weights.sum(axis=1)
    start = np.array([cues.get(node, 0) for node in nodes.tolist()]) / sum(cues.values())
    p = start
    for _ in range(math.ceil(25 / restart)):
        onward = weights @ (p / np.where(strengths > 0, strengths, 1))
        p = restart * start + (1 - restart) * (onward + p[strengths == 0].sum() * start)
    return dict(zip(nodes.tolist(), p * masses**mass_prior, strict=True))


def victims(us, vs, weights, budget):
    """List what a budget with ageing forgets: `EagerGraph` on arrays, for larger graphs."""
    ends, (held, inflations) = np.full((2, budget + 1), -1), np.zeros((2, budget + 1))
    masses, free, inflation, gone = {}, list(range(budget + 1)), 0.0, []
    for u, v, w in zip(us, vs, weights, strict=True):
        at_u, at_v = (ends[0] == u) | (ends[1] == u), (ends[0] == v) | (ends[1] == v)
        for end, edges in [(u, at_u), (v, at_v)]:
            masses[end] = (masses[end] if edges.any() else 2.0) + f(w)
        held[at_u ^ at_v] += math.log(f(w))
        slot = (at_u & at_v).argmax()
        if not (at_u[slot] and at_v[slot]):
            slot = free.pop()
            ends[:, slot], held[slot], inflations[slot] = (u, v), 0, 0
        old = max(held[slot], 0)
        held[slot] = old + w + math.log(masses[u] + masses[v])
        inflations[slot] = max(inflations[slot], inflation - old)
        if not free:
            free.append(victim := (held + inflations).argmin())
            inflation = max(inflation, held[victim] + inflations[victim])
            gone.append(tuple(ends[:, victim].tolist()))
            ends[:, victim] = -1
    return gone
