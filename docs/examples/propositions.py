"""Subject-verb-object facts from a treebank, and an examination on them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from treebank import read_sentences

ROLES = ("subject", "verb", "object")
SENTENCES_PER_PASSAGE = 10
QUESTIONS_PER_FACT = 3
FOLLOW_UP_CHANCE = 0.5
HINTS = 2

# A passage a line, and each fact with the other words of its sentence.
BUILT_IN = """\
dog bite postman gate morning; postman bite dog revenge news; dog chase cat garden fence
cat chase mouse kitchen night; mouse eat cheese pantry shelf; cat eat fish harbour bucket
bank lend money town interest; clerk count money desk evening; thief rob bank mask alarm
river flood bank spring rain; heron eat fish river dawn; fish eat fly pond summer
"""


class Statement(NamedTuple):
    """A fact as it was heard. `setting` holds the other words of its sentence."""

    fact: tuple[str, str, str]
    setting: tuple[str, ...]
    passage: int


class Question(NamedTuple):
    """`cue` is a fact with None for the words to find, and `hints` come from its setting."""

    cue: tuple[str | None, ...]
    hints: tuple[str, ...]


def built_in_statements():
    return [
        Statement(tuple(words[:3]), tuple(words[3:]), passage)
        for passage, line in enumerate(BUILT_IN.splitlines())
        for words in map(str.split, line.split(";"))
    ]


def read_statements(path):
    """Return the first statement of each fact in a CoNLL-U file, in lower-case lemmas."""
    statements = {}
    for number, sentence in enumerate(read_sentences(path)):
        words = [(token.form if token.lemma == "_" else token.lemma).lower() for token in sentence]
        dependents = {
            (token.head, token.relation): word for token, word in zip(sentence, words, strict=True)
        }
        for place, verb in enumerate(words, 1):
            fact = (dependents.get((place, "nsubj")), verb, dependents.get((place, "obj")))
            if None not in fact:
                setting = tuple(word for word in dict.fromkeys(words) if word not in fact)
                passage = number // SENTENCES_PER_PASSAGE
                statements.setdefault(fact, Statement(fact, setting, passage))
    if not statements:
        raise SystemExit(f"{path} has no verb with both an 'nsubj' and an 'obj'")
    return list(statements.values())


def conversation(statements, seed):
    """Yield ``(None, statement)`` for each new fact, then some ``(question, right answer)``.

    Interest in the facts follows Zipf's law, and a follow-up stays in the last question's passage.
    """
    random = np.random.RandomState(seed)
    interest = 1 / (1 + random.permutation(len(statements)))
    passages = np.array([statement.passage for statement in statements])
    for heard, statement in enumerate(statements, 1):
        yield None, statement
        asked = statement
        for _ in range(QUESTIONS_PER_FACT):
            chances = interest[:heard]
            if random.random() < FOLLOW_UP_CHANCE:
                chances = 1.0 * (passages[:heard] == asked.passage)
            asked = statements[random.choice(heard, p=chances / chances.sum())]
            given = random.permutation(len(ROLES))[: random.randint(1, len(ROLES))]
            cue = tuple(word if role in given else None for role, word in enumerate(asked.fact))
            hints = tuple(asked.setting[i] for i in random.permutation(len(asked.setting))[:HINTS])
            yield Question(cue, hints), asked


class ExactSearch:
    """Scans every kept fact. The most hints in its setting win, then the latest use."""

    def __init__(self, budget):
        self.budget = budget
        self.kept = {}

    def hear(self, statement):
        self.kept.pop(statement.fact, None)
        self.kept[statement.fact] = set(statement.setting)
        if len(self.kept) > self.budget:
            del self.kept[next(iter(self.kept))]

    def answer(self, question):
        fitting = [fact for fact in reversed(self.kept) if fits(question.cue, fact)]
        return max(fitting, key=lambda f: len(self.kept[f] & {*question.hints}), default=None)


def fits(cue, fact):
    return cue[0] in (None, fact[0]) and cue[1] in (None, fact[1]) and cue[2] in (None, fact[2])


def examine(memory, statements, seed):
    """Count the questions and the right answers. The memory hears each answer afterwards."""
    tally, heard = Counter(), []
    for question, statement in conversation(statements, seed):
        if question is None:
            heard.append(statement.fact)
        else:
            shared = sum(fits(question.cue, fact) for fact in heard) > 1
            right = memory.answer(question) == statement.fact
            for kind in ("all", "shared" if shared else "unique"):
                tally.update({kind: 1, (kind, "right"): right})
        memory.hear(statement)
    return tally
