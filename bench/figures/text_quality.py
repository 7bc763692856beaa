"""Print the tables of docs/text-memory.md: how much of a question's evidence is recalled."""

import argparse
import contextlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

import assocmem as am
from assocmem.text._memory import WEIGHTS

MODEL = "sentence-transformers/all-MiniLM-L6-v2"

# Each part of the method, by the weights that carry it.
PARTS = {
    "pairs of words": ["pair", "link_pair"],
    "openings": ["heading", "opening", "link_heading", "link_opening"],
    "neighbours in the episode": ["window", "reply", "window_cosine"],
    "hops": ["hop"],
}


@dataclass
class Corpus:
    texts: list
    episodes: list | None
    questions: list
    evidence: list  # a set of indices for each question
    held_out: list  # whether the weights were chosen without that question
    k: int


def read(folder, name):
    return json.loads((folder / name).read_text("utf-8"))


def locomo(folder):
    """Return a corpus for each conversation. A turn is its speaker, its text and any caption."""
    corpora = []
    for number, sample in enumerate(read(folder, "locomo_first_five.json")):
        texts, episodes, places = [], [], {}
        for name, turns in sample["conversation"].items():
            for turn in turns if re.fullmatch(r"session_\d+", name) else ():
                places[turn["dia_id"]] = len(texts)
                caption = turn.get("blip_caption", "")
                texts.append(f"{turn['speaker']}: {turn['text']} {caption}".strip())
                episodes.append(name)
        questions, evidence = [], []
        for entry in sample["qa"]:
            cited = re.findall(r"D:?(\d+):(\d+)", " ".join(entry["evidence"]))
            found = {places.get(f"D{int(session)}:{int(turn)}") for session, turn in cited} - {None}
            if found and entry["category"] <= 4:
                questions.append(entry["question"])
                evidence.append(found)
        held_out = [number >= 3] * len(questions)
        corpora.append(Corpus(texts, episodes, questions, evidence, held_out, 10))
    return corpora


def passages(pairs, questions, evidence, titles):
    texts = [f"{title}\n{text}" if titles else text for title, text in pairs]
    held_out = [index % 2 == 1 for index in range(len(questions))]
    return [Corpus(texts, None, questions, evidence, held_out, 5)]


def hotpotqa(folder, titles=True):
    corpus, entries = (
        read(folder, "hotpotqa_train_corpus.json"),
        read(folder, "hotpotqa_train.json"),
    )
    places = {title: place for place, title in enumerate(corpus)}
    evidence = [{places[title] for title, _ in entry["supporting_facts"]} for entry in entries]
    pairs = [(title, "".join(sentences)) for title, sentences in corpus.items()]
    return passages(pairs, [entry["question"] for entry in entries], evidence, titles)


def read_musique(folder):
    """Return the passages, and the questions with the place of each of their paragraphs."""
    pairs = [(entry["title"], entry["text"]) for entry in read(folder, "musique_train_corpus.json")]
    places = {pair: place for place, pair in enumerate(pairs)}
    entries = read(folder, "musique_train.json")
    for entry in entries:
        for paragraph in entry["paragraphs"]:
            paragraph["place"] = places[paragraph["title"], paragraph["paragraph_text"]]
    return pairs, entries


def musique(folder, titles=True):
    pairs, entries = read_musique(folder)
    evidence = [
        {p["place"] for p in entry["paragraphs"] if p["is_supporting"]} for entry in entries
    ]
    return passages(pairs, [entry["question"] for entry in entries], evidence, titles)


def follow_ups(folder):
    """Return MuSiQue's later steps, with "it" for an earlier answer, and the steps that gave it."""
    pairs, entries = read_musique(folder)
    questions, evidence, contexts, held_out = [], [], [], []
    for number, entry in enumerate(entries):
        steps = entry["question_decomposition"]
        for step in steps:
            earlier = [steps[int(n) - 1] for n in re.findall(r"#(\d)", step["question"])]
            if earlier:
                questions.append(re.sub(r"#\d", "it", step["question"]))
                evidence.append({entry["paragraphs"][step["paragraph_support_idx"]]["place"]})
                turns = [turn for each in earlier for turn in (each["question"], each["answer"])]
                contexts.append([re.sub(r"#\d", "it", turn) for turn in turns])
                held_out.append(number % 2 == 1)
    return replace(passages(pairs, questions, evidence, True)[0], held_out=held_out), contexts


class Embedder:
    """Embeds each text once, and keeps the vectors in a file if it is given one."""

    def __init__(self, cache):
        self.cache, self.model, self.vectors = cache, None, {}
        if cache and cache.exists():
            saved = np.load(cache)
            self.vectors = dict(
                zip(json.loads(saved["texts"].item()), saved["vectors"], strict=True)
            )

    def __call__(self, texts):
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            from sentence_transformers import SentenceTransformer

            self.model = self.model or SentenceTransformer(MODEL, device="cpu")
            self.vectors.update(zip(new, self.model.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])

    def save(self):
        if self.cache and self.model:
            vectors = np.array(list(self.vectors.values()))
            np.savez(self.cache, texts=json.dumps(list(self.vectors)).encode(), vectors=vectors)


