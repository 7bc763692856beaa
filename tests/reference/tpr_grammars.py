"""Grammars that played no part in choosing the network's constants, and their sentences."""

import itertools
import random


def _lexicon(**sizes):
    return "".join(
        f"; {kind} -> " + " | ".join(f"{kind.lower()}{i}" for i in range(size))
        for kind, size in sizes.items()
    )


# Each with its max_size.
GRAMMARS = {
    "arithmetic": ("E -> E '+' T | T; T -> T '*' F | F; F -> '(' E ')' | x | y", 11),
    "ambiguous arithmetic": ("E -> E '+' E | E '*' E | '-' E | x", 11),
    "palindromes": ("S -> a S a | b S b | c S c | a a | b b | c", 12),
    "dangling else": ("S -> if C then S | if C then S else S | go; C -> p | q", 12),
    "coordination": (
        "S -> NP VP | S and S; NP -> NP and NP | A NP | N; VP -> V | V NP | VP and VP;"
        "N -> men | women; A -> old; V -> sing | hear",
        10,
    ),
    "agreement": (
        "S -> NPs VPs | NPp VPp; NP -> NPs | NPp; NPs -> the Ns | NPs of NP; NPp -> the Np | Np |"
        "NPp of NP; VPs -> opens NP | rusts; VPp -> open NP | rust; Ns -> key | door | sheep;"
        "Np -> keys | doors | sheep",
        10,
    ),
    "complements": (
        "S -> NP VP; VP -> Vs S | Vs that S | Vs NP | Vd NP NP | left; NP -> she | that | D N;"
        "D -> that | her | a; N -> story | child; Vs -> knew | heard; Vd -> told | gave",
        12,
    ),
    "verb last": (
        "S -> NP ga VP; VP -> Vi | NP o Vt | S to Vs; NP -> N | VP N | NP no N;"
        "N -> neko | hito; Vi -> neta; Vt -> mita; Vs -> itta",
        12,
    ),
    "noun or verb": (
        "S -> NP VP | VP; NP -> N | N NP | an N | NP PP; VP -> V | V NP | VP PP; PP -> like NP;"
        "N -> time | flies | arrow; V -> time | flies | like",
        9,
    ),
    "1,620 words": (
        "S -> NP VP | Aux NP VP; NP -> D Nom | Name; Nom -> N | A Nom | Nom PP; PP -> P NP;"
        "VP -> V | V NP | V NP PP" + _lexicon(N=800, V=400, A=200, Name=200, P=10, D=5, Aux=5),
        7,
    ),
}


def sentences(grammar, count, seed=0):
    """Draw sentences of each length in turn, longest first, with all its trees equally likely."""
    generator, forest = random.Random(seed), grammar.forest
    weights, calls = forest.inside(forest.leaves([]))[0], forest.calls.T.tocsr()
    width, words = len(grammar.fillers), grammar.chart.form.words
    for size in itertools.islice(itertools.cycle(reversed(grammar.sizes)), count):
        slots, sentence = [forest.end_slots[size - grammar.sizes[0]]], [""] * size
        while slots:
            first, last = forest.starts[slots.pop() :][:2]
            edges = [e for e in range(first, last) if forest.answer[e] % width != width - 1]
            binding = forest.answer[generator.choices(edges, weights[edges])[0]]
            slots += calls.indices[calls.indptr[binding] : calls.indptr[binding + 1]].tolist()
            if binding // width < size:
                sentence[binding // width] = words[binding % width]
        yield sentence
