"""Tensor-product representations of symbol structures, harmonic grammars, and their dynamics."""

from assocmem.tpr import _released
from assocmem.tpr._grammar import Grammar
from assocmem.tpr._network import Network
from assocmem.tpr._outcome import Outcome
from assocmem.tpr._space import ConceptualArray, Space
from assocmem.tpr._trees import Tree

__all__ = ["ConceptualArray", "Grammar", "Network", "Outcome", "Space", "Tree"]

_released.provide_old_names()