def fused(corpus, embed, scale):
    """Rank by the sum of `scale` of BM25, as bm25s has it, and of the cosine."""
    options = {"stemmer": Stemmer.Stemmer("english"), "return_ids": False, "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(corpus.texts, **options), show_progress=False)
    cosines = embed(corpus.questions) @ embed(corpus.texts).T
    return [
        np.argsort(-scale(index.get_scores(words)) - scale(row))[: corpus.k].tolist()
        for words, row in zip(bm25s.tokenize(corpus.questions, **options), cosines, strict=True)
    ]


def reciprocal_ranks(scores):
    return 1 / (61 + np.argsort(np.argsort(-scores)))


def z_scores(scores):
    return (scores - scores.mean()) / (scores.std() or 1)


def recalled(corpus, embed, contexts=None):
    if embed:
        embed([*corpus.questions, *(turn for turns in contexts or () for turn in turns)])
    with am.TextMemory(embed=embed) as memory:
        memory.add(corpus.texts, episode=corpus.episodes)
        pairs = zip(corpus.questions, contexts or [None] * len(corpus.questions), strict=True)
        return [[hit.id for hit in memory.recall(q, corpus.k, context=c)] for q, c in pairs]


def percent(corpora, rank, held_out_only=False):
    shares = [
        len(evidence & set(found)) / len(evidence)
        for corpus in corpora
        for found, evidence, held_out in zip(
            rank(corpus), corpus.evidence, corpus.held_out, strict=True
        )
        if held_out or not held_out_only
    ]
    return 100 * np.mean(shares)


@contextlib.contextmanager
def without(names):
    before = {name: getattr(WEIGHTS, name) for name in names}
    for name in names:
        setattr(WEIGHTS, name, 0)
    yield
    for name, value in before.items():
        setattr(WEIGHTS, name, value)


def print_row(*cells):
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells), "|")


def print_quality(folder, embed):
    sets = {"LoCoMo": locomo(folder), "HotpotQA": hotpotqa(folder), "MuSiQue": musique(folder)}
    sets["HotpotQA, no titles"] = hotpotqa(folder, titles=False)
    sets["MuSiQue, no titles"] = musique(folder, titles=False)

    def measure(name, rank, held_out_only=False):
        print_row(name, *(percent(corpora, rank, held_out_only) for corpora in sets.values()))

    print_row("", *sets)
    print("|---" + "|--:" * len(sets) + "|")
    for held_out_only, note in ((False, ""), (True, "held out: ")):
        measure(f"{note}rank fusion", lambda c: fused(c, embed, reciprocal_ranks), held_out_only)
        measure(f"{note}sum of z-scores", lambda c: fused(c, embed, z_scores), held_out_only)
        measure(f"{note}`TextMemory`", lambda c: recalled(c, embed), held_out_only)
    measure("without `embed`", lambda corpus: recalled(corpus, None))
    for part, names in PARTS.items():
        with without(names):
            measure(f"without {part}", lambda corpus: recalled(corpus, embed))


def print_context(folder, embed):
    corpus, contexts = follow_ups(folder)
    [whole] = musique(folder)
    unrelated = [
        contexts[(index * 7 + 50) % len(contexts)] for index in range(len(whole.questions))
    ]

    def pasted(corpus, contexts):
        pairs = zip(contexts, corpus.questions, strict=True)
        return replace(
            corpus, questions=[" ".join([*turns, question]) for turns, question in pairs]
        )

    print(f"\n{len(contexts)} follow-up questions\n")
    print_row("", "alone", "context pasted into the question", "`context=`")
    print("|---|--:|--:|--:|")
    for name, each, turns in (("follow-ups", corpus, contexts), ("unrelated", whole, unrelated)):
        for function, note in ((embed, ""), (None, ", without `embed`")):
            ways = [(each, None), (pasted(each, turns), None), (each, turns)]
            results = [recalled(asked, function, context) for asked, context in ways]
            print_row(name + note, *(percent([each], lambda _, r=r: r) for r in results))


def print_other_turns(folder, embed):
    """Give each LoCoMo question two successive turns from a random place in its conversation."""

    def turns(corpus):
        starts = np.random.default_rng(0).integers(0, len(corpus.texts) - 1, len(corpus.questions))
        return [corpus.texts[start : start + 2] for start in starts]

    corpora = locomo(folder)
    print("\n| LoCoMo | no context | other turns as `context=` |\n|---|--:|--:|")
    for name, function in (("with `embed`", embed), ("without `embed`", None)):
        alone = percent(corpora, lambda c, f=function: recalled(c, f))
        print_row(name, alone, percent(corpora, lambda c, f=function: recalled(c, f, turns(c))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with the files that docs/text-memory.md lists")
    parser.add_argument("--cache", type=Path, help="an .npz file that keeps the embeddings")
    arguments = parser.parse_args()
    embedder = Embedder(arguments.cache)
    print_quality(arguments.folder, embedder)
    print_context(arguments.folder, embedder)
    print_other_turns(arguments.folder, embedder)
    embedder.save()
