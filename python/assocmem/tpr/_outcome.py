"""What a batch of trials came to."""

from collections import Counter
from dataclasses import dataclass

from assocmem._inputs.arrays import Array
from assocmem.tpr._grammar import Grammar
from assocmem.tpr._trees import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """The result of `Network.settle` or `Network.parse`.

    Attributes
    ----------
    grammar : Grammar
    trees : list of Tree or None
        For each trial, the tree that the most active filler of each role makes, if they make one.
    states : ndarray, shape (trials, bindings)
        The last states, in conceptual coordinates.
    trace : ndarray, shape (len(times), trials, bindings), or None
        The states along the way, in single precision, if ``trace=True``.
    times : ndarray or None
        The time of each, which is also the commitment: every tenth of a unit, and each word's end.

    Examples
    --------
    >>> am.tpr.Network(am.tpr.Grammar("S -> A B", size=2)).settle(trials=3)
    <Outcome of 3 trials: 3 'A B', 0 ungrammatical>
    """

    grammar: Grammar
    trees: list[Tree | None]
    states: Array
    trace: Array | None
    times: Array | None

    @property
    def sentences(self) -> Counter[str]:
        """How many trials ended in a tree of each sentence."""
        return Counter(" ".join(tree.words) for tree in self.trees if tree is not None)

    @property
    def ungrammatical(self) -> int:
        """How many trials ended in no tree."""
        return sum(tree is None for tree in self.trees)

    def __repr__(self) -> str:
        sentences = self.sentences
        counts = [f"{count} {sentence!r}" for sentence, count in sentences.most_common(5)]
        counts += ["..."] * (len(sentences) > 5) + [f"{self.ungrammatical} ungrammatical"]
        return f"<Outcome of {len(self.trees)} trials: {', '.join(counts)}>"


Outcome.__module__ = "assocmem.tpr"  # the name that pickles hold
