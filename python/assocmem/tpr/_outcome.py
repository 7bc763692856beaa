"""What a batch of trials came to."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_float, check_int
from assocmem.tpr._codes import MAX_NUMBERS
from assocmem.tpr._grammar import Grammar
from assocmem.tpr._readout import blended_trees
from assocmem.tpr._space import ConceptualArray
from assocmem.tpr._trees import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """The result of `Network.settle` or `Network.parse`.

    Attributes
    ----------
    grammar : Grammar
    trees : list of Tree or None
        For each trial, the tree that the most active filler of each role makes, if they make one.
    trace : ConceptualArray, shape (len(times), trials, bindings), or None
        The states along the way, in single precision, if ``trace=True``.
    times : ndarray or None
        The time of each, which is also the commitment: every tenth of a unit, and each word's end.
    words : tuple of str
        The words that were read.
    costs : ndarray, shape (len(words),)
        The reading cost of each word in bits, which is the network's own surprisal: ``-log2`` of
        the word's mean share of its role's squared activations, just before it arrived.
    snapshots : list of (ndarray, ndarray)
        At the end of each word and of the run: the numbers of the bindings that were free to move,
        and their activations, with a column for each trial.

    Examples
    --------
    >>> am.tpr.Network(am.tpr.Grammar("S -> A B", size=2)).settle(trials=3)
    <Outcome of 3 trials: 3 'A B', 0 ungrammatical>
    """

    grammar: Grammar
    trees: list[Tree | None]
    trace: Array | None
    times: Array | None
    words: tuple[str, ...]
    costs: Array
    snapshots: list[tuple[Array, Array]]

    @cached_property
    def states(self) -> Array:
        """The last states, as a `ConceptualArray` of shape ``(trials, bindings)``."""
        shape = (len(self.trees), self.grammar.chart.live.size)
        require_room(*shape)
        states, (active, state) = np.zeros(shape), self.snapshots[-1]
        states[:, active] = state.T
        return states.view(ConceptualArray)

    @property
    def sentences(self) -> Counter[str]:
        """How many trials ended in a tree of each sentence."""
        return Counter(" ".join(tree.words) for tree in self.trees if tree is not None)

    @property
    def ungrammatical(self) -> int:
        """How many trials ended in no tree."""
        return sum(tree is None for tree in self.trees)

    def distribution(self, word: int = -1, *, minimum: float = 0.001) -> dict[Tree, float]:
        """Return the network's probability of each tree at the end of a word, likeliest first.

        A state is read as a blend: from the root down, the rivals for each place in the tree share
        its probability as their squared activations do. The result is the mean over the trials.

        Parameters
        ----------
        word : int
            Its index in `words`.
        minimum : float
            Trees that are less likely than this are left out.

        Examples
        --------
        >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | A C | X Y", size=2))
        >>> outcome = network.parse("A C")
        >>> sorted(map(str, outcome.distribution(0))), outcome.distribution(1)
        (['[S A B]', '[S A C]'], {[S A C]: 1.0})
        """
        if not (count := len(self.words)):
            raise ValueError("the outcome has no words: its trees give a free run's distribution")
        word = check_int(word, "word", minimum=-count, maximum=count - 1) % count
        minimum = check_float(minimum, "minimum", minimum=1e-6, maximum=1)
        found = blended_trees(self.grammar.forest, *self.snapshots[word], minimum)
        ranked = sorted(found, key=lambda pair: -pair[1])
        return {tree: probability for tree, probability in ranked if probability >= minimum}

    def __repr__(self) -> str:
        sentences = self.sentences
        counts = [f"{count} {sentence!r}" for sentence, count in sentences.most_common(5)]
        counts += ["..."] * (len(sentences) > 5) + [f"{self.ungrammatical} ungrammatical"]
        return f"<Outcome of {len(self.trees)} trials: {', '.join(counts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Outcome, tuple(getattr(self, field.name) for field in fields(self))

    def __setstate__(self, old: dict[str, Any]) -> None:
        """Open a pickle of 0.1.0."""
        states, trace = old.pop("states"), old["trace"]
        vars(self).update(
            old,
            trace=None if trace is None else trace.view(ConceptualArray),
            words=(),
            costs=np.empty(0),
            snapshots=[(np.arange(states.shape[1]), states.T)],
        )


Outcome.__module__ = "assocmem.tpr"  # the name that pickles hold


def require_room(trials: int, numbers: int, remedy: str = "", limit: int = MAX_NUMBERS) -> None:
    """Refuse to keep so many `numbers` for each trial."""
    if trials * numbers > limit:
        raise ValueError(
            f"{trials:,} trials would keep {trials * numbers:,} numbers, and the limit is "
            f"{limit:,}: ask for fewer trials{remedy}"
        )
