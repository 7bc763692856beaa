"""An agent's memory for facts, made of all four models.

Usage: python proposition_memory.py [CONLLU_FILE] [--budget FACTS] [--dim 64] [--seeds 3]
"""

import argparse
from collections import Counter, deque
from functools import partial

import numpy as np
from propositions import ROLES, ExactSearch, built_in_statements, examine, read_statements

import assocmem as am

SETTING_DIM = 512
# Added to the two scores, so that a 0 from one leaves the choice to the other.
LEAST_ACTIVATION = 0.1
LEAST_PROBABILITY = 0.01


class PropositionMemory:
    """Holds up to `budget` facts, and finds one from a word or two of it."""

    guesses = 10  # words tried for each blank

    def __init__(self, vocabulary, budget, word_dim, seed):
        self.budget = budget
        self.words = am.Codebook.random(vocabulary, word_dim, seed=seed)
        self.setting_words = am.Codebook.random(vocabulary, SETTING_DIM, seed=seed)
        self.space = am.tpr.Space(self.words, ROLES)
        self.memory = am.Memory(am.TopHash(self.space.dim, 8192, 128, seed=seed), self.space.dim)
        # One edge ties each fact to its passage, so a budget of edges is a budget of facts.
        self.graph = am.MassGraph(max_edges=budget)
        self.kept = {}  # by the fact's node in the graph
        self.passage = None

    def hear(self, statement):
        """Learn a fact or rehearse it, and forget another if the budget asks for that."""
        node, self.passage = node_of(statement.fact), statement.passage
        if self.kept.pop(node, None) is None:
            self.store(self.encode(statement.fact))
        self.kept[node] = statement
        for forgotten in self.link(node):
            self.erase(self.encode(self.kept.pop(forgotten).fact))

    def answer(self, question):
        """Return the likeliest fact that fits the cue, or None."""
        nodes = list(self.find(question.cue))
        if len(nodes) > 1:
            scores = self.prominence(nodes) * self.fit_with(question.hints, nodes)
            return self.kept[nodes[scores.argmax()]].fact
        return self.kept[nodes[0]].fact if nodes else None

    # Tensor products: a fact, or a part of one, is a sum of words bound to roles.

    def encode(self, cue):
        pairs = zip(ROLES, cue, strict=True)
        return self.space.encode({role: word for role, word in pairs if word is not None})

    # The hashed memory: each fact is stored under itself, so a part recalls a blend of wholes.

    def store(self, vector):
        self.memory.store(vector, vector)

    def erase(self, vector):
        self.memory.store(vector, np.zeros_like(vector))

    def find(self, cue):
        """Yield the nodes of the kept facts that the cue leads to, filling a blank at a time."""
        if None not in cue:
            yield from {node_of(cue)} & self.kept.keys()
            return
        blank = cue.index(None)
        blend = self.space.unbind(self.memory.recall(self.encode(cue)), ROLES[blank])
        if blend.any():
            for word, _ in self.words.rank(blend, self.guesses):
                yield from self.find((*cue[:blank], word, *cue[blank + 1 :]))

    # The mass graph: each use strengthens a fact's edge, and a little the others of its passage.

    def link(self, node):
        """Tie a fact to the present passage, and return the nodes of the facts to forget."""
        forgotten, _ = self.graph.add_edge(node, self.passage)
        return forgotten

    def prominence(self, nodes):
        """Favour the facts that activation spreads to from the present passage."""
        spread = self.graph.recall(self.passage, self.budget) if self.passage in self.graph else []
        activations = dict(spread)
        return LEAST_ACTIVATION + np.array([activations.get(node, 0) for node in nodes])

    # Context: the hints span a subspace, and each fact's sentence is a state.

    def fit_with(self, hints, nodes):
        context = am.projection.Subspace(self.setting_words[hints])
        sentences = [{*self.kept[node].fact, *self.kept[node].setting} for node in nodes]
        states = [self.setting_words[sorted(words)].sum(axis=0) for words in sentences]
        return LEAST_PROBABILITY + context.probability(states)


def node_of(fact):
    return "\t".join(fact)


class NoRoles(PropositionMemory):
    """no tensor product: a bag of words"""

    guesses = 12  # the cue's own words take two places

    def __init__(self, vocabulary, budget, word_dim, seed):
        # One code serves all roles, and longer words keep a fact's vector as long as it was.
        super().__init__(vocabulary, budget, word_dim, seed)
        self.words = am.Codebook.random(vocabulary, self.space.dim, seed=seed)
        self.space = am.tpr.Space(self.words, ROLES, role_dim=1, role_similarity=1)


class NoHash(PropositionMemory):
    """no hash: a sum of outer products"""

    def __init__(self, vocabulary, budget, word_dim, seed):
        super().__init__(vocabulary, budget, word_dim, seed)
        self.memory = am.projection.ContextMemory(self.space.dim, self.space.dim)

    def erase(self, vector):
        self.memory.store(vector, -vector)


class NoGraph(PropositionMemory):
    """no graph: the oldest fact goes"""

    def __init__(self, vocabulary, budget, word_dim, seed):
        super().__init__(vocabulary, budget, word_dim, seed)
        self.arrivals = deque()

    def link(self, node):
        if node not in self.arrivals:
            self.arrivals.append(node)
        return [self.arrivals.popleft()] if len(self.arrivals) > self.budget else []

    def prominence(self, nodes):
        return 1


class Recency(PropositionMemory):
    """no graph: the least recently used goes"""

    def link(self, node):
        return list(self.kept)[: -self.budget]

    def prominence(self, nodes):
        order = list(self.kept)
        return 1 + 1e-6 * np.array([order.index(node) for node in nodes])


class NoContext(PropositionMemory):
    """no context"""

    def fit_with(self, hints, nodes):
        return 1


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("conllu_file", nargs="?")
    parser.add_argument("--budget", type=int, help="facts to keep; by default a third of them")
    parser.add_argument("--dim", type=int, default=64, help="the length of a word's code")
    parser.add_argument("--seeds", type=int, default=3, help="conversations to average over")
    options = parser.parse_args()
    path = options.conllu_file
    statements = built_in_statements() if path is None else read_statements(path)
    budget = -(-len(statements) // 3) if options.budget is None else options.budget
    if min(budget, options.dim, options.seeds) < 1:
        parser.error("--budget, --dim and --seeds must be at least 1")
    vocabulary = sorted({word for fact, setting, _ in statements for word in fact + setting})

    makers = {"all four parts": partial(PropositionMemory, vocabulary, budget, options.dim)}
    for variant in (NoRoles, NoHash, NoGraph, Recency, NoContext):
        makers[variant.__doc__] = partial(variant, vocabulary, budget, options.dim)
    makers["exact search: the least recently used goes"] = lambda seed: ExactSearch(budget)
    makers["exact search: nothing goes"] = lambda seed: ExactSearch(len(statements))
    print(f"{len(statements)} facts, of which {budget} are kept\n")
    print("| memory | all questions | unique cue | shared cue |\n|---|--:|--:|--:|")
    for name, make in makers.items():
        tallies = [examine(make(seed), statements, seed) for seed in range(options.seeds)]
        tally = sum(tallies, Counter())
        shares = [
            tally[kind, "right"] / max(tally[kind], 1) for kind in ("all", "unique", "shared")
        ]
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main()
