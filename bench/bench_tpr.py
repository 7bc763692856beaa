"""Tensor-product representations

No peer of the network or the space is on PyPI, so theirs are what a user would write in NumPy.
"""

import re
import sys
import time
from pathlib import Path

import nltk
import numpy as np
import pytest

from assocmem import tpr
from measuring import peak_megabytes

ROOT = Path(__file__).parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "docs" / "examples")]
from treebank import read_sentences  # noqa: E402

from reference.tpr import DenseNetwork  # noqa: E402
from reference.tpr_grammars import GRAMMARS as READERS  # noqa: E402
from reference.tpr_grammars import sentences as drawn_sentences  # noqa: E402

GRAMMARS = {
    32: ("S -> A B | X Y", 2),
    120: ("S -> A P | Q E; P -> B C; Q -> A B", 3),
    490: ("S -> N VP; VP -> V N | VP PP | V NP; NP -> N PP; PP -> P N", 5),
}
PHRASES = """
    S -> NP VP; NP -> Det N | Det A N | Name | NP PP; VP -> V NP | V | VP PP; PP -> P NP
    Det -> the | a; A -> big | old; Name -> Ann | Bob; V -> sees | sleeps; P -> in | with
"""


@pytest.mark.parametrize(("bindings", "trials"), [(120, 500), (120, 1), (32, 500), (490, 500)])
@pytest.mark.peer("NumPy")
def test_settling(row, bindings, trials):
    """Settling

    Seconds a trial of `Network.settle`, from rest to commitment 15. The peer runs one trial at a
    time in neural space, with three dense matrix-vector products a step. It has links only, and
    takes 3,000 steps. With balances, at 120 bindings and more, we take 1,500.
    """
    rules, size = GRAMMARS[bindings]
    grammar = tpr.Grammar(rules, size=size)
    network = tpr.Network(grammar)
    peer = DenseNetwork(rules, grammar, network.space)
    random = np.random.default_rng(0)
    tree = next(grammar.trees())
    start = np.isin(grammar.bindings, tree.bindings).astype(float)
    winners = peer.run(start, random).reshape(len(grammar.roles), -1).argmax(axis=1)
    found = [f"{grammar.fillers[f]}/{r}" for f, r in zip(winners, grammar.roles, strict=True)]
    assert len(start) == bindings
    assert grammar.harmony(found) == 0
    assert network.settle(trials=trials).ungrammatical <= trials // 100

    def seconds(call):
        before = time.perf_counter()
        call()
        return time.perf_counter() - before

    def turns():
        calls = (lambda: network.settle(trials=trials), lambda: peer.run(start, random))
        return np.min([[seconds(call) for call in calls] for _ in range(3)], axis=0).tolist()

    batch, one = row.once(turns)
    row.record(assocmem_seconds=batch / trials, peer_seconds=one, speed_ratio=one * trials / batch)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("complements", 9),
        ("complements", 12),
        ("1,620 words", 7),
        ("ATIS", 6),
        ("ATIS", 8),
    ],
)
def test_reading(row, data_file, name, size):
    """Reading a sentence

    Building a grammar of one size and its network, then `Network.parse` with 100 trials, and the
    rise in resident memory over both. ATIS is NLTK's grammar of 5,517 rules. The others are in
    `tests/reference/tpr_grammars.py`. The sentence is drawn from the grammar.
    """
    rules = data_file("atis.cfg").read_text("latin-1") if name == "ATIS" else READERS[name][0]

    def build_and_read():
        start = time.perf_counter()
        network = tpr.Network(tpr.Grammar(rules, size))
        row.record(build_seconds=time.perf_counter() - start)
        (words,) = drawn_sentences(network.grammar, 1)
        start = time.perf_counter()
        right = network.parse(words).sentences[" ".join(words)]
        row.record(parse_seconds=time.perf_counter() - start, right=right)
        assert right >= 90

    row.record(megabytes=round(row.once(lambda: peak_megabytes(build_and_read))))


@pytest.mark.peer("NLTK")
@pytest.mark.parametrize(("name", "size"), [("phrases", 4), ("phrases", 12), ("ATIS", 8)])
def test_exact_parses(row, data_file, name, size):
    """All the parses of a sentence

    `Grammar.parse` on a sentence drawn from the grammar. The peer is NLTK's
    `LeftCornerChartParser`. Neither time includes building the grammar.
    """
    if name == "ATIS":
        rules = data_file("atis.cfg").read_text("latin-1")
    else:
        rules = (PHRASES + "N -> dog | park").replace(";", "\n")
        rules = re.sub(r"\b([a-z]+|Ann|Bob)\b", r"'\1'", rules)
    grammar = tpr.Grammar(rules, size)
    peer = nltk.LeftCornerChartParser(nltk.CFG.fromstring(rules))
    (words,) = drawn_sentences(grammar, 1)
    expected = {tree.pformat(margin=10**6, parens="[]") for tree in peer.parse(words)}
    assert set(map(str, grammar.parse(words))) == expected
    row.record(trees=len(expected))
    row.race(lambda: grammar.parse(words), lambda: list(peer.parse(words)))


@pytest.fixture
def treebank(data_file):
    sentences = read_sentences(data_file("en_pud-ud-test.conllu"))
    structures = [[(token.form, i) for i, token in enumerate(tokens)] for tokens in sentences]
    return sorted({word for structure in structures for word, _ in structure}), structures


@pytest.mark.parametrize("sentences", [1, 200])
@pytest.mark.parametrize("call", ["encode", "decode"])
@pytest.mark.peer("NumPy")
def test_sentences(row, treebank, call, sentences):
    """Encoding and decoding

    Sentences of UD English-PUD as words in 60 positions, with all its word forms in 256 dimensions.
    The peer does one matrix product a sentence to encode. To decode it unbinds all positions and
    scores the filled ones against every word.
    """
    words, structures = treebank
    structures = structures[:sentences]
    space = tpr.Space(words, range(60), filler_dim=256)
    fillers, roles = space.filler_codes.T, space.role_codes.T
    index = {word: number for number, word in enumerate(words)}
    vectors = space.encode_many(structures)

    def encode():
        result = np.empty((sentences, 60, 256))
        for out, pairs in zip(result, structures, strict=True):
            out[:] = roles[[r for _, r in pairs]].T @ fillers[[index[f] for f, _ in pairs]]
        return result.reshape(sentences, -1)

    def decode():
        for unbound in roles @ vectors.reshape(-1, 60, 256):
            filled = np.flatnonzero(np.linalg.norm(unbound, axis=1) > 0.25)
            best = (unbound[filled] @ fillers.T).argmax(axis=1)
            yield dict(zip(filled.tolist(), [words[f] for f in best], strict=True))

    if call == "encode":
        np.testing.assert_allclose(vectors, encode(), atol=1e-12)
        row.race(lambda: space.encode_many(structures), encode)
    else:
        assert space.decode(vectors) == list(decode())
        row.race(lambda: space.decode(vectors), lambda: list(decode()))


@pytest.mark.parametrize("vectors", [1, 5003])
@pytest.mark.parametrize("call", ["to_neural", "to_conceptual", "unbind", "decode", "harmony"])
@pytest.mark.peer("NumPy")
def test_everyday_calls(row, rng, call, vectors):
    """Everyday calls, on one vector and on many

    The space has 12 fillers and 10 roles, and `harmony` is that of the network on its bindings,
    with links only. The peer is a few lines of NumPy with no checks.
    """
    rules, size = GRAMMARS[120]
    network = tpr.Network(tpr.Grammar(rules, size=size), balanced=False)
    space, links = network.space, DenseNetwork(rules, network.grammar, network.space).weights
    fillers, roles, filler_names = space.filler_codes, space.role_codes, space.fillers
    x = rng.random(120 if vectors == 1 else (vectors, 120))
    matrices = x.reshape(*x.shape[:-1], 10, 12)

    def decode():
        c = roles.T @ matrices.reshape(-1, 10, 12) @ fillers
        return [
            {r: filler_names[f] for r, f, v in zip(space.roles, *best, strict=True) if v >= 0.25}
            for best in zip(c.argmax(-1).tolist(), c.max(-1).tolist(), strict=True)
        ]

    def harmony():
        terms = x @ links * x / 2 - network.beta / 2 * (x - 12**-0.5) ** 2 - (x * (1 - x)) ** 2
        return terms.sum(-1) - 30 * (((matrices**2).sum(-1) - 1) ** 2).sum(-1)

    ours, peer = {
        "to_neural": (lambda: space.to_neural(x), lambda: roles @ matrices @ fillers.T),
        "to_conceptual": (lambda: space.to_conceptual(x), lambda: roles.T @ matrices @ fillers),
        "unbind": (lambda: space.unbind(x, "(0,1)"), lambda: roles[:, 0] @ matrices),
        "decode": (lambda: space.decode(x), decode),
        "harmony": (lambda: network.harmony(x, commitment=1), harmony),
    }[call]
    if call == "decode":
        assert np.ravel(ours()).tolist() == peer()
    else:
        np.testing.assert_allclose(np.ravel(ours()), np.ravel(peer()), atol=1e-9)
    row.race(ours, peer, rounds=4)


def test_treebank_memory(row, treebank):
    """Memory of a whole treebank

    The rise in resident memory while making that space, encoding all 1,000 sentences at once and
    decoding them. The vectors alone take 117 MB.
    """
    words, structures = treebank
    decoded = []

    def round_trip():
        space = tpr.Space(words, range(60), filler_dim=256)
        decoded.extend(space.decode(space.encode_many(structures)))

    megabytes = row.once(lambda: peak_megabytes(round_trip))
    assert decoded == [{place: word for word, place in structure} for structure in structures]
    row.record(fillers=len(words), exact=len(decoded), megabytes=round(megabytes))


@pytest.mark.parametrize(("size", "nouns"), [(20, 40), (10, 430), (3, 10_000)])
def test_large_grammars(row, size, nouns):
    """Large grammars

    Building a phrase grammar and its network, and stepping 10 trials from a tree to commitment 0.1.
    """
    rules = PHRASES + "N -> " + " | ".join(f"noun{i}" for i in range(nouns))

    def build_and_step():
        start = time.perf_counter()
        grammar = tpr.Grammar(rules, size=size)
        network = tpr.Network(grammar, max_commitment=0.1)
        built = time.perf_counter()
        states = network.settle(next(grammar.trees()), trials=10).states
        stepped = time.perf_counter()
        assert np.isfinite(states).all()
        row.record(bindings=states.shape[1], live=len(grammar.live_bindings))
        row.record(build_seconds=built - start, step_seconds=stepped - built)

    row.record(megabytes=round(row.once(lambda: peak_megabytes(build_and_step))))
